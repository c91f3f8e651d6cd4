/*
 * 1. The manifest is a journal of JSON lines, in which a later line replaces an earlier one for the same file. So a
 *    change costs one line, and a process catches up with others by reading what they have appended.
 * 2. The bytes of each version that a source was given are appended to a pack beside it. They are the base of a merge,
 *    and by then neither the user's file nor the copy may hold them.
 * 3. Both are used only under the tree's lock. Neither is synced: a lost line makes a file be given again.
 */
import fs from 'node:fs';
import os from 'node:os';
import { basename, dirname, join } from 'node:path';
import { parseJson } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { hashOf } from '../events/blob';
import type { Content } from '../events/files';
import type { Stamp } from './folders';

/** What a file is to the tree, which decides what becomes of a command's change to it. */
export type Role =
  /** The change is staged. */
  | 'source'
  /** It stays in the tree until the user writes the same file. */
  | 'ignored'
  /** The same, in a heavy folder that is mounted copy-on-write instead of being copied. */
  | 'shared'
  /** These three are put back: a likely secret, git's own data, and the repository outside the workspace. */
  | 'secret'
  | 'git'
  | 'beside'
  /** A repository's objects, which are borrowed. */
  | 'objects'
  /** The tree has no copy of it. */
  | 'omitted';

/** A content, with the place of its bytes in the pack if they are there. */
export type GivenVersion = NonNullable<Content> & { readonly at?: number };

/** What is known of one file. A side without a stamp had nothing there. */
export interface ManifestItem {
  readonly role: Role;
  readonly real?: Stamp;
  readonly copy?: Stamp;
  /** What the user's file held. */
  readonly saved?: GivenVersion;
  /** What a source's copy held when it was last written or collected. */
  readonly given?: GivenVersion;
  /** The copy is the session's version, and not the user's. */
  readonly staged?: true;
  /** For a shared folder: the folders that show through it, topmost first. */
  readonly lowers?: readonly string[];
}

/** Matches no file. As a copy's stamp, it says that whatever is there is no command's work, and is to be replaced. */
export const STALE: Stamp = 'stale';

const NO_NAMES: ReadonlySet<string> = new Set();
const COMMON_ROLES: readonly Role[] = ['source', 'ignored', 'git', 'beside'];

/** What a tree was given. */
export class Manifest {
  /** The machine has been started since the last line was written, so writes to the tree may have been lost. */
  readonly predatesBoot: boolean;
  private readonly items = new Map<string, ManifestItem>();
  private readonly names = new Map<string, Set<string>>();
  /** The items that are asked for at every command, so that finding them costs nothing in a large tree. */
  private readonly notable = new Map<string, ManifestItem>();
  private readonly journal: number;
  private readonly pack: number;
  private length = 0;
  private lines = 0;

  constructor(private readonly folder: string) {
    this.journal = fs.openSync(join(folder, 'manifest'), 'a+');
    this.pack = fs.openSync(join(folder, 'pack'), 'a+');
    this.predatesBoot = fs.fstatSync(this.journal).mtimeMs < Date.now() - os.uptime() * 1000;
  }

  get isEmpty(): boolean {
    return this.items.size === 0;
  }

  get(file: string): ManifestItem | undefined {
    return this.items.get(file);
  }

  namesIn(folder: string): ReadonlySet<string> {
    return this.names.get(folder) ?? NO_NAMES;
  }

  /** The files that have one of the rare roles, or that are `staged`. */
  all(kind: 'shared' | 'secret' | 'objects' | 'omitted' | 'staged'): string[] {
    return [...this.notable].flatMap(([file, item]) =>
      (kind === 'staged' ? item.staged : item.role === kind) ? file : [],
    );
  }

  set(file: string, item: ManifestItem | undefined): void {
    const earlier = this.items.get(file);
    if (item?.real === earlier?.real && JSON.stringify(item) === JSON.stringify(earlier)) return;
    const line = Buffer.from(lineOf(file, item));
    fs.writeFileSync(this.journal, line);
    this.length += line.length;
    this.apply(file, item);
  }

  /** Reads what others have recorded, and gives those files. */
  catchUp(): string[] {
    const unread = Buffer.alloc(fs.fstatSync(this.journal).size - this.length);
    this.length += fs.readSync(this.journal, unread, 0, unread.length, this.length);
    const entries = unread.toString().split('\n').map(parseJson).filter(Array.isArray) as [
      string,
      ManifestItem | null,
    ][];
    for (const [file, item] of entries) this.apply(file, item ?? undefined);
    return entries.map(([file]) => file);
  }

  /** A content as a version whose bytes can be had later, unless they are too many to merge. */
  keep(content: NonNullable<Content>, bytes: Uint8Array | undefined): GivenVersion {
    if (!bytes || bytes.length > limits.textBytes) return content;
    const at = fs.fstatSync(this.pack).size;
    fs.writeFileSync(this.pack, bytes);
    return { ...content, at };
  }

  /** Undefined if they were not kept. */
  bytesOf(version: GivenVersion | undefined): Uint8Array | undefined {
    if (version?.kind !== 'file' || version.at === undefined) return undefined;
    const bytes = Buffer.alloc(version.size);
    fs.readSync(this.pack, bytes, 0, bytes.length, version.at);
    return hashOf(bytes) === version.hash ? bytes : undefined;
  }

  /** Only the tree's last user may `compact`, since others have the journal open. */
  close(compact: boolean): void {
    for (const handle of [this.journal, this.pack]) fs.closeSync(handle);
    if (!compact || this.lines < 1.5 * this.items.size) return;
    const file = join(this.folder, 'manifest');
    fs.writeFileSync(`${file}.new`, [...this.items].map(([name, item]) => lineOf(name, item)).join(''));
    fs.renameSync(`${file}.new`, file);
  }

  private apply(file: string, item: ManifestItem | undefined): void {
    const siblings = this.names.get(dirname(file)) ?? new Set();
    this.names.set(dirname(file), siblings);
    this.notable.delete(file);
    this.lines++;
    if (item) {
      this.items.set(file, item);
      siblings.add(basename(file));
      if (item.staged ?? !COMMON_ROLES.includes(item.role)) this.notable.set(file, item);
    } else {
      this.items.delete(file);
      siblings.delete(basename(file));
    }
  }
}

/** A version as the overlay stores it. */
export function contentOf(version: GivenVersion | undefined): Content {
  if (version?.kind !== 'file') return version ?? null;
  const { kind, hash, size, mode } = version;
  return { kind, hash, size, mode };
}

/** The line break comes first, so that a line which a crash cut short spoils no other. */
function lineOf(file: string, item: ManifestItem | undefined): string {
  return `\n${JSON.stringify([file, item ?? null])}`;
}
