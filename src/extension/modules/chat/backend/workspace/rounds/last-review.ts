/*
 * What a person saw at their last review, to compare with what is staged now.
 *
 * 1. A review ends when they send comments or flush. Both are events, so nothing more is stored.
 * 2. It is the last one in the conversation. So a fork inherits it, and a restore to an earlier place forgets it.
 * 3. What they did since is no news to them. Their saves, decisions, hand edits and undos are each made in the version
 *    that they saw, too. Any other change is news, also one whose cause is not on record.
 * 4. Only the changes since that review are gone through, and only the person's own cost a merge.
 */
import { unlessFails } from '../../../../../../shared/errors';
import { sameContent, type Content, type EntryContents } from '../../events/files';
import type { EventRange, Place } from '../../events/place';
import { conversationOf, type SessionState } from '../../events/session-state';
import type { WorkingState } from '../../events/working-state';
import { newestFirst } from '../../storage/event-ranges';
import type { SessionLog } from '../../storage/session-log';
import { carryChange } from '../../text/carry-change';
import { fitsText } from '../../vfs/hunks';
import type { Overlay } from '../../vfs/overlay';
import { ancestorsOf, byPath } from '../../vfs/paths';
import { mergeContents } from '../../vfs/rebase';
import { causeOf, overlayChangesIn, sourceOfMove, type OverlayChange } from '../history/overlay-history';
import type { LastReview } from './views';

/** The end of a review: where it is, and what was staged then. */
export interface ReviewEnd extends Place {
  readonly view: LastReview;
  readonly overlay: WorkingState['overlay'];
}

/** A file as it was reviewed and as it is staged. */
export interface FileNews {
  readonly path: string;
  readonly seen: Content;
  readonly staged: Content;
  /** Where it was at the review, if the agent has moved it since. */
  readonly movedFrom?: string;
}

/** Undefined if the conversation has had no review yet. */
export async function lastReviewOf(
  log: SessionLog,
  session: string,
  state: SessionState,
): Promise<ReviewEnd | undefined> {
  for await (const event of newestFirst(log, conversationOf(session, state), ['comments-sent', 'flush-committed'], 2)) {
    const isFlush = event.type === 'flush-committed';
    if (isFlush && event.undo) continue;
    const { overlay } = (await log.stateAt(event.session, event.position)).work;
    // Putting back the files that a command changed is a flush too, but of nothing that was accepted.
    if (isFlush && !event.written.some((path) => overlay.get(path)?.acceptedHunks.length)) continue;
    const view = { kind: isFlush ? 'flush' : 'comments', at: new Date(event.at).toISOString() } as const;
    return { session: event.session, position: event.position, view, overlay };
  }
  return undefined;
}

/** The files that differ from how they were at `end`, sorted by path. `overlay` is the session's present one. */
export async function newsSince(
  log: SessionLog,
  end: ReviewEnd,
  conversation: readonly EventRange[],
  overlay: Overlay,
): Promise<FileNews[]> {
  const first = conversation.findLastIndex(({ session, after }) => session === end.session && after < end.position);
  const ranges = conversation.slice(first).map((range, at) => (at === 0 ? { ...range, after: end.position } : range));
  const files = new ReviewedFiles(end.overlay, overlay);
  for (const { change, isOwn } of await changesIn(log, ranges)) await files.follow(change, isOwn);
  return files.news();
}

interface AttributedChange {
  readonly change: OverlayChange;
  /** The person made it. */
  readonly isOwn: boolean;
  /** The position of the step of the review that it belongs to. */
  readonly step?: number;
}

/** A step of the review that was undone is left out with its undo, so that the news which it removed is back. */
async function changesIn(log: SessionLog, ranges: readonly EventRange[]): Promise<AttributedChange[]> {
  const changes: AttributedChange[] = [];
  for (const change of await overlayChangesIn(log, ranges)) {
    const cause = await causeOf(log, change);
    if (cause.kind !== 'undo') {
      const isOwn = ['review', 'flush', 'terminal'].includes(cause.kind);
      changes.push({ change, isOwn, step: cause.kind === 'review' ? cause.step : undefined });
      continue;
    }
    const undone = changes.findLastIndex((each) => each.step === cause.step && each.change.session === change.session);
    const touches = (later: AttributedChange): boolean =>
      [...change.entries.keys()].some((path) => later.change.entries.has(path));
    if (undone >= 0 && !changes.slice(undone + 1).some(touches)) changes.splice(undone, 1);
    // Where the agent has changed the file in between, what the undo brings back may never have been seen.
    else changes.push({ change, isOwn: undone < 0 });
  }
  return changes;
}

/** A file after some of the changes since the review. */
interface FollowedFile extends Omit<FileNews, 'path'> {
  /** The user's file that `seen` and `staged` lie on. */
  readonly base: Content;
}

/** Keeps, for each file that has changed since a review, the version that the person knows. */
class ReviewedFiles {
  private readonly files = new Map<string, FollowedFile>();

  constructor(
    private readonly reviewed: WorkingState['overlay'],
    private readonly overlay: Overlay,
  ) {}

  async follow(change: OverlayChange, isOwn: boolean): Promise<void> {
    const baseAt = (path: string): Content => (change.entries.get(path) ?? this.at(path))?.base ?? null;
    const before = (entry: EntryContents): FollowedFile =>
      this.at(entry.path) ?? { base: entry.base, seen: entry.base, staged: entry.base };
    const after = new Map<string, FollowedFile>();
    const movedAway = new Set<string>();
    for (const entry of change.entries.values()) {
      let file = before(entry);
      const from = file.seen === null ? sourceOfMove(change, entry, (path) => this.at(path)) : undefined;
      const source = from === undefined || movedAway.has(from) ? undefined : change.entries.get(from);
      if (source) {
        const moved = before(source);
        const origin = moved.movedFrom ?? source.path;
        // The person's own move is no news, though what the agent did to the file before it still is.
        file = { ...moved, movedFrom: origin === entry.path || (isOwn && !moved.movedFrom) ? undefined : origin };
        movedAway.add(source.path);
      }
      after.set(entry.path, await this.advance(file, entry, baseAt, isOwn));
    }
    for (const path of movedAway) after.set(path, { base: baseAt(path), seen: null, staged: null });
    for (const [path, file] of after) this.files.set(path, file);
  }

  /** Brings the files up to the user's present ones, and gives those that differ. */
  async news(): Promise<FileNews[]> {
    const present = new Map<string, EntryContents | undefined>();
    for (const [path, file] of this.files) {
      if (sameContent(file.seen, file.staged) && file.movedFrom === undefined) continue;
      const entry = (await unlessFails(this.overlay.get(path), 'refused'))?.entry;
      present.set(path, entry);
    }
    const baseAt = (path: string): Content => (this.overlay.entries.get(path) ?? this.at(path))?.base ?? null;
    const news = new Map<string, FileNews>();
    for (const [path, followed] of this.files) {
      if (!present.has(path)) continue;
      const entry = present.get(path);
      const { seen, staged, movedFrom } = entry ? await this.advance(followed, entry, baseAt, false) : followed;
      news.set(path, { path, seen, staged, movedFrom: seen === null ? undefined : movedFrom });
    }
    // A file that was moved and then deleted is missing from where the person saw it.
    for (const { path, seen, staged, movedFrom } of [...news.values()]) {
      if (staged !== null || movedFrom === undefined || news.get(movedFrom)?.seen) continue;
      news.delete(path);
      news.set(movedFrom, { path: movedFrom, seen, staged: news.get(movedFrom)?.staged ?? null });
    }
    // A folder that moves have emptied is part of those moves.
    const left = new Set([...news.values()].flatMap(({ movedFrom }) => ancestorsOf(movedFrom ?? '')));
    return [...news.values()]
      .filter(({ path, seen, staged }) => !(left.has(path) && seen?.kind === 'folder' && staged === null))
      .filter(({ seen, staged, movedFrom }) => !sameContent(seen, staged) || movedFrom !== undefined)
      .sort(byPath);
  }

  private at(path: string): FollowedFile | undefined {
    const [followed, entry] = [this.files.get(path), this.reviewed.get(path)];
    if (followed || !entry) return followed;
    const base = baseOf(entry, (source) => this.reviewed.get(source)?.base ?? null);
    return { base, seen: entry.staged, staged: entry.staged };
  }

  private async advance(
    file: FollowedFile,
    entry: EntryContents,
    baseAt: (path: string) => Content,
    isOwn: boolean,
  ): Promise<FollowedFile> {
    const [base, { staged }] = [baseOf(entry, baseAt), entry];
    // The person's step includes any saves before it. Of the agent's step, only those saves are theirs.
    const [from, to] = isOwn ? [file.staged, staged] : [file.base, base];
    const isGone = !isOwn && file.movedFrom !== undefined && staged === null;
    const seen = isGone ? file.seen : await this.carried(entry.path, file.seen, from, to);
    return { base, staged, seen, movedFrom: isOwn && staged === null ? undefined : file.movedFrom };
  }

  /** `seen` with the person's change of `from` into `to`. */
  private async carried(path: string, seen: Content, from: Content, to: Content): Promise<Content> {
    if (sameContent(from, to)) return seen;
    if (sameContent(from, seen)) return to;
    const scope = await this.overlay.scopeOf(path);
    const merged = await mergeContents({ base: from, mine: to, theirs: seen }, scope);
    if ('content' in merged) return merged.content;
    if (!fitsText(from) || !fitsText(to)) return to;
    if (seen !== null && !fitsText(seen)) return seen;
    // An edit by hand among the agent's new lines does not make the rest of them known.
    const { contents, encoding } = scope;
    const sides = { older: await contents.bytes(seen), from: await contents.bytes(from), to: await contents.bytes(to) };
    const bytes = carryChange(sides, encoding);
    return bytes && (seen ?? bytes.length > 0) ? contents.file(bytes, seen ?? to) : seen;
  }
}

/** The user's saves reach a moved file through the path that it came from. */
function baseOf({ base, movedFrom }: EntryContents, baseAt: (path: string) => Content): Content {
  return base ?? (movedFrom === undefined ? null : baseAt(movedFrom));
}
