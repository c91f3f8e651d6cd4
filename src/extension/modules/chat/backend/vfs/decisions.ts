import { GreenroomError } from '../../../../../shared/errors';
import {
  sameContent,
  type Content,
  type Hunk,
  type LineChange,
  type LineSpan,
  type OverlayEntry,
} from '../events/files';
import { applyChanges, reviseEntry, type FileScope } from './hunks';
import type { Overlay } from './overlay';
import { isWithin } from './paths';
import { heldAfter, LinkedHunks, moveTo, type HunkDecision } from './rebase';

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

/* Deciding hunks of one file. The other hunks only shift, so they keep their shapes and their ids. */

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

/** Makes the accepted hunks among `ids` pending again, which is accepting them in the entry read backwards. */
async function reopenHunks(entry: OverlayEntry, ids: ReadonlySet<string>, scope: FileScope): Promise<OverlayEntry> {
  return backwards(await acceptHunks(backwards(entry), ids, scope));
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
function collide(accepted: Hunk, pending: Hunk): boolean {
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
  return { start: span.start + bytes, end: span.end + bytes, line: span.line + lines, lines: span.lines };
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
