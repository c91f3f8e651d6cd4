import path from 'node:path';
import type { WorkspaceCatalog } from './catalog';
import { exists } from './files';
import { anchorOf, isUntitled, type KnownWorkspace, type WorkspaceLayout } from './known-workspace';
import { findMoved, hasSameFingerprint } from './place';

/** Those of `workspaces` that have history which opening their last known path would not reach. Latest first. */
export async function lostAmong(
  catalog: WorkspaceCatalog,
  workspaces: readonly KnownWorkspace[],
): Promise<KnownWorkspace[]> {
  const heirs = new Map(catalog.inUse().map((workspace) => [anchorOf(workspace).path, workspace.store]));
  const lost: KnownWorkspace[] = [];
  for (const workspace of workspaces.toReversed()) {
    const anchor = anchorOf(workspace);
    const reached = heirs.get(anchor.path) === workspace.store && !isUntitled(anchor) && (await exists(anchor.path));
    if (!reached && (await exists(workspace.store))) lost.push(workspace);
  }
  return lost;
}

/** For a workspace that starts with no history: a word on the history that its user may have expected. */
export async function suggestRelink(catalog: WorkspaceCatalog, layout: WorkspaceLayout): Promise<string[]> {
  const anchor = anchorOf(layout);
  const known = catalog.inUse();
  const suggest = (whose: string, { store }: KnownWorkspace): string[] => [
    `This workspace starts with no history. To give it that of ${whose}, run: greenroom relink "${store}"`,
  ];

  const successor = known.findLast(({ replaced }) => hasSameFingerprint(replaced, anchor));
  if (successor) return suggest(`${anchorOf(successor).path}, where it once was`, successor);

  const predecessor = known.findLast((workspace) => anchorOf(workspace).path === anchor.path);
  const movedTo = predecessor && (await findMoved(anchorOf(predecessor)));
  if (movedTo) return suggest(`the one that moved from here to ${movedTo.path}`, predecessor);

  const namesakes = known.filter((workspace) => path.basename(anchorOf(workspace).path) === path.basename(anchor.path));
  const [lost] = await lostAmong(catalog, namesakes);
  return lost ? suggest(`${anchorOf(lost).path}, which is gone`, lost) : [];
}
