/*
 * A move as a person reviews it: the new name, and the edits on top.
 *
 * The overlay stores a move as a deletion and a new file. The hunks that a review shows in their place are derived from
 * those entries each time, with ids that follow from their content, so nothing more is stored.
 */
import { remembered } from '../../../../../shared/maps';
import type { OverlayEntry } from '../events/files';
import { hunkIdOf, reviseEntry } from './hunks';
import type { Overlay, RebasedEntry } from './overlay';
import { ancestorsOf } from './paths';

/** A file, link or folder that the agent has moved. */
export interface StagedMove {
  readonly destination: OverlayEntry;
  /** The paths that it has left. There are two if it was moved on after its first move was accepted. */
  readonly left: readonly OverlayEntry[];
  /** The path that the user has it at; or, if they do not have it yet, the one that they accepted it at. */
  readonly origin: OverlayEntry;
  /** Where a flush would leave it now. That is the destination once the move is accepted. */
  readonly holder: OverlayEntry;
}

/** The moves that have both ends among `entries`. A conflict at either end leaves them two files. */
export function findMoves(entries: readonly RebasedEntry[]): StagedMove[] {
  const byOrigin = new Map<string, RebasedEntry[]>();
  for (const each of entries) {
    if (each.entry.movedFrom !== undefined) remembered(byOrigin, each.entry.movedFrom, () => []).push(each);
  }
  for (const each of entries) if (each.entry.staged === null) byOrigin.get(each.entry.path)?.unshift(each);

  return [...byOrigin.values()].flatMap((related): StagedMove[] => {
    const ends = related.map(({ entry }) => entry);
    const left = ends.filter(({ staged }) => staged === null);
    const destination = only(ends.filter(({ staged }) => staged !== null));
    const holder = only(ends.filter(({ accepted }) => accepted !== null));
    const origin = left.find(({ base }) => base !== null) ?? left.find((entry) => entry === holder);
    if (!destination || !holder || !origin || related.some(({ conflict }) => conflict !== undefined)) return [];
    const kinds = new Set([(origin.base ?? origin.accepted)?.kind, holder.accepted?.kind, destination.staged?.kind]);
    return kinds.size === 1 ? [{ destination, left, origin, holder }] : [];
  });
}

function only<Item>(items: readonly Item[]): Item | undefined {
  return items.length === 1 ? items[0] : undefined;
}

/** The entries at and under `paths`, with the other ends of their moves. */
export function withOtherEnds(overlay: Overlay, paths: readonly string[]): Promise<RebasedEntry[]> {
  if (paths.includes('')) return overlay.all();
  const named = [...paths, ...overlay.pathsBy('folder', paths)];
  const origins = [...named, ...named.flatMap((path) => overlay.entries.get(path)?.movedFrom ?? [])];
  return overlay.all([...origins, ...overlay.pathsBy('origin', origins)]);
}

/** The path among the user's files, or else among the accepted ones, that an entry's content stands for. */
export function originOf({ path, base, accepted, movedFrom }: OverlayEntry): string | undefined {
  return movedFrom ?? ((base ?? accepted) === null ? undefined : path);
}

/**
 * The `movedFrom` of a file that arrives at `path`. One that comes home has none, unless its move away was accepted. It
 * then names itself, because all the entries of one file are found by their common origin.
 */
export function originAt(overlay: Overlay, path: string, origin: string | undefined): string | undefined {
  return origin !== path || stopoverOf(overlay, path) !== undefined ? origin : undefined;
}

/** The stopover of the file that came from `origin`, if it has one. */
export function stopoverOf(overlay: Overlay, origin: string): string | undefined {
  return overlay.pathsBy('origin', [origin]).find((other) => isStopover(overlay.entries.get(other)));
}

/** A file that is moved back to its own path has that as its `movedFrom`. This clears it once the move is decided. */
export function settled(entry: OverlayEntry): OverlayEntry {
  const isPending = entry.accepted === null && entry.staged !== null;
  return entry.movedFrom === entry.path && !isPending ? { ...entry, movedFrom: undefined } : entry;
}

/** A stopover is a path that a file is accepted at, and that the agent has since moved it on from or deleted. */
export function isStopover(entry: OverlayEntry | undefined): boolean {
  return entry?.staged === null && entry.accepted !== null;
}

/** The `movedFrom` of an entry that is staged as gone. An accepted move to it stays one, since a flush would make it. */
export function originOnceGone({ base, accepted, movedFrom }: OverlayEntry): string | undefined {
  return base === null && accepted !== null ? movedFrom : undefined;
}

/** The destination as if the file had always been there, so that its hunks are only the edits. */
export async function editsOf({ destination, origin, holder }: StagedMove, overlay: Overlay): Promise<OverlayEntry> {
  const versions = { base: origin.base ?? holder.accepted, accepted: holder.accepted };
  return reviseEntry(destination, versions, await overlay.scopeOf(destination.path));
}

/** The id of the new name as a hunk. A move to any other place has another. */
export function moveIdOf({ origin, destination }: StagedMove): string {
  return hunkIdOf('move', origin.path, destination.path);
}

/** The deleted folders among `entries` that held nothing but what is moved. Those are part of the moves. */
export function emptiedFolders(entries: readonly RebasedEntry[], moves: readonly StagedMove[]): OverlayEntry[] {
  const left = new Set(moves.flatMap((move) => move.left));
  const emptied = new Set([...left].flatMap(({ path }) => ancestorsOf(path)));
  const others = entries.filter(({ entry }) => !left.has(entry));
  const isEmptied = ({ entry, conflict }: RebasedEntry): boolean =>
    emptied.has(entry.path) && entry.base?.kind === 'folder' && entry.staged === null && conflict === undefined;
  const stays = others.filter((each) => !isEmptied(each)).flatMap(({ entry }) => ancestorsOf(entry.path));
  for (const path of stays) emptied.delete(path);
  return others.filter(isEmptied).map(({ entry }) => entry);
}

/** The folders that hold a file whose move out of them is not accepted yet. */
export function foldersWithPendingMoves(moves: readonly StagedMove[]): Set<string> {
  return new Set(moves.flatMap(({ holder }) => (holder.staged === null ? ancestorsOf(holder.path) : [])));
}
