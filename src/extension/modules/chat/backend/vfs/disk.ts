import fs, { type BigIntStats } from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { systemCode } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { sizeInWords } from '../../../../../shared/wording';
import { hashOf } from '../events/blob';
import type { Content } from '../events/files';
import { isOpenElsewhere } from '../system/files';
import { childOf, foldName, nameOf, parentOf, type Roots } from './paths';

/** What kind of thing a path holds. `special` is a pipe, a socket or a device. */
export type PathKind = NonNullable<Content>['kind'] | 'special';

/** What a path holds, with a file's bytes; or why it cannot be read, in words that follow its name. */
export type DiskReading =
  | { readonly content: Content; readonly bytes?: Uint8Array }
  | { readonly unreadable: string; readonly isOpenElsewhere?: boolean };

/** A file's times are too coarse to tell apart two writes this close together. */
const SETTLE_MS = 2500;

/**
 * Reads the user's files, and never writes them. A path counts as present only under its exact spelling and with no
 * symlink on the way to it, so that one path is one place and that place is inside the workspace.
 */
export class Disk {
  /** With `locate`, it reads the copies that a tree holds of the files. */
  constructor(
    readonly roots: Roots,
    private readonly locate: (file: string) => string = String,
  ) {}

  stat(path: string): BigIntStats | undefined {
    const place = this.roots.split(path);
    if (!place) return undefined;
    let file = this.locate(place.root.folder);
    let stats = lstat(file);
    for (const name of place.inner ? place.inner.split('/') : []) {
      if (!stats?.isDirectory()) return undefined;
      file = join(file, name);
      stats = lstat(file);
      if (stats && !isExactSpelling(file, stats)) return undefined;
    }
    return stats;
  }

  kindOf(path: string): PathKind | undefined {
    const stats = this.stat(path);
    return stats && kindOf(stats);
  }

  /** A folder's entries by name; none if it is absent or closed to us. */
  children(path: string): Map<string, PathKind> {
    if (this.kindOf(path) !== 'folder') return new Map();
    const entries = orElse([], () => fs.readdirSync(this.placeOf(path), { withFileTypes: true }));
    return new Map(entries.map((entry) => [entry.name, kindOf(entry)]));
  }

  read(path: string): DiskReading {
    if (!this.roots.split(path)) return { unreadable: 'is in a folder that is no longer in the workspace' };
    const stats = this.stat(path);
    if (!stats) return { content: null };
    const file = this.placeOf(path);
    try {
      if (stats.isDirectory()) return { content: { kind: 'folder', mode: modeOf(stats) } };
      if (stats.isSymbolicLink()) return { content: { kind: 'link', target: fs.readlinkSync(file) } };
      return refusalOf(stats) ?? withOpenFile(file, readWhole);
    } catch (error) {
      const code = systemCode(error);
      if (!code) throw error;
      if (isOpenElsewhere(error)) return { unreadable: 'is open in another program', isOpenElsewhere: true };
      return code === 'ENOENT' ? { content: null } : { unreadable: `cannot be read (${code})` };
    }
  }

  /** A value that changes whenever the path's content does; undefined while that cannot be relied on. */
  stamp(path: string): string | undefined {
    const stats = this.stat(path);
    if (!stats || Date.now() - Number(stats.ctimeMs) < SETTLE_MS) return undefined;
    return [stats.ino, stats.size, stats.mtimeNs, stats.ctimeNs].join();
  }

  /** The identity of the file at `path`, if it has other names. */
  inodeOf(path: string): string | undefined {
    const stats = this.stat(path);
    return stats?.isFile() ? inodeOf(stats) : undefined;
  }

  /** A name for each file in the workspace, by its identity. It reads the whole tree. */
  namesByInode(): Map<string, string> {
    const names = new Map<string, string>();
    const visit = (folder: string): void => {
      for (const [name, kind] of this.children(folder)) {
        const path = childOf(folder, name);
        const stats = kind === 'file' ? lstat(this.placeOf(path)) : undefined;
        if (stats) names.set(identityOf(stats), path);
        if (kind === 'folder' && name !== '.git') visit(path);
      }
    };
    for (const { name } of this.roots.outermost) visit(name);
    return names;
  }

  /** Where case is ignored: the path of what takes up the place of `path` under another spelling. */
  otherSpellingOf(path: string): string | undefined {
    const folder = parentOf(path);
    if (this.stat(path) || this.kindOf(folder) !== 'folder' || !lstat(this.placeOf(path))) return undefined;
    const twin = [...this.children(folder).keys()].find((name) => foldName(name) === foldName(nameOf(path)));
    if (twin !== undefined) return childOf(folder, twin);
    // On Windows it is another file's short name. Elsewhere it is a deleted name that a mount still has cached.
    return process.platform === 'win32' ? path : undefined;
  }

  /** Tells whether a file is there and this user may not write it. */
  isReadOnly(path: string): boolean {
    try {
      fs.accessSync(this.placeOf(path), fs.constants.W_OK);
      return false;
    } catch {
      return this.stat(path) !== undefined;
    }
  }

  /** Tells whether the root of `path` takes names that differ only in case for the same name. */
  ignoresCase(path: string): boolean {
    const root = this.roots.split(path)?.root;
    if (!root) return false;
    const names = [...this.children(root.name).keys()];
    const sample = names.find((name) => respell(name) !== name && !names.includes(respell(name)));
    const file = this.locate(sample === undefined ? root.folder : join(root.folder, sample));
    const stats = lstat(file);
    return stats !== undefined && answersToAnotherSpelling(file, stats);
  }

  /** Where the file at `path` is read from. */
  placeOf(path: string): string {
    return this.locate(this.roots.fileOf(path));
  }
}

function withOpenFile<Value>(file: string, use: (handle: number) => Value): Value {
  // The file may have become a pipe or a link since it was looked at: neither wait on the one nor follow the other.
  const handle = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK | fs.constants.O_NOFOLLOW);
  try {
    return use(handle);
  } finally {
    fs.closeSync(handle);
  }
}

function readWhole(handle: number): DiskReading {
  const stats = fs.fstatSync(handle, { bigint: true });
  const refusal = refusalOf(stats);
  if (refusal) return refusal;
  const bytes = fs.readFileSync(handle);
  return {
    content: { kind: 'file', hash: hashOf(bytes), size: bytes.length, mode: modeOf(stats), inode: inodeOf(stats) },
    bytes,
  };
}

function refusalOf(stats: BigIntStats): DiskReading | undefined {
  if (!stats.isFile()) return { unreadable: 'is a pipe, a socket or a device, not a file' };
  if (stats.size <= limits.fileBytes) return undefined;
  return { unreadable: `is ${sizeInWords(Number(stats.size))}, over the limit of ${sizeInWords(limits.fileBytes)}` };
}

function isExactSpelling(file: string, stats: BigIntStats): boolean {
  // These two systems answer with the stored spelling. Linux does not, though it too can mount a folder that folds case.
  if (['win32', 'darwin'].includes(process.platform) && !stats.isSymbolicLink()) {
    return basename(orElse(file, () => fs.realpathSync.native(file))) === basename(file);
  }
  return !answersToAnotherSpelling(file, stats) || fs.readdirSync(dirname(file)).includes(basename(file));
}

function answersToAnotherSpelling(file: string, stats: BigIntStats): boolean {
  const other = respell(basename(file));
  return other !== basename(file) && lstat(join(dirname(file), other))?.birthtimeNs === stats.birthtimeNs;
}

function respell(name: string): string {
  return name.replace(/[a-z]/gi, (letter) => (letter < 'a' ? letter.toLowerCase() : letter.toUpperCase()));
}

function lstat(file: string): BigIntStats | undefined {
  return orElse(undefined, () => fs.lstatSync(file, { bigint: true, throwIfNoEntry: false }));
}

/** A place that is closed to us or cannot exist holds nothing; any other failure is real. */
function orElse<Value>(fallback: Value, read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    if (['ENOENT', 'ENOTDIR', 'EACCES', 'EPERM', 'ENAMETOOLONG'].includes(systemCode(error) ?? '')) return fallback;
    throw error;
  }
}

function kindOf(entry: fs.Dirent | BigIntStats): PathKind {
  if (entry.isSymbolicLink()) return 'link';
  if (entry.isDirectory()) return 'folder';
  return entry.isFile() ? 'file' : 'special';
}

function modeOf(stats: BigIntStats): number {
  return Number(stats.mode) & 0o7777;
}

function inodeOf(stats: BigIntStats): string | undefined {
  return stats.nlink > 1n ? identityOf(stats) : undefined;
}

function identityOf(stats: BigIntStats): string {
  return `${stats.dev}:${stats.ino}`;
}
