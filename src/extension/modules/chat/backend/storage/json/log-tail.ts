/* Reads a log from its end, so that a stream's head costs the same however long the stream is. */
import fs from 'node:fs';
import type { GreenroomError } from '../../model/errors';
import { readAt } from '../archive/spool';
import { parseJson } from '../parse-json';
import type { StreamHead, StreamKind } from '../state-store';
import { layout, logPath, patterns } from './layout';
import { NEWLINE } from './lines';
import { readLogLine, type Commit } from './log-lines';
import type { StoreFolder } from './store-folder';

/** How a log ends. */
export interface LogTail {
  /** The last one that is intact. */
  readonly commit?: Commit;
  /** The offset after that commit. */
  readonly end: number;
  readonly size: number;
  /** A line after `end` is JSON and yet fails its checksum. No crash does that, so it must not be cut off as torn. */
  readonly isAltered: boolean;
}

const FIRST_READ_BYTES = 2048;

/** The tail of a log, or of its first `within` bytes. A log that does not exist is empty. */
export function readTail(folder: StoreFolder, path: string, within = Infinity): LogTail {
  const tail = folder.reading(path, (descriptor): LogTail => {
    const size = Math.min(fs.fstatSync(descriptor).size, within);
    let isAltered = false;
    for (const { bytes, end } of linesBackwards(descriptor, size)) {
      const line = readLogLine(bytes);
      if (line.is === 'commit' && logPath(line.commit.head.id) === path) {
        return { commit: line.commit, end, size, isAltered };
      }
      isAltered ||= line.is !== 'record' && bytes.at(-1) === NEWLINE && isObject(bytes);
    }
    return { end: 0, size, isAltered };
  });
  return tail ?? { end: 0, size: 0, isAltered: false };
}

/** The heads of one kind, most recently updated first. */
export function listHeads(folder: StoreFolder, kind: StreamKind): StreamHead[] {
  return folder
    .list(layout.logs, patterns.log)
    .flatMap((path) => readTail(folder, path).commit ?? [])
    .filter(({ head }) => head.kind === kind)
    .sort((a, b) => b.head.updatedAt - a.head.updatedAt || b.change - a.change)
    .map(({ head }) => head);
}

/** Says that a line of a log fails its checksum. */
export function damagedLog(folder: StoreFolder, path: string, what: string): GreenroomError {
  const advice = 'Restore that file from a backup. Or, to keep what came before, delete that line and all after it.';
  return folder.damaged(path, `${what} fails its checksum`, advice);
}

/** Throws if a log's newest lines were altered, since its head is then not the one that was saved. */
export function checkTail(folder: StoreFolder, path: string, { commit, isAltered }: LogTail): void {
  if (isAltered) throw damagedLog(folder, path, commit ? `a line after commit ${commit.change}` : 'every commit');
}

function isObject(bytes: Buffer): boolean {
  return typeof parseJson(bytes.toString()) === 'object';
}

function* linesBackwards(descriptor: number, size: number): Generator<{ bytes: Buffer; end: number }> {
  for (let end = size, wanted = FIRST_READ_BYTES; end > 0; wanted *= 2) {
    const start = Math.max(end - wanted, 0);
    const chunk = readAt(descriptor, start, end - start);
    while (end > start) {
      const lineStart = chunk.subarray(0, end - start - 1).lastIndexOf(NEWLINE) + 1;
      if (lineStart === 0 && start > 0) break;
      yield { bytes: chunk.subarray(lineStart, end - start), end };
      end = start + lineStart;
    }
  }
}
