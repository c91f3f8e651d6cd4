import assert from 'node:assert/strict';
import { KeyMask } from '../../../../src/extension/modules/chat/backend/agents/hosting/key-mask';

const KEY = 'sk-made-up-0123456789';
const END = { jsonrpc: '2.0', id: 1, result: {} } as const;

function chunk(text: string, sessionUpdate = 'agent_message_chunk') {
  const params = { sessionId: 's', update: { sessionUpdate, content: { type: 'text', text } } };
  return { jsonrpc: '2.0', method: 'session/update', params } as const;
}

describe("a key in a hosted agent's environment", () => {
  it('is masked wherever the chunks of a message cut it', () => {
    const said = `Use ${KEY}, not sk-other.`;
    for (let size = 1; size <= said.length; size++) {
      const mask = new KeyMask({ MY_KEY: KEY });
      const sent = said.match(new RegExp(`.{1,${size}}`, 'g'))!.map((text) => chunk(text));
      const passed = sent.flatMap((each) => mask.pass(each)) as typeof sent;
      assert.equal(passed.map(({ params }) => params.update.content.text).join(''), 'Use ***, not sk-other.');
    }
  });

  it('holds back words that only start like it until the next message, and keeps their kind and order', () => {
    const mask = new KeyMask({ MY_KEY: KEY });
    const thought = (text: string) => chunk(text, 'agent_thought_chunk');
    assert.deepEqual(
      [thought('A task'), chunk('Yes'), END].flatMap((each) => mask.pass(each)),
      [thought('A ta'), thought('sk'), chunk('Ye'), chunk('s'), END],
    );
  });
});
