import assert from 'node:assert/strict';
import { modelAccessFrom } from '../../src/cli/model-options';
import { lockOf } from '../../src/extension/modules/chat/backend/storage/sqlite/store-file';
import { withLock } from '../../src/extension/modules/chat/backend/system/file-lock';
import { call, cleanUp, lines, never, Project } from './project';

describe('the CLI, on a run', () => {
  afterEach(cleanUp);

  it('refuses a second process on a running session, and pauses on Ctrl+C', async () => {
    const project = new Project();
    const { options } = await project.model((_, index) => ({ text: 'Working.', hold: index ? undefined : never }));
    const running = await project.spawn(['run', 'Go', ...options, '--json']);
    await running.printed('Working.');
    assert.equal((await project.json(['status'])).status, 'running');
    assert.equal((await project.json(['resume'], 1)).error.code, 'busy');

    running.child.kill('SIGINT');
    const { code, stdout, stderr } = await running.ended;
    assert.doesNotMatch(stderr, /stopped[^]*stopped/);
    // Windows has no signals to send: there, `kill` ends the process outright.
    if (process.platform !== 'win32') assert.deepEqual([code, JSON.parse(stdout).status], [3, 'paused']);
    assert.equal((await project.json(['resume'])).status, 'completed');
  });

  it('exits at once on a second Ctrl+C while the store is stuck, leaving a run to resume', async () => {
    const project = new Project();
    const { store } = await project.json(['doctor'], 0, { process: true });
    const { options } = await project.model([{ text: 'Working.', hold: never }]);
    const running = await project.spawn(['run', 'Go', ...options, '--json']);
    await running.printed('Working.');
    await withLock(lockOf(store), async () => {
      running.child.kill('SIGINT');
      if (process.platform === 'win32') return;
      await running.printed('Stopping');
      running.child.kill('SIGINT');
      const { code, stdout } = await running.ended;
      assert.deepEqual([code, JSON.parse(stdout).error.code], [3, 'interrupted']);
    });
    await running.ended;
    assert.equal((await project.json(['status'])).status, 'interrupted');
  });

  it('steers a session that is running elsewhere', async () => {
    const project = new Project();
    let release = () => {};
    const hold = new Promise<void>((resolve) => (release = resolve));
    const { server, options } = await project.model([{ text: 'Working.', hold }]);
    const running = project.start(['run', 'Go', ...options]);
    await running.printed('Working.');
    const { session } = await project.json(['status']);
    const steered = await project.json(['run', 'Use tabs', '--session', session]).finally(release);
    assert.deepEqual(steered, { session, status: 'running' });
    assert.equal((await running.ended).code, 0);
    assert.equal(server.requests.at(-1)?.messages.at(-1)?.text, 'Use tabs');
  });

  it('pauses at each kind of budget, and never calls that completed', async () => {
    const project = new Project();
    const { options } = await project.model((_, index) => ({ calls: [call.write(`${index}.txt`, 'new\n')] }));
    for (const [option, value, unit] of [
      ['--max-steps', '2', 'steps'],
      ['--max-tokens', '10', 'tokens'],
      ['--max-minutes', '0.001', 'minutes'],
    ] as const) {
      const { stdout, stderr } = await project.run(['run', 'Go', ...options, option, value], 3);
      assert.match(stdout, RegExp(`budget of ${value} ${unit}[^]*: paused[^]*greenroom resume`));
      assert.doesNotMatch(stdout + stderr, /completed/);
    }
  });

  it('shows retries and compactions', async () => {
    const project = new Project(
      Object.fromEntries([1, 2, 3, 4, 5, 6, 7, 8].map((n) => [`${n}.txt`, lines.repeat(30)])),
    );
    const busy = { error: { status: 429, message: 'Slow down', headers: { 'retry-after': '0' } } };
    const { options } = await project.model((_, index) => {
      if (index === 0) return busy;
      return index <= 8 ? { calls: [call.read(`${index}.txt`)] } : { text: 'Done.' };
    });
    const { stdout } = await project.run(['run', 'Go', ...options, '--context-tokens', '8000']);
    assert.match(stdout, /Trying again[^]*Compacted/);
  });

  it('shows on a terminal that it is working while the model is silent, and takes that line away', async () => {
    const project = new Project();
    const { options } = await project.model([{ text: 'Done.' }]);
    const { stdout } = await project.run(['run', 'Go', ...options], 0, { terminal: true, env: { NO_COLOR: '1' } });
    assert.match(stdout, /^Working…/);
    assert.match(stdout.split('\r\x1b[K').at(-1)!, /^Done\.\n\nSession \w+: completed\n/);
  });

  it('exits with 1 and the reason when the model fails', async () => {
    const project = new Project();
    const { options } = await project.model([{ error: { status: 401, message: 'Wrong key' } }]);
    const { stdout, stderr } = await project.run(['run', 'Go', ...options, '--json'], 1);
    assert.equal(JSON.parse(stdout).status, 'failed');
    assert.match(stderr, /key[^]*greenroom resume/);
    assert.equal(stderr.match(/API key/g)?.length, 1);
  });

  it("goes on with the session's model, and sends each server only its own provider's key", async () => {
    const project = new Project();
    const env = { OPENAI_API_KEY: 'for-openai', ANTHROPIC_API_KEY: 'for-anthropic' };
    const [first, second] = [await project.model([], 'openai'), await project.model([], 'anthropic')];
    const { session } = await project.json(['run', 'One', ...first.options], 0, { env });
    await project.run(['run', 'Two', '--session', session], 0, { env });
    await project.run(['run', 'Three', '--session', session, ...second.options], 0, { env });
    assert.deepEqual(
      first.server.requests.map(({ headers }) => headers.authorization),
      Array(2).fill('Bearer for-openai'),
    );
    assert.deepEqual(
      second.server.requests.map(({ headers }) => headers['x-api-key']),
      ['for-anthropic'],
    );
  });

  it("pairs no stored base URL with another provider's key", () => {
    const env = { OPENAI_API_KEY: 'for-openai', ANTHROPIC_API_KEY: 'for-anthropic' };
    const last = { provider: 'openai', model: 'm', baseUrl: 'https://proxy.invalid/v1' } as const;
    assert.equal(modelAccessFrom({ provider: 'anthropic', model: 'n' }, last, env).baseUrl, undefined);
    assert.equal(modelAccessFrom({}, { ...last, provider: 'openai-compatible' }, env).apiKey, undefined);
    assert.throws(() => modelAccessFrom({}, last, env), /--base-url/);
    assert.equal(modelAccessFrom({ baseUrl: last.baseUrl }, last, env).apiKey, 'for-openai');
  });

  it('lets the agent read a secret only with --allow-secret-files', async () => {
    const project = new Project({ '.env': 'TOKEN=hunter2\n' });
    const { server, options } = await project.model([{ calls: [call.read('.env')] }]);
    await project.run(['run', 'Look', ...options]);
    assert.doesNotMatch(JSON.stringify(server.requests.at(-1)?.messages), /hunter2/);
    await project.run(['run', 'Look', ...options, '--allow-secret-files']);
    assert.match(JSON.stringify(server.requests.at(-1)?.messages), /hunter2/);
  });

  it('lets the agent read one secret with --allow-secret-file, and refuses a folder there', async () => {
    const project = new Project({ 'keys/.env': 'TOKEN=hunter2\n' });
    const { server, options } = await project.model([{ calls: [call.read('keys/.env')] }]);
    for (const command of [['run', 'Look', ...options], ['mcp']]) {
      const { stderr } = await project.run([...command, '--allow-secret-file', 'keys'], 2);
      assert.match(stderr, /'keys' is invalid. It is a folder. Name each file/);
    }
    await project.run(['run', 'Look', ...options, '--allow-secret-file', 'keys/.env']);
    assert.match(JSON.stringify(server.requests.at(-1)?.messages), /hunter2/);
  });
});
