import assert from 'node:assert/strict';
import { pageMessageSchema } from '../../../../src/extension/modules/chat/ui/tasks/protocol';

describe("the monitor page's messages", () => {
  it('are refused if they are unknown, or leave a command to guess its target', () => {
    const messages = [null, { type: 'flush', session: 's' }, { type: 'approve', session: 's' }, { type: 'stop' }];

    for (const message of messages) assert.equal(pageMessageSchema.safeParse(message).success, false);
  });

  it('pass on to a command only the fields that they are known to have', () => {
    const answer = { type: 'approve', session: 's', gate: 'g', comment: '' };

    assert.deepEqual(pageMessageSchema.parse({ ...answer, always: true }), answer);
  });
});
