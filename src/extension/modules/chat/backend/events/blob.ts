import { createHash } from 'node:crypto';

/** Bytes, and the SHA-256 that names them. */
export interface Blob {
  readonly hash: string;
  readonly bytes: Uint8Array;
  /** Hashes of other versions of the same file, the closest first. A store may keep only the difference from one. */
  readonly similar?: readonly string[];
}

/** The SHA-256 of `data`, in hexadecimal. */
export function hashOf(data: Uint8Array | string): string {
  return createHash('sha256').update(data).digest('hex');
}

/** Names `bytes` by their hash. */
export function blobOf(bytes: Uint8Array): Blob {
  return { hash: hashOf(bytes), bytes };
}

/** The blobs that a record's data may name: every JSON string that is a SHA-256. */
export function blobNamesIn(data: string): string[] {
  return (data.match(/"[0-9a-f]{64}"/g) ?? []).map((quoted) => quoted.slice(1, -1));
}

/** A Buffer over the same memory. */
export function asBuffer(bytes: Uint8Array): Buffer {
  return Buffer.from(bytes.buffer, bytes.byteOffset, bytes.byteLength);
}
