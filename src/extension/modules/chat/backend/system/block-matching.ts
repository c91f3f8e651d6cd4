/*
 * Finds the parts of a target that its base has too, for the deltas of blobs and of texts. This is Bentley and McIlroy's
 * method, as in rsync and Git: index the blocks of the base, and slide a rolling hash over the target.
 */

/** Bytes, or UTF-16 code units. */
type Units = Uint8Array | Uint16Array;

/** No match is shorter than a block. */
const BLOCK = 32;
const SHORT_MATCH = 1024;

/** The units of a target from `start` to `end`, which its base has at `from`. */
export interface Match {
  readonly start: number;
  readonly end: number;
  readonly from: number;
}

/**
 * The first match that starts between `done` and `giveUpAt`. In a file of similar lines, that is often a part of the
 * wrong line. So a short match gives way to a longer one that covers it.
 */
export function nextMatch(
  base: Units,
  blocks: Int32Array,
  target: Units,
  done: number,
  giveUpAt: number,
): Match | undefined {
  let best: Match | undefined;
  let hash = blockHash(target, done);
  for (let at = done, last = giveUpAt; at <= last && at + BLOCK <= target.length; at++) {
    const block = blocks[slotOf(hash, blocks)] ?? -1;
    hash = rolled(hash, target[at] ?? 0, target[at + BLOCK] ?? 0);
    if (block < 0 || (best && base[block + best.end - at] !== target[best.end])) continue;
    const ahead = sharedAfter(base, block, target, at);
    if (ahead < BLOCK || at + ahead <= (best?.end ?? 0)) continue;
    const behind = sharedBefore(base, block, target, at, Math.min(block, at - done));
    if (best && at - behind > best.start) break;
    best = { start: at - behind, end: at + ahead, from: block - behind };
    last = ahead < SHORT_MATCH ? best.end : at;
  }
  return best;
}

/** A hash table of where the blocks from `start` to `end` begin. Of equal blocks the first wins, as it may match for longest. */
export function indexBlocks(base: Units, start: number, end: number): Int32Array {
  const blocks = new Int32Array(2 * Math.ceil((end - start) / BLOCK) + 1).fill(-1);
  for (let at = end - BLOCK; at >= start; at -= BLOCK) blocks[slotOf(blockHash(base, at), blocks)] = at;
  return blocks;
}

function slotOf(hash: number, blocks: Int32Array): number {
  return (hash & 0x7fffffff) % blocks.length;
}

/* A Rabin-Karp hash, which moves on by one unit in constant time. */
const MULTIPLIER = 16_777_619;
const LEAVING_WEIGHT = Number(BigInt.asIntN(32, BigInt(MULTIPLIER) ** BigInt(BLOCK)));

function blockHash(units: Units, at: number): number {
  let hash = 0;
  for (let index = at; index < at + BLOCK; index++) hash = rolled(hash, 0, units[index] ?? 0);
  return hash;
}

function rolled(hash: number, leaving: number, entering: number): number {
  return (Math.imul(hash, MULTIPLIER) + entering - Math.imul(leaving, LEAVING_WEIGHT)) | 0;
}

/** How many units are equal from these offsets on. */
export function sharedAfter(a: Units, inA: number, b: Units, inB: number): number {
  const most = Math.min(a.length - inA, b.length - inB);
  let count = 0;
  while (count < most && a[inA + count] === b[inB + count]) count++;
  return count;
}

/** How many units are equal just before these offsets, up to `most`. */
export function sharedBefore(a: Units, inA: number, b: Units, inB: number, most: number): number {
  let count = 0;
  while (count < most && a[inA - count - 1] === b[inB - count - 1]) count++;
  return count;
}
