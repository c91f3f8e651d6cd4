import assert from 'node:assert/strict';
import { mock } from 'node:test';
import { inspect } from 'node:util';
import { createModel } from '../../../../../src/extension/modules/chat/backend/agents/providers/create-model';
import { httpProviders, type ModelAccess } from '../../../../../src/extension/modules/chat/backend/events/messages';
import { ask, failureOf, hello, readA, stored, useServers } from './asking';

describe('createModel', () => {
  const local = { provider: 'openai-compatible', model: 'm', baseUrl: 'http://127.0.0.1/v1' } as const;
  const wrong: [string, ModelAccess, RegExp][] = [
    ['no model name', { ...local, model: ' ' }, /No model is named/],
    ['a compatible server without a URL', { ...local, baseUrl: undefined }, /needs a base URL/],
    ['a URL without a scheme', { ...local, baseUrl: 'localhost:11434/secret' }, /starts with http/],
    ['credentials in the URL', { ...local, baseUrl: 'http://me:secret@127.0.0.1/v1' }, /user name or password/],
    ['a query in the URL', { ...local, baseUrl: 'http://127.0.0.1/v1?key=secret' }, /must end with its path/],
    ['a key that cannot be sent', { ...local, apiKey: 'secret\nmore' }, /Copy it again/],
    ['OpenAI without a key', { provider: 'openai', model: 'm' }, /needs an API key/],
    ['Anthropic with a blank key', { provider: 'anthropic', model: 'm', apiKey: ' ' }, /needs an API key/],
    ["an editor's model outside the editor", { provider: 'editor', model: 'a/b' }, /Continue in VS Code/],
  ];
  for (const [what, access, message] of wrong) {
    it(`refuses ${what}, and repeats no secret`, () => {
      assert.throws(() => createModel(access), { code: 'invalid', message });
      assert.throws(
        () => createModel(access),
        (error) => !inspect(error).includes('secret'),
      );
    });
  }

  it('keeps the key out of the choice, which is stored', () => {
    assert.deepEqual(createModel({ ...local, apiKey: 'secret' }).choice, local);
  });
});

for (const provider of httpProviders) {
  describe(`a model of ${provider}`, () => {
    const start = useServers();

    it('streams reasoning and text, and returns them with calls and usage', async () => {
      const usage = { inputTokens: 120, outputTokens: 7 };
      const step = { reasoning: 'The file will tell me.', text: 'Let me read it 📖 first.', calls: [readA], usage };
      const { server, model } = await start(provider, [step]);
      const answer = await ask(model);

      const streamed = (kind: string) => answer.deltas.flatMap(([of, text]) => (of === kind ? text : [])).join('');
      assert.deepEqual([streamed('reasoning'), streamed('text')], [step.reasoning, step.text]);
      assert.deepEqual(
        answer.parts.map((part) => (part.type === 'tool-call' ? [part.name, part.input, part.problem] : part.text)),
        [step.reasoning, step.text, ['read_file', readA.args, undefined]],
      );
      assert.deepEqual([answer.usage, answer.finish], [usage, 'done']);
      const { system, messages, tools } = await server.received(1);
      assert.deepEqual([system, messages, tools], ['Be brief.', [hello], ['read_file']]);
    });

    it('tells when the reply hit the output limit or was withheld', async () => {
      for (const finish of ['length', 'filtered'] as const) {
        const { model } = await start(provider, [{ text: 'So far', finish }]);
        assert.equal((await ask(model)).finish, finish);
      }
    });

    it('returns unreadable arguments and unknown tools as calls that can be sent back', async () => {
      const unreadable = ["{path: 'a'}", '[1]', '"text"', '{"__proto__":{}}', '{"path":"a'];
      const names = ['no such.tool', 'constructor', '__proto__'];
      const calls = [...names.map((tool) => ({ ...readA, tool })), ...unreadable.map((args) => ({ ...readA, args }))];
      const { model } = await start(provider, [{ calls, finish: 'length' }]);
      const answer = await ask(model);

      assert.deepEqual(
        answer.calls.map(({ name, input, problem }) => [name, input, problem !== undefined]),
        [...names.map((name) => [name, readA.args, false]), ...unreadable.map(() => ['read_file', {}, true])],
      );
      assert.equal((await ask(model, [hello, ...stored(model, answer)])).text, 'Done.');
    });

    it('takes empty arguments as an empty object', async () => {
      const calls = ['', ' ', 'null'].flatMap((args) => ['read_file', 'unknown'].map((tool) => ({ tool, args })));
      const { model } = await start(provider, [{ calls }]);
      assert.deepEqual(
        (await ask(model)).calls.map(({ input, problem }) => [input, problem]),
        calls.map(() => [{}, undefined]),
      );
    });

    it('gives each call of a response an id of its own', async () => {
      const calls = ['a', 'b'].map((path) => ({ tool: 'read_file', args: { path }, id: 'same' }));
      const { model } = await start(provider, [{ calls }]);
      const [first, second] = (await ask(model)).calls;
      assert.deepEqual([first?.input, second?.input], [{ path: 'a' }, { path: 'b' }]);
      assert.notEqual(first?.id, second?.id);
    });

    it('sends the key that it was given, and never one from the environment', async () => {
      const { server, model } = await start(provider, []);
      const { env } = process;
      process.env = { ...env, OPENAI_API_KEY: 'unasked', ANTHROPIC_API_KEY: 'unasked', GREENROOM_API_KEY: 'unasked' };
      try {
        await ask(model);
        await ask(createModel({ ...server.access(provider), apiKey: undefined }));
      } finally {
        process.env = env;
      }
      const [keyed, keyless] = server.requests.map(({ headers }) => JSON.stringify(headers));
      assert.ok(keyed?.includes(server.access().apiKey!));
      assert.doesNotMatch(`${keyed} ${keyless}`, /unasked/);
    });

    it('prints nothing, even for warnings and failures', async () => {
      const { server } = await start(provider, [{ text: 'Hi' }, { error: { status: 400, message: 'No.' } }]);
      const model = createModel({ ...server.access(provider), model: 'claude-3-haiku-20240307' });
      const printers = (['log', 'info', 'warn', 'error'] as const).map((name) => mock.method(console, name));
      try {
        await ask(model);
        const unsigned = stored(model, {
          parts: [
            { type: 'reasoning', text: 'Hm' },
            { type: 'text', text: 'Hi' },
          ],
        });
        await failureOf(ask(model, [hello, ...unsigned, hello]));
        assert.equal(printers.flatMap((printer) => printer.mock.calls).length, 0);
      } finally {
        mock.restoreAll();
      }
    });
  });
}

describe('a server that never announces its text', () => {
  const start = useServers();
  const streams = {
    anthropic: [
      { type: 'content_block_delta', index: 0, delta: { type: 'text_delta', text: 'Hello' } },
      { type: 'message_delta', delta: { stop_reason: 'end_turn' }, usage: { output_tokens: 1 } },
      { type: 'message_stop' },
    ],
    openai: [
      { type: 'response.output_text.delta', item_id: 'a', output_index: 0, delta: 'Hello' },
      { type: 'response.completed', response: { usage: { input_tokens: 1, output_tokens: 1 } } },
    ],
  };
  for (const provider of ['anthropic', 'openai'] as const) {
    it(`still has it kept, as ${provider}`, async () => {
      const body = streams[provider].map((event) => `data: ${JSON.stringify(event)}\n\n`).join('');
      const { model } = await start(provider, [{ raw: { body, headers: { 'content-type': 'text/event-stream' } } }]);
      assert.equal((await ask(model)).text, 'Hello');
    });
  }
});

describe('what only one provider is sent', () => {
  const start = useServers();

  it('asks OpenAI to store nothing, for encrypted reasoning, and to leave optional arguments optional', async () => {
    const { server } = await start('openai', []);
    await ask(createModel({ ...server.access('openai'), model: 'gpt-5' }));
    const { body } = await server.received(1);
    assert.deepEqual([body.store, body.include, body.tools[0].strict], [false, ['reasoning.encrypted_content'], false]);
  });

  it('has Anthropic cache the system prompt, the previous request and this one', async () => {
    const { server, model } = await start('anthropic', () => ({ calls: [readA, readA] }));
    const messages = [hello];
    for (let step = 0; step < 4; step++) messages.push(...stored(model, await ask(model, messages)));

    const { body } = await server.received(4);
    const marked = body.messages.flatMap((message: object, index: number) =>
      JSON.stringify(message).includes('cache_control') ? index : [],
    );
    assert.deepEqual([body.system[0].cache_control, marked, body.max_tokens], [{ type: 'ephemeral' }, [4, 6], 32_000]);
  });

  it('asks a compatible server for usage, whether or not its URL ends in a slash', async () => {
    const { server } = await start('openai-compatible', []);
    await ask(createModel({ ...server.access(), baseUrl: `${server.url}/` }));
    assert.deepEqual((await server.received(1)).body.stream_options, { include_usage: true });
  });
});
