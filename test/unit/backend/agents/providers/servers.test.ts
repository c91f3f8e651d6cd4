import assert from 'node:assert/strict';
import { createModel } from '../../../../../src/extension/modules/chat/backend/agents/providers/create-model';
import type { Model } from '../../../../../src/extension/modules/chat/backend/agents/providers/model';
import { httpProviders, type Message } from '../../../../../src/extension/modules/chat/backend/events/messages';
import { event } from '../../../../support/model-protocols/protocol';
import type { Step } from '../../../../support/model-server';
import {
  alternatingTemplate,
  assistantMessages,
  cachingGateway,
  chatStream,
  deepSeek,
  enforcing,
  gemini,
  mistral,
  nineCharacterIds,
  refusal,
  refuse,
  templateError,
} from '../../../../support/server-rules';
import { ask, failureOf, hello, readA, stored, useServers } from './asking';

const call = { tool_calls: [{ id: 'x', function: { name: 'read_file', arguments: '{}' } }] };
const foreignStep: Message[] = [
  {
    role: 'assistant',
    model: { provider: 'anthropic', model: 'other' },
    parts: [{ type: 'tool-call', id: 'a', name: 'read_file', input: {} }],
  },
  { role: 'tool', callId: 'a', name: 'read_file', output: 'A', failed: false },
];

/** Takes `count` steps, and gives their answers. */
async function takeSteps(model: Model, count: number, history: Message[] = [hello]) {
  const answers = [];
  for (let step = 0; step < count; step++) {
    const answer = await ask(model, history);
    assert.deepEqual(answer.retries, []);
    history.push(...stored(model, answer));
    answers.push(answer);
  }
  return answers;
}

describe('reasoning on a compatible server', () => {
  const start = useServers();
  const block = { type: 'thinking', thinking: [{ type: 'text', text: 'Hm' }] };

  const places: [string, object, object][] = [
    ["Ollama's `reasoning`", { reasoning: 'Hm', content: '' }, { content: null, reasoning: 'Hm' }],
    ['`reasoning_content`', { reasoning_content: 'Hm', reasoning: 'Hm' }, { content: null, reasoning_content: 'Hm' }],
    ["Mistral's blocks", { content: [block] }, { content: [block] }],
    ['tags', { content: '<think>Hm</think>' }, { content: '<think>Hm</think>' }],
  ];
  for (const [place, came, back] of places) {
    it(`goes back in ${place} and nowhere else, if it came there`, async () => {
      const { server, model } = await start('openai-compatible', [chatStream([came, call])]);
      const history = [hello, ...stored(model, await ask(model))];
      await ask(createModel(server.access()), history);
      const [sent] = assistantMessages(await server.received(2));
      assert.deepEqual(sent, { role: 'assistant', ...back, tool_calls: sent.tool_calls });
    });
  }

  it('is echoed to DeepSeek even if it came empty', async () => {
    const { script } = enforcing(deepSeek, [chatStream([{ reasoning_content: '' }, call])]);
    const { server, model } = await start('openai-compatible', script);
    await takeSteps(model, 2);
    assert.equal(server.requests.length, 2);
  });

  it("is given to DeepSeek as empty for another model's calls, without losing its own", async () => {
    const { script, accepted } = enforcing(deepSeek, [{ reasoning: 'Hm', calls: [readA] }]);
    const { server, model } = await start('openai-compatible', script);
    await takeSteps(model, 2, [hello, ...foreignStep]);
    const sent = assistantMessages(accepted[1]!).map((message) => message.reasoning_content);
    assert.deepEqual([sent, server.requests.length], [['', 'Hm'], 3]);
  });

  const tagged: [whole: string, reasoning: string, text: string][] = [
    ['\n<think>Is a < b? </thin ice></think>\n\nHello.', 'Is a < b? </thin ice>', 'Hello.'],
    ['<think></think>Write <think>this</think>.', '', 'Write <think>this</think>.'],
    ['Use <think>tags</think>.', '', 'Use <think>tags</think>.'],
    [' <thing>', '', ' <thing>'],
    ['<think>Cut off at </', 'Cut off at </', ''],
    ['<thi', '', '<thi'],
  ];
  for (const [whole, reasoning, text] of tagged) {
    it(`is told from the answer in ${JSON.stringify(whole)}, however that is split`, async () => {
      for (const size of [1, 3, 100]) {
        const pieces = whole.match(new RegExp(`.{1,${size}}`, 'gs'))!.map((content) => ({ content }));
        const { parts, deltas } = await ask((await start('openai-compatible', [chatStream(pieces)])).model);
        const kept = (kind: string) => parts.map((part) => (part.type === kind && 'text' in part ? part.text : ''));
        const shown = (kind: string) => deltas.map(([of, delta]) => (of === kind ? delta : ''));
        for (const said of [kept, shown]) {
          assert.deepEqual([said('reasoning').join(''), said('text').join('')], [reasoning, text]);
        }
      }
    });
  }
});

describe('a server that is strict about the history', () => {
  const start = useServers();
  const said: Message = {
    role: 'assistant',
    model: { provider: 'anthropic', model: 'other' },
    parts: [{ type: 'text', text: 'So.' }],
  };
  const steer: Message = { role: 'user', text: 'Stop that' };

  for (const [name, rule] of Object.entries({ Mistral: mistral, 'a chat template': alternatingTemplate })) {
    it(`gets an order that ${name} accepts after one refusal, with every word and a stable prefix`, async () => {
      const { script, accepted } = enforcing(rule, [{ calls: [readA] }]);
      const { server, model } = await start('openai-compatible', script);
      await takeSteps(model, 2, [hello, steer, said, said, ...foreignStep, steer]);

      const [first, second] = accepted.map(({ messages }) => messages);
      assert.deepEqual(
        first?.map(({ role, text }) => `${role} ${text}`),
        [
          'user Hello\n\nStop that',
          'assistant So.',
          'user Go on.',
          'assistant So.',
          'user Go on.',
          'assistant ',
          'tool A',
          'assistant I have the results.',
          'user Stop that',
        ],
      );
      assert.deepEqual([second?.slice(0, -2), server.requests.length], [first, 3]);
    });
  }

  it('gets ids of nine characters, if its template refuses the ids that it made itself', async () => {
    const { script } = enforcing(nineCharacterIds, [{ calls: [{ ...readA, id: 'x'.repeat(32) }] }]);
    assert.equal((await takeSteps((await start('openai-compatible', script)).model, 2))[1]?.text, 'Done.');
  });

  it("is not asked again after a template's error, although its status is 500", async () => {
    const { server, model } = await start('openai-compatible', () => templateError('System role not supported'));
    const { message } = await failureOf(ask(model));
    assert.match(message, /\(HTTP 500: System role not supported\)\. Check the server's chat template/);
    assert.equal(server.requests.length, 1);
  });

  it('is given up on if it refuses the order that it asked for', async () => {
    const { server, model } = await start('openai-compatible', () => templateError('Roles must alternate.'));
    await failureOf(ask(model));
    assert.equal(server.requests.length, 2);
  });

  const signedWith = (signature: string) =>
    chatStream([
      { tool_calls: [{ ...call.tool_calls[0], extra_content: { google: { thought_signature: signature } } }] },
    ]);

  it("lets Gemini take over another model's turn, and keeps Gemini's own signatures", async () => {
    const { script, accepted } = enforcing(gemini, [signedWith('signed')]);
    await takeSteps((await start('openai-compatible', script)).model, 2, [hello, ...foreignStep]);
    assert.deepEqual(
      assistantMessages(accepted[1]!).map((message) => message.tool_calls[0].extra_content.google.thought_signature),
      ['skip_thought_signature_validator', 'signed'],
    );
  });

  it('gets past a signature that Gemini no longer accepts', async () => {
    const { model } = await start('openai-compatible', enforcing(gemini, [signedWith('stale')]).script);
    assert.equal((await ask(model, [hello, ...stored(model, await ask(model))])).text, 'Done.');
  });
});

describe('a gateway', () => {
  const start = useServers();
  const claude = 'anthropic/claude-sonnet-4.5';

  const cases: [string, string, string, (number | undefined)[]][] = [
    ['caches Claude from the first request', claude, claude, [undefined, 2, 4]],
    ['caches Claude under another name, once it has answered as Claude', 'smart', claude, [undefined, undefined, 4]],
    ['gets no cache marks for another model', 'qwen3', 'qwen3', [undefined, undefined, undefined]],
  ];
  for (const [what, name, answersAs, cached] of cases) {
    it(what, async () => {
      const { server } = await start('openai-compatible', cachingGateway(answersAs));
      const answers = await takeSteps(createModel({ ...server.access(), model: name }), 3);
      assert.deepEqual(
        answers.map(({ usage }) => usage.cachedTokens),
        cached,
      );
    });
  }

  for (const field of ['cache_control', 'stream_options']) {
    it(`gets no more ${field} once it has refused that`, async () => {
      const extra = refusal(422, { detail: [{ type: 'extra_forbidden', loc: ['body', field] }] });
      const { script } = enforcing(({ body }) => (JSON.stringify(body).includes(field) ? extra : undefined));
      const { server } = await start('openai-compatible', script);
      await takeSteps(createModel({ ...server.access(), model: claude }), 2);
      assert.equal(server.requests.length, 3);
    });
  }

  it("has its provider's reason shown, without the key", async () => {
    const said = { error: { message: 'No tools for sk-scripted-test-key' } };
    for (const raw of [JSON.stringify(said), said, said.error.message]) {
      const error = { code: 400, message: 'Provider returned error', metadata: { raw, provider_name: 'Some' } };
      for (const step of [refusal(400, { error }), { raw: { body: event({ error }) } }]) {
        const { model } = await start('openai-compatible', [step]);
        assert.match((await failureOf(ask(model))).message, /refused the request \(.*No tools for \[key\]\)/);
      }
    }
  });
});

describe('the usage of a reply', () => {
  const start = useServers();
  const stream = (...events: object[]): Step => ({ raw: { body: events.map(event).join('') } });
  const chat = (more: object) =>
    chatStream([], { usage: { prompt_tokens: 100, completion_tokens: 5, cost: 0.25, ...more } });
  const responses = { input_tokens: 100, output_tokens: 5, input_tokens_details: { cached_tokens: 60 }, cost: 0.25 };
  const messages = { input_tokens: 10, cache_read_input_tokens: 60, cache_creation_input_tokens: 30 };

  const cases: [string, (typeof httpProviders)[number], Step, number?][] = [
    [
      'OpenRouter',
      'openai-compatible',
      chat({ prompt_tokens_details: { cached_tokens: 60, cache_write_tokens: 30 } }),
      30,
    ],
    ['DeepSeek', 'openai-compatible', chat({ prompt_cache_hit_tokens: 60, prompt_tokens_details: null })],
    ['Responses', 'openai', stream({ type: 'response.completed', response: { usage: responses } })],
    [
      'Messages',
      'anthropic',
      stream(
        { type: 'message_start', message: { id: 'm', usage: messages } },
        { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 5, cost: 0.25 } },
        { type: 'message_stop' },
      ),
      30,
    ],
  ];
  for (const [name, provider, step, cacheWriteTokens] of cases) {
    it(`has the cached tokens and the cost that ${name} states`, async () => {
      const { usage } = await ask((await start(provider, [step])).model);
      const written = cacheWriteTokens ? { cacheWriteTokens } : {};
      assert.deepEqual(usage, { inputTokens: 100, outputTokens: 5, cachedTokens: 60, cost: 0.25, ...written });
    });
  }
});

for (const provider of httpProviders) {
  describe(`the images that ${provider} is sent`, () => {
    const start = useServers();
    const image = (name: string) => [{ mediaType: 'image/png', bytes: new TextEncoder().encode(name) }];
    const sentIn = (body: object) =>
      ['pasted', 'first!', 'second'].filter((name) => JSON.stringify(body).includes(btoa(name)));

    async function withImages(model: Model) {
      const step = stored(model, await ask(model)).map((message, index) =>
        message.role === 'tool' ? { ...message, images: image(index === 1 ? 'first!' : 'second') } : message,
      );
      return ask(model, [{ role: 'user', text: 'See [image]', images: image('pasted') }, ...step]);
    }

    it('give way to a note if the server refuses them', async () => {
      const textOnly = refuse('image input is not supported - hint: you may need to provide the mmproj', 500);
      const { script, accepted } = enforcing(
        ({ body }) => (sentIn(body).length > 0 ? textOnly : undefined),
        [{ calls: [readA, readA] }],
      );
      const { retries } = await withImages((await start(provider, script)).model);
      assert.match(JSON.stringify(retries), /This model takes no images, so they are left out/);
      assert.equal(JSON.stringify(accepted[1]?.body).match(/An image was left out/g)?.length, 3);
    });
  });

  describe(`a wrong base URL for ${provider}`, () => {
    const start = useServers();

    it('is answered with the one to try', async () => {
      const { server } = await start(provider, []);
      for (const baseUrl of [server.url.replace('/v1', ''), `${server.url}/chat/completions`]) {
        const { message } = await failureOf(ask(createModel({ ...server.access(provider), baseUrl })));
        assert.ok(message.endsWith(`Try ${server.url}.`), message);
      }
    });
  });
}
