/* Finds a workspace's store, or chooses a place for a new one, and keeps its entry in the registry up to date. */
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import type { WorkspaceRoot } from '../events/files';
import type { WorkspaceCatalog } from './catalog';
import { exists } from './files';
import { identify, recognise } from './identify';
import {
  anchorOf,
  isUntitled,
  type KnownWorkspace,
  type TrackedRoot,
  type WorkspaceLayout,
  type WorkspaceLocation,
  type WorkspaceQuery,
} from './known-workspace';
import {
  freeStore,
  hasLostDatabase,
  isReachable,
  siblingsOf,
  storeTimeOf,
  warnIfShared,
  workspacesIn,
} from './store-folders';
import { movedAlong, findMoved, hasSameFingerprint } from './tracked-path';

/** Finds or makes the entry for the workspace that `query` means, and brings it up to date. */
export async function locate(catalog: WorkspaceCatalog, query: WorkspaceQuery): Promise<WorkspaceLocation> {
  const { layout, known } = await identify(catalog.inUse(), query);
  const reachable = known && (await isReachable(known.store)) ? known : undefined;
  const found = reachable ?? (await findUnlisted(catalog, query, layout));

  if (found && (await hasLostDatabase(found))) catalog.notices.push(vanishedNotice(found));
  if (!found) catalog.notices.push(...(known ? [vanishedNotice(known)] : await suggestRelink(catalog, layout)));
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

/** If the chosen place has a database that no workspace claims, that has lost its identity file, and is used again. */
function newStore(catalog: WorkspaceCatalog, query: WorkspaceQuery, layout: WorkspaceLayout): Promise<string> {
  return freeStore(catalog.baseFor(query, layout), async (store) => {
    const owner = catalog.get(store);
    return owner !== undefined && (!owner.setAside || (await exists(store)));
  });
}

/** A window can find its store without the registry, even if another browser tab or port of the editor made it. */
async function findUnlisted(
  catalog: WorkspaceCatalog,
  query: WorkspaceQuery,
  layout: WorkspaceLayout,
): Promise<KnownWorkspace | undefined> {
  if (query.kind !== 'window') return undefined;
  return recognise(await unlistedIn(catalog, [query.storage, ...(await siblingsOf(query.storage))]), layout);
}

/** Offers a window's earlier store for relinking. After the registry was lost, the CLI may have started a new one. */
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

function vanishedNotice({ store }: KnownWorkspace): string {
  return (
    `This workspace's history was in ${store}, which is gone, so it starts empty. ` +
    'If you have that file or a backup, run: greenroom relink FILE'
  );
}

/** The entry that gives `store` to `layout`, with what is worth keeping from the entry `before`. */
export async function entryFor(
  layout: WorkspaceLayout,
  store: string,
  before: KnownWorkspace | undefined,
  relinked = false,
): Promise<KnownWorkspace> {
  const moved = before !== undefined && anchorOf(before).path !== anchorOf(layout).path;
  return {
    store,
    file: layout.file,
    ...nameRoots(layout, before, relinked),
    updatedAt: before?.updatedAt ?? 0,
    storeSeen: await exists(store),
    cameFrom: moved ? anchorOf(before).path : before?.cameFrom,
    replaced: before && !moved && !layout.file ? await replacedFolder(layout, before) : undefined,
  };
}

/** Tells whether the two would be stored alike. */
function isUnchanged(entry: KnownWorkspace, before: KnownWorkspace | undefined): boolean {
  const stored = (value: KnownWorkspace): unknown => JSON.parse(JSON.stringify(value));
  return before !== undefined && isDeepStrictEqual(stored(entry), stored(before));
}

/** What a host is told of a saved entry. */
export async function locationOf(catalog: WorkspaceCatalog, entry: KnownWorkspace): Promise<WorkspaceLocation> {
  const notices = [...catalog.notices, ...(await warnIfShared(entry.store))];
  const roots: WorkspaceRoot[] = [];
  for (const { name, path: folder } of entry.roots) {
    if (await exists(folder)) roots.push({ name, folder });
    else notices.push(`The folder ${folder} is missing. Bring it back, or remove it from the workspace.`);
  }
  return { store: entry.store, roots, notices };
}

async function replacedFolder(layout: WorkspaceLayout, before: KnownWorkspace): Promise<KnownWorkspace['replaced']> {
  const { fingerprint } = anchorOf(before);
  if (fingerprint === undefined || hasSameFingerprint({ fingerprint }, anchorOf(layout))) return before.replaced;
  return { fingerprint, storeTime: await storeTimeOf(before.store) };
}

type NamedRoots = Pick<KnownWorkspace, 'roots' | 'formerRoots'>;
type RootMatcher = (old: TrackedRoot, root: TrackedRoot) => boolean;

/**
 * Gives each root the name that it had in `before`, or a new one that no root of this workspace ever had. After a
 * relink every path may differ, so `relinked` also matches roots by name.
 */
function nameRoots(layout: WorkspaceLayout, before: KnownWorkspace | undefined, relinked = false): NamedRoots {
  if (!layout.file) return { roots: [{ ...layout.roots[0], name: '' }], formerRoots: [] };
  const unclaimed = new Set(before && [...before.roots, ...before.formerRoots]);
  const taken = new Set([...unclaimed].map((root) => folded(root.name)));
  const claims = new Map<TrackedRoot, TrackedRoot>();
  for (const matches of rootMatchers(layout, before, relinked)) {
    for (const root of layout.roots.filter((root) => !claims.has(root))) {
      const old = [...unclaimed].find((old) => matches(old, root));
      if (!old) continue;
      claims.set(root, old);
      unclaimed.delete(old);
    }
  }

  const named = (root: TrackedRoot): TrackedRoot => {
    const old = claims.get(root);
    // A root that is missing for now keeps the fingerprint by which it will be recognised.
    return old ? { ...old, ...root, name: old.name } : { ...root, name: takeName(root.name, taken) };
  };
  const [first, ...rest] = layout.roots;
  return { roots: [named(first), ...rest.map(named)], formerRoots: [...unclaimed] };
}

/** The ways to tell that a root is an earlier one, surest first. */
function rootMatchers({ file }: WorkspaceLayout, before: KnownWorkspace | undefined, relinked: boolean): RootMatcher[] {
  const oldFile = before?.file;
  const matchers: RootMatcher[] = [hasSameFingerprint, (old, root) => old.path === root.path];
  if (file && oldFile && !isUntitled(file) && !isUntitled(oldFile)) {
    matchers.push((old, root) => movedAlong(old.path, oldFile.path, file.path) === root.path);
  }
  if (relinked) matchers.push((old, root) => old.name === plainName(root.name));
  return matchers;
}

function takeName(wanted: string, taken: Set<string>): string {
  const plain = plainName(wanted);
  let name = plain;
  for (let number = 2; taken.has(folded(name)); number++) name = `${plain}-${number}`;
  taken.add(folded(name));
  return name;
}

/** A name that is one ordinary part of a path on every platform. */
function plainName(wanted: string): string {
  const name = wanted.replace(/[/\\:\p{Cc}]+/gu, '-').trim();
  return /^(\.*|\.git|~)$/i.test(name) ? 'folder' : name;
}

function folded(name: string): string {
  return name.normalize().toLowerCase();
}

/** Those of `workspaces` whose history would not be found by opening their last known path. Latest first. */
export async function lostAmong(
  catalog: WorkspaceCatalog,
  workspaces: readonly KnownWorkspace[],
): Promise<KnownWorkspace[]> {
  const storeAt = new Map(catalog.inUse().map((workspace) => [anchorOf(workspace).path, workspace.store]));
  const lost: KnownWorkspace[] = [];
  for (const workspace of workspaces.toReversed()) {
    const anchor = anchorOf(workspace);
    const reached = storeAt.get(anchor.path) === workspace.store && !isUntitled(anchor) && (await exists(anchor.path));
    if (!reached && (await exists(workspace.store))) lost.push(workspace);
  }
  return lost;
}

/** For a workspace that starts empty: a notice about the history that its user may have expected, if there is any. */
async function suggestRelink(catalog: WorkspaceCatalog, layout: WorkspaceLayout): Promise<string[]> {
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
