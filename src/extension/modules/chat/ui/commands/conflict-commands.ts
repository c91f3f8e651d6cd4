import * as vscode from 'vscode';
import { overlayUri, type StagedPath } from '../files/uris';
import type { Commands, Target } from './commands';
import type { Parts } from './parts';

const ways = [
  { way: 'mine', label: 'Keep Mine', detail: "Where the two collide, drop the agent's lines." },
  { way: 'agent', label: "Keep the Agent's", detail: 'Where the two collide, stage its lines over yours for review.' },
  { way: 'hand', label: 'Merge by Hand', detail: 'Edit both versions between conflict markers. Saving resolves it.' },
] as const;

type Way = (typeof ways)[number]['way'];

/** Ending a conflict between the user's changes and the staged ones. */
export function conflictCommands({ window, changes, picker, walk }: Parts): Commands {
  async function resolve(target: Target, given?: Way): Promise<void> {
    const { review } = await window.trustedWorkspace();
    const place = await conflictOf(target);
    const way = place && (given ?? (await askWay(place)));
    if (!way) return;
    if (way === 'hand') {
      await vscode.window.showTextDocument(overlayUri(place, 'conflict'), { preview: false });
      return;
    }
    await review.resolve(place.session, place.path, { keep: way });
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
  };
}

async function askWay({ path }: StagedPath): Promise<Way | undefined> {
  const placeHolder = `You and the agent both changed ${path}`;
  return (await vscode.window.showQuickPick(ways, { placeHolder }))?.way;
}
