import assert from 'node:assert/strict';
import { carryChange } from '../../../../src/extension/modules/chat/backend/text/carry-change';

describe('carrying a change into an older version', () => {
  /** Each character is a line. */
  const file = (letters: string) => Buffer.from(letters.replace(/./g, '$&\n'));
  const carried = (older: string, from: string, to: string) =>
    Buffer.from(carryChange({ older: file(older), from: file(from), to: file(to) })!)
      .toString()
      .replaceAll('\n', '');

  it('adds the line that the change wrote among newer ones, and keeps what those replaced', () => {
    assert.equal(carried('aOz', 'a123z', 'a1M3z'), 'aOMz');
    assert.equal(carried('', '123', '1M3'), 'M');
  });

  it('forgets a difference whose lines the change has all replaced or brought back', () => {
    assert.equal(carried('aOz', 'a12z', 'aBz'), 'aBz');
    assert.equal(carried('a1O2z', 'a12z', 'aBz'), 'aBz');
    assert.equal(carried('aOz', 'az', 'aOz'), 'aOz');
  });

  it('keeps a removal beside the change, at either end of the file', () => {
    assert.equal(carried('Oab', 'ab', 'Mb'), 'OMb');
    assert.equal(carried('abO', 'ab', 'aM'), 'aMO');
  });

  it("ends a last line that is no longer the last, with the file's own ending", () => {
    const [older, from, to] = ['a\r\nO', 'a\r\n1\r\n2', 'a\r\n1\r\nM'].map((text) => Buffer.from(text));
    assert.equal(Buffer.from(carryChange({ older, from, to })!).toString(), 'a\r\nO\r\nM');
  });
});
