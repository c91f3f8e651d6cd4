import assert from 'node:assert/strict';
import { createModel } from '../../../../../src/extension/modules/chat/backend/agents/providers/create-model';
import {
  httpProviders,
  type Message,
  type ResponsePart,
} from '../../../../../src/extension/modules/chat/backend/events/messages';
import { ask, hello, readA, stored, useServers } from './asking';

for (const provider of httpProviders) {
  describe(`the history that ${provider} is sent`, () => {
    const start = useServers();
    const thoughtful = { reasoning: 'First the file.', text: 'Reading.', calls: [readA] };

    it('has reasoning and its signature on their message after a restart', async () => {
      const { server, model } = await start(provider, [thoughtful]);
      const history = [hello, ...stored(model, await ask(model))];
      await ask(createModel(server.access(provider)), history);
      assert.deepEqual((await server.received(2)).messages, [
        hello,
        { role: 'assistant', reasoning: 'First the file.', text: 'Reading.', calls: [{ id: 'call_0_0', ...readA }] },
        { role: 'tool', callId: 'call_0_0', text: 'Result of call_0_0' },
      ]);
    });

    for (const earlier of httpProviders) {
      it(`has no reasoning, signature or id of another model of ${earlier}`, async () => {
        const calls = [{ ...readA, id: `functions.read_file:${'0'.repeat(80)}` }];
        const { server, model } = await start(provider, [{ ...thoughtful, calls }]);
        const other = createModel({ ...server.access(earlier), model: 'other' });
        const { retries } = await ask(model, [hello, ...stored(other, await ask(other))]);

        const { messages, body } = await server.received(2);
        assert.deepEqual(messages[1], { role: 'assistant', text: 'Reading.', calls: [{ id: 'call00000', ...readA }] });
        assert.doesNotMatch(JSON.stringify(body), /msg_0|First the file/);
        assert.deepEqual(retries, []);
      });
    }

    it('has unique ids and a stable prefix when a server reuses one id', async () => {
      const { server, model } = await start(provider, () => ({ calls: [{ ...readA, id: 'call_0' }] }));
      const history = [hello];
      for (let step = 0; step < 4; step++) history.push(...stored(model, await ask(model, history)));

      const [before, last] = server.requests.slice(-2).map(({ messages }) => messages);
      assert.equal(new Set(last?.flatMap(({ callId }) => callId ?? [])).size, 3);
      assert.deepEqual(last?.slice(0, -2), before);
    });

    it('stays valid when messages have nothing in them', async () => {
      const { server, model } = await start(provider, [{ reasoning: 'Only thoughts.', finish: 'length' }]);
      const call: ResponsePart = { type: 'tool-call', id: 'a', name: 'read_file', input: {} };
      const blank: ResponsePart = { type: 'text', text: '\n' };
      const history: Message[] = [hello, ...stored(model, await ask(model)), { role: 'user', text: '' }];
      for (const parts of [[], [blank]]) history.push(...stored(model, { parts }), hello);
      history.push(
        { role: 'assistant', model: model.choice, parts: [blank, call] },
        { role: 'tool', callId: 'a', name: 'read_file', output: '', failed: true },
      );
      const { text, retries } = await ask(model, history);
      assert.deepEqual([text, retries, server.requests[1]?.messages.length], ['Done.', [], history.length]);
    });

    it('has no half of a surrogate pair', async () => {
      const { server, model } = await start(provider, []);
      await ask(model, [{ role: 'user', text: '😀😀'.slice(0, 3) }]);
      assert.equal((await server.received(1)).messages[0]?.text, '😀\uFFFD');
    });

    it('leaves out the reasoning that the server refused, from then on, but not later reasoning', async () => {
      const refusal = {
        error: { status: 400, message: 'messages.1.content.0: Invalid `signature` in `thinking` block' },
      };
      const { server, model } = await start(provider, (_, index) => (index === 1 ? refusal : thoughtful));
      const history = [hello];
      for (let step = 0; step < 3; step++) history.push(...stored(model, await ask(model, history)));

      const reasoned = server.requests.map(({ messages }) =>
        messages.filter(({ role }) => role === 'assistant').map(({ reasoning }) => reasoning !== undefined),
      );
      assert.deepEqual(reasoned, [[], [true], [false], [false, true]]);
    });
  });
}
