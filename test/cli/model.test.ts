import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { modelAccessFrom, withDefaultModel } from '../../src/cli/model-options';
import { cleanUp, never, Project } from './project';

describe("the CLI, on the user's model", () => {
  let project: Project;
  beforeEach(() => (project = new Project()));
  afterEach(cleanUp);

  const file = () => path.join(project.environment().GREENROOM_HOME, 'default-model.json');

  it('remembers the first model that answers, without its key or effort, so that a new project needs no flags', async () => {
    const [first, second] = [await project.model([]), await project.model([])];
    const env = { GREENROOM_API_KEY: 'sk-the-users-own' };
    const flags = [...first.options, '--context-tokens', '50000', '--effort', 'high'];
    assert.match((await project.run(['run', 'One', ...flags], 0, { env })).stdout, /default model is now scripted/);
    await project.run(['run', 'Two', ...second.options]);

    project.folder = path.join(project.top, 'another');
    project.write({ 'b.txt': 'b\n' });
    const { stdout } = await project.run(['run', 'Three']);

    assert.match(stdout, /Asking your default model, scripted/);
    assert.deepEqual([first.server.requests.length, second.server.requests.length], [2, 1]);
    assert.equal((await project.json(['status'])).context.window, 50_000);
    assert.doesNotMatch(fs.readFileSync(file(), 'utf8'), /sk-the-users-own|high/);
  });

  it("remembers neither a model that failed nor a project's", async () => {
    const refusing = await project.model([{ error: { status: 401, message: 'No.' } }]);
    await project.run(['run', 'Go', ...refusing.options], 1);
    await project.run(['config', 'set', 'settings.baseUrl', (await project.model([])).server.url]);
    await project.run(['run', 'Go', '--model', 'scripted']);

    assert.deepEqual(await project.json(['model']), { model: null });
  });

  it("puts the project's model before the default, and asks neither while that lacks consent", async () => {
    const [own, projects] = [await project.model([]), await project.model([])];
    await project.run(['model', ...own.options]);
    const settings = { baseUrl: projects.server.url, model: 'scripted' };
    project.write({ '.greenroom/config.json': JSON.stringify({ settings }) });

    await project.run(['run', 'Go'], 2);
    await project.run(['config', 'consent', (await project.json(['config', 'consent'], 3)).hash]);
    await project.run(['run', 'Go']);

    assert.deepEqual([own.server.requests.length, projects.server.requests.length], [0, 1]);
  });

  it("asks the default's server for another model, without the default's window", async () => {
    const { server, options } = await project.model([]);
    await project.run(['model', ...options, '--context-tokens', '50000']);

    const { context } = await project.json(['run', 'Go', '--model', 'another']);

    assert.deepEqual([server.requests[0]!.body.model, context.window], ['another', 128_000]);
  });

  it("sends a provider's own key to a third party only when it is named, and not when it is the default", () => {
    const usual = { provider: 'openai', model: 'm', baseUrl: 'https://gateway.test/v1' } as const;
    const keyFor = (flags: object, env: NodeJS.ProcessEnv) =>
      modelAccessFrom(withDefaultModel(flags, usual), undefined, env).apiKey;

    assert.throws(() => keyFor({}, { OPENAI_API_KEY: 'for-openai' }), /default model is at .*GREENROOM_API_KEY/);
    assert.equal(keyFor({}, { OPENAI_API_KEY: 'for-openai', GREENROOM_API_KEY: 'its-own' }), 'its-own');
    assert.equal(keyFor(usual, { OPENAI_API_KEY: 'for-openai' }), 'for-openai');
  });

  it('changes, prints and forgets the default', async () => {
    const { server, options } = await project.model([]);
    const chosen = { provider: 'openai-compatible', model: 'scripted', baseUrl: server.url };
    await project.run(['model', ...options, '--context-tokens', '50000']);

    const withEffort = await project.json(['model', '--effort', 'low']);
    assert.deepEqual(withEffort, { ...chosen, contextTokens: 50_000, effort: 'low' });
    assert.match((await project.run(['model'])).stdout, /^model +scripted$/m);
    assert.deepEqual(await project.json(['model', '--model', 'another']), { ...chosen, model: 'another' });
    await project.run(['model', '--forget']);
    await project.run(['run', 'Go'], 2);
  });

  it('refuses a default that is incomplete or holds a password, and names a file that is damaged', async () => {
    const { server, options } = await project.model([]);
    await project.run(['model', '--effort', 'low'], 2);
    await project.run(['model', '--forget', ...options], 2);
    const withPassword = server.url.replace('//', '//me:hunter2@');
    assert.doesNotMatch(
      (await project.run(['model', '--base-url', withPassword, '--model', 'm'], 2)).stderr,
      /hunter2/,
    );

    await project.run(['model', ...options]);
    fs.writeFileSync(file(), '{');
    assert.match((await project.run(['run', 'Go'], 1)).stderr, /default-model\.json/);
    await project.run(['model', '--forget']);
  });

  it("sends the effort of the flag, else the project's, else the default's", async () => {
    const { server, options } = await project.model([]);
    await project.run(['model', ...options, '--effort', 'low']);
    await project.run(['run', 'Go']);
    await project.run(['config', 'set', 'settings.effort', 'medium']);
    await project.run(['run', 'Go']);
    await project.run(['run', 'Go', '--effort', 'high']);
    await project.run(['run', 'Go', '--effort', 'utmost'], 2);

    assert.deepEqual(
      server.requests.map(({ body }) => body.reasoning_effort),
      ['low', 'medium', 'high'],
    );
  });

  it('gives up on a server that has been silent for as long as the flag says', async () => {
    const { options } = await project.model([{ hold: never }]);

    const { reason } = await project.json(['run', 'Go', ...options, '--silence-seconds', '0.2'], 1);

    assert.match(reason, /went silent.*--silence-seconds/);
  });

  it('shows how full the context is, the cached share and the cost', async () => {
    const usage = { prompt_tokens: 40_000, completion_tokens: 2000, prompt_tokens_details: { cached_tokens: 30_000 } };
    const chunk = { choices: [{ index: 0, delta: { content: 'Done.' }, finish_reason: 'stop' }], usage };
    const { server, options } = await project.model([
      { raw: { body: `data: ${JSON.stringify(chunk)}\n\ndata: [DONE]\n\n` } },
    ]);
    const pricing = { prompt: '0.00001', completion: '0.00005', input_cache_read: '0.000001' };
    server.models.reply = { body: JSON.stringify({ data: [{ id: 'scripted', context_length: 100_000, pricing }] }) };
    const figures = /^42% of context · 42K tokens · 75% cached · \$0\.23$/m;

    assert.match((await project.run(['run', 'Go', ...options])).stdout, figures);
    assert.match((await project.run(['status'])).stdout, figures);
    const [session] = await project.json(['sessions']);
    assert.deepEqual([session.usage.cachedTokens, session.context], [30_000, { tokens: 42_000, window: 100_000 }]);
  });
});
