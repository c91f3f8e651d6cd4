import assert from 'node:assert/strict';
import { testModel } from '../../../../../src/extension/modules/chat/backend/agents/providers/create-model';
import { httpProviders } from '../../../../../src/extension/modules/chat/backend/events/messages';
import { failureOf, useServers } from './asking';

describe('the connection test', () => {
  const start = useServers();

  for (const provider of httpProviders) {
    it(`offers ${provider} a tool, and hangs up at the first word`, async () => {
      const { server } = await start(provider, [{ text: 'OK, and more', hold: new Promise(() => undefined) }]);

      await testModel(server.access(provider));

      const request = await server.received(1);
      assert.deepEqual(request.tools, ['ping']);
      await request.closed;
    });
  }

  it('passes when the model only calls the tool', async () => {
    const { server } = await start('openai-compatible', [{ calls: [{ tool: 'ping', args: {} }] }]);

    await testModel(server.access());

    assert.equal(server.requests.length, 1);
  });

  it('does not send a person who is in Choose Model there, for a wrong key or model', async () => {
    for (const error of [
      { status: 401, message: 'Invalid API key' },
      { status: 404, message: 'The model does not exist' },
    ]) {
      const { server } = await start('openai-compatible', [{ error }]);

      const { message } = await failureOf(testModel(server.access()));

      assert.match(message, /(refused the API key|has no model.*)\. Go back/);
    }
  });

  it('asks only once, and says why it failed without the key', async () => {
    const { server } = await start('openai-compatible', ({ headers }) => ({
      error: { status: 503, message: `Too busy for ${headers.authorization}` },
    }));

    const { message } = await failureOf(testModel(server.access()));

    assert.equal(message, `${server.url} failed (HTTP 503: Too busy for Bearer [key]). Try again later.`);
    assert.equal(server.requests.length, 1);
  });
});
