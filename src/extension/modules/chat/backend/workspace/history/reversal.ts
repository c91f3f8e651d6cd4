import { clip } from '../../agents/excerpt';
import { note } from '../../agents/review-notes';
import { sameContent, type Content } from '../../model/content';
import type { FlushStep } from '../../model/flush-step';
import { unchangedEntry } from '../../model/overlay-entry';
import { mergeContents, type Conflict } from '../../vfs/merge';
import type { Overlay } from '../../vfs/overlay';
import type { Services } from '../services';
import type { ReversalOutcome } from './history';
import { findCheckpoint } from './points';
import { flushesSince } from './restore-preview';

/** Stages, as pending hunks, the reversal of a session's flushes since a checkpoint. */
export async function stageReversal({ log, staging }: Services, id: string): Promise<ReversalOutcome> {
  const checkpoint = await findCheckpoint(log, id);
  return staging.transact(checkpoint.session, async (overlay) => {
    const newestFirst = new Map<string, FlushStep[]>();
    for (const step of (await flushesSince(log, checkpoint)).flatMap(({ steps }) => steps)) {
      // The user may have put files in a folder that a flush made, so it stays.
      if (step.before === null && step.after?.kind === 'folder') continue;
      newestFirst.set(step.path, [step, ...(newestFirst.get(step.path) ?? [])]);
    }

    const result = { staged: [] as string[], conflicts: [] as string[], explanations: [] as string[] };
    for (const path of [...newestFirst.keys()].sort()) {
      const outcome = await reverse(overlay, path, newestFirst.get(path) ?? []);
      if ('conflict' in outcome) {
        result.conflicts.push(path);
        result.explanations.push(`Can't stage the reversal of ${path}: ${outcome.conflict}. Revert it by hand.`);
      } else if (outcome.changed) result.staged.push(path);
    }
    const paths = clip(result.staged.join(', '), 2000);
    const told = note(`The user staged the reversal of flushed changes to ${paths}. Read before you change them.`);
    return { result, change: overlay.change(result.staged.length > 0 ? [told] : []) };
  });
}

async function reverse(
  overlay: Overlay,
  path: string,
  steps: readonly FlushStep[],
): Promise<{ changed: boolean } | Conflict> {
  const reading = await overlay.userContent(path);
  if ('unreadable' in reading) return { conflict: `it ${reading.unreadable}` };
  const scope = await overlay.scopeOf(path);
  let reversed: Content = reading.content;
  for (const { before, after } of steps) {
    const merged = await mergeContents({ base: after, mine: reversed, theirs: before }, scope);
    if ('conflict' in merged) return { conflict: `${merged.conflict} since the flush` };
    reversed = merged.content;
  }

  // What is staged stays. An entry that collides with the flushes still has its own base, which is what they replaced.
  const { entry, conflict } = await overlay.get(path);
  const merged = await mergeContents({ base: entry.base, mine: reversed, theirs: entry.staged }, scope);
  if ('conflict' in merged) return { conflict: 'other changes to the same lines are staged' };
  if (conflict === undefined && sameContent(merged.content, entry.staged)) return { changed: false };
  await overlay.stage(conflict === undefined ? entry : unchangedEntry(path, reading.content), merged.content);
  return { changed: true };
}
