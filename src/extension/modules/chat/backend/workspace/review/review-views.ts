/* The files of a review. The two ends of a move are one file, and a generated file is one hunk. */
import { totalLines } from '../../../../../../shared/wording';
import { isUnchanged, sameData, sameMode, type Content, type Hunk, type OverlayEntry } from '../../events/files';
import type { SessionState } from '../../events/session-state';
import { diffSequences, sizeOf, type SequenceChange } from '../../text/sequence-diff';
import { groupIdOf, textLinesOf } from '../../vfs/hunks';
import {
  editsOf,
  emptiedFolders,
  findMoves,
  foldersWithPendingMoves,
  moveIdOf,
  withOtherEnds,
  type StagedMove,
} from '../../vfs/moves';
import type { Overlay, RebasedEntry } from '../../vfs/overlay';
import { withinAnyOf } from '../../vfs/paths';
import { marksOf } from './file-marks';
import { GeneratedFiles } from './generated-files';
import type { HunkView, StagedFileView } from '../views';

/** A path's changes. A move's `entry` is at the new path, and starts from the old one's content. */
export interface ShownFile extends RebasedEntry {
  readonly move?: StagedMove;
  readonly folded?: StagedFileView['folded'];
  /** By its id, the lines that differ in a hunk that a new mode has made of the whole file. */
  readonly besideMode?: ReadonlyMap<string, LineCounts>;
}

type LineCounts = Pick<HunkView, 'added' | 'removed'>;

/** Every entry that has something to review in a session. */
export async function changesIn(overlay: Overlay, state: SessionState): Promise<RebasedEntry[]> {
  return (await overlay.all()).flatMap((rebased) => toReview(rebased, state));
}

/** In an agent's session only its own changes are shown, as if what it inherited were on the disk. */
export function toReview({ entry, conflict }: RebasedEntry, { assignment }: SessionState): RebasedEntry[] {
  const shown = assignment ? { ...entry, base: entry.accepted, acceptedHunks: [] } : entry;
  return isUnchanged(shown) ? [] : [{ entry: shown, conflict }];
}

/** The files to review, sorted by path: all, or those that are or were in and under `paths`. */
export async function shownFiles(
  overlay: Overlay,
  state: SessionState,
  paths: readonly string[] = [''],
): Promise<ShownFile[]> {
  const changes = (await withOtherEnds(overlay, paths)).flatMap((rebased) => toReview(rebased, state));
  const isNamed = withinAnyOf(paths);
  return (await showChanges(changes, overlay)).filter((file) => pathsOf(file).some(isNamed));
}

/** The file that a review has at `path`, or that was moved from there. */
export async function shownFileAt(overlay: Overlay, state: SessionState, path: string): Promise<ShownFile | undefined> {
  const files = overlay.entries.has(path) ? await shownFiles(overlay, state, [path]) : [];
  return files.find((file) => pathsOf(file).includes(path));
}

/** The files that stand for these changes in a review. */
export async function showChanges(changes: readonly RebasedEntry[], overlay: Overlay): Promise<ShownFile[]> {
  const generated = new GeneratedFiles(overlay.files.disk.roots);
  const files: ShownFile[] = [];
  for (const { entry: stored, conflict, move } of joinMoves(changes)) {
    const entry = move ? await editsOf(move, overlay) : stored;
    const canFold = conflict === undefined && (entry.staged ?? entry.base)?.kind === 'file' && !isUnchanged(entry);
    const folded = canFold ? await generated.kindOf(entry.path) : undefined;
    // A marked file must be read, so it is not folded.
    const isFolded = folded !== undefined && (await marksOf(entry, overlay)).length === 0;
    const besideMode = await countBesideMode(entry, overlay);
    files.push({ entry, conflict, besideMode, ...(move && { move }), ...(isFolded && { folded }) });
  }
  return files;
}

/** An entry's `besideMode`. */
export async function countBesideMode(entry: OverlayEntry, overlay: Overlay): Promise<Map<string, LineCounts>> {
  const counts = new Map<string, LineCounts>();
  for (const [before, after, [hunk]] of [
    [entry.base, entry.accepted, entry.acceptedHunks],
    [entry.accepted, entry.staged, entry.pendingHunks],
  ] as const) {
    if (!hunk || !changesMode(before, after)) continue;
    const scope = await overlay.scopeOf(entry.path);
    const changes = sameData(before, after)
      ? []
      : changesBesideMode((await textLinesOf(before, scope)) ?? [], (await textLinesOf(after, scope)) ?? []);
    const sum = (side: keyof SequenceChange): number => changes.reduce((total, each) => total + sizeOf(each[side]), 0);
    counts.set(hunk.id, { added: sum('after'), removed: sum('before') });
  }
  return counts;
}

/** A new mode makes one hunk of a whole file, in which an edit would be lost among lines that only seem to change. */
export function changesMode(before: Content, after: Content): boolean {
  return before?.kind === 'file' && after?.kind === 'file' && !sameMode(before, after);
}

/** The edits in such a hunk, if its bytes differ. The same text in other bytes, as in a new encoding, changes every line. */
export function changesBesideMode(before: readonly string[], after: readonly string[]): readonly SequenceChange[] {
  const changes = diffSequences(before, after);
  const all = { before: { start: 0, end: before.length }, after: { start: 0, end: after.length } };
  return changes.length > 0 ? changes : [all];
}

/** A file's path, and any that it was moved from. */
export function pathsOf({ entry, move }: ShownFile): string[] {
  return [entry, ...(move?.left ?? [])].map(({ path }) => path);
}

/** `changes` without the paths that moves have left. Each destination has its move, and is still as it is stored. */
export function joinMoves(changes: readonly RebasedEntry[]): Omit<ShownFile, 'folded'>[] {
  // A move onto one of the user's files destroys that, which the file's own lines must show.
  const moves = findMoves(changes).filter(({ destination }) => destination.base === null);
  const byDestination = new Map(moves.map((move) => [move.destination, move]));
  const waiting = foldersWithPendingMoves(moves);
  // An emptied folder is accepted with the last move out of it, so it needs a row only if no such move is left.
  const folders = emptiedFolders(changes, moves).filter(({ path, accepted }) => accepted === null || waiting.has(path));
  const hidden = new Set([...moves.flatMap(({ left }) => left), ...folders]);
  return changes.flatMap((each) => (hidden.has(each.entry) ? [] : { ...each, move: byDestination.get(each.entry) }));
}

/** A file as lists show it. */
export async function stagedFileView(
  file: ShownFile,
  overlay: Overlay,
  alsoStagedBy: StagedFileView['alsoStagedBy'],
): Promise<StagedFileView> {
  const { entry, conflict, folded } = file;
  const hunks = shownHunks(file);
  return {
    path: entry.path,
    change: changeOf(file),
    kind: (entry.staged ?? entry.accepted ?? entry.base)?.kind ?? 'file',
    ...totalLines(hunks),
    hunks,
    movedFrom: movedFromOf(file, overlay),
    ...(folded && { folded }),
    marks: await marksOf(entry, overlay),
    conflict,
    alsoStagedBy,
  };
}

function changeOf({ entry: { base, staged }, move }: ShownFile): StagedFileView['change'] {
  if (move) return 'moved';
  if (staged === null) return 'deleted';
  return base === null ? 'added' : 'modified';
}

/** Where a file's content came from, if the review has that path too. */
export function movedFromOf(
  { entry: { path, movedFrom = path, staged }, move }: ShownFile,
  overlay: Overlay,
): string | undefined {
  if (move) return move.origin.path;
  return staged !== null && movedFrom !== path && overlay.entries.has(movedFrom) ? movedFrom : undefined;
}

/** A file's hunks as a person decides them, in the file's order. */
export function shownHunks({ entry, move, folded, besideMode }: ShownFile): HunkView[] {
  const viewsOf = (hunks: readonly Hunk[], state: HunkView['state']): HunkView[] => {
    const views = hunks.map((hunk) => ({ ...hunkView(hunk, state), ...besideMode?.get(hunk.id) }));
    const [first] = views;
    return folded && first ? [{ ...first, id: groupIdOf(hunks), ...totalLines(views) }] : views;
  };
  const edits = [...viewsOf(entry.acceptedHunks, 'accepted'), ...viewsOf(entry.pendingHunks, 'pending')];
  return [...(move ? moveHunks(move) : []), ...edits.sort((a, b) => a.line - b.line)];
}

/** The new name as a hunk, after what was accepted at another new path, if the file was moved on from there. */
function moveHunks(move: StagedMove): HunkView[] {
  const { holder, destination } = move;
  const name = { line: 1, added: 0, removed: 0, move: true } as const;
  if (holder === destination) return [{ ...name, id: moveIdOf(move), state: 'accepted' }];
  const earlier = holder.base === null ? holder.acceptedHunks : [];
  return [
    ...earlier.map(({ id }): HunkView => ({ ...name, id, state: 'accepted' })),
    { ...name, id: moveIdOf(move), state: 'pending' },
  ];
}

/** A hunk as lists show it. */
export function hunkView({ id, before, after }: Hunk, state: HunkView['state']): HunkView {
  return {
    id,
    state,
    line: (state === 'pending' ? before : after).line + 1,
    added: after.lines,
    removed: before.lines,
  };
}
