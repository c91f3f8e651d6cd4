import { noteForModel } from '../../agents/review-notes';
import { sameContent, type Content } from '../../model/content';
import type { FlushStep } from '../../model/flush-step';
import type { OverlayEntry } from '../../model/overlay-entry';
import { pathsInWords } from '../../model/wording';
import { mergeContents, type MergeConflict } from '../../vfs/merge';
import type { Overlay } from '../../vfs/overlay';
import { rebaseEntry } from '../../vfs/rebase';
import { asStep } from '../review-steps';
import type { Services } from '../services';
import type { ReversalOutcome } from './history';
import { findCheckpoint } from './points';
import { flushesSince } from './restore-preview';
import { workAt } from './work-at';

/** Stages, as pending hunks, what takes the files that a session has flushed since a checkpoint back to how it saw them then. */
export async function stageReversal(services: Services, id: string): Promise<ReversalOutcome> {
  const { log, staging } = services;
  const checkpoint = await findCheckpoint(log, id);
  const then = (await log.stateAt(checkpoint.session, checkpoint.position)).work.overlay;
  return staging.transact(checkpoint.session, async (overlay) => {
    const restored = await workAt(services, checkpoint, overlay.contents);
    const newestFirst = new Map<string, FlushStep[]>();
    for (const step of (await flushesSince(log, checkpoint)).flatMap(({ steps }) => steps)) {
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

/** What has been staged since the restore stays. */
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
