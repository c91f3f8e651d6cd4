import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { inflateRawSync } from 'node:zlib';
import type * as z from 'zod';
import type { NewRecord } from '../state-store';
import {
  archiveLimits,
  archiveName,
  archiveVersion,
  badArchive,
  checksumBytes,
  frameCodes,
  frameHeaderBytes,
  isFairRatio,
  newerArchive,
  recordHeadingSchema,
  type FrameKind,
} from './format';
import { readAt } from './spool';

const CHUNK_BYTES = 4 * 1024 * 1024;

/** How far a reader has come. */
interface Cursor {
  readonly offset: number;
  readonly unpacked: number;
}

/** Reads the frames of an archive in an open file, trusting none of them. */
export class ArchiveReader {
  /** Set it to an earlier value to read from there again. */
  cursor: Cursor;
  private readonly end: number;

  constructor(
    private readonly descriptor: number,
    readonly file: string,
  ) {
    const start = readAt(descriptor, 0, 40).toString('latin1');
    const [line, version] = new RegExp(`^${archiveName} ([1-9]\\d*)\n`).exec(start) ?? [];
    if (line === undefined) throw this.refusal('it is not a Greenroom archive');
    if (Number(version) > archiveVersion) throw newerArchive(file);
    this.cursor = { offset: line.length, unpacked: 0 };
    this.end = Math.max(fs.fstatSync(descriptor).size - checksumBytes, 0);
  }

  /** How much of the archive has been read, from 0 to 1. */
  get fraction(): number {
    return this.cursor.offset / this.end;
  }

  get isAtEnd(): boolean {
    return this.cursor.offset === this.end;
  }

  /** Checks the whole file against its checksum, yielding how much of that is done. */
  *verify(): Generator<number> {
    const hash = createHash('sha256');
    for (let offset = 0; offset < this.end; offset += CHUNK_BYTES) {
      hash.update(readAt(this.descriptor, offset, Math.min(CHUNK_BYTES, this.end - offset)));
      yield offset / this.end;
    }
    if (!hash.digest().equals(readAt(this.descriptor, this.end, checksumBytes))) {
      throw this.refusal('it is cut short or corrupt, as it does not match its checksum');
    }
  }

  /** The next frame's content, if it is of this kind. */
  take(kind: FrameKind, maxBytes = archiveLimits.frameBytes): Buffer | undefined {
    const header = readAt(this.descriptor, this.cursor.offset, frameHeaderBytes);
    if (this.isAtEnd || header[0] !== frameCodes[kind]) return undefined;
    const [stored, length] = [header.readUInt32BE(1), header.readUInt32BE(5)];
    const offset = this.cursor.offset + frameHeaderBytes + stored;
    const unpacked = this.cursor.unpacked + length;
    if (length > maxBytes || !isFairRatio(unpacked, offset)) throw this.refusal('a part of it is too large unpacked');
    if (offset > this.end || stored > length) throw this.refusal('a part of it has a wrong length');
    this.cursor = { offset, unpacked };
    const body = readAt(this.descriptor, offset - stored, stored);
    return stored === length ? body : this.inflate(body, length);
  }

  /** The next frame, which must be of this kind and pass `schema`. */
  heading<Value>(kind: 'manifest' | 'stream', schema: z.ZodType<Value>): Value {
    return this.parse(this.take(kind, archiveLimits.headingBytes)?.toString(), schema, `a ${kind}`);
  }

  /** The records in the next frame, which must hold between one and `most`. */
  records(most: number): NewRecord[] {
    const mostLines = 2 * Math.min(most, archiveLimits.frameRecords);
    const lines = (this.take('records')?.toString() ?? '').split('\n', mostLines + 1);
    if (lines.length % 2 !== 0) throw this.refusal('a stream does not have the records that it announces');
    return lines.flatMap((data, index) =>
      index % 2 === 0 ? [] : [{ ...this.parse(lines[index - 1], recordHeadingSchema, 'a record'), data }],
    );
  }

  refusal(why: string): Error {
    return badArchive(this.file, why);
  }

  private parse<Value>(text = '', schema: z.ZodType<Value>, what: string): Value {
    try {
      return schema.parse(JSON.parse(text.slice(0, archiveLimits.headingBytes)));
    } catch {
      throw this.refusal(`the heading of ${what} is not valid`);
    }
  }

  private inflate(body: Buffer, length: number): Buffer {
    try {
      return inflateRawSync(body, { maxOutputLength: length });
    } catch {
      throw this.refusal('a part of it is corrupt, or larger than it says');
    }
  }
}
