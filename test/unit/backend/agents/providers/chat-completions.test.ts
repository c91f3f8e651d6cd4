import assert from 'node:assert/strict';
import { event } from '../../../../support/model-protocols/protocol';
import { ask, failureOf, hello, stored, useServers } from './asking';

const done = 'data: [DONE]\n\n';
const delta = (fields: object, reason?: string) => event({ choices: [{ delta: fields, finish_reason: reason }] });
const piece = (at: object, name?: string, args?: unknown) => ({ ...at, function: { name, arguments: args } });
const streamOf = (...pieces: object[]) =>
  pieces.map((one) => delta({ tool_calls: [one] })).join('') + delta({}, 'stop');
const [a, b] = ['{"path":"a"}', '{"path":"b"}'];

describe('a compatible server that bends the format', () => {
  const start = useServers();
  const serve = (body: string, type = 'text/event-stream') =>
    start('openai-compatible', [{ raw: { body, headers: { 'content-type': type } } }], { attempts: 1 });

  const oneCall: Record<string, object[]> = {
    'has the finish reason stop': [piece({ index: 0, id: 'x' }, 'read_file', a)],
    'has no id and no index': [piece({}, 'read_file', '{"path"'), piece({}, undefined, ':"a"}')],
    'has an object for arguments': [piece({ index: 0, id: 'x' }, 'read_file', { path: 'a' })],
    'gets its name late': [piece({ index: 0, id: 'x' }, '', '{"path"'), piece({ index: 0 }, 'read_file', ':"a"}')],
    'starts without a function': [{ id: 7 }, piece({}, 'read_file', a)],
    'repeats its id and name': ['{"path"', ':"a"}', ''].map((args) => piece({ index: 0, id: 'x' }, 'read_file', args)),
    'gets a new id with each piece': [
      piece({ index: 0, id: 'x' }, 'read_file', '{"path"'),
      piece({ index: 0, id: 'y' }, '', ':"a"}'),
    ],
    'is sent twice': [a, a].map((args) => piece({ index: 0, id: 'x' }, 'read_file', args)),
    'is followed by an empty piece': [piece({ index: 1, id: 'x' }, 'read_file', a), piece({ index: 2 }, '', '')],
  };
  const inPieces = (at: object, json: string) => [
    piece(at, 'read_file', ''),
    piece(at, '', json.slice(0, 4)),
    piece(at, '', json.slice(4)),
  ];
  const twoCalls: Record<string, object[]> = {
    'share an index': [...inPieces({ index: 0, id: 'x' }, a), ...inPieces({ index: 0, id: 'y' }, b)],
    'share an id': [...inPieces({ index: 0, id: 'x' }, a), ...inPieces({ index: 1, id: 'x' }, b)],
    'share an id and an index': [...inPieces({ index: 0, id: 'x' }, a), ...inPieces({ index: 0, id: 'x' }, b)],
    'have neither id nor index': [...inPieces({}, a), ...inPieces({}, b)],
    'are interleaved': inPieces({ index: 0 }, a).flatMap((one, at) => [one, inPieces({ index: 1 }, b)[at]!]),
    'are interleaved by id': inPieces({ id: 'x' }, a).flatMap((one, at) => [one, inPieces({ id: 'y' }, b)[at]!]),
  };
  for (const [subject, cases, paths] of [
    ['a call that', oneCall, ['a']],
    ['two calls that', twoCalls, ['a', 'b']],
  ] as const) {
    for (const [what, pieces] of Object.entries(cases)) {
      it(`still delivers ${subject} ${what}`, async () => {
        const { calls } = await ask((await serve(streamOf(...pieces) + done)).model);
        assert.deepEqual(
          calls.map(({ name, input, problem }) => [name, input, problem]),
          paths.map((path) => ['read_file', { path }, undefined]),
        );
        assert.equal(new Set(calls.map(({ id }) => id).filter(Boolean)).size, paths.length);
      });
    }
  }

  it('delivers a call that never gets a name as an unknown tool', async () => {
    const { calls } = await ask((await serve(streamOf(piece({ index: 0 }, undefined, a)))).model);
    assert.deepEqual([calls.length, calls[0]?.name], [1, 'unnamed']);
  });

  const hi = delta({ content: 'Hi' });
  const texts: Record<string, string> = {
    'an empty list of calls': delta({ content: 'Hi', tool_calls: [] }, 'stop') + done,
    'no finish reason but [DONE]': hi + done,
    'a finish reason but no [DONE]': hi + delta({}, 'stop'),
    'a finish reason of its own': hi + delta({}, 'eos') + done,
    'comment lines': `: OPENROUTER PROCESSING\n\n${hi}: keep-alive\n\ndata:\n\n${done}`,
    'CRLF, no blank lines and no last line end': (hi + done).replaceAll('\n\n', '\r\n').trim(),
    'chunks without choices, and nulls':
      event({ usage: null }) + delta({ role: null, content: null, tool_calls: null }) + hi + done,
  };
  for (const [what, body] of Object.entries(texts)) {
    it(`still ends its turn with ${what}, and no usage`, async () => {
      const { parts, finish, usage } = await ask((await serve(body)).model);
      assert.deepEqual(
        [parts, finish, usage],
        [[{ type: 'text', text: 'Hi' }], 'done', { inputTokens: 0, outputTokens: 0 }],
      );
    });
  }

  it('may answer a streaming request with plain JSON', async () => {
    const message = { content: 'Hi', reasoning: 'Hm', tool_calls: [a, b].map((args) => piece({}, 'read_file', args)) };
    const body = JSON.stringify({ choices: [{ message }], usage: { prompt_tokens: 3, completion_tokens: 2 } }, null, 2);
    const { parts, usage } = await ask((await serve(body, 'application/json')).model);
    assert.deepEqual(
      parts.map((part) => (part.type === 'tool-call' ? part.input : part.text)),
      ['Hm', 'Hi', { path: 'a' }, { path: 'b' }],
    );
    assert.deepEqual(usage, { inputTokens: 3, outputTokens: 2 });
  });

  it('may send its reasoning and its text as blocks', async () => {
    const thinking = { type: 'thinking', thinking: [{ type: 'text', text: 'Hm' }] };
    const blocks = [thinking, { type: 'reference' }, { type: 'text', text: 'Hi' }];
    const { parts } = await ask(
      (await serve(blocks.map((block) => delta({ content: [block] })).join('') + done)).model,
    );
    assert.deepEqual(parts, [
      { type: 'reasoning', text: 'Hm', providerOptions: { compatible: { place: 'blocks' } } },
      { type: 'text', text: 'Hi' },
    ]);
  });

  it('may withhold its reply with a refusal, but not with a refusal that is no text', async () => {
    const finishWith = async (refusal: unknown) => (await ask((await serve(delta({ refusal }, 'stop'))).model)).finish;
    assert.deepEqual([await finishWith('No.'), await finishWith(false)], ['filtered', 'done']);
  });

  const errors: [string, string, RegExp][] = [
    [
      'beside choices',
      hi + event({ error: { code: 402, message: 'Top up' }, choices: [] }) + done,
      /used up \(Top up\)/,
    ],
    ['inside a choice', hi + event({ choices: [{ error: { code: 429, message: 'Slow' } }] }) + done, /rate.*Slow/],
    ['in a field of its own', `error: {"code":400,"message":"Bad grammar"}\n\n${done}`, /refused.*Bad grammar/],
    ['only as the finish reason', hi + delta({}, 'error') + done, /broke off/],
    ['as the whole reply', '{"error":"Unexpected endpoint or method."}', /ends in \/v1/],
  ];
  for (const [where, body, message] of errors) {
    it(`may report an error ${where}, with status 200`, async () => {
      assert.match((await failureOf(ask((await serve(body)).model))).message, message);
    });
  }

  it("gets OpenRouter's and Gemini's signatures back after a restart", async () => {
    const text = { type: 'reasoning.text', index: 0 };
    const encrypted = { type: 'reasoning.encrypted', index: 0, data: 'opaque' };
    const details = [
      { ...text, text: 'Let me ' },
      { ...text, text: 'see' },
      { ...text, signature: 'signed' },
      encrypted,
    ];
    const extra = { google: { thought_signature: 'thought' } };
    const { server, model } = await serve(
      details.map((detail) => delta({ reasoning_details: [detail] })).join('') +
        streamOf(piece({ id: 'x', extra_content: extra }, 'read_file', a)),
    );
    await ask(model, [hello, ...stored(model, await ask(model))]);

    const sent = (await server.received(2)).body.messages[2];
    assert.deepEqual(sent.reasoning_details, [{ ...text, text: 'Let me see', signature: 'signed' }, encrypted]);
    assert.deepEqual(sent.tool_calls[0].extra_content, extra);
  });
});
