/*
 * Reading and writing inside a tree, where a command may have put a link in any place, and may do so at any moment.
 * Greenroom is not confined as that command is, so nothing here ever goes through a link.
 */
import fs, { type Stats } from 'node:fs';
import { basename, dirname, join, sep } from 'node:path';
import { limits } from '../../../../../shared/limits';
import { hashOf } from '../events/blob';
import type { Content } from '../events/files';
import { liesIn, namesIn, Yielder, statsOf, unlessInaccessible } from './folders';

const { O_RDONLY, O_WRONLY, O_CREAT, O_TRUNC, O_NOFOLLOW, O_NONBLOCK, O_DIRECTORY } = fs.constants;
const CLONE = fs.constants.COPYFILE_FICLONE | fs.constants.COPYFILE_EXCL;
/** A larger file is copied off this thread. */
const QUICK_COPY_BYTES = 1024 * 1024;

/** What a place held when it was read. A file over the limit has no bytes, and a hash that no other content has. */
export interface FileSnapshot {
  readonly content: NonNullable<Content>;
  readonly stats: Stats;
  readonly bytes?: Uint8Array;
}

/** Reads a file, a link or a folder; undefined if there is none, or it is closed to us. */
export function snapshotOf(file: string): FileSnapshot | undefined {
  const stats = statsOf(file);
  if (stats?.isDirectory()) return { content: { kind: 'folder' }, stats };
  return unlessInaccessible((): FileSnapshot | undefined => {
    if (stats?.isSymbolicLink()) return { content: { kind: 'link', target: fs.readlinkSync(file) }, stats };
    if (!stats?.isFile()) return undefined;
    const handle = fs.openSync(file, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
    try {
      const bytes = stats.size > limits.fileBytes ? undefined : fs.readFileSync(handle);
      const hash = hashOf(bytes ?? `${file} ${stats.ctimeMs}`);
      return {
        content: { kind: 'file', hash, size: bytes?.length ?? stats.size, mode: stats.mode & 0o7777 },
        stats,
        bytes,
      };
    } finally {
      fs.closeSync(handle);
    }
  });
}

/** The files under the folder `top`, which no command can replace. */
export class Copies {
  constructor(private readonly top: string) {}

  read(copy: string): FileSnapshot | undefined {
    return unlessInaccessible(() => pinned(copy, snapshotOf));
  }

  /** Makes `folder` and those above it real folders, in place of whatever is there. */
  makeFolder(folder: string): void {
    if (folder === this.top || this.isFolder(folder)) return;
    if (!liesIn(folder, this.top)) throw new Error(`${folder} is outside ${this.top}.`);
    this.makeFolder(dirname(folder));
    pinned(folder, (place) => {
      const stats = statsOf(place);
      if (stats?.isDirectory()) {
        unlock(place, stats);
        return;
      }
      if (stats) fs.unlinkSync(place);
      fs.mkdirSync(place);
    });
  }

  /** Writes in place where it can, so that a program which watches the file goes on seeing it. `time` is in ms. */
  async write(
    copy: string,
    bytes: Uint8Array | string,
    { mode, time }: { mode?: number; time?: number },
  ): Promise<void> {
    const present = statsOf(copy);
    if (present && !(present.isFile() && present.nlink === 1 && (present.mode & 0o300) === 0o200))
      await this.remove(copy);
    const open = (): number =>
      pinned(copy, (place) => fs.openSync(place, O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK));
    let handle = unlessInaccessible(open);
    if (handle === undefined) {
      this.makeFolder(dirname(copy));
      handle = open();
    }
    try {
      fs.writeFileSync(handle, bytes);
      if (mode !== undefined) fs.fchmodSync(handle, mode & 0o7777);
      if (time !== undefined) fs.futimesSync(handle, Date.now() / 1000, Math.max(0, time) / 1000);
    } finally {
      fs.closeSync(handle);
    }
  }

  /** Copies a file, as a clone where the disk has those. */
  async copy(file: string, copy: string, { size, time }: { size: number; time: number }): Promise<void> {
    await this.makeRoom(copy);
    const { place, release } = pin(dirname(copy));
    const target = join(place, basename(copy));
    try {
      if (size <= QUICK_COPY_BYTES) fs.copyFileSync(file, target, CLONE);
      else await fs.promises.copyFile(file, target, CLONE);
      fs.lutimesSync(target, Date.now() / 1000, Math.max(0, time) / 1000);
    } finally {
      release();
    }
  }

  /** `leadsToFolder` matters on Windows, where anyone may make a junction, but a link to a file takes a privilege. */
  async link(copy: string, target: string, leadsToFolder: boolean): Promise<void> {
    await this.makeRoom(copy);
    pinned(copy, (place) => fs.symlinkSync(target, place, leadsToFolder ? 'junction' : 'file'));
  }

  /** Deletes whatever is at `copy`, with all that it holds. */
  async remove(copy: string): Promise<void> {
    if (!this.isFolder(dirname(copy))) return;
    if (statsOf(copy)?.isDirectory()) await removeFolder(copy);
    else unlessInaccessible(() => pinned(copy, (place) => fs.unlinkSync(rawName(place))));
  }

  /** Deletes a folder if it holds nothing, and tells whether it is gone. */
  removeIfEmpty(copy: string): boolean {
    if (namesIn(copy).length === 0) unlessInaccessible(() => pinned(copy, fs.rmdirSync));
    return !statsOf(copy);
  }

  /** Takes whatever is at `copy` out of the tree, to `destination`. */
  moveOut(copy: string, destination: string): void {
    if (!this.isFolder(dirname(copy)) || !fs.lstatSync(rawName(copy), { throwIfNoEntry: false })) return;
    fs.mkdirSync(dirname(destination), { recursive: true });
    pinned(copy, (place) => fs.renameSync(rawName(place), destination));
  }

  /** Moves `source`, which lies on the same disk, to `copy`. */
  async replace(copy: string, source: string): Promise<void> {
    await this.makeRoom(copy);
    pinned(copy, (place) => fs.renameSync(source, place));
  }

  private async makeRoom(copy: string): Promise<void> {
    this.makeFolder(dirname(copy));
    if (statsOf(copy)) await this.remove(copy);
  }

  private isFolder(folder: string): boolean {
    const stats = statsOf(folder);
    return stats?.isDirectory() === true && !isLocked(stats) && realNameOf(folder) === folder;
  }
}

/** Undoes a command's `chmod` of a folder. Otherwise its files could not be removed, and would look deleted. */
export function unlock(folder: string, stats: Stats): void {
  if (!isLocked(stats)) return;
  // Linux can hold a folder that may not be opened, with O_PATH.
  const handle = process.platform === 'linux' ? fs.openSync(folder, 0o10000000 | O_DIRECTORY | O_NOFOLLOW) : undefined;
  try {
    fs.chmodSync(handle === undefined ? folder : `/proc/self/fd/${handle}`, stats.mode | 0o700);
  } finally {
    if (handle !== undefined) fs.closeSync(handle);
  }
}

/** Deletes a folder in which commands may have left links and unreadable folders. Its own path must hold no link. */
export async function removeFolder(folder: string, yielder = new Yielder()): Promise<void> {
  const stats = statsOf(folder);
  if (!stats) return;
  unlock(folder, stats);
  const { place, release } = pin(folder);
  try {
    for (const entry of fs.readdirSync(place, { withFileTypes: true })) {
      if (yielder.isDue) await yielder.rest();
      if (entry.isDirectory() && statsOf(join(place, entry.name)))
        await removeFolder(join(folder, entry.name), yielder);
      else unlessInaccessible(() => removeEntry(join(place, entry.name), entry.isDirectory()));
    }
  } finally {
    release();
  }
  // Windows may keep a deleted file's name for a moment.
  pinned(folder, (empty) => fs.rmSync(empty, { recursive: true, force: true, maxRetries: 3 }));
}

function removeEntry(file: string, isFolder: boolean): void {
  if (isFolder) fs.rmSync(rawName(file), { recursive: true, force: true });
  else fs.unlinkSync(rawName(file));
}

function isLocked({ mode }: Stats): boolean {
  return process.platform !== 'win32' && (mode & 0o700) !== 0o700;
}

function realNameOf(folder: string): string | undefined {
  return unlessInaccessible(() => fs.realpathSync.native(folder));
}

/** The bytes of the name that a listing gave as `file`, although it may not be valid Unicode. */
function rawName(file: string): string | Buffer {
  if (!basename(file).includes('\ufffd')) return file;
  const names = unlessInaccessible(() => fs.readdirSync(dirname(file), 'buffer'));
  const name = names?.find((each) => each.toString() === basename(file));
  return name ? Buffer.concat([Buffer.from(dirname(file) + sep), name]) : file;
}

function pinned<Value>(file: string, use: (place: string) => Value): Value {
  const { place, release } = pin(dirname(file));
  try {
    return use(join(place, basename(file)));
  } finally {
    release();
  }
}

/** A name for a folder that has no link on its way. On Linux it goes on naming that folder whatever a command does. */
function pin(folder: string): { place: string; release: () => void } {
  const handle = process.platform === 'linux' ? fs.openSync(folder, O_RDONLY | O_DIRECTORY) : undefined;
  const place = handle === undefined ? folder : `/proc/self/fd/${handle}`;
  const release = (): void => (handle === undefined ? undefined : fs.closeSync(handle));
  if ((handle === undefined ? realNameOf(folder) : fs.readlinkSync(place)) === folder) return { place, release };
  release();
  throw Object.assign(new Error(`${folder} is no longer a folder of the tree`), { code: 'ELOOP' });
}
