/*
 * 1. A step of a review is a `review-step` event, stored ahead of what it does. So the log has the overlay on both sides.
 * 2. Undoing one makes the reverse change to the overlay as it is by now, and is itself only appended.
 */
import { isDeepStrictEqual } from 'node:util';
import { GreenroomError } from '../../../../../../shared/errors';
import { noteForModel } from '../../agents/notes';
import type { EventOf, SessionEvent } from '../../events/events';
import { sameContent, unchangedEntry, type Content, type OverlayEntry } from '../../events/files';
import { fold } from '../../events/fold';
import type { Place } from '../../events/place';
import type { SessionState } from '../../events/session-state';
import type { LogChange, SessionLog } from '../../storage/session-log';
import { requireChangeable } from '../../tasks/agent-tree';
import { reviseEntry } from '../../vfs/hunks';
import type { Overlay } from '../../vfs/overlay';
import { mergeContents } from '../../vfs/rebase';
import type { Services } from '../services';

/** What a person did in a review. `what` completes "Undid", such as "rejecting 2 changes in a.txt". */
export type ReviewStep = Pick<EventOf<'review-step'>, 'kind' | 'what'>;

/** `change` as a step that can be undone. */
export function asStep(step: ReviewStep, change: LogChange): LogChange {
  if (!change.events.some(({ type }) => type === 'overlay-changed')) return change;
  return { ...change, events: [{ type: 'review-step', ...step, events: change.events.length }, ...change.events] };
}

/** Takes back a session's last step, and says what that was. With `only`, it does nothing unless that is the one. */
export function undoStep({ log, staging }: Services, session: string, only?: number): Promise<string> {
  return staging.transact(session, async (overlay, state) => {
    await requireChangeable(log, session, state);
    const last = state.reviewSteps?.at(-1);
    if (only !== undefined && last?.position !== only) return { result: '' };
    const step = last && (await log.eventAt({ session, position: last.position }, 'review-step'));
    if (!step) throw new GreenroomError('not-found', 'This session has no step of a review to undo.');

    const events = await log.events(session, { after: step.position, through: step.position + step.events });
    const past = await log.stateAt(session, step.position);
    const before = await staging.open(past, overlay.contents);
    const after = await staging.open(events.reduce(fold, past), overlay.contents);
    for (const { path } of events.flatMap((event) => (event.type === 'overlay-changed' ? event.entries : []))) {
      if (step.kind === 'resolve' && (await isFlushedSince(log, step, path))) {
        throw new GreenroomError('refused', `Can't undo ${step.what}: it has been flushed. Undo that flush first.`);
      }
      const seen = (await overlay.get(path)).entry.staged;
      if (!(await takeBack(path, { before, after, now: overlay }))) {
        const why = `the same lines of ${path} have changed since. Nothing was undone. Take back that change first, or restore a checkpoint`;
        throw new GreenroomError('refused', `Can't undo ${step.what}: ${why}.`);
      }
      if (step.kind === 'reject') overlay.seenFiles.told(path, seen, (await overlay.get(path)).entry.staged);
    }
    return { result: step.what, change: overlay.change(undoEvents(step, events, state)) };
  });
}

async function isFlushedSince(log: SessionLog, { session, position }: Place, path: string): Promise<boolean> {
  for (const later of (await log.state(session)).flushes.filter((flush) => flush > position)) {
    const flush = await log.eventAt({ session, position: later }, 'flush-started');
    if (flush?.steps.some((step) => step.path === path)) return true;
  }
  return false;
}

/** Reverses, in `now`, what a step changed at `path`. False if that collides with what has happened since. */
async function takeBack(
  path: string,
  { before, after, now }: Record<'before' | 'after' | 'now', Overlay>,
): Promise<boolean> {
  if (hasSameContents(now.entries.get(path), after.entries.get(path)) && before.entries.has(path)) {
    now.put(before.entries.get(path) ?? unchangedEntry(path, null));
    return true;
  }
  const [earlier, later, present] = [await before.get(path), await after.get(path), await now.get(path)];
  if ((earlier.conflict ?? later.conflict ?? present.conflict) !== undefined) return false;
  const scope = await now.scopeOf(path);
  const reversed = async (side: 'accepted' | 'staged'): Promise<Content | undefined> => {
    const merged = await mergeContents(
      { base: later.entry[side], mine: present.entry[side], theirs: earlier.entry[side] },
      scope,
    );
    return 'content' in merged ? merged.content : undefined;
  };
  const [accepted, staged] = [await reversed('accepted'), await reversed('staged')];
  if (accepted === undefined || staged === undefined) return false;
  const { movedFrom = present.entry.movedFrom, held } = earlier.entry;
  now.put(await reviseEntry({ ...present.entry, movedFrom, held }, { accepted, staged }, scope));
  return true;
}

function hasSameContents(one: OverlayEntry | undefined, other: OverlayEntry | undefined): boolean {
  if (!one || !other) return one === other;
  return (['base', 'accepted', 'staged'] as const).every((side) => sameContent(one[side], other[side]));
}

/** The step's note to the model is withdrawn if it is still unsent, and otherwise corrected by a second note. */
function undoEvents(
  step: ReviewStep & { readonly position: number },
  events: readonly SessionEvent[],
  { work }: SessionState,
): SessionEvent[] {
  const told = events.find((event) => event.type === 'message-queued')?.message;
  const unsent = told ? work.inbox.findLastIndex((message) => isDeepStrictEqual(message, told)) : -1;
  const decided = events.find((event) => event.type === 'hunks-decided');
  const rejected = decided?.decision === 'reject' ? decided.hunks.length : 0;
  const undone = {
    type: 'review-step-undone',
    step: step.position,
    rejected,
    withdrawn: unsent < 0 ? undefined : unsent,
  } as const;
  if (!told || unsent >= 0) return [undone];
  const text = `The user took back their step of ${step.what}. What you were told of it no longer holds, and those files are as before it.`;
  return [
    undone,
    noteForModel(
      text,
      told.from === 'greenroom' && told.instruction !== undefined ? `Taken back: ${told.instruction}` : undefined,
    ),
  ];
}
