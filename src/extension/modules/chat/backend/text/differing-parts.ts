/*
 * Narrows two large texts down to the parts in which they differ, by their bytes alone. A diff of lines takes some
 * hundred bytes of memory for each line, which for an edit of one line would be spent on all the others.
 */
import { sharedAfter, sharedBefore } from '../system/block-matching';
import type { SequenceChange } from './sequence-diff';

/** Up to this size, two texts are left to the diff of lines, which finds the best match. */
const LARGE_BYTES = 1024 * 1024;
/** A stretch of this length that each text has just once is taken for the same place in both. */
const ANCHOR_BYTES = 16 * 1024;
const LF = 0x0a;

/** Byte ranges of whole lines, in order and never touching, outside of which the texts are equal. LF must be one byte. */
export function differingParts(before: Buffer, after: Buffer): SequenceChange[] {
  const isLarge = Math.max(before.length, after.length) > LARGE_BYTES;
  return (isLarge ? narrow(before, after) : [[before, after] as const]).map(([old, now]) => {
    const [inBefore, inAfter] = [old.byteOffset - before.byteOffset, now.byteOffset - after.byteOffset];
    return {
      before: { start: inBefore, end: inBefore + old.length },
      after: { start: inAfter, end: inAfter + now.length },
    };
  });
}

type Part = readonly [before: Buffer, after: Buffer];

function narrow(wholeBefore: Buffer, wholeAfter: Buffer): Part[] {
  const part = withoutEqualEnds(wholeBefore, wholeAfter);
  const [before, after] = part;
  if (Math.min(before.length, after.length) <= LARGE_BYTES) return [part];

  const start = before.indexOf(LF, before.length >> 1) + 1;
  const end = before.indexOf(LF, start + ANCHOR_BYTES) + 1;
  if (start === 0 || end === 0) return [part];
  // With the LF before it, so that it starts a line in the other text too.
  const anchor = before.subarray(start - 1, end);
  const found = solePlaceOf(anchor, after);
  if (found === undefined || solePlaceOf(anchor, before) === undefined) return [part];
  return [
    ...narrow(before.subarray(0, start), after.subarray(0, found + 1)),
    ...narrow(before.subarray(end), after.subarray(found + anchor.length)),
  ];
}

function withoutEqualEnds(before: Buffer, after: Buffer): Part {
  const start = before.subarray(0, sharedAfter(before, 0, after, 0)).lastIndexOf(LF) + 1;
  const shared = sharedBefore(
    before,
    before.length,
    after,
    after.length,
    Math.min(before.length, after.length) - start,
  );
  const equalEnd = before.subarray(before.length - shared);
  const startsLine = (text: Buffer): boolean => text.length - shared === start || text[text.length - shared - 1] === LF;
  const skipped = startsLine(before) && startsLine(after) ? 0 : equalEnd.indexOf(LF) + 1 || shared;
  return [
    before.subarray(start, before.length - shared + skipped),
    after.subarray(start, after.length - shared + skipped),
  ];
}

function solePlaceOf(anchor: Buffer, text: Buffer): number | undefined {
  const first = text.indexOf(anchor);
  return first === -1 || text.includes(anchor, first + 1) ? undefined : first;
}
