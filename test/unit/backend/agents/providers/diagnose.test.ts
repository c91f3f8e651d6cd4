import assert from 'node:assert/strict';
import { diagnose, ServerError } from '../../../../../src/extension/modules/chat/backend/agents/providers/failures';

const asked = { label: 'The server', model: 'm', apiKey: '', hasAnswered: false };
const said = (status: number | undefined, message: string) =>
  diagnose(new ServerError(JSON.stringify({ error: { message } }), status), asked);

describe('diagnosing a failure', () => {
  const tooLong: [number | undefined, string][] = [
    [400, 'Your input exceeds the context window of this model.'],
    [400, "This model's maximum context length is 8192 tokens. However, your messages resulted in 8545 tokens."],
    [429, 'Request too large for gpt-4o on tokens per min (TPM): Limit 30000, Requested 41000.'],
    [400, 'prompt is too long: 213462 tokens > 200000 maximum'],
    [400, 'input length and `max_tokens` exceed context limit: 190000 + 32000 > 200000'],
    [413, 'Request exceeds the maximum allowed number of bytes.'],
    [500, 'the request exceeds the available context size, try increasing it'],
    [undefined, 'The number of tokens to keep from the initial prompt is greater than the context length'],
    [400, 'the input length exceeds the context length'],
    [400, 'The input token count (1196265) exceeds the maximum number of tokens allowed (1048575)'],
    [400, "This model's maximum prompt length is 131072 but the request contains 537812 tokens."],
    [400, 'Please reduce the length of the messages or completion.'],
    [400, 'Input is too long for requested model.'],
    [400, "The input (9000 tokens) is longer than the model's context length (8192 tokens)."],
    [400, 'Range of input length should be [1, 129024]'],
  ];
  for (const [status, message] of tooLong) {
    it(`finds a full context in "${message}"`, () => assert.equal(said(status, message).kind, 'context-full'));
  }

  const others: [number, string, string, RegExp][] = [
    [429, 'You exceeded your current quota, please check your plan and billing details.', 'set-up', /used up/],
    [429, 'You exceeded your current quota. Please retry in 21s.', 'passing', /limiting the rate/],
    [429, 'enforced_spend_limit_reached', 'set-up', /used up/],
    [400, 'Your credit balance is too low to access the Anthropic API.', 'set-up', /used up/],
    [402, 'Payment required', 'set-up', /used up/],
    [400, 'API key not valid. Please pass a valid API key.', 'set-up', /needs an API key/],
    [403, 'Your region is not supported.', 'set-up', /denied access/],
    [404, 'model: m', 'set-up', /has no model/],
    [400, 'm is not a valid model ID', 'set-up', /has no model/],
    [404, 'The model `m` does not exist or you do not have access to it.', 'set-up', /has no model/],
    [400, 'm does not support tools', 'final', /does not support tools/],
    [529, 'Overloaded', 'passing', /Overloaded/],
  ];
  for (const [status, message, kind, reason] of others) {
    it(`takes ${status} "${message}" as ${kind}`, () => {
      assert.equal(said(status, message).kind, kind);
      assert.match(said(status, message).reason, reason);
    });
  }

  it('finds the message in every shape of body', () => {
    for (const body of [
      '{"error":"No"}',
      '{"message":"No"}',
      '{"detail":"No"}',
      '[{"error":{"message":"No"}}]',
      'No',
    ]) {
      assert.equal(diagnose(new ServerError(body, 400), asked).reason, 'The server refused the request (HTTP 400: No)');
    }
  });

  it('suggests the address of a well-known server, and nothing where the address looks right', () => {
    const advice = (label: string) => diagnose(new ServerError('404 page not found', 404), { ...asked, label }).advice;
    assert.match(advice('https://openrouter.ai/v1'), /Try https:\/\/openrouter\.ai\/api\/v1\.$/);
    assert.match(advice('http://127.0.0.1:11434/api'), /Try http:\/\/127\.0\.0\.1:11434\/v1\.$/);
    assert.doesNotMatch(advice('https://models.example/v1'), /Try/);
  });

  it('is patient with a name that stops resolving, but not with one that never did', () => {
    const error = new Error('fetch failed', { cause: Object.assign(new Error('getaddrinfo'), { code: 'ENOTFOUND' }) });
    assert.equal(diagnose(error, asked).kind, 'doubtful');
    assert.equal(diagnose(error, { ...asked, hasAnswered: true }).kind, 'passing');
  });
});
