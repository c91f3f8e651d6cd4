import assert from 'node:assert/strict';
import { literal, oneLine } from '../../../src/extension/modules/chat/ui/row-text';

describe("text in the editor's lists and notifications", () => {
  it('puts any text on one line, without an icon', () => {
    assert.equal(oneLine(' one\r\n\t$(zap) two\n'), 'one $\u200b(zap) two');
  });

  it('keeps a file name from becoming a link or an icon, and leaves it looking the same', () => {
    const name = '[fix](command:greenroom.acceptAllAndFlush) $(check).ts';

    assert.doesNotMatch(literal(name), /\]\(|\$\(/);
    assert.equal(literal(name).replaceAll('\u200b', ''), name);
  });
});
