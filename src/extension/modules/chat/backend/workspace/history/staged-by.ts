import { sameData, type Content } from '../../model/content';
import { isUnchanged, type OverlayEntry } from '../../model/overlay-entry';
import type { Place } from '../../model/place';
import { conversationOf } from '../../model/run-state';
import type { SessionLog } from '../../storage/session-log';
import { linesOf, type FileScope } from '../../vfs/hunks';
import type { FlushRecord } from './flush-records';
import { followLine, type LineIn } from './follow-line';
import { newestFirst } from './stretches';

/** The place of the result of the agent's call that staged a flushed line; undefined if it was a person who did. */
export async function callThatStaged(
  log: SessionLog,
  flush: FlushRecord,
  line: LineIn,
  scope: FileScope,
): Promise<Place | undefined> {
  const change = await firstChangeWith(log, flush, line, scope);
  if (!change) return undefined;
  // A call's changes and its result are stored together, with at most the files that it saw in between.
  const following = await log.events(change.session, { after: change.position, limit: 2 });
  const next = following.find(({ type }) => type !== 'files-seen');
  return next?.type === 'call-finished' && next.changed.length > 0 ? next : undefined;
}

/** Follows a line back through the overlay's versions of its file, to the change that brought it in. */
async function firstChangeWith(
  log: SessionLog,
  { session, started }: FlushRecord,
  flushed: LineIn,
  scope: FileScope,
): Promise<Place | undefined> {
  const conversation = conversationOf(session, await log.stateAt(session, started));
  let line = flushed;
  let path: string | undefined = scope.path;
  /** With the paths that it emptied, one of which the file may have moved from. */
  let first: { place: Place; staged: Content; emptied: Set<string> } | undefined;

  for await (const event of newestFirst(log, conversation, ['overlay-changed'])) {
    const later = first;
    const entry: OverlayEntry | undefined =
      event.entries.find((each) => later?.emptied.has(each.path) && sameData(each.staged, later.staged)) ??
      event.entries.find((each) => each.path === path);
    if (!entry) continue;
    const found = await lineInEntry(line, entry, scope);
    if (found) {
      const emptied = new Set(event.entries.filter(({ staged }) => staged === null).map((each) => each.path));
      [line, path, first] = [found, entry.path, { place: event, staged: entry.staged, emptied }];
    } else if (later) {
      if (later.emptied.size === 0) break;
      path = undefined;
    }
  }
  return first?.place;
}

/** An accepted line is still there while a newer change to it is pending. */
async function lineInEntry(line: LineIn, entry: OverlayEntry, scope: FileScope): Promise<LineIn | undefined> {
  if (isUnchanged(entry)) return undefined;
  return followLine(line, await linesOf(entry.staged, scope)) ?? followLine(line, await linesOf(entry.accepted, scope));
}
