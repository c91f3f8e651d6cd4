/* Values are packed as in an SQLite Archive, so that the `sqlite3` shell's `sqlar_uncompress(bytes, size)` reads them. */
import { deflateSync, inflateSync } from 'node:zlib';
import type { SqlValue } from 'sql.js';

/** Below this, the few bytes saved are not worth a call of zlib on every read. */
const LEAST_BYTES = 512;
/** Nearly as small as zlib's default, and far quicker on large values. */
const LEVEL = 4;
/** A damaged size must not claim the memory. */
const MOST_CHUNK_BYTES = 1024 * 1024;

/** What to store for `bytes`: compressed if that saves a tenth, else as they are. Their size must be stored too. */
export function pack(bytes: Uint8Array): Uint8Array {
  if (bytes.length < LEAST_BYTES) return bytes;
  const deflated = deflateSync(bytes, { level: LEVEL });
  return deflated.length < bytes.length * 0.9 ? deflated : bytes;
}

/** The `size` bytes that `pack` was given, or undefined if the columns make no sense. */
export function unpack(size: SqlValue | undefined, packed: SqlValue | undefined): Uint8Array | undefined {
  if (!(packed instanceof Uint8Array) || typeof size !== 'number') return undefined;
  if (packed.length === size) return packed;
  try {
    // With a byte to spare, zlib needs only one buffer.
    return inflateSync(packed, { maxOutputLength: size, chunkSize: Math.min(size + 1, MOST_CHUNK_BYTES) });
  } catch {
    return undefined;
  }
}
