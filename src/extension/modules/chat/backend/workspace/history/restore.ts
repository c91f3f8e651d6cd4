/*
 * Going back to an earlier place. `workAt` gives what a session had there, laid over today's files; a restore, a fork and
 * a restore's preview all start from it. A restore leaves flushes on the disk, so `stageReversal` stages their reversal.
 */
import { pathsInWords } from '../../../../../../shared/wording';
import { noteForModel } from '../../agents/notes';
import type { Blob } from '../../events/blob';
import {
  isEmptyEntry,
  sameContent,
  sameData,
  type Content,
  type FlushStep,
  type OverlayEntry,
} from '../../events/files';
import { placeId, type EventRange, type Place } from '../../events/place';
import { conversationOf, type SessionState } from '../../events/session-state';
import type { WorkingState } from '../../events/working-state';
import { eventsIn, subtractRanges } from '../../storage/event-ranges';
import type { SessionLog } from '../../storage/session-log';
import type { Contents } from '../../vfs/contents';
import { reviseEntry, type FileScope } from '../../vfs/hunks';
import { blobsOf, type Overlay } from '../../vfs/overlay';
import { mergeContents, rebaseEntry, type MergeConflict } from '../../vfs/rebase';
import { asStep } from '../review/review-steps';
import { changesIn } from '../review/review-views';
import type { Services } from '../services';
import { flushesIn, type FlushRecord } from './flush-records';
import { findCheckpoint } from './points';
import type { RestorePreview, ReversalOutcome } from './views';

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

/** What a session had at a place, adjusted for what it has flushed since, so that it can go on from there. */
export async function workAt({ log, staging }: Services, place: Place, contents?: Contents): Promise<PastWork> {
  const past = await log.stateAt(place.session, place.position);
  const draft = await staging.open(past, contents);
  const entries = new Map(past.work.overlay);
  for (const step of await writesSince(log, place)) {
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
async function writesSince(log: SessionLog, place: Place): Promise<FlushStep[]> {
  const standing: { readonly isUndo: boolean; readonly steps: readonly FlushStep[] }[] = [];
  for (const { kind, steps } of await flushesAfter(log, place)) {
    if (kind === 'undo' && standing.at(-1)?.isUndo === false) standing.pop();
    else standing.push({ isUndo: kind === 'undo', steps });
  }
  return standing.flatMap(({ steps }) => steps);
}

/** Adjusts an entry so that it does not conflict with the session's own flush. A conflict with the user's work remains. */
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

/** Makes flushed hunks pending again. If the user removes those lines, the next flush must not bring them back unasked. */
async function pendingAgain(entry: OverlayEntry, written: Content, scope: FileScope): Promise<OverlayEntry> {
  const pending = await reviseEntry(entry, { accepted: entry.base }, scope);
  return 'entry' in (await rebaseEntry(pending, written, scope)) ? pending : entry;
}

/** What restoring a checkpoint would do. */
export async function previewRestore(services: Services, id: string): Promise<RestorePreview> {
  const { log, staging } = services;
  const checkpoint = await findCheckpoint(log, id);
  const { session, label } = checkpoint;
  const now = await log.state(session);
  const { state: then, overlay } = await workAt(services, checkpoint);
  const [present, past] = [conversationOf(session, now), conversationOf(session, then)];
  return {
    session,
    label,
    files: changedFiles(await reviewedEntries(await staging.open(now), now), await reviewedEntries(overlay, then)),
    messages: {
      dropped: await countMessages(log, subtractRanges(present, past)),
      restored: await countMessages(log, subtractRanges(past, present)),
    },
    flushes: (await standingFlushesAfter(log, checkpoint)).map((flush) => ({
      place: placeId(flush),
      at: new Date(flush.at).toISOString(),
      paths: flush.written.filter((path) => !flush.leftAlone.includes(path)),
    })),
  };
}

/** A session's flushes after a place that were not undone, oldest first. */
async function standingFlushesAfter(log: SessionLog, place: Place): Promise<FlushRecord[]> {
  return (await flushesAfter(log, place)).filter(({ kind }) => kind === 'standing');
}

async function flushesAfter(log: SessionLog, { session, position }: Place): Promise<FlushRecord[]> {
  return flushesIn(log, { session, after: position, through: (await log.store.head(session))?.position ?? position });
}

async function reviewedEntries(overlay: Overlay, state: SessionState): Promise<WorkingState['overlay']> {
  return new Map((await changesIn(overlay, state)).map(({ entry }) => [entry.path, entry]));
}

function changedFiles(now: WorkingState['overlay'], then: WorkingState['overlay']): RestorePreview['files'] {
  return [...new Set([...now.keys(), ...then.keys()])].sort().flatMap((path): RestorePreview['files'] => {
    const [present, past] = [now.get(path), then.get(path)];
    if (!present || !past) return [{ path, effect: past ? 'restored' : 'dropped' }];
    const same = sameContent(present.staged, past.staged) && sameContent(present.accepted, past.accepted);
    return same ? [] : [{ path, effect: 'changed' }];
  });
}

async function countMessages(log: SessionLog, ranges: readonly EventRange[]): Promise<number> {
  const events = await eventsIn(log, ranges, ['messages-sent', 'response-finished']);
  return events.flatMap((event): unknown[] =>
    event.type === 'messages-sent' ? event.messages.filter(({ from }) => from === 'user') : [event],
  ).length;
}

/** Stages pending hunks that take the files flushed since a checkpoint back to how the session saw them then. */
export async function stageReversal(services: Services, id: string): Promise<ReversalOutcome> {
  const { log, staging } = services;
  const checkpoint = await findCheckpoint(log, id);
  const then = (await log.stateAt(checkpoint.session, checkpoint.position)).work.overlay;
  return staging.transact(checkpoint.session, async (overlay) => {
    const restored = await workAt(services, checkpoint, overlay.contents);
    const newestFirst = new Map<string, FlushStep[]>();
    for (const step of (await standingFlushesAfter(log, checkpoint)).flatMap(({ steps }) => steps)) {
      // The user may have put files in a folder that a flush made, so it stays.
      if (step.before === null && step.after?.kind === 'folder') continue;
      newestFirst.set(step.path, [step, ...(newestFirst.get(step.path) ?? [])]);
    }

    const result = { staged: [] as string[], conflicts: [] as string[], explanations: [] as string[] };
    for (const path of [...newestFirst.keys()].sort()) {
      const wanted = await asItWas(overlay, path, newestFirst.get(path) ?? [], then.get(path));
      const outcome = 'conflict' in wanted ? wanted : await stageOver(overlay, restored.overlay, path, wanted.content);
      if ('conflict' in outcome) {
        result.conflicts.push(path);
        result.explanations.push(`Can't stage the reversal of ${path}: ${outcome.conflict}. Revert it by hand.`);
      } else if (outcome.changed) result.staged.push(path);
    }
    const paths = pathsInWords(result.staged);
    const told = noteForModel(
      `The user staged the reversal of flushed changes to ${paths}. Read before you change them.`,
    );
    const change = overlay.change(result.staged.length > 0 ? [told] : []);
    return { result, change: asStep({ kind: 'restage', what: `staging the reversal of ${paths}` }, change) };
  });
}

/** The user's file without what the `steps` wrote, and with what the checkpoint's `entry` staged. */
async function asItWas(
  overlay: Overlay,
  path: string,
  steps: readonly FlushStep[],
  entry: OverlayEntry | undefined,
): Promise<{ content: Content } | MergeConflict> {
  const reading = await overlay.userContent(path);
  if ('unreadable' in reading) return { conflict: `it ${reading.unreadable}` };
  const scope = await overlay.scopeOf(path);
  let content: Content = reading.content;
  for (const { before, after } of steps) {
    const merged = await mergeContents({ base: after, mine: content, theirs: before }, scope);
    if ('conflict' in merged) return { conflict: `${merged.conflict} since the flush` };
    content = merged.content;
  }
  const rebased = entry && (await rebaseEntry(entry, content, scope));
  if (rebased && 'conflict' in rebased) return { conflict: `${rebased.conflict} since the checkpoint` };
  return { content: rebased ? rebased.entry.staged : content };
}

/** Stages `wanted`, merged with whatever has been staged since the restore. */
async function stageOver(
  overlay: Overlay,
  restored: Overlay,
  path: string,
  wanted: Content,
): Promise<{ changed: boolean } | MergeConflict> {
  const { entry, conflict } = await overlay.get(path);
  if (conflict !== undefined) return { conflict };
  const base = (await restored.get(path)).entry.staged;
  const merged = await mergeContents({ base, mine: entry.staged, theirs: wanted }, await overlay.scopeOf(path));
  if ('conflict' in merged) return { conflict: 'other changes to the same lines are staged' };
  // The restore itself has staged the lines that collide with a flush.
  if (sameContent(merged.content, entry.staged))
    return { changed: sameContent(base, wanted) && !sameContent(base, entry.base) };
  await overlay.stage(entry, merged.content);
  return { changed: true };
}
