import assert from 'node:assert/strict';
import type { GateView } from '../../../../src/extension/modules/chat/backend';
import { gateNews } from '../../../../src/extension/modules/chat/ui/tasks/gate-news';

function gates(ids: string): GateView[] {
  return Array.from(ids, (id) => ({ id, kind: 'task', session: 's', subject: id, createdAt: '' }));
}

/** What is announced as the open gates go through `states`, in which each letter is a gate. */
function announced(...states: string[]): string[] {
  return states.flatMap((state, index) => {
    const news = gateNews(gates(states[index - 1] ?? ''), gates(state), () => false);
    return news.kind === 'many' ? ['many'] : news.gates.map(({ id }) => id);
  });
}

describe('news of gates', () => {
  it('names each of a few gates once, however often they are listed', () => {
    assert.deepEqual(announced('a', 'a', 'abc', 'bc', 'bc', 'c', 'cd'), ['a', 'b', 'c', 'd']);
  });

  it("leaves out a command whose card the chat shows, but not another session's or a worker's", () => {
    const shown: GateView = { id: 'a', kind: 'command', session: 'shown', subject: 'ls', createdAt: '' };
    const others = [
      { ...shown, id: 'b', session: 'hidden' },
      { ...shown, id: 'c', task: { id: '1', owner: 'worker-1', worker: 'w' } },
    ];

    const news = gateNews([], [shown, ...others], (session) => session === 'shown');

    assert.deepEqual(news, { kind: 'each', gates: others });
  });

  it('is one notification for eight gates that open together', () => {
    assert.deepEqual(announced('abcdefgh', 'abcdefgh', 'bcdefgh'), ['many']);
  });

  it('falls silent while gates pile up, and speaks again once they are answered', () => {
    assert.deepEqual(announced('a', 'ab', 'abc', 'abcd', 'abcde', 'abcdef', 'f', 'fg'), ['a', 'b', 'c', 'many', 'g']);
  });
});
