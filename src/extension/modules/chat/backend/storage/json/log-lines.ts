/* A log has a line for each record of an append, and then a commit line, whose `data` is the stream's summary. */
import * as z from 'zod';
import { headAfter, positionedRecords } from '../append-rules';
import type { Append, StreamHead } from '../state-store';
import { patterns } from './layout';
import { lineOf, readLine, type Line } from './lines';

const recordSchema = z.object({
  position: z.int().min(1),
  type: z.string(),
  version: z.number(),
  at: z.number(),
  text: z.string().optional(),
});

const commitSchema = z.object({
  commit: z.int(),
  stream: z.string(),
  kind: z.enum(['session', 'saved-state', 'settings']),
  position: z.int().min(0),
  updatedAt: z.number(),
  blobs: z.array(z.string().regex(patterns.hash)).optional(),
  snapshot: z.literal(true).optional(),
});

/** What a line of a log says. */
export type LogLine =
  | { readonly is: 'record'; readonly line: Line<z.infer<typeof recordSchema>> }
  | { readonly is: 'commit'; readonly commit: Commit }
  | { readonly is: 'unreadable' };

/** The end of an append. */
export interface Commit {
  /** Greater than that of every earlier append to the store. */
  readonly change: number;
  readonly head: StreamHead;
  readonly blobs: readonly string[];
  readonly hasSnapshot: boolean;
}

/** The lines of an append's records. */
export function recordLines(append: Append): Buffer {
  return Buffer.concat(
    positionedRecords(append).map(({ position, type, version, at, text, data }) =>
      lineOf({ position, type, version, at, text }, data),
    ),
  );
}

/** The line that commits an append. */
export function commitLine(append: Append, change: number): Buffer {
  const { id, kind, position, updatedAt, summary } = headAfter(append);
  const blobs = append.blobs.length > 0 ? append.blobs.map(({ hash }) => hash) : undefined;
  const snapshot = append.snapshot === undefined ? undefined : true;
  return lineOf({ commit: change, stream: id, kind, position, updatedAt, blobs, snapshot }, summary);
}

/** Verifies and reads one line, with its line break. */
export function readLogLine(bytes: Buffer): LogLine {
  if (!bytes.toString('latin1', 0, 10).startsWith('{"commit"')) {
    const line = readLine(bytes, recordSchema);
    return line ? { is: 'record', line } : { is: 'unreadable' };
  }
  const line = readLine(bytes, commitSchema);
  if (!line) return { is: 'unreadable' };
  const { commit: change, stream: id, kind, position, updatedAt, blobs = [], snapshot = false } = line.fields;
  const head = { id, kind, position, updatedAt, summary: line.data };
  return { is: 'commit', commit: { change, head, blobs, hasSnapshot: snapshot } };
}
