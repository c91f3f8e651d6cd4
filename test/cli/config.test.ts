import assert from 'node:assert/strict';
import { call, cleanUp, Project } from './project';

describe("the CLI, on a project's config", () => {
  let project: Project;
  beforeEach(() => (project = new Project()));
  afterEach(cleanUp);

  const commit = (settings: object) => project.write({ '.greenroom/config.json': JSON.stringify({ settings }) });

  it('makes a config, changes it, and runs by it unless a flag says otherwise', async () => {
    assert.ok((await project.json(['init'])).created.includes('.greenroom/config.json'));
    assert.deepEqual(await project.json(['config', 'set', 'settings.maxSteps', '1']), {
      key: 'settings.maxSteps',
      value: 1,
    });
    assert.equal((await project.run(['config', 'get', 'settings.maxSteps'])).stdout, '1\n');
    await project.run(['config', 'set', 'settings.maxSteps', 'many'], 2);

    const { options } = await project.model([{ calls: [call.read('a.txt')] }]);
    assert.equal((await project.json(['run', 'Go', ...options], 3)).status, 'paused');
    await project.run(['run', 'Go', ...options, '--max-steps', '5']);
    await project.run(['config', 'unset', 'settings.maxSteps']);
    await project.run(['config', 'get', 'settings.maxSteps'], 1);
  });

  it("sends nothing to a project's server, and runs none of its commands, without consent", async () => {
    const { server, options } = await project.model([{ calls: [call.command('echo hi', { outside_sandbox: true })] }]);
    commit({ baseUrl: server.url, model: 'scripted', allowedCommands: ['echo *'] });
    assert.match((await project.run(['run', 'Go'], 2, { input: 'y\n' })).stderr, /without the project's.*consent/);
    await project.run(['run', 'Go'], 2, { terminal: true, input: 'n\n' });
    assert.equal(server.requests.length, 0);
    await project.run(['run', 'Go', ...options], 3);

    const { hash, consented } = await project.json(['config', 'consent'], 3);
    assert.equal(consented, false);
    await project.run(['config', 'consent', 'f00'], 1);
    await project.run(['config', 'consent', hash]);
    await project.run(['run', 'Go']);
    await project.run(['config', 'revoke']);
    await project.run(['run', 'Go'], 2);
  });

  it('asks for consent on a terminal, showing all that it covers', async () => {
    const { server } = await project.model([]);
    commit({ baseUrl: server.url, model: 'scripted', verify: 'npm test' });
    const { stderr } = await project.run(['run', 'Go'], 0, { terminal: true, input: 'y\n' });
    assert.match(stderr, /127\.0\.0\.1[^]*npm test[^]*receive your key/);
    await project.run(['run', 'Go']);
  });

  it("keeps a session's model when the project names another", async () => {
    const [own, projects] = [await project.model([]), await project.model([])];
    await project.run(['config', 'set', 'settings.baseUrl', projects.server.url]);
    const { session } = await project.json(['run', 'One', ...own.options]);
    await project.run(['run', 'Two', '--session', session]);
    assert.deepEqual([own.server.requests.length, projects.server.requests.length], [2, 0]);
  });

  it("verifies with the project's command, unless told not to", async () => {
    await project.stage(call.write('b.txt', 'b\n'));
    await project.run(['verify'], 2);
    await project.run(['config', 'set', 'settings.verify', 'exit 4']);
    assert.equal((await project.json(['flush', '--all'], 1)).verification.command, 'exit 4');
    assert.equal((await project.json(['verify'], 1)).state, 'failed');
    assert.deepEqual((await project.json(['flush', '--all', '--no-verify'])).written, ['b.txt']);
  });

  it('fails on a mistake in the config, which is no wrong usage', async () => {
    commit({ maxSteps: 'many' });
    for (const args of [
      ['config', 'get'],
      ['run', 'Go', ...(await project.model([])).options],
    ]) {
      assert.match((await project.json(args, 1)).error.message, /config\.json, line 1/);
    }
  });

  it('lists templates, and sends one rendered', async () => {
    project.write({ '.greenroom/prompts/tidy.md': 'Tidy up with care.' });
    assert.match((await project.run(['templates'])).stdout, /^\/tidy/);
    const { server, options } = await project.model([]);
    await project.run(['run', '/tidy', ...options]);
    assert.match(server.requests[0]!.messages[0]!.text, /Tidy up with care/);
  });
});
