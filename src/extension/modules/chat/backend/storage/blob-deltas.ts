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
import { asBuffer, hashOf, type Blob } from '../events/blob';
import { indexBlocks, nextMatch, sharedAfter, sharedBefore, type Match } from '../system/block-matching';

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
  const delta = asBuffer(stored);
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
    const steps = stepsBetween(asBuffer(base), asBuffer(blob.bytes));
    if (!steps) return undefined;
    const stored = Buffer.concat([DELTA_MAGIC, Buffer.from(baseHash, 'hex'), Buffer.alloc(4), ...steps]);
    stored.writeUInt32BE(checksumOf(blob.hash, stored), CHECKSUM_AT);
    // The delta will be the only copy of this content, so it is tried out first.
    return addUpTo(partsOf(base, stored), blob.bytes) ? { stored, bases } : undefined;
  }
  return undefined;
}

function rebuild(chain: ReadonlyMap<string, Uint8Array>): Uint8Array | undefined {
  const [[hash], [whole, ...deltas]] = [chain.keys(), [...chain.values()].reverse()];
  const content = whole && deltas.reduce(applyDelta, whole);
  return content && hashOf(content) === hash ? content : undefined;
}

function applyDelta(base: Uint8Array, stored: Uint8Array): Buffer {
  return Buffer.concat(partsOf(base, stored));
}

/** Like comparing `whole` with the joined parts, without the memory for that. */
function addUpTo(parts: readonly Uint8Array[], whole: Uint8Array): boolean {
  let end = 0;
  return (
    parts.every((part) => asBuffer(part).equals(whole.subarray(end, (end += part.length)))) && end === whole.length
  );
}

/** The content, in parts. Each step is three numbers and then its new bytes: how many those are, and the range of the base that follows them. */
function partsOf(base: Uint8Array, stored: Uint8Array): Uint8Array[] {
  const delta = asBuffer(stored);
  const parts: Uint8Array[] = [];
  for (let at = STEPS_AT; at + STEP_BYTES <= delta.length;) {
    const [added, start, end] = [delta.readUInt32BE(at), delta.readUInt32BE(at + 4), delta.readUInt32BE(at + 8)];
    at += STEP_BYTES + added;
    parts.push(delta.subarray(at - added, at), base.subarray(start, end));
  }
  return parts;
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
  // Only what lies between the first and the last change is indexed, since most changes are small.
  const blocks = indexBlocks(base, prefix, base.length - suffix);

  copy({ start: 0, end: prefix, from: 0 });
  for (let match; (match = nextMatch(base, blocks, middle, done, done + room));) copy(match);
  copy({ start: middle.length, end: target.length, from: base.length - suffix });
  return room >= 0 ? steps : undefined;
}

/** Covers the blob's own hash too, so that a repair can check a delta without its base. */
function checksumOf(hash: string, delta: Buffer): number {
  return crc32(delta.subarray(STEPS_AT), crc32(delta.subarray(0, CHECKSUM_AT), crc32(hash)));
}
