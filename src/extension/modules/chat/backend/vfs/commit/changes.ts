/*
 * Making a flush's changes in git's version of a file. A flush goes from the user's file, which may hold uncommitted
 * work, so only the difference is carried over. It is merged in the form that the working tree has, since a clean filter's
 * output need not be text.
 */
import { createHash } from 'node:crypto';
import { limits } from '../../../../../../shared/limits';
import { asBuffer } from '../../events/blob';
import { mergeText } from '../../text/merge';
import { ancestorsOf } from '../paths';
import type { GitEntry, Repository } from './repository';

/** The modes that git gives a file and a link. */
export const gitModes = { file: '100644', executable: '100755', link: '120000' } as const;

/** A file or a link, as the working tree has it. */
export interface WorkingFile {
  readonly mode: string;
  readonly bytes: () => Promise<Uint8Array>;
}

/** What happened to one of a repository's paths. */
export interface PathChange {
  readonly path: string;
  /** The path that held `before`, if the file was moved. */
  readonly from?: string;
  readonly before?: WorkingFile;
  readonly after?: WorkingFile;
  readonly encoding?: string;
}

/** A change that cannot be told apart from the user's own, and why, as a clause. */
export interface Overlap {
  readonly path: string;
  readonly why: string;
}

/** The entries of an index, with changes made in them. */
export class ChangedEntries {
  readonly updates = new Map<string, GitEntry | undefined>();

  constructor(
    private readonly repository: Repository,
    private readonly entries: ReadonlyMap<string, GitEntry>,
  ) {}

  at(path: string): GitEntry | undefined {
    return this.updates.has(path) ? this.updates.get(path) : this.entries.get(path);
  }

  /**
   * Makes changes that happened at once, and returns those that it could not make. With `around`, a change that
   * overlaps in some lines is made in the others.
   */
  async apply(changes: readonly PathChange[], { around = false } = {}): Promise<Overlap[]> {
    const overlaps: Overlap[] = [];
    const made = new Map<string, GitEntry | undefined>();
    for (const change of changes) {
      const { path, from } = change;
      const result = await this.changed(change, this.at(from ?? path) ?? this.at(path), around);
      if (typeof result === 'string') overlaps.push({ path, why: result });
      else made.set(path, result);
    }
    for (const [path, entry] of made) {
      // Git would replace that entry, such as a submodule that is not checked out, without a word.
      const above = entry && ancestorsOf(path).find((each) => (made.has(each) ? made.get(each) : this.at(each)));
      if (above) overlaps.push({ path, why: `git has no folder at ${above}` });
      else this.updates.set(path, entry);
    }
    return overlaps;
  }

  private async changed(
    { path, from = path, before, after, encoding }: PathChange,
    entry: GitEntry | undefined,
    around: boolean,
  ): Promise<GitEntry | undefined | string> {
    if (!after) return undefined;
    const { repository } = this;
    const filtered = ({ mode }: Pick<GitEntry, 'mode'>, at: string): string | undefined =>
      mode === gitModes.link ? undefined : at;
    const theirs = await after.bytes();
    if (!entry) {
      if (before) return 'git does not track the file that was changed';
      return { mode: after.mode, oid: await repository.store(theirs, filtered(after, path)) };
    }
    // Git's mode may differ from the disk's: by the user's own change, or where the disk keeps no modes or links.
    const mode = before?.mode === after.mode ? entry.mode : after.mode;
    const base = await before?.bytes();
    if (base && asBuffer(base).equals(theirs)) return { mode, oid: entry.oid };
    const store = async (bytes: Uint8Array, asItIs = false): Promise<GitEntry> => ({
      mode,
      oid: await repository.store(bytes, asItIs ? undefined : filtered({ mode }, path)),
    });
    // This is the usual case, and takes one process.
    if (base && !base.includes(13) && isBlob(base, entry.oid)) return store(theirs);
    if (base && (await repository.idOf(base, filtered(entry, from))) === entry.oid) return store(theirs);
    if ((await repository.idOf(theirs, filtered(after, path))) === entry.oid) return { mode, oid: entry.oid };
    if (!base) return 'you had deleted the file that git has there';
    if (mode === gitModes.link || entry.mode === gitModes.link) return 'you had changed it too';

    const mine = await repository.read(entry.oid, from);
    const isText = [base, mine, theirs].every(({ length }) => length <= limits.textBytes);
    const merged = isText
      ? mergeText(base, mine, theirs, { encoding, prefer: around ? 'mine' : undefined })
      : undefined;
    if (merged && 'bytes' in merged) return store(merged.bytes, await this.keepsCrlf(entry, mine, from));
    const line = merged?.conflicts[0]?.from;
    return line === undefined ? 'you had changed it too' : `you had changed the same lines, from line ${line}`;
  }

  /** `git add` leaves the line endings of a file that was committed with CRLF, which `hash-object` does not know. */
  private async keepsCrlf({ oid }: GitEntry, bytes: Buffer, path: string): Promise<boolean> {
    if (!bytes.includes('\r\n') || !isBlob(bytes, oid)) return false;
    const withLf = Buffer.from(bytes.toString('latin1').replaceAll('\r\n', '\n'), 'latin1');
    return isBlob(withLf, await this.repository.idOf(bytes, path));
  }
}

/** Tells whether two entries are the same to git. */
export function sameEntry(a: GitEntry | undefined, b: GitEntry | undefined): boolean {
  return a?.oid === b?.oid && a?.mode === b?.mode;
}

function isBlob(bytes: Uint8Array, oid: string): boolean {
  const hash = createHash(oid.length === 40 ? 'sha1' : 'sha256');
  return hash.update(`blob ${bytes.length}\0`).update(bytes).digest('hex') === oid;
}
