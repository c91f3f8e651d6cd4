/*
 * A line is one JSON object, whose last two members are `data` and `crc`. JSON text goes into `data` as it is and is cut
 * out again, so it keeps its spelling and is never parsed to be read. Text that can't stand on a line is `escaped`.
 *
 * A log has a line for each record of an append, and then a commit line, whose `data` is the stream's summary.
 */
import { crc32 } from 'node:zlib';
import * as z from 'zod';
import { parseJson } from '../../../../../../shared/errors';
import type { Append, StreamHead } from '../state-store';
import { headAfter, positionedRecords } from '../store-rules';
import { patterns } from './store-folder';

/** A line that passed its checksum. */
interface Line<Fields> {
  readonly fields: Fields;
  readonly data: string;
}

/** The byte that ends a line. */
export const NEWLINE = 0x0a;
/** No string can hold this, as its quotes would be escaped. */
const DATA_KEY = ',"data":';
const ENDING_BYTES = endingOf(Buffer.alloc(0)).length;
const escapedSchema = z.object({ escaped: z.literal(true) });

/** The line for these fields, of which there is at least one, and this text. */
export function lineOf(fields: object, data: string): Buffer {
  const standsAlone = !/[\r\n]/.test(data) && parseJson(data) !== undefined;
  const opening = JSON.stringify(standsAlone ? fields : { ...fields, escaped: true }).slice(0, -1);
  const body = Buffer.from(`${opening}${DATA_KEY}${standsAlone ? data : JSON.stringify(data)}`);
  return Buffer.concat([body, endingOf(body)]);
}

/** What a line holds, or undefined unless it is whole, unchanged and of this shape. */
export function readLine<Fields>(line: Buffer, schema: z.ZodType<Fields>): Line<Fields> | undefined {
  const body = line.subarray(0, -ENDING_BYTES);
  const dataAt = body.indexOf(DATA_KEY);
  if (dataAt === -1 || !line.subarray(body.length).equals(endingOf(body))) return undefined;
  const members = parseJson(`${body.toString('utf8', 0, dataAt)}}`);
  const fields = schema.safeParse(members).data;
  if (fields === undefined) return undefined;
  return {
    fields,
    get data() {
      const text = body.toString('utf8', dataAt + DATA_KEY.length);
      return escapedSchema.safeParse(members).success ? String(parseJson(text)) : text;
    },
  };
}

function endingOf(body: Buffer): Buffer {
  return Buffer.from(`,"crc":"${crc32(body).toString(16).padStart(8, '0')}"}\n`);
}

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

/** The line that commits an append, from which on its stream holds the blobs `held`. */
export function commitLine(append: Append, change: number, held: readonly string[]): Buffer {
  const { id, kind, position, updatedAt, summary } = headAfter(append);
  const blobs = held.length > 0 ? held : undefined;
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
