import assert from 'node:assert/strict';
import { age, literal, oneLine, sizeInWords } from '../../../src/extension/modules/chat/ui/row-text';

describe('wording', () => {
  it('gives an age in its largest whole unit, and takes a time in the future as now', () => {
    const now = Date.parse('2026-03-10T12:00:00Z');
    const ago = (minutes: number) => age(new Date(now - minutes * 60_000).toISOString(), now);

    assert.deepEqual([-5, 0.9, 59, 60, 1439, 1440, 4000].map(ago), [
      'just now',
      'just now',
      '59 min ago',
      '1 hour ago',
      '23 hours ago',
      '1 day ago',
      '2 days ago',
    ]);
  });

  it('gives a size in its largest unit', () => {
    assert.deepEqual([0, 1023, 1536, 5 * 1024 ** 4].map(sizeInWords), ['0 B', '1023 B', '1.5 KB', '5120 GB']);
  });

  it('puts any text on one line, without an icon', () => {
    assert.equal(oneLine(' one\r\n\t$(zap) two\n'), 'one $\u200b(zap) two');
  });

  it('keeps a file name from becoming a link or an icon, and leaves it looking the same', () => {
    const name = '[fix](command:greenroom.acceptAllAndFlush) $(check).ts';

    assert.doesNotMatch(literal(name), /\]\(|\$\(/);
    assert.equal(literal(name).replaceAll('\u200b', ''), name);
  });
});
