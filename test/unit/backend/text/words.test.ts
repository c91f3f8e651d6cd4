import assert from 'node:assert/strict';
import { changedWords } from '../../../../src/extension/modules/chat/backend/text/diff';

function highlighted(removed: string[], added: string[]) {
  const ranges = changedWords(removed, added);
  const pick = (lines: string[], all: [number, number][][]) =>
    lines.map((line, index) => all[index]!.map((range) => line.slice(...range)));
  return [pick(removed, ranges.removed), pick(added, ranges.added)];
}

describe('changedWords', () => {
  it('highlights only what was added to a line', () => {
    assert.deepEqual(highlighted(['sum += item.price;'], ['sum += item.price * item.qty;']), [[[]], [[' * item.qty']]]);
  });

  it('highlights whole words, line by line', () => {
    assert.deepEqual(highlighted(['const tax = 1;', 'return tax;'], ['const net = 1;', 'log now', 'return net;']), [
      [['tax'], ['tax']],
      [['net'], ['log now'], ['net']],
    ]);
  });

  it('highlights single characters in scripts without spaces, and never half of one', () => {
    assert.deepEqual(highlighted(['在庫を表示🙂'], ['在庫を表現🙃']), [[['示🙂']], [['現🙃']]]);
  });

  it('highlights nothing in a pure insertion or an unrelated hunk', () => {
    assert.deepEqual(highlighted([], ['new']), [[], [[]]]);
    assert.deepEqual(highlighted(['import fs from "fs";'], ['return total * rate;']), [[[]], [[]]]);
  });

  it('highlights in a huge hunk only where a long line differs', () => {
    const long = 'word '.repeat(10_000);
    assert.deepEqual(highlighted([`${long}a`, 'x = 1'], [`${long}b`, 'x = 2']), [
      [['a'], []],
      [['b'], []],
    ]);
  });
});
