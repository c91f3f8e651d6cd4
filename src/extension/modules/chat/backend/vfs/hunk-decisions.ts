/* Deciding hunks of one file. The other hunks only shift, so they keep their shapes and their ids. */
import { sameContent, type Content } from '../model/content';
import type { LineChange, LineSpan } from '../model/line-change';
import type { Hunk, OverlayEntry } from '../model/overlay-entry';
import { reviseEntry, type FileScope } from './hunks';
import { applyChanges } from './splice';

/** Moves the pending hunks among `ids` into `accepted`. */
export async function acceptHunks(
  entry: OverlayEntry,
  ids: ReadonlySet<string>,
  scope: FileScope,
): Promise<OverlayEntry> {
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
export async function rejectHunks(
  entry: OverlayEntry,
  ids: ReadonlySet<string>,
  scope: FileScope,
): Promise<OverlayEntry> {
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
export async function reopenHunks(
  entry: OverlayEntry,
  ids: ReadonlySet<string>,
  scope: FileScope,
): Promise<OverlayEntry> {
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
