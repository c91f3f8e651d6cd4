/* A spool is an open file of appends, each as a 4-byte length and V8's serialisation. It never leaves its process. */
import fs from 'node:fs';
import { deserialize, serialize } from 'node:v8';
import { similarityGuesser } from './blob-deltas';
import type { Append } from './state-store';

/** Adds an append to the end of a spool. */
export function writeToSpool(spool: number, append: Append): void {
  const bytes = serialize(append);
  const length = Buffer.alloc(4);
  length.writeUInt32BE(bytes.length);
  fs.writeFileSync(spool, length);
  fs.writeFileSync(spool, bytes);
}

/** A spool's appends, one in memory at a time. */
export function* readSpool(spool: number): Generator<Append> {
  const { size } = fs.fstatSync(spool);
  const withSimilar = similarityGuesser();
  for (let offset = 0; offset < size;) {
    const length = readAt(spool, offset, 4).readUInt32BE();
    const append = deserialize(readAt(spool, offset + 4, length)) as Append;
    yield { ...append, blobs: append.blobs.map(withSimilar) };
    offset += 4 + length;
  }
}

/** The `length` bytes at `offset` of an open file, with zeros for those past its end. */
export function readAt(descriptor: number, offset: number, length: number): Buffer {
  const bytes = Buffer.alloc(length);
  for (let done = 0, count = 1; done < length && count > 0; done += count) {
    count = fs.readSync(descriptor, bytes, done, length - done, offset + done);
  }
  return bytes;
}
