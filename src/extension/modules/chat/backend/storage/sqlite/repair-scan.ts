/*
 * Finds the rows of a store for a repair. A file of sound structure is queried. Any other is scanned without SQLite,
 * which gives up at the first page that is wrong. The scan needs no header, schema or tree: it reads the cells of each
 * page (https://sqlite.org/fileformat2.html) from bytes that may be anything, and checksums decide later what is real.
 */
import fs from 'node:fs';
import type { SqlValue } from 'sql.js';
import type { Row, SqliteConnection } from './connection';
import { pageSize } from './page-file';
import { blobColumns, blobIn, headColumns, passesChecksum, recordColumns, snapshotColumns } from './tables';

/** The tables of a store. */
export type Table = 'streams' | 'records' | 'snapshots' | 'blobs' | 'deletions' | 'holdings';

/** A row as it was found, which may be damaged. */
export interface FoundRow {
  readonly table: Table;
  readonly row: Row;
}

/** Each table's columns. No two tables with row ids have the same number, which is how a stray row is told apart. */
const columnsOf: ReadonlyMap<Table, string> = new Map<Table, string>([
  ['streams', headColumns],
  ['records', recordColumns],
  ['snapshots', snapshotColumns],
  ['blobs', blobColumns],
  ['deletions', 'change, stream'],
  ['holdings', 'stream, hash'],
]);

/** Every row of a database whose structure is sound. */
export function* queriedRows(db: SqliteConnection): Generator<FoundRow> {
  // Fails if the one index that queries insist on is gone, which SQLite's own check does not mind.
  db.run('SELECT type FROM records INDEXED BY records_by_type LIMIT 1');
  for (const [table, columns] of columnsOf) {
    for (const row of db.each(`SELECT ${columns} FROM ${table}`)) yield { table, row };
  }
}

const pageType = { indexInterior: 2, indexLeaf: 10, tableLeaf: 13 };

/** A record's cell starts with its `id`, which a repair does not keep. */
const tableByWidth = new Map(
  [...columnsOf]
    .filter(([table]) => table !== 'holdings')
    .map(([table, columns]) => [columns.split(',').length + (table === 'records' ? 1 : 0), table]),
);

/** Every row in `file`, some perhaps twice. Those that a page lists come before those that had to be searched for. */
export function* scannedRows(file: string): Generator<FoundRow> {
  const descriptor = fs.openSync(file, 'r');
  try {
    const pages = pagesOf(descriptor);
    const understood = new Set<number>();
    // The first page holds only the header and the schema.
    for (let number = 2; number <= pages.count; number++) yield* listedRows(pages, number, understood);
    for (let number = 2; number <= pages.count; number++) {
      if (!understood.has(number)) yield* unlistedRows(pages, number);
    }
  } finally {
    fs.closeSync(descriptor);
  }
}

function pagesOf(descriptor: number): Pages {
  return {
    count: Math.ceil(fs.fstatSync(descriptor).size / pageSize),
    read(number) {
      const page = Buffer.alloc(pageSize);
      fs.readSync(descriptor, page, 0, pageSize, (number - 1) * pageSize);
      return page;
    },
  };
}

/** The rows that a page's header points to. Adds the pages that need no searching to `understood`. */
function* listedRows(pages: Pages, number: number, understood: Set<number>): Generator<FoundRow> {
  const page = pages.read(number);
  const type = page.readUInt8(0);
  const isInterior = type === pageType.indexInterior;
  if (!isInterior && type !== pageType.indexLeaf && type !== pageType.tableLeaf) return;
  const tree = type === pageType.tableLeaf ? 'table' : 'index';
  const [pointers, childPointer] = isInterior ? [12, 4] : [8, 0];
  const count = Math.min(page.readUInt16BE(3), (pageSize - pointers) / 2);
  let read = 0;
  for (let index = 0; index < count; index++) {
    const cell = readCell(pages, page, page.readUInt16BE(pointers + 2 * index) + childPointer, tree);
    if (!cell) continue;
    read++;
    for (const spill of cell.overflow) understood.add(spill);
    yield* tree === 'table' ? asTableRow(cell) : asHolding(cell);
  }
  if (read > 0 && read === count) understood.add(number);
}

/** The rows of a page whose header is lost, found by trying every offset. */
function* unlistedRows(pages: Pages, number: number): Generator<FoundRow> {
  const page = pages.read(number);
  for (let offset = 0; offset < pageSize; offset++) {
    const cell = page[offset] === 0 ? undefined : readCell(pages, page, offset, 'table');
    if (cell) yield* asTableRow(cell).filter(isGenuine);
  }
}

/** Searching also meets bytes that look like a row by chance, which must not be reported as damage. */
function isGenuine({ table, row }: FoundRow): boolean {
  return table === 'deletions' || (table === 'blobs' ? blobIn(row) !== undefined : passesChecksum(row));
}

function asTableRow({ values }: Cell): FoundRow[] {
  const table = tableByWidth.get(values.length);
  // Some rows of the search index are as wide as a deletion, but do not end in a text.
  if (!table || (table === 'deletions' && typeof values[1] !== 'string')) return [];
  return [{ table, row: table === 'records' ? values.slice(1) : values }];
}

/** `holdings` and its index are the only indexes with two texts. They have them in opposite orders. */
function asHolding({ values }: Cell): FoundRow[] {
  if (values.length !== 2 || values.some((value) => typeof value !== 'string')) return [];
  return [values, values.toReversed()].map((row) => ({ table: 'holdings', row }));
}

/** A file as pages, numbered from 1. */
interface Pages {
  readonly count: number;
  /** What lies past the end of the file reads as zeros. */
  read(number: number): Buffer;
}

/** The values in a cell, and the pages that they spilled into. */
interface Cell {
  readonly values: SqlValue[];
  readonly overflow: readonly number[];
}

const maxColumns = 16;
const overflowBytesPerPage = pageSize - 4;
const minLocal = Math.floor(((pageSize - 12) * 32) / 255) - 23;
const maxLocal = { table: pageSize - 35, index: Math.floor(((pageSize - 12) * 64) / 255) - 23 };

/** The cell at `offset`, or undefined if the bytes there are not one. */
function readCell(pages: Pages, page: Buffer, offset: number, tree: 'table' | 'index'): Cell | undefined {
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
