/*
 * A line is one JSON object, whose last two members are `data` and `crc`. JSON text goes into `data` as it is and is cut
 * out again, so it keeps its spelling and is never parsed to be read. Text that can't stand on a line is `escaped`.
 */
import { crc32 } from 'node:zlib';
import * as z from 'zod';
import { parseJson } from '../parse-json';

/** A line that passed its checksum. */
export interface Line<Fields> {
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
