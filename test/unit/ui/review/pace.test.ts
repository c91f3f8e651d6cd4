import assert from 'node:assert/strict';
import { EventEmitter, once } from 'node:events';
import { DoublePressGuard } from '../../../../src/extension/modules/chat/ui/review/review-order';

describe('the pace of decisions', () => {
  it('drops a press during a decision and during the glance after it', async () => {
    const glance = new EventEmitter();
    const pace = new DoublePressGuard(async () => {
      const over = once(glance, 'over');
      glance.emit('started');
      await over;
    });
    const decided: string[] = [];
    const press = (name: string) => pace.run(async () => void decided.push(name));

    const started = once(glance, 'started');
    const first = press('first');
    await press('during');
    await started;
    await press('just after');
    glance.emit('over');
    await first;
    void press('later');

    assert.deepEqual(decided, ['first', 'later']);
  });

  it('lets the next press through after a decision fails', async () => {
    const pace = new DoublePressGuard(async () => {});
    let decided = false;

    await assert.rejects(pace.run(() => Promise.reject(new Error('stale'))));
    await pace.run(async () => void (decided = true));

    assert.ok(decided);
  });
});
