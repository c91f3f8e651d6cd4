/*
 * Bentley and McIlroy's method, as in rsync and Git: index the blocks of the old text, and slide a rolling hash over the
 * new one. It takes linear time wherever and however often the text has changed. It counts UTF-16 code units, so a
 * piece may hold half of a pair, which JSON escapes.
 */
import { GreenroomError } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import type { Delta } from '../events/framework-events';

const BLOCK = 32;
const MULTIPLIER = 0x01000193;
/** The weight in a block's hash of a character that has just left the block. */
const LEAVING = Array.from({ length: BLOCK }).reduce<number>((weight) => Math.imul(weight, MULTIPLIER), 1);
const SKIP = 32;

/** What turns `base` into `next`. */
export function deltaBetween(base: string, next: string): Delta {
  const blocks = new BlockIndex(base);
  const delta: Delta = [];
  let done = 0;
  let hash = hashAt(next, 0);
  for (let at = 0; at + BLOCK <= next.length;) {
    const found = blocks.find(hash);
    const ahead = found === undefined ? 0 : sharedAfter(base, found, next, at);
    if (found === undefined || ahead < BLOCK) {
      hash = (Math.imul(hash, MULTIPLIER) + next.charCodeAt(at + BLOCK) - Math.imul(next.charCodeAt(at), LEAVING)) | 0;
      at++;
      continue;
    }
    let behind = 0;
    while (at - behind > done && base.charCodeAt(found - behind - 1) === next.charCodeAt(at - behind - 1)) behind++;
    if (at - behind > done) delta.push(next.slice(done, at - behind));
    delta.push([found - behind, behind + ahead]);
    done = at += ahead;
    hash = hashAt(next, at);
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

/** Where a text has a block with some hash. Of several it knows the first, whose match can run the longest. */
class BlockIndex {
  private readonly starts: Int32Array;
  private readonly shift: number;

  constructor(text: string) {
    const bits = Math.ceil(Math.log2(text.length / BLOCK + 1)) + 2;
    this.shift = 32 - bits;
    this.starts = new Int32Array(2 ** bits).fill(-1);
    for (let start = text.length - (text.length % BLOCK) - BLOCK; start >= 0; start -= BLOCK) {
      this.starts[this.slotOf(hashAt(text, start))] = start;
    }
  }

  /** The block there may be another one, so the caller compares. */
  find(hash: number): number | undefined {
    const start = this.starts[this.slotOf(hash)];
    return start === -1 ? undefined : start;
  }

  private slotOf(hash: number): number {
    return Math.imul(hash, 0x9e3779b1) >>> this.shift;
  }
}

function hashAt(text: string, start: number): number {
  let hash = 0;
  for (let at = start; at < start + BLOCK; at++) hash = (Math.imul(hash, MULTIPLIER) + text.charCodeAt(at)) | 0;
  return hash;
}

function sharedAfter(a: string, inA: number, b: string, inB: number): number {
  const most = Math.min(a.length - inA, b.length - inB);
  let length = 0;
  while (length < most && a.charCodeAt(inA + length) === b.charCodeAt(inB + length)) length++;
  return length;
}
