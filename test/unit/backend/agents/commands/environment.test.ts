import assert from 'node:assert/strict';
import { commandEnvironment } from '../../../../../src/extension/modules/chat/backend/agents/commands/environment';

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
