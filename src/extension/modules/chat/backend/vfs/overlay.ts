import type { Blob } from '../model/blob';
import type { Content, FileContent } from '../model/content';
import { GreenroomError } from '../model/errors';
import type { SessionEvent } from '../model/events';
import { isUnchanged, unchangedEntry, type OverlayEntry } from '../model/overlay-entry';
import type { Work } from '../model/work';
import type { Change } from '../storage/session-log';
import { hashesOf, type Contents } from './contents';
import { reviseEntry, type FileScope } from './hunks';
import { rebaseEntry } from './merge';
import { ancestorsOf, byPath } from './paths';
import type { UserFiles } from './user-files';

/** An entry on top of the user's present file; or, with the reason, as it was stored if the two conflict. */
export interface Rebased {
  readonly entry: OverlayEntry;
  readonly conflict?: string;
}

/** Spares a refresh from reading and merging the files that have not changed. An entry's memo goes when it does. */
const memos = new WeakMap<OverlayEntry, { stamp: string; rebased: Rebased; blobs: Blob[] }>();

/**
 * One operation's draft of a session's overlay.
 *
 * Entries are merged with the user's files as they are read, and stored that way only when the operation changes them.
 * So looking writes nothing, two windows never fight over a base, and a conflict ends by itself when its cause does.
 */
export class Overlay {
  private readonly stored: Map<string, OverlayEntry>;
  private readonly changed = new Map<string, OverlayEntry>();
  private readonly seen = new Map<string, string | null>();
  private readonly remembered: string[] = [];
  /** Counts changes, so that what is derived from the entries can tell when it is out of date. */
  edition = 0;

  constructor(
    private readonly work: Work,
    readonly files: UserFiles,
    readonly contents: Contents,
  ) {
    this.stored = new Map(work.overlay);
  }

  /** The entries as last stored or changed, without a look at the user's files. */
  get entries(): ReadonlyMap<string, OverlayEntry> {
    return this.stored;
  }

  /** The entry of any path; one with nothing staged reads through to the user's file. */
  async get(path: string): Promise<Rebased> {
    const stored = this.stored.get(path);
    if (!stored) return { entry: unchangedEntry(path, await this.requireUserContent(path)) };
    const stamp = this.files.stamp(path);
    const memo = memos.get(stored);
    if (memo && memo.stamp === stamp) {
      for (const blob of memo.blobs) this.contents.add(blob);
      return memo.rebased;
    }
    const rebased = await this.rebase(stored);
    const made = blobsOf(rebased.entry).filter((hash) => !blobsOf(stored).includes(hash));
    if (stamp) memos.set(stored, { stamp, rebased, blobs: this.contents.unstored(made) });
    return rebased;
  }

  /** Every stored entry, sorted by path. Some may turn out unchanged, where the user has made the same change. */
  async all(): Promise<Rebased[]> {
    const all: Rebased[] = [];
    for (const { path } of [...this.stored.values()].sort(byPath)) all.push(await this.get(path));
    return all;
  }

  /** What the user's file holds now, or why it cannot be read. */
  async userContent(path: string): Promise<{ content: Content } | { unreadable: string }> {
    const reading = await this.files.read(path);
    if ('content' in reading && reading.content?.kind === 'file' && reading.bytes) {
      this.contents.add({ hash: reading.content.hash, bytes: reading.bytes });
    }
    return reading;
  }

  /** Like `userContent`, but a path is no use either if the user has put a file where a folder above it should be. */
  async baseFor(path: string): Promise<{ content: Content } | { unreadable: string }> {
    const reading = await this.userContent(path);
    const isInTheWay = (above: string): boolean =>
      !this.stored.has(above) && (this.files.disk.kindOf(above) ?? 'folder') !== 'folder';
    const blocker = 'content' in reading && reading.content === null && ancestorsOf(path).find(isInTheWay);
    return blocker ? { unreadable: `lies under ${blocker}, which is not a folder` } : reading;
  }

  async requireUserContent(path: string): Promise<Content> {
    const reading = await this.userContent(path);
    if ('unreadable' in reading) throw new GreenroomError('refused', `${path} ${reading.unreadable}.`);
    return reading.content;
  }

  async scopeOf(path: string): Promise<FileScope> {
    return { path, contents: this.contents, encoding: (await this.files.rulesOf(path)).encoding };
  }

  /** Changes what the agent sees at an entry's path. */
  async stage(entry: OverlayEntry, staged: Content): Promise<void> {
    this.put(await reviseEntry(entry, { staged }, await this.scopeOf(entry.path)));
  }

  put(entry: OverlayEntry): void {
    const { path } = entry;
    if (isUnchanged(entry)) this.stored.delete(path);
    else this.stored.set(path, entry);
    if (this.stored.has(path) || this.work.overlay.has(path)) this.changed.set(path, entry);
    else this.changed.delete(path);
    this.edition++;
  }

  /** The hash of the file as the agent believes it to be, if it has read or written it. */
  seenAt(path: string): string | undefined {
    return (this.seen.has(path) ? this.seen.get(path) : this.work.seen.get(path)) ?? undefined;
  }

  /** Notes what the agent now believes a path to hold. With `keep`, the bytes are stored for a later merge. */
  see(path: string, file: Pick<FileContent, 'hash'> | undefined, keep = false): void {
    if (file?.hash === this.seenAt(path)) return;
    this.seen.set(path, file?.hash ?? null);
    if (file && keep) this.remembered.push(file.hash);
  }

  /** Drops the changes to entries, after an operation that failed part of the way. The draft must not be read again. */
  discard(): void {
    this.changed.clear();
  }

  get changedPaths(): string[] {
    return [...this.changed.keys()];
  }

  /** What this draft changed, to be stored between the events `before` and `after`. */
  change(after: readonly SessionEvent[] = [], before: readonly SessionEvent[] = []): Change {
    const entries = [...this.changed.values()];
    const files = [...this.seen].map(([path, hash]) => ({ path, hash }));
    const events = [...before];
    if (entries.length > 0) events.push({ type: 'overlay-changed', entries });
    if (files.length > 0) events.push({ type: 'files-seen', files });
    const named = entries.filter((entry) => !isUnchanged(entry)).flatMap(blobsOf);
    return { events: [...events, ...after], blobs: this.contents.unstored([...named, ...this.remembered]) };
  }

  private async rebase(stored: OverlayEntry): Promise<Rebased> {
    const reading = await this.baseFor(stored.path);
    if ('unreadable' in reading) return { entry: stored, conflict: `it ${reading.unreadable}` };
    const rebased = await rebaseEntry(stored, reading.content, await this.scopeOf(stored.path));
    return 'conflict' in rebased ? { entry: stored, conflict: `${rebased.conflict} since the agent read it` } : rebased;
  }
}

/** The blobs that an entry names. */
export function blobsOf({ base, accepted, staged }: OverlayEntry): string[] {
  return hashesOf(base, accepted, staged);
}
