/* A workspace path is relative, uses `/`, and has no `.` or `..`. The empty path is the top of the workspace. */
import { realpathSync } from 'node:fs';
import { basename, dirname, isAbsolute, join, relative, sep } from 'node:path';
import { GreenroomError } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import type { WorkspaceRoot } from '../events/files';

/** `.git` as Windows and macOS also read it: any case, a short name, trailing dots or spaces, a stream. */
const GIT_NAME = /^(\.git|git~\d+)[. ]*(:.*)?$/i;
/** Code points that HFS+ leaves out when it compares names. */
const IGNORABLE = /[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;
const NOT_ON_WINDOWS = /[<>:"|?*\p{Cc}]|[. ]$|^(con|prn|aux|nul|com\d|lpt\d)(\.|$)/iu;

/** The path of `name` inside `folder`. */
export function childOf(folder: string, name: string): string {
  return folder && name ? `${folder}/${name}` : folder || name;
}

/** The folder that holds `path`. */
export function parentOf(path: string): string {
  return path.slice(0, Math.max(0, path.lastIndexOf('/')));
}

/** The last part of `path`. */
export function nameOf(path: string): string {
  return path.slice(path.lastIndexOf('/') + 1);
}

/** The folders above `path`, nearest first, without the top. */
export function ancestorsOf(path: string): string[] {
  const parent = parentOf(path);
  return parent ? [parent, ...ancestorsOf(parent)] : [];
}

/** Tells whether `path` is `folder` or lies inside it. */
export function isWithin(path: string, folder: string): boolean {
  return folder === '' || path === folder || path.startsWith(`${folder}/`);
}

/** A test of whether a path is within any of `folders`, whose cost does not grow with their number. */
export function withinAnyOf(folders: readonly string[]): (path: string) => boolean {
  const named = new Set(folders);
  return (path) => ['', path, ...ancestorsOf(path)].some((each) => named.has(each));
}

/** Orders by path, the same way in every locale, with a folder before what it holds. */
export function byPath(a: { readonly path: string }, b: { readonly path: string }): number {
  return a.path < b.path ? -1 : Number(a.path > b.path);
}

/** What a file system that ignores case and Unicode form makes of a name. */
export function foldName(name: string): string {
  return name.normalize('NFC').toLowerCase();
}

/** Tells whether `name` reaches a repository's own folder on any system. */
export function isGitName(name: string): boolean {
  return GIT_NAME.test(name.replace(IGNORABLE, ''));
}

/** Refuses a path that the file system could not hold. */
export function checkCanHold(path: string): void {
  const names = path.split('/');
  const refuse = (why: string): GreenroomError =>
    new GreenroomError('invalid', `Can't use the path ${JSON.stringify(path.slice(0, 120))}: ${why}.`);
  if (path.includes('\0') || /\p{Cs}/u.test(path)) throw refuse('it holds a character that no file name can');
  if (Buffer.byteLength(path) > limits.pathBytes) throw refuse(`it is longer than ${limits.pathBytes} bytes`);
  if (names.length > limits.pathDepth) throw refuse(`it is more than ${limits.pathDepth} folders deep`);
  if (names.some((name) => Buffer.byteLength(name) > limits.nameBytes)) {
    throw refuse(`a name in it is longer than ${limits.nameBytes} bytes`);
  }
}

/** Refuses what is not a plain workspace path, and so could name something outside the workspace. */
export function checkIsWorkspacePath(path: string): void {
  checkCanHold(path);
  const names = path.split(process.platform === 'win32' ? /[\\/]/ : '/');
  if (names.some((name) => ['', '.', '..'].includes(name) || isGitName(name))) {
    throw new GreenroomError('invalid', `"${path || '.'}" is not a path in the workspace that can be staged.`);
  }
}

/** Refuses a new path that this system does not allow, though others may. */
export function checkCanCreate(path: string): void {
  const name = process.platform === 'win32' && path.split('/').find((part) => NOT_ON_WINDOWS.test(part));
  if (name) throw new GreenroomError('invalid', `Windows does not allow the name "${name}". Choose another.`);
}

/** Translates between workspace paths and places on this machine. */
export class Roots {
  /** Outermost first, so that a file inside nested roots has one path. */
  private readonly outermostFirst: readonly WorkspaceRoot[];

  constructor(readonly all: readonly WorkspaceRoot[]) {
    this.outermostFirst = all.toSorted((a, b) => a.folder.length - b.folder.length);
  }

  /** The roots that lie in no other root. */
  get outermost(): WorkspaceRoot[] {
    return this.all.filter((root) => this.pathOf(root.folder) === root.name);
  }

  /** The root that `path` starts with and the rest of it; undefined if that root has left the workspace. */
  split(path: string): { root: WorkspaceRoot; inner: string } | undefined {
    const root = this.all.find(({ name }) => isWithin(path, name));
    return root && { root, inner: root.name ? path.slice(root.name.length + 1) : path };
  }

  /** The absolute location of `path`. */
  fileOf(path: string): string {
    const place = this.split(path);
    if (place) return join(place.root.folder, place.inner);
    throw new GreenroomError(
      'not-found',
      `${path} is in a folder that is not in the workspace. Add that folder again.`,
    );
  }

  /** The path of an absolute `file` whose symlinks are resolved; undefined if it lies outside every root. */
  pathOf(file: string): string | undefined {
    for (const root of this.outermostFirst) {
      const inner = relative(root.folder, file);
      const outside = inner === '..' || inner.startsWith(`..${sep}`) || isAbsolute(inner);
      if (!outside) return childOf(root.name, inner.split(sep).join('/'));
    }
    return undefined;
  }

  /** The path of an absolute `file` under whichever name a host knows it. It need not exist. */
  pathOfAnyName(file: string): string | undefined {
    return this.pathOf(realName(file));
  }
}

/** An absolute name with its links resolved, as far as it exists. */
export function realName(file: string): string {
  try {
    return realpathSync.native(file);
  } catch {
    return dirname(file) === file ? file : join(realName(dirname(file)), basename(file));
  }
}
