import type { WorkspaceCatalog } from './catalog';
import { entryFor, isUnchanged, locationOf } from './entry';
import { exists } from './files';
import { identify } from './identify';
import type { KnownWorkspace, WorkspaceLayout } from './known-workspace';
import { suggestRelink } from './lost';
import { recognise } from './recognise';
import { freeStore, hasLostDatabase, isReachable, siblingsOf, workspacesIn } from './store-folders';
import type { WorkspaceLocation, WorkspaceQuery } from './workspace-query';

/** Finds or makes the entry for the workspace that `query` means, and brings it up to date. */
export async function locate(catalog: WorkspaceCatalog, query: WorkspaceQuery): Promise<WorkspaceLocation> {
  const { layout, known } = await identify(catalog.inUse(), query);
  const reachable = known && (await isReachable(known.store)) ? known : undefined;
  const found = reachable ?? (await findUnlisted(catalog, query, layout));

  if (found && (await hasLostDatabase(found))) catalog.notices.push(vanished(found));
  if (!found) catalog.notices.push(...(known ? [vanished(known)] : await suggestRelink(catalog, layout)));
  // A store that is out of reach stays on record, as it may come back.
  if (known && !reachable) await catalog.save({ ...known, setAside: true });

  const store = found?.store ?? (await newStore(catalog, query, layout));
  const guessed = query.kind === 'around' && (!known || known.guessed);
  const entry = { ...(await entryFor(layout, store, found ?? known)), guessed };
  // Of the multi-root workspaces that share a folder, the CLI follows the one that a window opened last.
  const comesFirst = query.kind === 'window' && layout.file !== undefined;
  await catalog.save(isUnchanged(entry, known) && !comesFirst ? entry : { ...entry, updatedAt: catalog.now() });
  if (query.kind === 'window') await listOtherStores(catalog, query.storage, layout);
  return locationOf(catalog, entry);
}

/** A database in the chosen place that nobody claims has lost its identity file, and so comes back into use. */
function newStore(catalog: WorkspaceCatalog, query: WorkspaceQuery, layout: WorkspaceLayout): Promise<string> {
  return freeStore(catalog.baseFor(query, layout), async (store) => {
    const owner = catalog.get(store);
    return owner !== undefined && (!owner.setAside || (await exists(store)));
  });
}

/** A window can find its store with no help from the home folder, even if another tab or port made it. */
async function findUnlisted(
  catalog: WorkspaceCatalog,
  query: WorkspaceQuery,
  layout: WorkspaceLayout,
): Promise<KnownWorkspace | undefined> {
  if (query.kind !== 'window') return undefined;
  return recognise(await unlistedIn(catalog, [query.storage, ...(await siblingsOf(query.storage))]), layout);
}

/** After the home folder was lost, the CLI may have started a new store before this window could find the old one. */
async function listOtherStores(catalog: WorkspaceCatalog, storage: string, layout: WorkspaceLayout): Promise<void> {
  const other = await recognise(await unlistedIn(catalog, [storage]), layout);
  if (!other) return;
  await catalog.save({ ...other, setAside: true });
  catalog.notices.push(`This workspace has earlier history. To go back to it, run: greenroom relink "${other.store}"`);
}

async function unlistedIn(catalog: WorkspaceCatalog, bases: readonly string[]): Promise<KnownWorkspace[]> {
  const found = await workspacesIn(bases);
  return found
    .filter(({ store, setAside }) => !setAside && !catalog.get(store))
    .sort((a, b) => a.updatedAt - b.updatedAt);
}

function vanished({ store }: KnownWorkspace): string {
  return (
    `This workspace's history was in ${store}, which is gone, so it starts empty. ` +
    'If you have that file or a backup, run: greenroom relink FILE'
  );
}
