/*
 * Finds rows without SQLite, which gives up at the first page that is wrong. It needs no header, schema or tree: each
 * page is read for itself, and the rows' checksums decide later what is real.
 */
import fs from 'node:fs';
import { passesChecksum } from '../checksum';
import { pageSize } from '../page-file';
import { blobIn } from '../tables/blobs';
import { readCell, type Cell, type Pages } from './cells';
import { columnsOf, type FoundRow } from './found-rows';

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
