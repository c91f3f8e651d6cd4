import assert from 'node:assert/strict';
import { KeyedQueue, Queue } from '../../../../src/extension/modules/chat/backend/system/queue';

const later = () => new Promise((resolve) => setImmediate(resolve));

describe('a queue', () => {
  it('runs its work in order, past a failure', async () => {
    const [queue, done] = [new Queue(), [] as string[]];
    void queue.add(() => later().then(() => done.push('slow')));
    const failed = assert.rejects(queue.add(() => Promise.reject(new Error('No.'))));
    void queue.add(() => done.push('quick'));
    await Promise.all([queue.idle(), failed]);
    assert.deepEqual(done, ['slow', 'quick']);
  });

  it('holds up only the work under the same key', async () => {
    const [queue, done] = [new KeyedQueue(), [] as string[]];
    void queue.add('a', () => later().then(() => done.push('slow a')));
    void queue.add('a', () => done.push('quick a'));
    void queue.add('b', () => done.push('b'));
    await queue.idle();
    assert.deepEqual(done, ['b', 'slow a', 'quick a']);
  });

  it('starts work at once under a key that is free, even if that work throws', async () => {
    const [queue, done] = [new KeyedQueue(), [] as string[]];
    const failed = queue.add('a', () => assert.fail(String(done.push('first'))));
    const second = queue.add('a', () => done.push('second'));
    assert.deepEqual(done, ['first']);
    await Promise.all([assert.rejects(failed), second]);
    assert.deepEqual(done, ['first', 'second']);
  });
});
