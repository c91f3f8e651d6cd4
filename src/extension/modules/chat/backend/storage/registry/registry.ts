/*
 * The per-user registry, which leads every host to a workspace's one store.
 *
 * 1. Whoever opens a workspace first chooses where its store goes, under a lock. Everyone else follows.
 * 2. History follows a rename only where identity is certain.
 * 3. No store is ever overwritten, moved or forgotten here. One that loses its workspace can be relinked.
 * 4. Nothing is written in the workspace.
 */
import { withCatalog } from './catalog';
import { identify } from './identify';
import { anchorOf } from './known-workspace';
import { locate } from './locate';
import { lostAmong } from './lost';
import { relink } from './relink';
import type { LostWorkspace, WorkspaceLocation, WorkspaceQuery } from './workspace-query';

/** Finds the workspace's store and roots, registering it if it is new. */
export function locateWorkspace(query: WorkspaceQuery): Promise<WorkspaceLocation> {
  return withCatalog(query, (catalog) => locate(catalog, query));
}

/**
 * Gives the workspace the history of the one that was at the folder or workspace file `from`, or of the store or backup
 * `from`. The history that it had becomes one of the `lostWorkspaces`.
 */
export function relinkWorkspace(query: WorkspaceQuery, from: string): Promise<WorkspaceLocation> {
  return withCatalog(query, (catalog) => relink(catalog, query, from));
}

/** The histories that the workspace could be relinked to, as theirs is gone or has another. Latest first. */
export function lostWorkspaces(query: WorkspaceQuery): Promise<LostWorkspace[]> {
  return withCatalog(query, async (catalog) => {
    const { known } = await identify(catalog.inUse(), query);
    const others = catalog.all().filter((workspace) => workspace !== known);
    const lost = await lostAmong(catalog, others);
    return lost.map((workspace) => ({ was: anchorOf(workspace).path, store: workspace.store }));
  });
}
