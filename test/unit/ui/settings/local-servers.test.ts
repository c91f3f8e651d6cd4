import assert from 'node:assert/strict';
import { knownServers } from '../../../../src/extension/modules/chat/backend';
import { localBaseUrl } from '../../../../src/extension/modules/chat/ui/settings/local-servers';
import { makeFolder } from '../../../support/folders';

const named = (name: string) => knownServers.find((server) => server.name === name)!;

describe('the address of a local server', () => {
  it('follows OLLAMA_HOST in each form that Ollama takes', async () => {
    const home = makeFolder();
    for (const [value, address] of [
      [undefined, 'http://localhost:11434'],
      [' ', 'http://localhost:11434'],
      ['not a host', 'http://localhost:11434'],
      ['box', 'http://box:11434'],
      ['box:80', 'http://box'],
      [':9000', 'http://localhost:9000'],
      ['0.0.0.0', 'http://localhost:11434'],
      ['::', 'http://localhost:11434'],
      ['[::1]', 'http://[::1]:11434'],
      ['"127.0.0.1:9000"', 'http://127.0.0.1:9000'],
      ['https://box/ollama/', 'https://box/ollama'],
      ['http://box:9000/v1', 'http://box:9000'],
    ]) {
      assert.equal(await localBaseUrl(named('Ollama'), { env: { OLLAMA_HOST: value }, home }), `${address}/v1`, value);
    }
  });

  it("has the port in LM Studio's own settings, unless they can't be read", async () => {
    for (const [folder, config, port] of [
      ['.lmstudio', '{"port":4321}', 4321],
      ['.cache/lm-studio', '{"port":4322}', 4322],
      ['.lmstudio', '{"port":"1@elsewhere"}', 1234],
      ['elsewhere', '{"port":4321}', 1234],
    ] as const) {
      const home = makeFolder({ [`${folder}/.internal/http-server-config.json`]: config });
      assert.equal(await localBaseUrl(named('LM Studio'), { env: {}, home }), `http://localhost:${port}/v1`);
    }
  });
});
