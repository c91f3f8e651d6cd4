import assert from 'node:assert/strict';
import { listModels } from '../../../../../src/extension/modules/chat/backend/agents/providers/model-facts';
import { startModelServer, type ModelServer } from '../../../../support/model-server';
import { failureOf } from './asking';

describe('listing models', () => {
  const apiKey = 'sk-listing-test-key';
  let server: ModelServer;
  beforeEach(async () => (server = await startModelServer([])));
  afterEach(() => server.close());

  const access = () => ({ provider: 'openai-compatible', baseUrl: server.url, apiKey }) as const;
  const reasonOf = async (listing: Promise<unknown>) => (await failureOf(listing)).message.replace(server.url, 'URL');

  it('sends the key as each provider expects it, and none if there is none', async () => {
    for (const provider of ['openai', 'anthropic', 'openai-compatible'] as const) {
      assert.deepEqual(await listModels({ ...access(), provider }), [{ id: 'scripted', facts: {} }]);
    }
    await listModels({ ...access(), apiKey: undefined });

    assert.deepEqual(
      server.models.asked.map((headers) => [headers.authorization, headers['x-api-key']]),
      [
        [`Bearer ${apiKey}`, undefined],
        [undefined, apiKey],
        [`Bearer ${apiKey}`, undefined],
        [undefined, undefined],
      ],
    );
  });

  it('sorts the ids, and leaves out repeats and those that cannot be shown', async () => {
    const ids = ['m10', 'm9', 'm9', '', 'two\nlines', 'right\u202eleft', 'x'.repeat(201)];
    server.models.reply = { body: JSON.stringify(ids.map((id) => ({ id }))) };

    assert.deepEqual(
      (await listModels(access())).map(({ id }) => id),
      ['m9', 'm10'],
    );
  });

  it('says why there is no list, without the key', async () => {
    const cases = [
      [401, `Wrong key ${apiKey}`, 'URL refused the API key.'],
      [500, `No luck with ${apiKey}`, 'URL failed (HTTP 500: No luck with [key]).'],
      [200, apiKey, 'URL gave no usable reply (not a list of models).'],
      [200, '{"data":[1]}', 'URL gave no usable reply (not a list of models).'],
    ] as const;
    for (const [status, body, reason] of cases) {
      server.models.reply = { status, body };
      assert.equal(await reasonOf(listModels(access())), reason);
    }
  });

  it('names the base URL to try when /v1 is missing', async () => {
    assert.match(await reasonOf(listModels({ ...access(), baseUrl: new URL(server.url).origin })), /\. Try URL\.$/);
  });

  it('follows no redirect', async () => {
    server.models.reply = { status: 307, body: '', headers: { location: `${server.url}/models` } };

    assert.match(await reasonOf(listModels(access())), /redirects to another address/);
    assert.equal(server.models.asked.length, 1);
  });

  it('gives up on a server that does not answer', async () => {
    server.models.reply = undefined;

    assert.equal(await reasonOf(listModels(access(), 20)), 'URL went silent.');
  });
});
