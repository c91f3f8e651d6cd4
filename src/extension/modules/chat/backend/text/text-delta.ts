/* Deltas between texts. They count UTF-16 code units, so a piece may hold half of a pair, which JSON escapes. */
import { GreenroomError } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import type { Delta } from '../events/framework-events';
import { indexBlocks, nextMatch } from '../system/block-matching';

const SKIP = 32;

/** What turns `base` into `next`. */
export function deltaBetween(base: string, next: string): Delta {
  const [old, now] = [unitsOf(base), unitsOf(next)];
  const blocks = indexBlocks(old, 0, old.length);
  const delta: Delta = [];
  let done = 0;
  for (let match; (match = nextMatch(old, blocks, now, done, now.length)); done = match.end) {
    if (match.start > done) delta.push(next.slice(done, match.start));
    delta.push([match.from, match.end - match.start]);
  }
  if (done < next.length) delta.push(next.slice(done));
  return delta;
}

/** The text that `delta` makes of `base`. */
export function applyDelta(base: string, delta: Delta): string {
  const length = delta.reduce((sum, piece) => sum + (typeof piece === 'string' ? piece.length : piece[1]), 0);
  const fits = delta.every((piece) => typeof piece === 'string' || piece[0] + piece[1] <= base.length);
  if (!fits || length > limits.savedStateBytes) {
    throw new GreenroomError('damaged', 'A saved state does not fit the one before it. Save it again or delete it.');
  }
  return delta.map((piece) => (typeof piece === 'string' ? piece : base.slice(piece[0], piece[0] + piece[1]))).join('');
}

/**
 * The version that a later one, counted from 0, should be a delta of. Most are of the one before; every 32nd skips back
 * 32, every 1,024th 1,024, and so on. So a chain has at most 31 links, and a change is stored once, per power of 32.
 */
export function skipBase(version: number): number {
  let step = 1;
  while (step * SKIP <= version && version % (step * SKIP) === 0) step *= SKIP;
  return version - step;
}

function unitsOf(text: string): Uint16Array {
  const units = new Uint16Array(text.length);
  Buffer.from(units.buffer).write(text, 'utf16le');
  return units;
}
