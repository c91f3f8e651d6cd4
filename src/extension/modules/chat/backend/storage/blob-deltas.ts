/*
 * How every back end stores blobs: whole, or as a delta from another blob, which is called its base.
 *
 * 1. A hash always names the whole content. Reading rebuilds the content and checks it against the hash.
 * 2. A blob's chain is the blob, its base, that one's base, and so on down to a whole blob. It has at most
 *    `MOST_DELTAS` deltas.
 * 3. A stream that holds a blob holds its whole chain. So deleting another stream never removes a base.
 * 4. A stored blob is written again only if it is unreadable, and then whole. So no chain grows or forms a loop.
 *
 * A delta is `DELTA_MAGIC`, the 32 bytes of its base's hash, a checksum, and then steps. docs/internals/storage.md has
 * the layout.
 */
import { crc32 } from 'node:zlib';
import { hashOf, type Blob } from '../events/blob';

/** What a back end has stored under a hash. It gives an empty array for a blob that it holds and cannot read. */
export type BlobLookup = (hash: string) => Uint8Array | undefined;

/** How every delta starts. The hash of its base follows. */
export const DELTA_MAGIC = Buffer.from('greenroom-delta\n');
const CHECKSUM_AT = DELTA_MAGIC.length + 32;
const STEPS_AT = CHECKSUM_AT + 4;
const STEP_BYTES = 12;

/** Reading copies the content once for each delta. */
const MOST_DELTAS = 16;
/** A smaller blob gains little from a delta. Stored whole, it also keeps no earlier version alive. */
const LEAST_BYTES = 8 * 1024;
/** Between its first and last change, a delta finds what it shares with its base in blocks of this size. */
const BLOCK_BYTES = 32;
const SHORT_MATCH_BYTES = 1024;
/** How much of each end of a blob is compared to guess whether two blobs are versions of one file. */
const END_BYTES = 256;

/** The verified content of a blob, or undefined if any part of its chain is missing or damaged. */
export function loadBlob(hash: string, lookUp: BlobLookup): Uint8Array | undefined {
  return rebuild(chainOf(hash, lookUp));
}

/** Calls `write` for each blob that is not readable yet, and returns the hashes that their stream must hold. */
export function storeBlobs(
  blobs: readonly Blob[],
  lookUp: BlobLookup,
  write: (hash: string, stored: Uint8Array) => void,
): string[] {
  const written = new Map<string, Uint8Array>();
  const current: BlobLookup = (hash) => written.get(hash) ?? lookUp(hash);
  const held = new Set<string>();
  for (const blob of blobs) {
    const { hash, bytes } = blob;
    let chain = chainOf(hash, current);
    if (!rebuild(chain)) {
      const delta = chain.size === 0 ? deltaFor(blob, current) : undefined;
      const stored = delta?.stored ?? bytes;
      written.set(hash, stored);
      write(hash, stored);
      chain = new Map([[hash, stored], ...(delta?.bases ?? [])]);
    }
    for (const link of chain.keys()) held.add(link);
  }
  return [...held];
}

/** The hashes whose chains `storeBlobs` may look up, for a back end that must fetch them first. */
export function hashesToFetch(blobs: readonly Blob[]): string[] {
  return [...new Set(blobs.flatMap((blob) => [blob.hash, ...candidatesFor(blob)]))];
}

/** What is stored for a blob and for each of its bases, by hash and in that order, as far as the chain can be followed. */
export function chainOf(first: string, lookUp: BlobLookup): Map<string, Uint8Array> {
  const chain = new Map<string, Uint8Array>();
  for (let hash: string | undefined = first; hash !== undefined && !chain.has(hash);) {
    const stored = lookUp(hash);
    if (!stored) break;
    chain.set(hash, stored);
    hash = baseOf(hash, stored);
  }
  return chain;
}

/** The hash of the base, if `stored` is an intact delta for the blob `hash`. */
export function baseOf(hash: string, stored: Uint8Array): string | undefined {
  const delta = bufferOf(stored);
  if (delta.length < STEPS_AT || !DELTA_MAGIC.equals(delta.subarray(0, DELTA_MAGIC.length))) return undefined;
  // A user's file may look like a delta.
  if (delta.readUInt32BE(CHECKSUM_AT) !== checksumOf(hash, delta) || hashOf(delta) === hash) return undefined;
  return delta.toString('hex', DELTA_MAGIC.length, CHECKSUM_AT);
}

/**
 * Returns a function that guesses `similar` for each blob of a series, since a copied or imported history does not say
 * which blobs are versions of one file. It offers earlier blobs that start or end alike, and then the previous one.
 */
export function similarityGuesser(): (blob: Blob) => Blob {
  const latestByEnd = new Map<string, { readonly hash: string; readonly size: number }>();
  let previous: string[] = [];
  return (blob) => {
    const { hash, bytes } = blob;
    if (bytes.length < LEAST_BYTES) return blob;
    const ends = [bytes.subarray(0, END_BYTES), bytes.subarray(-END_BYTES)].map(hashOf);
    const alike = ends.flatMap((end) => latestByEnd.get(end) ?? []);
    alike.sort((a, b) => Math.abs(a.size - bytes.length) - Math.abs(b.size - bytes.length));
    const similar = blob.similar ?? [...alike.map((each) => each.hash), ...previous];
    for (const end of ends) latestByEnd.set(end, { hash, size: bytes.length });
    previous = [hash];
    return { hash, bytes, similar };
  };
}

function candidatesFor({ bytes, similar = [] }: Blob): readonly string[] {
  return bytes.length < LEAST_BYTES ? [] : similar;
}

/** A delta from the first similar blob that is readable, with that blob's chain. Undefined if it would save little. */
function deltaFor(blob: Blob, lookUp: BlobLookup): { stored: Buffer; bases: Map<string, Uint8Array> } | undefined {
  for (const candidate of new Set(candidatesFor(blob))) {
    const chain = [...chainOf(candidate, lookUp)];
    // A full chain starts again from its whole blob, which costs all the changes since then, but not another copy.
    const bases = new Map(chain.length > MOST_DELTAS ? chain.slice(-1) : chain);
    const [baseHash] = bases.keys();
    const base = rebuild(bases);
    if (!base || baseHash === undefined) continue;
    const steps = stepsBetween(bufferOf(base), bufferOf(blob.bytes));
    if (!steps) return undefined;
    const stored = Buffer.concat([DELTA_MAGIC, Buffer.from(baseHash, 'hex'), Buffer.alloc(4), ...steps]);
    stored.writeUInt32BE(checksumOf(blob.hash, stored), CHECKSUM_AT);
    // The delta will be the only copy of this content, so it is tried out first.
    return applyDelta(base, stored).equals(blob.bytes) ? { stored, bases } : undefined;
  }
  return undefined;
}

function rebuild(chain: ReadonlyMap<string, Uint8Array>): Uint8Array | undefined {
  const [[hash], [whole, ...deltas]] = [chain.keys(), [...chain.values()].reverse()];
  const content = whole && deltas.reduce(applyDelta, whole);
  return content && hashOf(content) === hash ? content : undefined;
}

/** Each step is three numbers and then its new bytes: how many those are, and the range of the base that follows them. */
function applyDelta(base: Uint8Array, stored: Uint8Array): Buffer {
  const delta = bufferOf(stored);
  const parts: Uint8Array[] = [];
  for (let at = STEPS_AT; at + STEP_BYTES <= delta.length;) {
    const [added, start, end] = [delta.readUInt32BE(at), delta.readUInt32BE(at + 4), delta.readUInt32BE(at + 8)];
    at += STEP_BYTES + added;
    parts.push(delta.subarray(at - added, at), base.subarray(start, end));
  }
  return Buffer.concat(parts);
}

/** The bytes of a target from `start` to `end`, which its base has at `from`. */
interface Match {
  readonly start: number;
  readonly end: number;
  readonly from: number;
}

/** The steps that make `target` of `base`, or undefined if they take more than half of its size. */
function stepsBetween(base: Buffer, target: Buffer): Buffer[] | undefined {
  const steps: Buffer[] = [];
  let [done, room] = [0, target.length / 2];
  const copy = ({ start, end, from }: Match): void => {
    const step = Buffer.allocUnsafe(STEP_BYTES);
    [start - done, from, from + end - start].forEach((number, index) => step.writeUInt32BE(number, 4 * index));
    steps.push(step, target.subarray(done, start));
    room -= STEP_BYTES + start - done;
    done = end;
  };
  const prefix = sharedAfter(base, 0, target, 0);
  const suffix = sharedBefore(base, base.length, target, target.length, Math.min(base.length, target.length) - prefix);
  const middle = target.subarray(0, target.length - suffix);
  const blocks = indexBlocks(base, prefix, base.length - suffix);

  copy({ start: 0, end: prefix, from: 0 });
  for (let match; (match = nextMatch(base, blocks, middle, done, done + room));) copy(match);
  copy({ start: middle.length, end: target.length, from: base.length - suffix });
  return room >= 0 ? steps : undefined;
}

/**
 * The first match that starts between `done` and `giveUpAt`. In a file of similar lines, that is often a part of the
 * wrong line. So a short match gives way to a longer one that covers it.
 */
function nextMatch(
  base: Buffer,
  blocks: Int32Array,
  target: Buffer,
  done: number,
  giveUpAt: number,
): Match | undefined {
  let best: Match | undefined;
  let hash = blockHash(target, done);
  for (let at = done, last = giveUpAt; at <= last && at + BLOCK_BYTES <= target.length; at++) {
    const block = blocks[slotOf(hash, blocks)] ?? -1;
    hash = rolled(hash, target[at] ?? 0, target[at + BLOCK_BYTES] ?? 0);
    if (block < 0 || (best && base[block + best.end - at] !== target[best.end])) continue;
    const ahead = sharedAfter(base, block, target, at);
    if (ahead < BLOCK_BYTES || at + ahead <= (best?.end ?? 0)) continue;
    const behind = sharedBefore(base, block, target, at, Math.min(block, at - done));
    if (best && at - behind > best.start) break;
    best = { start: at - behind, end: at + ahead, from: block - behind };
    last = ahead < SHORT_MATCH_BYTES ? best.end : at;
  }
  return best;
}

/** A hash table of where the blocks from `start` to `end` begin. Of equal blocks the first wins, as it may match for longest. */
function indexBlocks(base: Buffer, start: number, end: number): Int32Array {
  const blocks = new Int32Array(2 * Math.ceil((end - start) / BLOCK_BYTES) + 1).fill(-1);
  for (let at = end - BLOCK_BYTES; at >= start; at -= BLOCK_BYTES) blocks[slotOf(blockHash(base, at), blocks)] = at;
  return blocks;
}

function slotOf(hash: number, blocks: Int32Array): number {
  return (hash & 0x7fffffff) % blocks.length;
}

/* A Rabin-Karp hash, which moves on by one byte in constant time. */
const MULTIPLIER = 16_777_619;
const LEAVING_WEIGHT = Number(BigInt.asIntN(32, BigInt(MULTIPLIER) ** BigInt(BLOCK_BYTES)));

function blockHash(bytes: Buffer, at: number): number {
  let hash = 0;
  for (let index = at; index < at + BLOCK_BYTES; index++) hash = rolled(hash, 0, bytes[index] ?? 0);
  return hash;
}

function rolled(hash: number, leaving: number, entering: number): number {
  return (Math.imul(hash, MULTIPLIER) + entering - Math.imul(leaving, LEAVING_WEIGHT)) | 0;
}

/** How many bytes are equal from these offsets on. */
function sharedAfter(a: Buffer, inA: number, b: Buffer, inB: number): number {
  const most = Math.min(a.length - inA, b.length - inB);
  let count = 0;
  while (count < most && a[inA + count] === b[inB + count]) count++;
  return count;
}

/** How many bytes are equal just before these offsets, up to `most`. */
function sharedBefore(a: Buffer, inA: number, b: Buffer, inB: number, most: number): number {
  let count = 0;
  while (count < most && a[inA - count - 1] === b[inB - count - 1]) count++;
  return count;
}

/** Covers the blob's own hash too, so that a repair can check a delta without its base. */
function checksumOf(hash: string, delta: Buffer): number {
  return crc32(delta.subarray(STEPS_AT), crc32(delta.subarray(0, CHECKSUM_AT), crc32(hash)));
}

function bufferOf(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.length);
}
