import assert from 'node:assert/strict';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { Queue } from '../../../src/extension/modules/chat/ui/queue';

describe('a queue', () => {
  it('starts a piece of work when the last has ended, also if that failed', async () => {
    const queue = new Queue();
    const steps: string[] = [];
    const failing = queue.add(async () => {
      await nextTurn();
      steps.push('first');
      throw new Error('No.');
    });
    await queue.add(() => steps.push('second'));

    await assert.rejects(failing, /No\./);
    assert.deepEqual(steps, ['first', 'second']);
  });

  it('has no more work under way than it has lanes', async () => {
    const queue = new Queue(3);
    let [underWay, most] = [0, 0];
    const work = async () => {
      most = Math.max(most, ++underWay);
      await nextTurn();
      underWay--;
    };

    await Promise.all(Array.from({ length: 10 }, () => queue.add(work)));

    assert.equal(most, 3);
  });

  it('shares work that has yet to start, and never work that has', async () => {
    const queue = new Queue();
    let readings = 0;
    let during: Promise<number> | undefined;
    const read = async (): Promise<number> => {
      during ??= queue.share('a', read);
      return ++readings;
    };

    const results = await Promise.all([queue.share('a', read), queue.share('b', read), queue.share('a', read)]);

    assert.deepEqual([...results, await during], [1, 2, 1, 3]);
  });
});
