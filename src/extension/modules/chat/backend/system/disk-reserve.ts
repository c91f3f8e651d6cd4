/*
 * Room that is kept back on the disk. Even reading takes a lock, and even deleting writes, so without it nothing could be
 * done about a full disk. A reserve is a folder of small files, and serves everything under the folder that holds it.
 */
import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import { systemCode } from '../../../../../shared/errors';
import { isDiskFull, unlessMissing } from './files';

const folderName = 'greenroom.reserve';
const pieceBytes = 64 * 1024;
/** A reserve is filled only while the disk has this many times its size free. */
const margin = 4;

/** How many pieces each use needs. */
export const reservePieces = { locks: 16, deletion: 64 } as const;

/** Fills up the reserve in `folder`, if there is room to spare. */
export function keepReserve(folder: string, pieces: number): void {
  const reserve = join(folder, folderName);
  try {
    const present = piecesIn(reserve);
    if (present.length >= pieces) return;
    const { bavail, bsize } = fs.statfsSync(folder);
    if (bavail * bsize < margin * pieces * pieceBytes) return;
    fs.mkdirSync(reserve, { recursive: true, mode: 0o700 });
    for (let number = 0; number < pieces; number++) {
      const piece = join(reserve, String(number));
      // Zeros would take no room on a disk that compresses.
      if (!present.includes(piece)) fs.writeFileSync(piece, randomBytes(pieceBytes), { mode: 0o600 });
    }
  } catch (error) {
    // Nothing needs the reserve yet, and the next opening tries again.
    if (systemCode(error) === undefined) throw error;
  }
}

/** Does `work`, which writes a little at `path` and is safe to repeat, and frees a piece each time that the disk is full. */
export async function withReserve<T>(path: string, work: () => Promise<T>): Promise<T> {
  for (;;) {
    try {
      return await work();
    } catch (error) {
      const [piece] = isDiskFull(error) ? piecesFor(path) : [];
      if (piece === undefined) throw error;
      fs.rmSync(piece, { force: true });
    }
  }
}

/** Frees all of the reserve for `path` that the locks do not need. */
export function releaseReserve(path: string): void {
  for (const piece of piecesFor(path).slice(reservePieces.locks)) fs.rmSync(piece, { force: true });
}

/** The pieces of the nearest reserve above `path` that has any left. */
function piecesFor(path: string): string[] {
  const folder = dirname(path);
  if (folder === path) return [];
  const pieces = piecesIn(join(folder, folderName));
  return pieces.length > 0 ? pieces : piecesFor(folder);
}

function piecesIn(reserve: string): string[] {
  const names = unlessMissing(() => fs.readdirSync(reserve)) ?? [];
  return names.filter((name) => /^\d+$/.test(name)).map((name) => join(reserve, name));
}
