import assert from 'node:assert/strict';
import { Authority, closeNetwork, portOf, startProxy, startTls } from '../support/network';
import { cleanUp, Project } from './project';

describe('the CLI behind a proxy that inspects traffic', () => {
  afterEach(async () => {
    closeNetwork();
    await cleanUp();
  });

  it('says what to do about its certificate, and then runs by the usual variables', async () => {
    const [project, authority] = [new Project(), new Authority()];
    const { server } = await project.model([{ text: 'Hello from behind the proxy.' }]);
    const proxy = await startProxy(await startTls(portOf(server.url), authority.issue('models.test')));
    const args = [
      'run',
      'Go',
      '--provider',
      'openai-compatible',
      '--base-url',
      'https://models.test/v1',
      '--model',
      'scripted',
    ];
    const env = { https_proxy: proxy.url, no_proxy: 'other.test', NODE_EXTRA_CA_CERTS: '', SSL_CERT_FILE: '' };

    const refused = await project.run(args, 1, { process: true, env });
    assert.match(refused.stdout + refused.stderr, /not trusted here.*NODE_EXTRA_CA_CERTS/s);

    const { stdout } = await project.run(args, 0, { process: true, env: { ...env, SSL_CERT_FILE: authority.file } });
    assert.match(stdout, /Hello from behind the proxy/);
  });

  it("gives a command the proxy's password, but neither the model nor the history", async () => {
    const project = new Project();
    const command = 'node -p "process.env.HTTPS_PROXY.length + process.env.HTTPS_PROXY"';
    const { server, options } = await project.model([{ calls: [{ tool: 'run_command', args: { command } }] }]);
    const env = { HTTPS_PROXY: `http://me:hunter2@127.0.0.1:${portOf(server.url)}` };

    const { stdout } = await project.run(['run', 'Go', '--allow-commands', ...options], 0, { process: true, env });

    const told = server.requests[1]!.messages.at(-1)!.text;
    assert.ok(told.startsWith(`${env.HTTPS_PROXY.length}http://me:***@127.0.0.1`), told);
    assert.doesNotMatch(stdout + (await project.run(['show', '--json'])).stdout, /hunter2/);
  });
});
