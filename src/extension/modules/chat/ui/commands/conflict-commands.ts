import * as vscode from 'vscode';
import { saveStagedEdits } from '../files/tabs';
import type { StagedPath } from '../files/uris';
import { notify } from '../notifications';
import { mergeOf } from '../review/hand-merges';
import type { Commands, Target } from './commands';
import type { WindowParts } from './parts';

const conflictChoices = [
  { way: 'mine', label: 'Keep Mine', detail: "Where the two collide, drop the agent's lines." },
  { way: 'agent', label: "Keep the Agent's", detail: 'Where the two collide, stage its lines over yours for review.' },
  {
    way: 'hand',
    label: 'Merge by Hand',
    detail: 'Edit both versions between conflict markers, then choose Finish Merge.',
  },
] as const;

type ConflictChoice = (typeof conflictChoices)[number]['way'];

/** Ending a conflict between the user's changes and the staged ones. */
export function conflictCommands({ window, changes, picker, walk, merges }: WindowParts): Commands {
  async function resolve(target: Target, given?: ConflictChoice): Promise<void> {
    const { review } = await window.trustedWorkspace();
    const place = await conflictOf(target);
    const way = place && (given ?? (await askConflictChoice(place)));
    if (!way) return;
    await saveStagedEdits(place.session);
    if (way === 'hand') return merges.open(place);
    await review.resolve(place.session, place.path, { keep: way });
    await merges.putAside(place);
    await showResult(place);
  }

  async function showResult(place: StagedPath): Promise<void> {
    changes.refresh();
    if (!(await walk.enter(place))) await walk.leave(place, 'next');
  }

  async function conflictOf(target: Target): Promise<StagedPath | undefined> {
    const [question, none] = ['Resolve which conflict?', 'There are no conflicts.'];
    const session = await picker.session(target, { fits: (view) => view.conflicts > 0, question, none });
    if (session === undefined) return undefined;
    const picked = await picker.file(
      { ...target, session },
      { fits: (file) => file.conflict !== undefined, question, none },
    );
    return picked && { session, path: picked.file.path };
  }

  return {
    resolveConflict: (target) => resolve(target),
    keepMine: (target) => resolve(target, 'mine'),
    keepAgents: (target) => resolve(target, 'agent'),
    mergeByHand: (target) => resolve(target, 'hand'),

    async finishMerge(target) {
      const place = mergeIn(target);
      if (!place) return;
      await merges.finish(place);
      await showResult(place);
    },

    async discardMerge(target) {
      const place = mergeIn(target);
      if (place && (await merges.discard(place))) await walk.enter(place);
    },
  };
}

function mergeIn({ session, path }: Target): StagedPath | undefined {
  if (session !== undefined && path !== undefined) return { session, path };
  const place = mergeOf(vscode.window.activeTextEditor?.document.uri);
  if (!place) notify('info', 'No merge is in front. Run Resolve Conflict, and choose Merge by Hand.');
  return place;
}

async function askConflictChoice({ path }: StagedPath): Promise<ConflictChoice | undefined> {
  const placeHolder = `You and the agent both changed ${path}`;
  return (await vscode.window.showQuickPick(conflictChoices, { placeHolder }))?.way;
}
