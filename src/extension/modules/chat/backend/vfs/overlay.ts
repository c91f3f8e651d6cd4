import { GreenroomError } from '../../../../../shared/errors';
import { copyOfMap, MapIndex, type MapCopy } from '../../../../../shared/maps';
import type { Blob } from '../events/blob';
import type { EventOf, SessionEvent } from '../events/events';
import { isEmptyEntry, unchangedEntry, type Content, type OverlayEntry } from '../events/files';
import { entryChange } from '../events/overlay-changes';
import type { SessionState } from '../events/session-state';
import type { WorkingState } from '../events/working-state';
import type { LogChange, SessionLog } from '../storage/session-log';
import type { MergePreference } from '../text/merge';
import { Contents, hashesOf, withRecentBlobs } from './contents';
import type { Disk } from './disk';
import type { FlushJournal } from './flush/journal';
import { allHunks, lacksHunks, reviseEntry, type FileScope } from './hunks';
import { ancestorsOf } from './paths';
import { isBasedOn, mergeIntoMove, moveTo, rebaseEntry } from './rebase';
import { SeenFiles } from './seen-files';
import { UserFiles, type EditorFiles } from './user-files';

/** An entry on top of the user's present file; or, with the reason, as it was stored if the two conflict. */
export interface RebasedEntry {
  readonly entry: OverlayEntry;
  readonly conflict?: string;
}

/** Each stored entry's last merge with the user's file, which holds for as long as that file has the same stamp. */
const lastMerges = new WeakMap<OverlayEntry, { stamp: string; rebased: RebasedEntry; blobs: Blob[] }>();

const indexes = {
  folder: new MapIndex<OverlayEntry>(({ path }) => ancestorsOf(path)),
  origin: new MapIndex<OverlayEntry>(({ movedFrom }) => (movedFrom === undefined ? [] : [movedFrom])),
  hunk: new MapIndex<OverlayEntry>((entry) => allHunks(entry).map(({ id }) => id)),
};

/**
 * One operation's draft of a session's overlay.
 *
 * Entries are merged with the user's files as they are read, and stored that way only when the operation changes them.
 * So looking writes nothing, two windows never fight over a base, and a conflict ends by itself when its cause does.
 * The one exception is a move whose source the user has changed: reading either end puts both into the draft.
 */
export class Overlay {
  readonly seenFiles: SeenFiles;
  /** Counts changes, so that what is derived from the entries can tell when it is out of date. */
  edition = 0;
  private readonly current: MapCopy<OverlayEntry>;
  private readonly changed = new Map<string, { entry: OverlayEntry; byOperation: boolean }>();

  constructor(
    private readonly work: WorkingState,
    readonly files: UserFiles,
    readonly contents: Contents,
  ) {
    this.current = copyOfMap(work.overlay);
    this.seenFiles = new SeenFiles(work, contents);
  }

  /** The entries as last stored or changed, without a look at the user's files. */
  get entries(): ReadonlyMap<string, OverlayEntry> {
    return this.current;
  }

  /** The paths that the operation itself has changed. */
  get changedPaths(): string[] {
    return [...this.changed].flatMap(([path, { byOperation }]) => (byOperation ? [path] : []));
  }

  /** The entry of any path; one with nothing staged reads through to the user's file. */
  async get(path: string): Promise<RebasedEntry> {
    const origin = this.current.get(path)?.movedFrom;
    for (const source of origin === undefined ? [path] : [origin, path]) await this.followMove(source);
    const stored = this.current.get(path);
    if (!stored) return { entry: unchangedEntry(path, await this.requireUserContent(path)) };
    return this.rebase(stored);
  }

  /**
   * Every stored entry, or those at `paths`, sorted by path. Some may turn out unchanged, where the user has made the
   * same change.
   */
  async all(paths: Iterable<string> = this.current.keys()): Promise<RebasedEntry[]> {
    const all: RebasedEntry[] = [];
    for (const path of [...new Set(paths)].filter((each) => this.current.has(each)).sort())
      all.push(await this.get(path));
    return all;
  }

  /** Like `all`, for the entries at and under these paths. */
  within(paths: readonly string[]): Promise<RebasedEntry[]> {
    return paths.includes('') ? this.all() : this.all([...paths, ...this.pathsBy('folder', paths)]);
  }

  /** The paths of the stored entries that lie in any of these folders, were moved from these paths, or have these hunks. */
  pathsBy(index: keyof typeof indexes, terms: Iterable<string>): string[] {
    return indexes[index].find(this.current, new Set(terms));
  }

  /** If the user has changed a file that is staged as moved, merges that into the moved file. Tells whether it did. */
  async followMove(path: string, prefer?: MergePreference): Promise<boolean> {
    const source = this.current.get(path);
    if (source?.staged !== null || (await this.rebase(source)).conflict === undefined) return false;
    const ends = this.pathsBy('origin', [path]).map((each) => this.current.get(each));
    const destination = ends.find((entry) => entry?.staged);
    const move = destination && moveTo(destination, this.current);
    const mine = await this.userContent(path);
    const carried =
      move && 'content' in mine && (await mergeIntoMove(move, mine.content, await this.scopeOf(path), prefer));
    if (!carried) return false;
    this.record(carried.source, false);
    this.record(carried.destination, false);
    return true;
  }

  /** What the user's file holds now, or why it cannot be read. */
  async userContent(path: string): Promise<{ content: Content } | { unreadable: string }> {
    const reading = await this.files.read(path);
    if ('content' in reading && reading.content?.kind === 'file' && reading.bytes) {
      this.contents.add({ hash: reading.content.hash, bytes: reading.bytes });
    }
    return reading;
  }

  /** Like `userContent`, but an absent path is unreadable too if something of the user's stands in its way. */
  async baseFor(path: string): Promise<{ content: Content } | { unreadable: string }> {
    const { disk } = this.files;
    const reading = await this.userContent(path);
    if ('unreadable' in reading || reading.content !== null) return reading;
    const blocker = ancestorsOf(path).find(
      (above) => !this.current.has(above) && (disk.kindOf(above) ?? 'folder') !== 'folder',
    );
    if (blocker !== undefined) return { unreadable: `lies under ${blocker}, which is not a folder` };
    const twin = this.current.get(path)?.staged ? disk.otherSpellingOf(path) : undefined;
    return twin === undefined || this.current.has(twin)
      ? reading
      : { unreadable: `is the same name as ${twin} on this disk` };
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
    this.record(entry, true);
  }

  /** Drops the changes to entries, after an operation that failed part of the way. The draft must not be read again. */
  discard(): void {
    this.changed.clear();
  }

  /** What this draft changed, to be stored between the events `before` and `after`. */
  change(
    after: readonly SessionEvent[] = [],
    before: readonly SessionEvent[] = [],
    by?: EventOf<'overlay-changed'>['by'],
  ): Required<LogChange> {
    const entries = [...this.changed.values()].map(({ entry }) => entry);
    const { files, hashes } = this.seenFiles.change();
    const events = [...before];
    const changes = entries.map((entry) => entryChange(entry, this.work.overlay.get(entry.path)));
    if (changes.length > 0) events.push({ type: 'overlay-changed', entries: changes, ...(by && { by }) });
    if (files.length > 0) events.push({ type: 'files-seen', files });
    for (const entry of entries) {
      const earlier = this.work.overlay.get(entry.path) ?? entry;
      this.contents.relate([...hashesOf(earlier.staged), ...blobsOf(earlier), ...blobsOf(entry)]);
    }
    const named = entries.filter((entry) => !isEmptyEntry(entry)).flatMap(blobsOf);
    return { events: [...events, ...after], blobs: this.contents.unstored([...named, ...hashes]) };
  }

  private record(entry: OverlayEntry, byOperation: boolean): void {
    const { path } = entry;
    if (isEmptyEntry(entry)) this.current.delete(path);
    else this.current.set(path, entry);
    if (this.current.has(path) || this.work.overlay.has(path))
      this.changed.set(path, { entry, byOperation: byOperation || this.changed.get(path)?.byOperation === true });
    else this.changed.delete(path);
    this.edition++;
  }

  private async rebase(stored: OverlayEntry): Promise<RebasedEntry> {
    const stamp = this.files.stamp(stored.path);
    const last = lastMerges.get(stored);
    if (last && last.stamp === stamp) {
      for (const blob of last.blobs) this.contents.add(blob);
      return last.rebased;
    }
    const rebased = await this.merge(stored);
    const made = blobsOf(rebased.entry).filter((hash) => !blobsOf(stored).includes(hash));
    if (stamp) lastMerges.set(stored, { stamp, rebased, blobs: this.contents.unstored(made) });
    return rebased;
  }

  private async merge(given: OverlayEntry): Promise<RebasedEntry> {
    const stored = lacksHunks(given) ? await reviseEntry(given, {}, await this.scopeOf(given.path)) : given;
    const reading = await this.baseFor(stored.path);
    if ('unreadable' in reading) return { entry: stored, conflict: `it ${reading.unreadable}` };
    // The usual case needs no encoding, which takes a call to the editor for each file.
    if (isBasedOn(stored, reading.content)) return { entry: stored };
    const rebased = await rebaseEntry(stored, reading.content, await this.scopeOf(stored.path));
    return 'conflict' in rebased ? { entry: stored, conflict: `${rebased.conflict} since the agent read it` } : rebased;
  }
}

/** The blobs that an entry names. */
export function blobsOf({ base, accepted, staged, held }: OverlayEntry): string[] {
  return hashesOf(base, accepted, staged, ...Object.values<Content>(held ?? {}));
}

/** What an operation on the overlay hands back, and what it stores; by default, just the draft. */
export interface PreparedChange<Result> {
  readonly result: Result;
  readonly change?: LogChange;
}

/** Opens sessions' overlays, and stores changes to them atomically. */
export class Staging {
  private readonly blobs = withRecentBlobs({ blob: (hash) => this.log.store.blob(hash) });

  constructor(
    readonly log: SessionLog,
    readonly disk: Disk,
    readonly journal: FlushJournal,
    readonly editor?: EditorFiles,
  ) {}

  /** A draft of the overlay in `state`, to look at. Drafts that share their `contents` can take from one another. */
  async open(state: SessionState, contents = new Contents(this.log.store)): Promise<Overlay> {
    return new Overlay(state.work, await UserFiles.open(this.disk, this.editor), contents);
  }

  /** Runs `prepare` on a draft and stores its change in one transaction, starting over if the overlay moved meanwhile. */
  async transact<Result>(
    session: string,
    prepare: (overlay: Overlay, state: SessionState) => Promise<PreparedChange<Result>>,
  ): Promise<Result> {
    for (;;) {
      const state = await this.log.state(session);
      if (state.openFlush !== undefined) {
        // Merging with a tree that is half flushed would bake in files that may yet be rolled back.
        await this.journal.exclusively((reports) => this.requireNoOpenFlush(session, reports));
        continue;
      }
      const overlay = await this.open(state, new Contents(this.blobs));
      const { result, change = overlay.change() } = await prepare(overlay, state);
      if (change.events.length === 0) return result;
      const stored = await this.log.update(session, (now) =>
        now.overlayRevision === state.overlayRevision ? change : undefined,
      );
      if (stored) return result;
    }
  }

  /** Rejects, with what its recovery reported, if the session has a flush that could not be ended. */
  async requireNoOpenFlush(session: string, reports: readonly string[]): Promise<void> {
    if ((await this.log.state(session)).openFlush === undefined) return;
    await this.journal.requireNoForeignFlush(session);
    throw new GreenroomError(
      'io',
      reports.join(' ') || 'The last flush of this session is unreadable. Run `greenroom doctor`.',
    );
  }
}
