import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { deflateRawSync } from 'node:zlib';
import type { NewRecord } from '../state-store';
import { archiveName, archiveVersion, frameCodes, frameHeaderBytes, isFairRatio, type FrameKind } from './format';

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
