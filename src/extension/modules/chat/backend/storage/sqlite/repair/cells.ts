/* Reads the cells of SQLite's pages (https://sqlite.org/fileformat2.html), from bytes that may be anything. */
import type { SqlValue } from 'sql.js';
import { pageSize } from '../page-file';

/** A file as pages, numbered from 1. */
export interface Pages {
  readonly count: number;
  /** What lies past the end of the file reads as zeros. */
  read(number: number): Buffer;
}

/** The values in a cell, and the pages that they spilled into. */
export interface Cell {
  readonly values: SqlValue[];
  readonly overflow: readonly number[];
}

const maxColumns = 16;
const overflowBytesPerPage = pageSize - 4;
const minLocal = Math.floor(((pageSize - 12) * 32) / 255) - 23;
const maxLocal = { table: pageSize - 35, index: Math.floor(((pageSize - 12) * 64) / 255) - 23 };

/** The cell at `offset`, or undefined if the bytes there are not one. */
export function readCell(pages: Pages, page: Buffer, offset: number, tree: 'table' | 'index'): Cell | undefined {
  const cursor = new Cursor(page, offset);
  const size = cursor.varint();
  const rowId = tree === 'table' ? cursor.varint() : null;
  const start = cursor.offset;
  const types = readTypes(cursor, size);
  const local = localBytes(size, maxLocal[tree]);
  const end = start + local + (local < size ? 4 : 0);
  if (!types || end > pageSize || size > pages.count * pageSize) return undefined;

  const parts = [page.subarray(start, start + local)];
  const overflow = new Set<number>();
  for (let next = page.readUInt32BE(end - 4), left = size - local; left > 0; left -= overflowBytesPerPage) {
    if (next < 2 || next > pages.count || overflow.has(next)) return undefined;
    overflow.add(next);
    const spill = pages.read(next);
    parts.push(spill.subarray(4));
    next = spill.readUInt32BE();
  }
  const values = readValues(Buffer.concat(parts, size).subarray(cursor.offset - start), types);
  // An INTEGER PRIMARY KEY is stored as null, and has the row id for its value.
  values[0] ??= rowId;
  return { values, overflow: [...overflow] };
}

class Cursor {
  constructor(
    private readonly page: Buffer,
    public offset: number,
  ) {}

  varint(): number {
    let value = 0;
    for (let length = 0; length < 8; length++) {
      const byte = this.page[this.offset++] ?? 0;
      value = value * 128 + (byte & 0x7f);
      if (byte < 0x80) break;
    }
    return value;
  }
}

/** The serial types in a record's header, provided that their sizes add up to `size`. */
function readTypes(cursor: Cursor, size: number): number[] | undefined {
  const start = cursor.offset;
  const headerSize = cursor.varint();
  if (headerSize < 3 || headerSize > 3 * maxColumns || size < headerSize) return undefined;
  const types: number[] = [];
  while (cursor.offset < start + headerSize) types.push(cursor.varint());
  const total = types.reduce((sum, type) => sum + sizeOf(type), headerSize);
  return cursor.offset === start + headerSize && total === size ? types : undefined;
}

function sizeOf(type: number): number {
  return type >= 12 ? Math.floor((type - 12) / 2) : ([0, 1, 2, 3, 4, 6, 8, 8, 0, 0][type] ?? NaN);
}

/** How much of a payload stays in its cell. */
function localBytes(size: number, max: number): number {
  if (size <= max) return size;
  const fillingLastPage = minLocal + ((size - minLocal) % overflowBytesPerPage);
  return fillingLastPage <= max ? fillingLastPage : minLocal;
}

function readValues(body: Buffer, types: readonly number[]): SqlValue[] {
  let offset = 0;
  return types.map((type) => valueOf(type, body.subarray(offset, (offset += sizeOf(type)))));
}

function valueOf(type: number, bytes: Buffer): SqlValue {
  if (type === 0) return null;
  if (type <= 5) return bytes.readIntBE(0, bytes.length);
  if (type === 6) return Number(bytes.readBigInt64BE());
  if (type === 7) return bytes.readDoubleBE();
  if (type <= 9) return type - 8;
  return type % 2 === 0 ? bytes : bytes.toString();
}
