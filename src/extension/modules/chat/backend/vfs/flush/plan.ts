import { sameContent, type Content } from '../../model/content';
import type { FlushStep } from '../../model/flush-step';
import { unchangedEntry, type OverlayEntry } from '../../model/overlay-entry';
import { heldAfterFlush } from '../held';
import { reviseEntry } from '../hunks';
import { mergeContents } from '../merge';
import type { Overlay } from '../overlay';
import { planSteps, type Obstacle } from './plan-steps';

/** What a flush or an undo would do. It may go ahead only if there is nothing in its way. */
export interface FlushPlan {
  readonly steps: FlushStep[];
  /** What the overlay becomes. */
  readonly entries: OverlayEntry[];
  /** Where the user's changes collide with the plan. */
  readonly conflicts: Obstacle[];
  readonly obstacles: Obstacle[];
}

/** Plans to take the accepted hunks to the user's files as they are now. */
export async function planFlush(overlay: Overlay): Promise<FlushPlan> {
  const wanted: FlushStep[] = [];
  const entries: OverlayEntry[] = [];
  const alreadyThere: OverlayEntry[] = [];
  const conflicts: Obstacle[] = [];
  for (const { entry, conflict } of await overlay.all()) {
    const { path, base, accepted, movedFrom } = entry;
    const after = { ...entry, held: heldAfterFlush(entry), flushed: undefined };
    if (sameContent(base, accepted)) {
      if (entry.held) alreadyThere.push(after);
      continue;
    }
    if (conflict !== undefined) conflicts.push({ path, why: conflict });
    wanted.push({ path, before: base, after: accepted, movedFrom });
    entries.push({ ...after, base: accepted, acceptedHunks: [], movedFrom: undefined });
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
