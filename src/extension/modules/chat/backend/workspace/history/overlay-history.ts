/* The changes to a session's overlay: which versions a file went through, and what made each. */
import type { EventOf, Logged } from '../../events/events';
import { sameData, type EntryContents } from '../../events/files';
import type { EventRange, Place } from '../../events/place';
import { conversationAt } from '../../storage/event-ranges';
import type { SessionLog } from '../../storage/session-log';
import { EventIndex } from './event-index';

/** One `overlay-changed`, without its hunks. */
export interface OverlayChange extends Place {
  readonly at: number;
  readonly by?: EventOf<'overlay-changed'>['by'];
  readonly entries: ReadonlyMap<string, EntryContents>;
  /** Those that it left with nothing staged, from which it may have moved a file. */
  readonly emptied: readonly EntryContents[];
}

const changeIndex = new EventIndex(['overlay-changed'], ({ session, position, at, by, entries }): OverlayChange => {
  const contents = entries.map(({ path, base, accepted, staged, movedFrom }) => ({
    path,
    base,
    accepted,
    staged,
    movedFrom,
  }));
  const emptied = contents.filter(({ staged }) => staged === null);
  return { session, position, at, by, entries: new Map(contents.map((entry) => [entry.path, entry])), emptied };
});

/** The changes in some ranges, oldest first. Only the first call in a process reads those of a whole session. */
export function overlayChangesIn(log: SessionLog, ranges: readonly EventRange[]): Promise<OverlayChange[]> {
  return changeIndex.inRanges(log, ranges);
}

/** A file as one change left it. */
export interface FileVersionAt {
  readonly change: OverlayChange;
  readonly entry: EntryContents;
}

/** The versions of the file that is at `path` at a place, newest first, back through its moves. */
export async function versionsBefore(log: SessionLog, place: Place, path: string): Promise<FileVersionAt[]> {
  const changes = await overlayChangesIn(log, await conversationAt(log, place));
  const versions: FileVersionAt[] = [];
  let current = path;
  for (const [index, change] of [...changes.entries()].reverse()) {
    const entry = change.entries.get(current);
    if (!entry) continue;
    versions.push({ change, entry });
    const earlier = (other: string): EntryContents | undefined =>
      changes.findLast((each, at) => at < index && each.entries.has(other))?.entries.get(other);
    current = sourceOfMove(change, entry, earlier) ?? current;
  }
  return versions;
}

/** The path from which `change` moved a file to `entry`, if it did. `earlier` gives the entries before it. */
export function sourceOfMove(
  change: OverlayChange,
  entry: EntryContents,
  earlier: (path: string) => Pick<EntryContents, 'base' | 'staged'> | undefined,
): string | undefined {
  if (entry.staged === null || entry.staged.kind === 'folder' || change.emptied.length === 0) return undefined;
  const stagedBefore = ({ path, base }: EntryContents): EntryContents['staged'] =>
    (earlier(path) ?? { staged: base }).staged;
  const named = entry.movedFrom === undefined ? undefined : change.entries.get(entry.movedFrom);
  const was = stagedBefore(entry);
  // A command may move a file and edit it in one go.
  if (was === null && named?.staged === null && stagedBefore(named) !== null) return named.path;
  if (sameData(was, entry.staged)) return undefined;
  return change.emptied.find((other) => sameData(stagedBefore(other), entry.staged))?.path;
}

/** What made a change to the overlay. */
export type ChangeCause =
  | { readonly kind: 'call'; readonly result: Logged<EventOf<'call-finished'>> }
  | { readonly kind: 'task'; readonly ended: Logged<EventOf<'task-ended'>> }
  /** A step of the review, which is the event at the position `step`. Format 1 has no such events. */
  | { readonly kind: 'review'; readonly action: EventOf<'review-step'>['kind']; readonly step?: number }
  | { readonly kind: 'undo'; readonly step: number }
  /** A flush, or the undo of one. */
  | { readonly kind: 'flush' }
  /** The user's own command; a program that the agent left running; either of those; or nothing on record, as after a crash. */
  | { readonly kind: 'terminal' | 'background' | 'shared' | 'unknown' };

const causes = new WeakMap<OverlayChange, ChangeCause>();

/** Reads a change's cause from the events that were stored with it, in one transaction. */
export async function causeOf(log: SessionLog, change: OverlayChange): Promise<ChangeCause> {
  const cause = causes.get(change) ?? (await readCause(log, change));
  causes.set(change, cause);
  return cause;
}

async function readCause(log: SessionLog, { session, position, by }: OverlayChange): Promise<ChangeCause> {
  if (by) return { kind: by };
  // Only a checkpoint comes between a step of the review and its change, and only the seen files before a result.
  const near = await log.events(session, { after: Math.max(0, position - 3), through: position + 2 });
  const step = near.findLast((each) => each.position < position && each.type === 'review-step');
  if (step?.type === 'review-step' && step.position + step.events >= position)
    return { kind: 'review', action: step.kind, step: step.position };
  if (near.some((each) => each.position === position - 1 && each.type === 'flush-committed')) return { kind: 'flush' };
  const next = near.find((each) => each.position > position && each.type !== 'files-seen');
  if (next?.type === 'call-finished' && next.changed.length > 0) return { kind: 'call', result: next };
  if (next?.type === 'task-ended' && next.changed.length > 0) return { kind: 'task', ended: next };
  if (next?.type === 'review-step-undone') return { kind: 'undo', step: next.step };
  if (next?.type === 'hunks-decided') return { kind: 'review', action: next.decision };
  const note = next?.type === 'message-queued' && next.message.from === 'greenroom' ? next.message.text : '';
  return notesOfFormat1.find(([wording]) => wording.test(note))?.[1] ?? { kind: 'unknown' };
}

/** Format 1 stored a person's change with nothing but a note to the model, in these words. */
const notesOfFormat1: readonly (readonly [RegExp, ChangeCause])[] = [
  [/^The user edited your staged changes/, { kind: 'review', action: 'edit' }],
  [/^Your changes to .* conflicted with the user's/, { kind: 'review', action: 'resolve' }],
  [/^The user staged /, { kind: 'review', action: 'restage' }],
  [/^The user's own commands changed/, { kind: 'terminal' }],
];
