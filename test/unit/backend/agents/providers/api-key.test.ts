import assert from 'node:assert/strict';
import {
  apiKeyFromEnvironment,
  apiKeyVariables,
} from '../../../../../src/extension/modules/chat/backend/agents/providers/endpoint';

describe('a key from the environment', () => {
  const env = { OPENAI_API_KEY: 'openai', ANTHROPIC_API_KEY: 'anthropic' };

  it("is GREENROOM_API_KEY, else the provider's usual variable", () => {
    assert.equal(apiKeyFromEnvironment('openai', { ...env, GREENROOM_API_KEY: 'own\n' }), 'own');
    assert.equal(apiKeyFromEnvironment('openai', { ...env, GREENROOM_API_KEY: ' ' }), 'openai');
    assert.equal(apiKeyFromEnvironment('anthropic', env), 'anthropic');
    assert.deepEqual(apiKeyVariables, ['GREENROOM_API_KEY', ...Object.keys(env)]);
  });

  it("is never another provider's", () => {
    assert.equal(apiKeyFromEnvironment('openai-compatible', env), undefined);
    assert.equal(apiKeyFromEnvironment('openai-compatible', { ...env, GREENROOM_API_KEY: 'own' }), 'own');
    assert.equal(apiKeyFromEnvironment('editor', { GREENROOM_API_KEY: 'own' }), undefined);
  });
});
