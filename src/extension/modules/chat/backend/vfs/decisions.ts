/*
 * Accepting and rejecting hunks.
 *
 * 1. Only the selected files, and those linked to them, are merged with the user's files.
 * 2. A file's other hunks only shift, so they keep their shapes and their ids.
 * 3. A moved file is in one place on each side of a decision: never in none, and never in two.
 */
import { GreenroomError } from '../../../../../shared/errors';
import {
  sameContent,
  shiftSpan,
  type Content,
  type Hunk,
  type LineChange,
  type LineSpan,
  type OverlayEntry,
} from '../events/files';
import { allHunks, applyChanges, groupIdOf, reviseEntry, type FileScope } from './hunks';
import { LinkedHunks } from './linked-hunks';
import {
  editsOf,
  emptiedFolders,
  findMoves,
  foldersWithPendingMoves,
  moveIdOf,
  settled,
  withOtherEnds,
  type StagedMove,
} from './moves';
import type { Overlay } from './overlay';
import { ancestorsOf } from './paths';
import { heldAfter } from './rebase';

/** What a person says of a hunk. */
export type HunkDecision = 'accept' | 'reject';

/** Which hunks to decide: the pending ones everywhere, those in or under some paths, or some by id. */
export type HunkSelection =
  { readonly all: true } | { readonly paths: readonly string[] } | { readonly hunks: readonly string[] };

/** Pending hunks of one entry, with the entry as it was before they were decided. */
export interface DecidedHunks {
  readonly entry: OverlayEntry;
  readonly hunks: readonly Hunk[];
}

/** Decides the selected hunks in the draft, with those that cannot be parted from them, and returns them all. */
export async function decide(
  overlay: Overlay,
  decision: HunkDecision,
  selection: HunkSelection,
): Promise<DecidedHunks[]> {
  if ('hunks' in selection) return decideByIds(overlay, decision, selection.hunks);
  const named = await selectByPaths(overlay, 'paths' in selection ? selection.paths : ['']);
  const decided = await decideStored(overlay, decision, named);
  // Changes that the user's file holds have no hunk to be named by, but belong to its path. Nobody has seen them in
  // the review, so they are rejected only when there is nothing else to reject.
  const coversHeld = decision === 'accept' || named.every(({ hunks }) => hunks.length === 0);
  for (const { entry } of coversHeld ? named : []) if (entry.held) await decideHeld(overlay, decision, entry.path);
  return decided;
}

/** Decides hunks by the ids that the overlay stores, or by those that a review shows for a move or a folded file. */
async function decideByIds(overlay: Overlay, decision: HunkDecision, ids: readonly string[]): Promise<DecidedHunks[]> {
  const { stored, inMoves } = await selectByIds(overlay, ids);
  const selected = [...stored];
  const decided: DecidedHunks[] = [];
  for (const { move, edits, hunks, withName } of inMoves) {
    if (decision === 'reject' && !withName) decided.push(await rejectEdits(overlay, move, edits, idsOf(hunks)));
    else if (!withName && pendingOf({ entry: edits, hunks }).hunks.length === 0) continue;
    else if (move.holder !== move.destination) selected.push({ entry: move.holder, hunks: move.holder.pendingHunks });
    else if (decision === 'reject') selected.push({ entry: move.origin, hunks: allHunks(move.origin) });
  }
  decided.push(...(await decideStored(overlay, decision, selected)));

  // Once a move is accepted, its edits are stored hunks, with the ids that they were shown by.
  const edits: DecidedHunks[] = [];
  for (const { move, hunks } of decision === 'accept' ? inMoves : []) {
    const [{ entry }, wanted] = [await overlay.get(move.destination.path), idsOf(hunks)];
    edits.push({ entry, hunks: entry.pendingHunks.filter(({ id }) => wanted.has(id)) });
  }
  return [...decided, ...(await decideStored(overlay, decision, edits))];
}

/** Takes some edits out of a moved file, and leaves the move as it is. */
async function rejectEdits(
  overlay: Overlay,
  { destination, holder }: StagedMove,
  edits: OverlayEntry,
  ids: ReadonlySet<string>,
): Promise<DecidedHunks> {
  const entry = await reopen(overlay, edits, ids);
  const { accepted, staged } = await rejectHunks(entry, ids, await overlay.scopeOf(entry.path));
  overlay.put(await reviseEntry(holder, { accepted }, await overlay.scopeOf(holder.path)));
  await overlay.stage(overlay.entries.get(destination.path) ?? destination, staged);
  overlay.seenFiles.told(entry.path, entry.staged, staged);
  return { entry, hunks: entry.pendingHunks.filter(({ id }) => ids.has(id)) };
}

async function decideStored(
  overlay: Overlay,
  decision: HunkDecision,
  named: readonly DecidedHunks[],
): Promise<DecidedHunks[]> {
  const selected = named.filter(({ hunks }) => hunks.length > 0);
  const selectedPaths = new Set(selected.map(({ entry }) => entry.path));
  const links = new LinkedHunks(overlay, decision);
  const decided = new Map<string, DecidedHunks>();

  for (let round = selected; round.length > 0;) {
    const wholeFiles: OverlayEntry[] = [];
    for (const found of round) {
      const { entry, hunks } =
        decision === 'reject' ? await toReject(overlay, found, round !== selected) : pendingOf(found);
      decided.set(entry.path, { entry, hunks });
      // A move onto another file has hunks by line. Rejecting the last of them takes the moved content away.
      const endsMove =
        decision === 'reject' && entry.movedFrom !== undefined && hunks.length === entry.pendingHunks.length;
      if (endsMove || hunks.some(({ whole }) => whole)) wholeFiles.push(entry);
    }
    round = await links.follow(wholeFiles);
  }

  for (const { entry, hunks } of decided.values()) {
    const [ids, scope] = [idsOf(hunks), await overlay.scopeOf(entry.path)];
    if (decision === 'reject') {
      const after = await rejectHunks(entry, ids, scope);
      overlay.put(settled(after));
      overlay.seenFiles.told(entry.path, entry.staged, after.staged);
      continue;
    }
    // Whoever accepts the old end of a move has not looked at the new one, so any edits made there stay pending.
    const moved = selectedPaths.has(entry.path) ? undefined : links.contentMovedTo(entry);
    overlay.put(
      settled(await (moved ? reviseEntry(entry, { accepted: moved }, scope) : acceptHunks(entry, ids, scope))),
    );
  }
  const folders = decision === 'accept' ? await acceptEmptiedFolders(overlay, [...decided.values()]) : [];
  return [...decided.values(), ...folders].filter(({ hunks }) => hunks.length > 0);
}

function pendingOf({ entry, hunks }: DecidedHunks): DecidedHunks {
  const ids = idsOf(hunks);
  return { entry, hunks: entry.pendingHunks.filter(({ id }) => ids.has(id)) };
}

/** The hunks as pending ones. A path that must follow another goes back whole, whatever lies on top of what. */
async function toReject(overlay: Overlay, { entry, hunks }: DecidedHunks, isLinked: boolean): Promise<DecidedHunks> {
  if (!isLinked || hunks.length === entry.pendingHunks.length)
    return pendingOf({ entry: await reopen(overlay, entry, idsOf(hunks)), hunks });
  const reopened = await reviseEntry(entry, { accepted: entry.base }, await overlay.scopeOf(entry.path));
  return { entry: reopened, hunks: reopened.pendingHunks };
}

/** A moved folder has no hunk of its own in a review. It goes with the last of its files. */
async function acceptEmptiedFolders(overlay: Overlay, decided: readonly DecidedHunks[]): Promise<DecidedHunks[]> {
  const above = new Set(decided.flatMap(({ entry }) => (entry.staged === null ? ancestorsOf(entry.path) : [])));
  const deleted = [...above].filter((path) => overlay.entries.get(path)?.staged === null);
  const inside = await withOtherEnds(overlay, deleted);
  const moves = findMoves(inside);
  const waiting = foldersWithPendingMoves(moves);
  const folders = emptiedFolders(inside, moves).filter(({ path }) => above.has(path) && !waiting.has(path));
  for (const entry of folders)
    overlay.put(await acceptHunks(entry, idsOf(entry.pendingHunks), await overlay.scopeOf(entry.path)));
  return folders.map((entry) => ({ entry, hunks: entry.pendingHunks }));
}

/** Some hunks of a move, as its review shows them. */
interface SelectedInMove {
  readonly move: StagedMove;
  readonly edits: OverlayEntry;
  readonly hunks: readonly Hunk[];
  readonly withName: boolean;
}

async function selectByIds(
  overlay: Overlay,
  wanted: readonly string[],
): Promise<{ stored: DecidedHunks[]; inMoves: SelectedInMove[] }> {
  const ids = new Set(wanted);
  const missing = new Set<string>();
  const take = (id: string): boolean => ids.has(id) && (missing.delete(id) || true);
  const hunksOf = ({ acceptedHunks, pendingHunks }: OverlayEntry): Hunk[] =>
    [acceptedHunks, pendingHunks].flatMap((hunks) => {
      const named = hunks.filter(({ id }) => take(id));
      return missing.size > 0 && hunks.length > 1 && take(groupIdOf(hunks)) ? hunks : named;
    });

  // Only stored hunks have an index. A file that the user has changed has others, so the second look is at every file.
  for (const paths of [overlay.pathsBy('hunk', ids), undefined]) {
    for (const id of ids) missing.add(id);
    const all = await overlay.all(paths);
    const inMoves: SelectedInMove[] = [];
    for (const move of paths ? [] : findMoves(all)) {
      const edits = await editsOf(move, overlay);
      const [hunks, withName] = [hunksOf(edits), take(moveIdOf(move))];
      if (withName || hunks.length > 0) inMoves.push({ move, edits, hunks, withName });
    }
    const taken = new Set(inMoves.flatMap(({ move }) => [move.destination, ...move.left]));
    const stored = all.map(({ entry }) => ({ entry, hunks: hunksOf(entry) })).filter(({ entry }) => !taken.has(entry));
    if (missing.size === 0) return { stored, inMoves };
  }
  throw new GreenroomError(
    'stale',
    `There is no hunk ${[...missing][0] ?? ''}: it was decided, or has changed. Nothing was decided. Look at the changes again.`,
  );
}

async function selectByPaths(overlay: Overlay, wanted: readonly string[]): Promise<DecidedHunks[]> {
  const found = await overlay.within(wanted);
  const filled = new Set(found.flatMap(({ entry }) => [entry.path, ...ancestorsOf(entry.path)]));
  const missing = wanted.find((path) => path !== '' && !filled.has(path));
  if (missing !== undefined)
    throw new GreenroomError('not-found', `Nothing is staged at ${missing}. Nothing was decided.`);
  return found.map(({ entry }) => ({ entry, hunks: entry.pendingHunks }));
}

async function decideHeld(overlay: Overlay, decision: HunkDecision, path: string): Promise<void> {
  const { entry } = await overlay.get(path);
  if (!entry.held || sameContent(entry.held.file, entry.held.withoutPending)) return;
  overlay.put({ ...entry, held: await heldAfter(decision, entry.held, await overlay.scopeOf(path)) });
}

/** Makes the accepted hunks among `ids` pending, which is accepting them in the entry read backwards. */
async function reopen(overlay: Overlay, entry: OverlayEntry, ids: ReadonlySet<string>): Promise<OverlayEntry> {
  if (!entry.acceptedHunks.some(({ id }) => ids.has(id))) return entry;
  const reopened = backwards(await acceptHunks(backwards(entry), ids, await overlay.scopeOf(entry.path)));
  if (reopened.pendingHunks.filter(({ id }) => ids.has(id)).length === ids.size) return reopened;
  throw new GreenroomError(
    'refused',
    `Those accepted lines of ${entry.path} have a newer change on top. Decide that one first.`,
  );
}

function idsOf(hunks: readonly Hunk[]): Set<string> {
  return new Set(hunks.map(({ id }) => id));
}

/** Moves the pending hunks among `ids` into `accepted`. */
async function acceptHunks(entry: OverlayEntry, ids: ReadonlySet<string>, scope: FileScope): Promise<OverlayEntry> {
  const [chosen, rest] = partition(entry.pendingHunks, ids);
  if (chosen.length === 0) return entry;
  const accepted = rest.length === 0 ? entry.staged : await applied(entry.accepted, chosen, entry.staged, scope);
  const pendingHunks = rest.map((hunk) => ({ ...hunk, before: carry(hunk.before, chosen) }));

  const earlier = entry.acceptedHunks;
  if (sameContent(entry.base, accepted) || earlier.some((old) => chosen.some((hunk) => collide(old, hunk)))) {
    // The agent changed accepted lines again, so the old hunk and the new one become one.
    const { acceptedHunks } = await reviseEntry(entry, { accepted, staged: accepted }, scope);
    return { ...entry, accepted, acceptedHunks, pendingHunks };
  }
  const [toBase, fromStaged] = [earlier.map(invert), rest.map(invert)];
  const acceptedHunks = [
    ...earlier.map((hunk) => ({ ...hunk, after: carry(hunk.after, chosen) })),
    ...chosen.map((hunk) => ({ ...hunk, before: carry(hunk.before, toBase), after: carry(hunk.after, fromStaged) })),
  ].sort((a, b) => a.after.start - b.after.start);
  return { ...entry, accepted, acceptedHunks, pendingHunks };
}

/** Takes the pending hunks among `ids` out of `staged`. */
async function rejectHunks(entry: OverlayEntry, ids: ReadonlySet<string>, scope: FileScope): Promise<OverlayEntry> {
  const [chosen, rest] = partition(entry.pendingHunks, ids);
  if (chosen.length === 0) return entry;
  const reverts = chosen.map(invert);
  return {
    ...entry,
    staged: rest.length === 0 ? entry.accepted : await applied(entry.staged, reverts, entry.accepted, scope),
    pendingHunks: rest.map((hunk) => ({ ...hunk, after: carry(hunk.after, reverts) })),
  };
}

function backwards(entry: OverlayEntry): OverlayEntry {
  return {
    ...entry,
    base: entry.staged,
    staged: entry.base,
    acceptedHunks: entry.pendingHunks.map(invert),
    pendingHunks: entry.acceptedHunks.map(invert),
  };
}

function partition(hunks: readonly Hunk[], ids: ReadonlySet<string>): [Hunk[], Hunk[]] {
  return [hunks.filter(({ id }) => ids.has(id)), hunks.filter(({ id }) => !ids.has(id))];
}

function invert(hunk: Hunk): Hunk {
  return { ...hunk, before: hunk.after, after: hunk.before };
}

/** Tells whether a pending hunk touches the lines that an accepted one wrote. */
export function collide(accepted: Hunk, pending: Hunk): boolean {
  const touch = accepted.after.start <= pending.before.end && pending.before.start <= accepted.after.end;
  return touch || accepted.whole === true || pending.whole === true;
}

/** Where `span` lies once `changes`, none of which touches it, are made. */
function carry(span: LineSpan, changes: readonly LineChange[]): LineSpan {
  let [bytes, lines] = [0, 0];
  for (const { before, after } of changes) {
    if (before.end > span.start) break;
    bytes += after.end - after.start - (before.end - before.start);
    lines += after.lines - before.lines;
  }
  return shiftSpan(span, bytes, lines);
}

/** `target` with these changes made, their new lines taken from `source`. */
async function applied(
  target: Content,
  changes: readonly LineChange[],
  source: Content,
  { contents }: FileScope,
): Promise<Content> {
  return contents.file(applyChanges(await contents.bytes(target), changes, await contents.bytes(source)), target);
}
