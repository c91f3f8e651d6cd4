import assert from 'node:assert/strict';
import { setCommand } from '../../../src/extension/modules/chat/ui/status-bar';

describe('an item of the status bar', () => {
  it('keeps its command over a refresh, so that a click on it is not lost, until it is for another session', () => {
    const flushOf = (session: string) => ({ title: 'Flush', command: 'greenroom.flush', arguments: [{ session }] });
    const [item, first] = [{ command: undefined }, flushOf('a')];
    setCommand(item, first);
    setCommand(item, flushOf('a'));
    assert.equal(item.command, first);
    setCommand(item, flushOf('b'));
    assert.deepEqual(item.command, flushOf('b'));
  });
});
