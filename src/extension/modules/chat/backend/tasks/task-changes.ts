/*
 * A task's changes, and how they travel between a worker's overlay and its supervisor's. Nothing here writes the disk.
 *
 * A worker's overlay lies over its supervisor's: what the supervisor has staged is the worker's `accepted`. So a task's
 * changes are its worker's pending hunks, and `accepted` is the base of their three-way merge.
 */
import { unlessFails } from '../../../../../shared/errors';
import { isLeaf, sameContent, type Content, type OverlayEntry } from '../events/files';
import type { SessionState } from '../events/session-state';
import { hashesOf, type Contents } from '../vfs/contents';
import { patchBetween, reviseEntry } from '../vfs/hunks';
import { Overlay } from '../vfs/overlay';
import { ancestorsOf, byPath } from '../vfs/paths';
import { mergeContents } from '../vfs/rebase';

/** Tells whether a worker has changed an entry, or only inherited it. */
function isOwnChange({ accepted, staged }: OverlayEntry): boolean {
  return !sameContent(accepted, staged);
}

/** The entries that a worker has changed, sorted by path. */
export function workerChanges({ work }: SessionState): OverlayEntry[] {
  return [...work.overlay.values()].filter(isOwnChange).sort(byPath);
}

/** Some of a worker's changes as a patch to read, which names a binary file's change without spelling it out. */
export async function readablePatch(changes: readonly OverlayEntry[], contents: Contents): Promise<string> {
  let text = '';
  for (const { path, accepted, staged } of changes) {
    const patch = Buffer.from(await patchBetween(path, accepted, staged, contents)).toString();
    text += patch.replace(/^GIT binary patch\n.*/ms, 'Binary files differ\n');
  }
  return text;
}

const COLLIDES = Symbol('collides');

/** A path that changed under an agent. */
export interface ChangedPath {
  readonly path: string;
  readonly before: Content;
}

/** Merges a worker's changes three ways into `target`. Those that collide are left out, and returned. */
export async function mergeChanges(
  target: Overlay,
  changes: readonly OverlayEntry[],
): Promise<{ changed: ChangedPath[]; conflicts: OverlayEntry[] }> {
  const fits = shapeCheck(target, changes);
  const followed = await followMoves(target, changes);
  const [changed, conflicts]: [ChangedPath[], OverlayEntry[]] = [[], []];
  for (const given of changes) {
    const change = followed.get(given) ?? given;
    const present = change !== COLLIDES && fits(change) ? await entryAt(target, change.path) : undefined;
    const staged = change !== COLLIDES && present ? await replayOn(present.staged, change, target) : undefined;
    if (!present || staged === undefined) conflicts.push(given);
    else if (!sameContent(present.staged, staged)) {
      // The target must hold the bytes itself, since it may outlive the worker.
      for (const hash of hashesOf(staged)) target.contents.add({ hash, bytes: await target.contents.blob(hash) });
      await target.stage({ ...present, movedFrom: given.movedFrom }, staged);
      changed.push({ path: given.path, before: present.staged });
    }
  }
  return { changed, conflicts };
}

/** If a file that the worker moved was changed meanwhile, the change moves with it. If it can't, both paths collide. */
async function followMoves(
  target: Overlay,
  changes: readonly OverlayEntry[],
): Promise<Map<OverlayEntry, OverlayEntry | typeof COLLIDES>> {
  const originOf = ({ path }: OverlayEntry): string => target.entries.get(path)?.movedFrom ?? path;
  const sources = new Map(changes.filter(({ staged }) => staged === null).map((source) => [originOf(source), source]));
  const followed = new Map<OverlayEntry, OverlayEntry | typeof COLLIDES>();
  for (const destination of changes) {
    const source = destination.movedFrom === undefined ? undefined : sources.get(destination.movedFrom);
    if (!source || destination.staged === null) continue;
    const present = (await entryAt(target, source.path))?.staged;
    const staged = present && (await replayOn(present, { ...source, staged: destination.staged }, target));
    followed.set(source, staged ? { ...source, accepted: present } : COLLIDES);
    followed.set(destination, staged ? { ...destination, staged } : COLLIDES);
  }
  return followed;
}

/** Puts a worker's overlay on top of what its supervisor has staged by now. A collision is left for its merge to find. */
export async function catchUp(own: Overlay, supervisor: SessionState): Promise<ChangedPath[]> {
  const above = new Overlay(supervisor.work, own.files, own.contents);
  const changed: ChangedPath[] = [];
  for (const path of new Set([...own.entries.keys(), ...above.entries.keys()])) {
    const [mine, theirs] = [await entryAt(own, path), await entryAt(above, path)];
    if (!mine || !theirs || sameContent(mine.accepted, theirs.staged)) continue;
    const staged = await replayOn(theirs.staged, mine, own);
    if (staged === undefined) continue;
    const entry = isOwnChange(mine) ? { ...theirs, movedFrom: mine.movedFrom } : theirs;
    own.put(await reviseEntry(entry, { accepted: theirs.staged, staged }, await own.scopeOf(path)));
    changed.push({ path, before: mine.staged });
  }
  return changed;
}

/** Notes that the agent has not seen these changes, so that it cannot undo them by rewriting a file without reading it. */
export function markUnseen(overlay: Overlay, changed: readonly ChangedPath[]): void {
  const { seenFiles, contents, entries } = overlay;
  for (const { path, before } of changed) {
    if (seenFiles.at(path) !== undefined || entries.get(path)?.staged?.kind !== 'file') continue;
    seenFiles.wrote(path, before?.kind === 'file' ? before : contents.file(new Uint8Array()));
  }
}

/** What a worker's change makes of `content`; undefined if the two collide. */
async function replayOn(content: Content, change: OverlayEntry, overlay: Overlay): Promise<Content | undefined> {
  const versions = { base: change.accepted, mine: content, theirs: change.staged };
  const merged = await mergeContents(versions, await overlay.scopeOf(change.path));
  return 'conflict' in merged ? undefined : merged.content;
}

/** Undefined where the user's file cannot be read. */
async function entryAt(overlay: Overlay, path: string): Promise<OverlayEntry | undefined> {
  return (await unlessFails(overlay.get(path), 'refused'))?.entry;
}

/** Two paths can collide as well: a file where the target has filled a folder, or the other way round. */
function shapeCheck(target: Overlay, changes: readonly OverlayEntry[]): (change: OverlayEntry) => boolean {
  const changed = new Set(changes.map(({ path }) => path));
  const others = [...target.entries.values()].filter(({ path, staged }) => staged !== null && !changed.has(path));
  const filled = new Set(others.flatMap(({ path }) => ancestorsOf(path)));
  const leaves = new Set(others.filter(({ staged }) => isLeaf(staged)).map(({ path }) => path));
  return ({ path, staged }) =>
    (staged?.kind === 'folder' || !filled.has(path)) &&
    (staged === null || !ancestorsOf(path).some((above) => leaves.has(above)));
}
