import assert from 'node:assert/strict';
import {
  commandEnvironment,
  ProxyPasswordMask,
} from '../../../../../src/extension/modules/chat/backend/agents/commands/environment';

describe("a command's environment", () => {
  it('lacks a variable that holds a key among other text', () => {
    const key = 'sk-0123456789abcdef';
    const env = commandEnvironment({ OPENAI_API_KEY: key, HEADERS: `Authorization: Bearer ${key}` });
    assert.deepEqual([env.OPENAI_API_KEY, env.HEADERS], [undefined, undefined]);
  });

  it('keeps a variable that only contains a placeholder key, or that is empty like a key', () => {
    const given = { GREENROOM_API_KEY: 'ollama', OPENAI_API_KEY: '', PATH: '/opt/ollama/bin', EMPTY: '' };
    const env = commandEnvironment(given);
    assert.deepEqual([env.GREENROOM_API_KEY, env.PATH, env.EMPTY], [undefined, '/opt/ollama/bin', '']);
  });
});

describe("a proxy's password", () => {
  it('is hidden however the output is split, and nothing else is lost', () => {
    const output = 'a http://me:test@proxy:80 b me:p%40ss@other; npm test: fine :tes';
    for (const size of [1, 4, 100]) {
      const mask = new ProxyPasswordMask({ HTTPS_PROXY: 'http://me:test@proxy:80', all_proxy: 'me:p%40ss@other' });
      const pieces = output.match(new RegExp(`.{1,${size}}`, 'g'))!.map((piece) => mask.write(piece));
      assert.equal(pieces.join('') + mask.end(), 'a http://me:***@proxy:80 b me:***@other; npm test: fine :tes');
    }
  });
});
