import { crc32 } from 'node:zlib';
import type { Row } from './connection';

/** Adds a row's last column: a CRC-32 of the others, of which the last is the payload. */
export function withChecksum(fields: Row): Row {
  return [...fields, checksumOf(fields)];
}

/** Whether a row is as `withChecksum` made it, which vouches for the types of its values too. */
export function passesChecksum(row: Row): boolean {
  return row.at(-1) === checksumOf(row.slice(0, -1));
}

function checksumOf(fields: Row): number {
  const payload = fields.at(-1) ?? null;
  const isBulk = typeof payload === 'string' || payload instanceof Uint8Array;
  return crc32(JSON.stringify([...fields.slice(0, -1), typeof payload]), isBulk ? crc32(payload) : 0);
}
