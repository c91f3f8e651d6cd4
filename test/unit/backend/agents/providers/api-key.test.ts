import assert from 'node:assert/strict';
import {
  apiKeyFromEnvironment,
  apiKeyVariables,
} from '../../../../../src/extension/modules/chat/backend/agents/providers/endpoint';

describe('a key from the environment', () => {
  const env = { OPENAI_API_KEY: 'openai', ANTHROPIC_API_KEY: 'anthropic' };

  it("is GREENROOM_API_KEY, else the provider's usual variable", () => {
    assert.equal(apiKeyFromEnvironment({ provider: 'openai' }, { ...env, GREENROOM_API_KEY: 'own\n' }), 'own');
    assert.equal(apiKeyFromEnvironment({ provider: 'openai' }, { ...env, GREENROOM_API_KEY: ' ' }), 'openai');
    assert.equal(apiKeyFromEnvironment({ provider: 'anthropic' }, env), 'anthropic');
    for (const name of ['GREENROOM_API_KEY', ...Object.keys(env)]) assert.ok(apiKeyVariables.includes(name), name);
  });

  it("is never another provider's", () => {
    assert.equal(apiKeyFromEnvironment({ provider: 'openai-compatible' }, env), undefined);
    assert.equal(apiKeyFromEnvironment({ provider: 'openai-compatible' }, { ...env, GREENROOM_API_KEY: 'own' }), 'own');
    assert.equal(apiKeyFromEnvironment({ provider: 'editor' }, { GREENROOM_API_KEY: 'own' }), undefined);
  });

  it("is a well-known server's own only at that server's address", () => {
    const keyAt = (baseUrl: string) =>
      apiKeyFromEnvironment({ provider: 'openai-compatible', baseUrl }, { OPENROUTER_API_KEY: 'router' });
    assert.equal(keyAt('https://openrouter.ai/api/v1/'), 'router');
    for (const other of [
      'http://openrouter.ai/api/v1',
      'https://openrouter.ai.example/api/v1',
      'https://api.x.ai/v1',
    ]) {
      assert.equal(keyAt(other), undefined, other);
    }
  });
});
