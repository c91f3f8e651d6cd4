/*
 * An archive is a line that names its format, then frames, then the SHA-256 of all that. docs/reference/portability.md
 * describes it.
 */
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { deflateRawSync, inflateRawSync } from 'node:zlib';
import * as z from 'zod';
import { GreenroomError, hasCode } from '../../../../../shared/errors';
import { blobNamesIn, type Blob } from '../events/blob';
import { readAt } from './spool';
import type { NewRecord, StateStore } from './state-store';

const MB = 1024 * 1024;
const CHUNK_BYTES = 4 * MB;

/** The frames are the same in every version so far. It rises with the events' version, so an older release refuses at once. */
const archiveVersion = 2;
const archiveName = 'greenroom-archive';
const checksumBytes = 32;
/** A frame starts with its kind in one byte, and its stored and its real length in four each. */
const frameHeaderBytes = 9;

/** The byte that marks each kind of frame. */
const frameCodes = { manifest: 0x4d, stream: 0x53, records: 0x52, blob: 0x42 } as const;

/** What a piece of an archive holds. */
type FrameKind = keyof typeof frameCodes;

/** What one frame and one event may hold. A frame fits the store's largest value. */
export const archiveLimits = { frameBytes: 257 * MB, eventBytes: 32 * MB, headingBytes: MB, frameRecords: 100 };

/** Tells whether frames may unpack to this much. A writer stays within it by not compressing, so only a bomb fails. */
function isFairRatio(unpacked: number, stored: number): boolean {
  return unpacked <= 16 * MB + 100 * stored;
}

export const manifestSchema = z.object({ roots: z.array(z.string()) });

const length = z.int().positive();

export const streamHeadingSchema = z.discriminatedUnion('kind', [
  z.object({
    kind: z.literal('session'),
    /** The longer ones are other programs'. */
    id: z.string().regex(/^([0-9a-f]{12}){1,2}$/),
    records: length,
    /** It is here only for a fork, and ends where that starts. */
    ancestor: z.boolean(),
    /** An ancestor that was deleted, and so stays out of sight where it is new. */
    deleted: z.literal(true).optional(),
  }),
  z.object({ kind: z.literal('saved-state'), id: z.string().regex(/^saved-state:"\P{Cc}*"$/u), records: length }),
]);

/** What comes before a stream's records. */
export type StreamHeading = z.infer<typeof streamHeadingSchema>;

/** The heading of a session's stream. */
export type SessionHeading = StreamHeading & { kind: 'session' };

const recordHeadingSchema = z.object({
  type: z.string().max(200),
  version: z.int().positive(),
  at: z.int().min(0).max(8.64e15),
});

/** Refuses an archive that a later release wrote. */
export function newerArchive(file: string): GreenroomError {
  const message = `Can't import ${file}: a newer Greenroom wrote it. Nothing was imported. Update Greenroom.`;
  return new GreenroomError('too-new', message);
}

/** Writes an archive to an open, empty file. */
export class ArchiveWriter {
  private readonly hash = createHash('sha256');
  private stored = 0;
  private unpacked = 0;

  constructor(private readonly descriptor: number) {
    this.write(Buffer.from(`${archiveName} ${archiveVersion}\n`));
  }

  frame(kind: FrameKind, content: Uint8Array | string): void {
    const bytes = typeof content === 'string' ? Buffer.from(content) : content;
    const deflated = deflateRawSync(bytes);
    this.unpacked += bytes.length;
    const pays = deflated.length < bytes.length && isFairRatio(this.unpacked, this.stored + deflated.length);
    const body = pays ? deflated : bytes;
    const header = Buffer.alloc(frameHeaderBytes, frameCodes[kind]);
    header.writeUInt32BE(body.length, 1);
    header.writeUInt32BE(bytes.length, 5);
    this.write(header);
    this.write(body);
  }

  /** Each record is two lines of JSON: its heading and its data. */
  records(records: readonly NewRecord[]): void {
    const lines = records.flatMap(({ type, version, at, data }) => [JSON.stringify({ type, version, at }), data]);
    this.frame('records', lines.join('\n'));
  }

  /** Ends the archive and makes its bytes durable. Returns its size. */
  finish(): number {
    fs.writeFileSync(this.descriptor, this.hash.digest());
    fs.fsyncSync(this.descriptor);
    return fs.fstatSync(this.descriptor).size;
  }

  private write(bytes: Uint8Array): void {
    this.hash.update(bytes);
    fs.writeFileSync(this.descriptor, bytes);
    this.stored += bytes.length;
  }
}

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

  /** Refuses the archive, for a reason such as "it is cut short". */
  refusal(why: string): Error {
    return new GreenroomError('damaged', `Can't import ${this.file}: ${why}. Nothing was imported. Export it again.`);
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

/** The blobs that records name, other than those in `named`, to which they are added. */
export async function* blobsNamedBy(
  store: StateStore,
  records: readonly NewRecord[],
  named: Set<string>,
): AsyncGenerator<Blob> {
  for (const hash of records.flatMap(({ data }) => blobNamesIn(data))) {
    if (named.has(hash)) continue;
    named.add(hash);
    const bytes = await store.blob(hash).catch((error: unknown) => {
      // Not every hash names a blob: a gate has one too.
      if (!hasCode(error, 'not-found')) throw error;
    });
    if (bytes) yield { hash, bytes };
  }
}
