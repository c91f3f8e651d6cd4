import { sameContent } from '../model/content';
import { GreenroomError } from '../model/errors';
import type { Hunk, OverlayEntry } from '../model/overlay-entry';
import { heldAfter } from './held';
import { acceptHunks, rejectHunks, reopenHunks } from './hunk-decisions';
import { reviseEntry } from './hunks';
import { moveTo } from './moves';
import type { Overlay } from './overlay';
import { isWithin } from './paths';
import { LinkedHunks, type HunkDecision } from './ties';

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
  const entries = new Map((await overlay.all()).map(({ entry }) => [entry.path, entry]));
  const named = select([...entries.values()], selection);
  const selected = named.filter(({ hunks }) => hunks.length > 0);
  const decided = new Map<string, DecidedHunks>();
  const ties = new LinkedHunks(entries);

  const take = async (found: OverlayEntry, wanted: readonly Hunk[]): Promise<DecidedHunks> => {
    const ids = new Set(wanted.map(({ id }) => id));
    const entry = decision === 'reject' ? await reopen(overlay, found, ids) : found;
    const taken = { entry, hunks: entry.pendingHunks.filter(({ id }) => ids.has(id)) };
    decided.set(entry.path, taken);
    return taken;
  };
  const tied = new Set<OverlayEntry>();
  const tie = ({ entry, hunks }: DecidedHunks): void => {
    for (const other of hunks.some(({ whole }) => whole) ? ties.of(entry, decision) : []) tied.add(other);
  };
  for (const { entry, hunks } of selected) tie(await take(entry, hunks));
  const asked = new Set(decided.keys());
  // A set's iteration reaches what is added to it meanwhile, so this follows ties to their end.
  for (const entry of tied) tie(await take(entry, decision === 'accept' ? entry.pendingHunks : allHunks(entry)));

  for (const { entry, hunks } of decided.values()) {
    const [ids, scope] = [new Set(hunks.map(({ id }) => id)), await overlay.scopeOf(entry.path)];
    if (decision === 'reject') {
      const after = await rejectHunks(entry, ids, scope);
      overlay.put(after);
      overlay.seenFiles.told(entry.path, entry.staged, after.staged);
      continue;
    }
    // Who accepts the old end of a move has not looked at the new one, so any edits made there stay pending.
    const moved = asked.has(entry.path) ? undefined : moveTo(entry, entries)?.source.accepted;
    overlay.put(await (moved ? reviseEntry(entry, { accepted: moved }, scope) : acceptHunks(entry, ids, scope)));
  }
  // What the user's file holds for now has no hunk to be named by, but belongs to its path. Nobody has seen it in
  // the review, so it is rejected only when there is nothing else to reject.
  const coversHeld = !('hunks' in selection) && (decision === 'accept' || selected.length === 0);
  for (const { entry } of coversHeld ? named : []) {
    const now = entry.held && (await overlay.get(entry.path)).entry;
    const held = now?.held && (await heldAfter(decision, now.held, await overlay.scopeOf(entry.path)));
    if (now?.held && !sameContent(now.held.file, now.held.withoutPending)) overlay.put({ ...now, held });
  }
  return [...decided.values()].filter(({ hunks }) => hunks.length > 0);
}

function select(entries: readonly OverlayEntry[], selection: HunkSelection): DecidedHunks[] {
  if ('hunks' in selection) {
    const ids = new Set(selection.hunks);
    const found = entries.map((entry) => ({ entry, hunks: allHunks(entry).filter(({ id }) => ids.has(id)) }));
    for (const { hunks } of found) for (const { id } of hunks) ids.delete(id);
    const [gone] = ids;
    if (gone === undefined) return found;
    throw new GreenroomError(
      'stale',
      `There is no hunk ${gone}: it was decided, or has changed. Nothing was decided. Look at the changes again.`,
    );
  }
  const paths = 'paths' in selection ? selection.paths : [''];
  const missing = paths.find((path) => path !== '' && !entries.some((entry) => isWithin(entry.path, path)));
  if (missing !== undefined)
    throw new GreenroomError('not-found', `Nothing is staged at ${missing}. Nothing was decided.`);
  return entries
    .filter((entry) => paths.some((path) => isWithin(entry.path, path)))
    .map((entry) => ({ entry, hunks: entry.pendingHunks }));
}

/** Makes the accepted hunks among `ids` pending, so that they can be rejected. */
async function reopen(overlay: Overlay, entry: OverlayEntry, ids: ReadonlySet<string>): Promise<OverlayEntry> {
  const reopened = await reopenHunks(entry, ids, await overlay.scopeOf(entry.path));
  if ([...ids].every((id) => reopened.pendingHunks.some((hunk) => hunk.id === id))) return reopened;
  throw new GreenroomError(
    'refused',
    `Those accepted lines of ${entry.path} have a newer change on top. Decide that one first.`,
  );
}

function allHunks(entry: OverlayEntry): Hunk[] {
  return [...entry.acceptedHunks, ...entry.pendingHunks];
}
