/* The one computation behind a restore, a fork and their previews: what a session had at a place, on today's files. */
import type { Blob } from '../../model/blob';
import { sameData, type Content } from '../../model/content';
import type { FlushStep } from '../../model/flush-step';
import { isEmptyEntry, type OverlayEntry } from '../../model/overlay-entry';
import type { Place } from '../../model/place';
import type { SessionState } from '../../model/run-state';
import type { WorkingState } from '../../model/work';
import type { Contents } from '../../vfs/contents';
import { reviseEntry, type FileScope } from '../../vfs/hunks';
import { mergeContents } from '../../vfs/merge';
import { blobsOf, type Overlay } from '../../vfs/overlay';
import { rebaseEntry } from '../../vfs/rebase';
import type { Services } from '../services';
import { flushesOf } from './flush-records';

/** A session as it was at a place. */
export interface PastWork {
  /** Its state then, with `work`. */
  readonly state: SessionState;
  /** Its work then. Where the session has since flushed other lines over a change, that is pending on top of those. */
  readonly work: WorkingState;
  /** What has to be stored with that work. */
  readonly blobs: readonly Blob[];
  /** That work's overlay, to look at. */
  readonly overlay: Overlay;
}

/** What a session had at a place, fit to go on from. */
export async function workAt(
  { log, staging }: Services,
  { session, position }: Place,
  contents?: Contents,
): Promise<PastWork> {
  const past = await log.stateAt(session, position);
  const draft = await staging.open(past, contents);
  const entries = new Map(past.work.overlay);
  for (const step of await writesSince({ log }, { session, position })) {
    const entry = entries.get(step.path);
    const carried = entry && (await overOwnWrite(entry, step, await draft.scopeOf(step.path)));
    if (carried && isEmptyEntry(carried)) entries.delete(step.path);
    else if (carried) entries.set(step.path, { ...carried, flushed: true });
  }
  const work = { ...past.work, overlay: entries };
  const state = { ...past, work };
  const blobs = await Promise.all(
    [...entries]
      .flatMap(([path, entry]) => (entry === past.work.overlay.get(path) ? [] : blobsOf(entry)))
      .map(async (hash) => ({ hash, bytes: await draft.contents.blob(hash) })),
  );
  return { state, work, blobs, overlay: await staging.open(state, draft.contents) };
}

/** What the session has written since a place, oldest first. A flush and its undo cancel out. */
async function writesSince({ log }: Pick<Services, 'log'>, { session, position }: Place): Promise<FlushStep[]> {
  const standing: { readonly isUndo: boolean; readonly steps: readonly FlushStep[] }[] = [];
  for (const { kind, steps } of (await flushesOf(log, session)).filter((flush) => flush.position > position)) {
    if (kind === 'undo' && standing.at(-1)?.isUndo === false) standing.pop();
    else standing.push({ isUndo: kind === 'undo', steps });
  }
  return standing.flatMap(({ steps }) => steps);
}

/** An entry as it has to be stored so that a write of the session's own is no conflict. One with the user's work stays one. */
async function overOwnWrite(
  entry: OverlayEntry,
  { before, after }: FlushStep,
  scope: FileScope,
): Promise<OverlayEntry> {
  const onTop = await rebaseEntry(entry, after, scope);
  if ('entry' in onTop) return sameData(onTop.entry.accepted, after) ? pendingAgain(entry, after, scope) : entry;
  const earlier = sameData(entry.base, before) ? { entry } : await rebaseEntry(entry, before, scope);
  if ('conflict' in earlier) return entry;
  const staged = await rebaseEntry(earlier.entry, after, scope, 'theirs');
  if ('conflict' in staged) return entry;
  // Nobody has accepted a change that takes back flushed lines.
  const accepted = await mergeContents({ base: before, mine: after, theirs: earlier.entry.accepted }, scope, 'mine');
  return reviseEntry(staged.entry, { accepted: 'content' in accepted ? accepted.content : after }, scope);
}

/** A flush uses up an acceptance. If the user then takes those lines out of their file, the next one must not put them back unasked. */
async function pendingAgain(entry: OverlayEntry, written: Content, scope: FileScope): Promise<OverlayEntry> {
  const pending = await reviseEntry(entry, { accepted: entry.base }, scope);
  return 'entry' in (await rebaseEntry(pending, written, scope)) ? pending : entry;
}
