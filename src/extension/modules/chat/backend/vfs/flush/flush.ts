/* Planning a flush or its undo. `journal.ts` stores the plan and has `disk-writer.ts` carry it out. */
import { randomBytes } from 'node:crypto';
import { GreenroomError } from '../../../../../../shared/errors';
import type { EventOf, SessionEvent } from '../../events/events';
import { sameContent, unchangedEntry, type Content, type FlushStep, type OverlayEntry } from '../../events/files';
import { entryChange } from '../../events/overlay-changes';
import { placeId } from '../../events/place';
import type { SessionState } from '../../events/session-state';
import type { LogChange } from '../../storage/session-log';
import { hashesOf, type Contents } from '../contents';
import { reviseEntry } from '../hunks';
import { stopoverOf } from '../moves';
import { blobsOf, type Overlay, type Staging } from '../overlay';
import { heldAfterFlush, mergeContents } from '../rebase';
import { writtenBy } from './journal';
import { planSteps, type Obstacle } from './steps';

/** The result of a flush or an undo. If there are conflicts, nothing was written. */
export interface FlushOutcome {
  readonly written: readonly string[];
  readonly conflicts: readonly string[];
  /** For each conflict, a sentence on what is wrong and what to do. */
  readonly explanations: readonly string[];
}

/** What a flush or an undo would do. It may go ahead only if there is nothing in its way. */
interface FlushPlan {
  readonly steps: FlushStep[];
  /** What the overlay becomes. */
  readonly entries: OverlayEntry[];
  /** Where the user's changes collide with the plan. */
  readonly conflicts: Obstacle[];
  readonly obstacles: Obstacle[];
}

type Verb = 'flush' | 'undo';

/** Says what is to be written. */
type Planner = (overlay: Overlay, state: SessionState) => Promise<FlushPlan>;

type FlushStart =
  | { readonly kind: 'ended'; readonly outcome: FlushOutcome }
  | { readonly kind: 'unsaved'; readonly files: readonly string[] }
  | {
      readonly kind: 'ready';
      readonly intent: EventOf<'flush-started'>;
      /** What is stored with the intent, ahead of it. */
      readonly lead: LogChange;
      readonly contents: Contents;
    };

/** Saving runs formatters, and the user may be typing: after this many tries the flush gives up. */
const SAVE_ATTEMPTS = 3;

const nextSteps: Record<Verb, string> = {
  flush: 'Resolve the conflict, and flush again.',
  undo: 'Take back that later change first, or revert the file by hand.',
};

/** Writes to the user's files, by default a session's accepted hunks: all of it or none. */
export function writeToDisk(
  staging: Staging,
  session: string,
  verb: Verb,
  planner: Planner = planFlush,
): Promise<FlushOutcome> {
  return staging.journal.exclusively(async (reports) => {
    await staging.requireNoOpenFlush(session, reports);
    for (let attempt = 0; attempt <= SAVE_ATTEMPTS; attempt++) {
      const start = await begin(staging, session, verb, planner);
      if (start.kind === 'ended') return start.outcome;
      if (start.kind === 'ready') {
        await staging.journal.carryOut(session, start.intent, start.contents);
        return { written: writtenBy(start.intent), conflicts: [], explanations: [] };
      }
      // An editor cannot merge with a file that changes under its unsaved text, but reloads a saved one. Having it
      // save first means that the flush never holds the only copy of what the user typed.
      await staging.editor?.save(start.files);
    }
    throw new GreenroomError(
      'busy',
      `Can't ${verb} while its files are being typed in. Nothing was written. Try again.`,
    );
  });
}

/** Takes back a session's last flush. Rejects with `stale` if that is not the `expected` one. */
export function undoFlush(staging: Staging, session: string, expected?: string): Promise<FlushOutcome> {
  return writeToDisk(staging, session, 'undo', async (overlay, state) => {
    if (expected !== undefined && expected !== placeId({ session, position: state.flushes.at(-1) ?? 0 })) {
      throw new GreenroomError(
        'stale',
        "That flush was undone already, or is no longer the session's last. Nothing was undone. Undo Last Flush takes them back in order.",
      );
    }
    return planUndo(overlay, await lastFlush(staging, session, state));
  });
}

/** Plans the flush and, if it is ready, has the journal store it. It plans again if the overlay moved meanwhile. */
async function begin(staging: Staging, session: string, verb: Verb, planner: Planner): Promise<FlushStart> {
  for (;;) {
    const { start, revision } = await staging.transact(session, async (overlay, state) => {
      const plan = await planner(overlay, state);
      const start = prepare(plan, overlay, verb);
      // The journal stores the draft of a flush that is ready, in `lead`.
      const change = start.kind === 'ready' ? { events: [] } : overlay.change();
      return { result: { start, revision: state.overlayRevision }, change };
    });
    if (start.kind !== 'ready') return start;
    const intent = await staging.journal.start(session, revision, start.lead, start.intent);
    if (intent) return { ...start, intent };
  }
}

async function lastFlush({ log, journal }: Staging, session: string, state: SessionState): Promise<FlushStep[]> {
  const position = state.flushes.at(-1);
  const intent = position === undefined ? undefined : await log.eventAt({ session, position }, 'flush-started');
  if (!intent) throw new GreenroomError('not-found', 'This session has no flush to undo.');
  if (await journal.mayUndo(intent)) return intent.steps;
  throw new GreenroomError(
    'refused',
    "This session's last flush wrote another checkout's files, so nothing was undone here. Undo it in that checkout.",
  );
}

function prepare(plan: FlushPlan, overlay: Overlay, verb: Verb): FlushStart {
  const { steps, entries } = plan;
  const blocked = [
    ...plan.conflicts.map((conflict) => ({ ...conflict, next: nextSteps[verb] })),
    ...plan.obstacles.map((obstacle) => ({ ...obstacle, next: `Put that right, and ${verb} again.` })),
  ];
  if (blocked.length > 0 || (verb === 'flush' && entries.length === 0)) {
    const explanations = blocked.map(
      ({ path, why, next }) => `Can't ${verb} ${path}: ${why}. Nothing was written. ${next}`,
    );
    return { kind: 'ended', outcome: { written: [], conflicts: blocked.map(({ path }) => path), explanations } };
  }
  const files = steps.flatMap(({ path }) => overlay.files.unsavedAt(path)?.file ?? []);
  if (files.length > 0) return { kind: 'unsaved', files };

  const intent: EventOf<'flush-started'> = {
    type: 'flush-started',
    id: randomBytes(6).toString('hex'),
    undo: verb === 'undo',
    steps,
    entries: entries.map((entry) => entryChange(entry, overlay.entries.get(entry.path))),
  };
  const checkpoint: SessionEvent = { type: 'checkpoint-made', reason: 'flush', label: `Before ${verb}` };
  const named = [...steps.flatMap(({ before, after }) => hashesOf(before, after)), ...entries.flatMap(blobsOf)];
  const { events, blobs } = overlay.change([], [checkpoint]);
  const lead = { events, blobs: overlay.contents.unstored([...named, ...blobs.map(({ hash }) => hash)]) };
  return { kind: 'ready', intent, lead, contents: overlay.contents };
}

/** Plans to take the accepted hunks to the user's files as they are now. */
export async function planFlush(overlay: Overlay): Promise<FlushPlan> {
  const wanted: FlushStep[] = [];
  const entries: OverlayEntry[] = [];
  const alreadyThere: OverlayEntry[] = [];
  const conflicts: Obstacle[] = [];
  for (const { entry, conflict } of await overlay.all()) {
    const { path, base, accepted, staged, movedFrom } = entry;
    // The flush writes a file at its stopover, so the move that is still pending starts from there.
    const stopover = movedFrom !== undefined && !accepted && staged ? stopoverOf(overlay, movedFrom) : undefined;
    const after = { ...entry, held: heldAfterFlush(entry), flushed: undefined, movedFrom: stopover ?? movedFrom };
    if (sameContent(base, accepted)) {
      if (entry.held || stopover !== undefined) alreadyThere.push(after);
      continue;
    }
    if (conflict !== undefined) conflicts.push({ path, why: conflict });
    wanted.push({ path, before: base, after: accepted, movedFrom: accepted ? movedFrom : undefined });
    // Where the flush deletes, any move to the path is still to be decided.
    entries.push({ ...after, base: accepted, acceptedHunks: [], ...(accepted && { movedFrom: undefined }) });
  }
  return {
    ...(conflicts.length > 0 ? { steps: [], obstacles: [] } : planSteps(wanted, overlay.files.disk)),
    entries: entries.length > 0 ? [...entries, ...alreadyThere] : [],
    conflicts,
  };
}

/** Plans to take back the steps of a flush, around what has been done since, and to leave its changes pending. */
export async function planUndo(overlay: Overlay, flushed: readonly FlushStep[]): Promise<FlushPlan> {
  const wanted: FlushStep[] = [];
  const entries: OverlayEntry[] = [];
  const conflicts: Obstacle[] = [];
  for (const step of flushed) {
    const { path, implied } = step;
    const reading = await overlay.userContent(path);
    if ('unreadable' in reading) {
      conflicts.push({ path, why: `it ${reading.unreadable}` });
      continue;
    }
    const mine = reading.content;
    const merged = await mergeContents({ base: step.after, mine, theirs: step.before }, await overlay.scopeOf(path));
    if ('conflict' in merged) {
      conflicts.push({ path, why: `${merged.conflict} since the flush` });
      continue;
    }
    wanted.push({ path, before: mine, after: merged.content, implied });
    const entry = await restaged(overlay, step, mine, merged.content);
    if (entry) entries.push(entry);
  }
  return { ...planSteps(wanted, overlay.files.disk), entries, conflicts };
}

/** A path's entry once its file goes from `present` back to `undone`: the agent goes on seeing what it saw. */
async function restaged(
  overlay: Overlay,
  step: FlushStep,
  present: Content,
  undone: Content,
): Promise<OverlayEntry | undefined> {
  const { path, implied, movedFrom } = step;
  const scope = await overlay.scopeOf(path);
  const { entry, conflict } = overlay.entries.has(path)
    ? await overlay.get(path)
    : { entry: unchangedEntry(path, implied ? null : present), conflict: undefined };
  if (conflict !== undefined) return undefined;
  const merged = await mergeContents({ base: entry.base, mine: undone, theirs: entry.accepted }, scope);
  const accepted = 'content' in merged ? merged.content : undone;
  return reviseEntry({ ...entry, movedFrom: movedFrom ?? entry.movedFrom }, { base: undone, accepted }, scope);
}
