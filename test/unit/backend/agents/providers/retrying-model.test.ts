import assert from 'node:assert/strict';
import { inspect } from 'node:util';
import { createModel } from '../../../../../src/extension/modules/chat/backend/agents/providers/create-model';
import { httpProviders } from '../../../../../src/extension/modules/chat/backend/events/messages';
import { event } from '../../../../support/model-protocols/protocol';
import type { Step } from '../../../../support/model-server';
import { ask, failureOf, hello, quickRetries, readA, useServers } from './asking';

const never = new Promise(() => {});
const failing = (status: number, message: string, more?: object): Step => ({ error: { status, message, ...more } });
const once = (step: Step) => (_: unknown, index: number) => (index === 0 ? step : { text: 'Recovered.' });

const openings = {
  openai: event({ type: 'response.output_item.added', output_index: 0, item: { type: 'message', id: 'm' } }),
  anthropic: event({ type: 'message_start', message: { id: 'm', usage: { input_tokens: 1 } } }),
  'openai-compatible': event({ choices: [{ delta: { content: 'So' } }] }),
};
const errorEvent = (type: string, message: string) =>
  event({ type: 'error', sequence_number: 1, error: { type, code: type, message } });

for (const provider of httpProviders) {
  describe(`a request to ${provider}`, () => {
    const start = useServers();
    const opening = openings[provider];

    const passing: [string, Step, RegExp][] = [
      ['a rate limit', failing(429, 'Too many tokens, slow down.'), /limiting the rate.*slow down/],
      ['a server error', failing(500, 'Oops'), /failed \(HTTP 500: Oops\)/],
      ["a proxy's error page", { raw: { status: 502, body: '<html>Bad gateway</html>' } }, /\(HTTP 502\)/],
      ['a dropped connection', { text: 'Half', calls: [readA], cut: true }, /broke off/],
      ['a stream that ends early', { raw: { body: opening } }, /broke off/],
      ['an empty stream', { raw: { body: '' } }, /broke off/],
      ['an error as the first event', { raw: { body: errorEvent('overloaded_error', 'Overloaded') } }, /Overloaded/],
      ['an error in mid-stream', { raw: { body: opening + errorEvent('server_error', 'Lost it') } }, /Lost it/],
      ['a garbled event', { raw: { body: `${opening}data: {"cho\n\n` } }, /no usable reply/],
    ];
    for (const [what, step, reason] of passing) {
      it(`is retried after ${what}, and keeps nothing of that attempt`, async () => {
        const { model } = await start(provider, once(step));
        const { text, calls, retries } = await ask(model);
        assert.deepEqual([text, calls, retries.length], ['Recovered.', [], 1]);
        assert.match(retries[0]!.reason, reason);
      });
    }

    it('is retried when the server goes silent, before or during its reply', async () => {
      for (const script of [() => never as Promise<Step>, () => ({ text: 'Half', hold: never })]) {
        const { server, model } = await start(provider, script, { silenceMs: 100, silentAttempts: 2 });
        const reasons: string[] = [];
        const error = await failureOf(
          ask(model, [hello], { onRetry: async ({ reason }) => void reasons.push(reason) }),
        );
        assert.deepEqual([reasons, error.code], [[`${server.url} went silent.`], 'model']);
        await Promise.all(server.requests.map(({ closed }) => closed));
      }
    });

    const final: [string, Step, RegExp][] = [
      ['a wrong key', failing(401, 'Incorrect API key provided: sk-scr***-key'), /refused the API key\. Set/],
      ['a wrong model', failing(404, "model 'scripted' not found"), /has no model "scripted"/],
      ['used-up quota', failing(429, 'Pay up.', { code: 'insufficient_quota' }), /quota or credit is used up/],
      ['a web page', { raw: { body: '<html/>', headers: { 'content-type': 'text/html' } } }, /ends in \/v1/],
      ['other JSON', { raw: { body: '{"ok":true}', headers: { 'content-type': 'application/json' } } }, /ends in \/v1/],
      ['a redirect', { raw: { status: 307, body: '', headers: { location: '/v1/messages' } } }, /redirects/],
      ['a refusal that repeats the key', failing(400, 'Bad\n\x1b sk-scripted-test-key'), /\(HTTP 400: Bad \[key\]\)/],
      ['a refusal of reasoning that was not sent', failing(400, 'No thinking here'), /refused the request/],
      ['a wait of a day', failing(429, 'Daily limit', { headers: { 'retry-after': '86400' } }), /Daily limit/],
    ];
    for (const [what, step, message] of final) {
      it(`fails at once, and without the key, on ${what}`, async () => {
        const { server, model } = await start(provider, [step]);
        const error = await failureOf(ask(model));
        assert.deepEqual([error.code, server.requests.length], ['model', 1]);
        assert.match(error.message, message);
        assert.doesNotMatch(inspect(error), /sk-scr/);
      });
    }

    it('points at the base URL when its path is wrong', async () => {
      const { server } = await start(provider, []);
      const model = createModel({ ...server.access(provider), baseUrl: server.url.replace('/v1', '/api') });
      assert.match((await failureOf(ask(model))).message, /does not answer as a model server.*ends in \/v1/);
    });

    it('gives up on a refused connection after three attempts', async () => {
      const { server } = await start(provider, []);
      await server.close();
      const model = createModel(server.access(provider), undefined, quickRetries);
      let retries = 0;
      const error = await failureOf(ask(model, [hello], { onRetry: async () => void retries++ }));
      assert.match(error.message, /^Can't reach .*ECONNREFUSED.*server is running/);
      assert.equal(retries, 2);
    });

    it('reports a full context, as a status or inside the stream', async () => {
      const error = errorEvent('invalid_request_error', 'prompt is too long');
      for (const step of [
        failing(400, 'prompt is too long'),
        { raw: { body: error } },
        { raw: { body: opening + error } },
      ]) {
        const { server, model } = await start(provider, [step]);
        assert.deepEqual([(await failureOf(ask(model))).code, server.requests.length], ['context-full', 1]);
      }
    });

    it('stops in mid-stream with the reason given, and hangs up', async () => {
      const { server, model } = await start(provider, [{ text: 'A few words, and then a long wait.', hold: never }]);
      const [stop, reason] = [new AbortController(), new Error('Stopped')];
      let deltas = 0;
      const onDelta = () => {
        deltas++;
        stop.abort(reason);
      };
      await assert.rejects(ask(model, [hello], { signal: stop.signal, onDelta }), (error) => error === reason);
      await server.requests[0]?.closed;
      assert.deepEqual([deltas, server.requests.length], [1, 1]);
    });
  });
}

describe('retrying', () => {
  const start = useServers();

  it('backs off up to the limit, and then gives the last reason', async () => {
    const { model } = await start('openai', [failing(503, 'Busy')], { attempts: 5, firstDelayMs: 2, maxDelayMs: 4 });
    const retries: number[][] = [];
    const error = await failureOf(
      ask(model, [hello], { onRetry: async ({ attempt, delayMs }) => void retries.push([attempt, delayMs]) }),
    );
    assert.equal(retries.join(' '), '1,2 2,4 3,4 4,4');
    assert.match(error.message, /HTTP 503: Busy\)\. Try again later\.$/);
  });

  it('waits as long as the server asks, and stops during that wait', async () => {
    const inHalfAnHour = new Date(Date.now() + 1_800_000).toUTCString();
    for (const headers of [
      { 'retry-after': '1800' },
      { 'retry-after-ms': '1800000' },
      { 'retry-after': inHalfAnHour },
    ]) {
      const { server, model } = await start('anthropic', [failing(429, 'Wait', { headers })]);
      const stop = new AbortController();
      let delay = 0;
      const onRetry = async ({ delayMs }: { delayMs: number }) => {
        delay = delayMs;
        setImmediate(() => stop.abort('stopped'));
      };
      await assert.rejects(ask(model, [hello], { signal: stop.signal, onRetry }), (error) => error === 'stopped');
      assert.ok(delay > 1_500_000 && delay <= 1_800_000, String(delay));
      assert.equal(server.requests.length, 1);
    }
  });

  it("passes on the caller's own failure to record a retry", async () => {
    const { model } = await start('openai', [failing(500, 'Oops')]);
    await assert.rejects(ask(model, [hello], { onRetry: () => Promise.reject(new Error('Disk full')) }), /Disk full/);
  });

  it('sends nothing when already stopped', async () => {
    const { server, model } = await start('openai', []);
    await assert.rejects(ask(model, [hello], { signal: AbortSignal.abort('stopped') }), (error) => error === 'stopped');
    assert.equal(server.requests.length, 0);
  });
});
