/*
 * Accepting and rejecting hunks.
 *
 * 1. Only the selected files, and those linked to them, are merged with the user's files.
 * 2. A file's other hunks only shift, so they keep their shapes and their ids.
 */
import { GreenroomError } from '../../../../../shared/errors';
import {
  isLeaf,
  sameContent,
  shiftSpan,
  type Content,
  type Hunk,
  type LineChange,
  type LineSpan,
  type OverlayEntry,
} from '../events/files';
import { allHunks, applyChanges, reviseEntry, type FileScope } from './hunks';
import type { Overlay } from './overlay';
import { ancestorsOf } from './paths';
import { heldAfter, moveTo } from './rebase';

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
  const named =
    'hunks' in selection
      ? await selectByIds(overlay, selection.hunks)
      : await selectByPaths(overlay, 'paths' in selection ? selection.paths : ['']);
  const selected = named.filter(({ hunks }) => hunks.length > 0);
  const selectedPaths = new Set(selected.map(({ entry }) => entry.path));
  const links = new LinkedHunks(overlay, decision);
  const decided = new Map<string, DecidedHunks>();

  for (let round = selected; round.length > 0;) {
    const wholeFiles: OverlayEntry[] = [];
    for (const found of round) {
      const ids = idsOf(found.hunks);
      const entry = decision === 'reject' ? await reopen(overlay, found.entry, ids) : found.entry;
      const hunks = entry.pendingHunks.filter(({ id }) => ids.has(id));
      decided.set(entry.path, { entry, hunks });
      if (hunks.some(({ whole }) => whole)) wholeFiles.push(entry);
    }
    round = await links.follow(wholeFiles);
  }

  for (const { entry, hunks } of decided.values()) {
    const [ids, scope] = [idsOf(hunks), await overlay.scopeOf(entry.path)];
    if (decision === 'reject') {
      const after = await rejectHunks(entry, ids, scope);
      overlay.put(after);
      overlay.seenFiles.told(entry.path, entry.staged, after.staged);
      continue;
    }
    // Whoever accepts the old end of a move has not looked at the new one, so any edits made there stay pending.
    const moved = selectedPaths.has(entry.path) ? undefined : moveTo(entry, links.entries)?.source.accepted;
    overlay.put(await (moved ? reviseEntry(entry, { accepted: moved }, scope) : acceptHunks(entry, ids, scope)));
  }
  // Changes that the user's file holds have no hunk to be named by, but belong to its path. Nobody has seen them in
  // the review, so they are rejected only when there is nothing else to reject.
  const coversHeld = !('hunks' in selection) && (decision === 'accept' || selected.length === 0);
  for (const { entry } of coversHeld ? named : []) if (entry.held) await decideHeld(overlay, decision, entry.path);
  return [...decided.values()].filter(({ hunks }) => hunks.length > 0);
}

async function selectByIds(overlay: Overlay, wanted: readonly string[]): Promise<DecidedHunks[]> {
  const ids = new Set(wanted);
  let gone: string | undefined;
  // A file that the user has changed has other hunks than were stored, so the second look is at every file.
  for (const paths of [overlay.pathsBy('hunk', ids), undefined]) {
    const found = (await overlay.all(paths)).map(({ entry }) => ({
      entry,
      hunks: allHunks(entry).filter(({ id }) => ids.has(id)),
    }));
    const foundIds = idsOf(found.flatMap(({ hunks }) => hunks));
    gone = wanted.find((id) => !foundIds.has(id));
    if (gone === undefined) return found;
  }
  throw new GreenroomError(
    'stale',
    `There is no hunk ${gone}: it was decided, or has changed. Nothing was decided. Look at the changes again.`,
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

/** Finds the changes that only make sense together: the two ends of a move, and a path and what lies under it. */
class LinkedHunks {
  /** The entries that it has looked at. */
  readonly entries = new Map<string, OverlayEntry>();
  private readonly linked = new Set<string>();

  constructor(
    private readonly overlay: Overlay,
    private readonly decision: HunkDecision,
  ) {}

  /** What must be decided the same way as these whole files, leaving out what it has returned before. */
  async follow(wholeFiles: readonly OverlayEntry[]): Promise<DecidedHunks[]> {
    if (wholeFiles.length === 0) return [];
    const taken = new Map(wholeFiles.map((entry) => [entry.path, entry]));
    const { overlay } = this;
    const near = await overlay.all([
      ...overlay.pathsBy('folder', taken.keys()),
      ...overlay.pathsBy('origin', taken.keys()),
    ]);
    for (const { entry } of near) this.entries.set(entry.path, entry);

    const found: OverlayEntry[] = [];
    for (const entry of wholeFiles) {
      for (const above of ancestorsOf(entry.path)) {
        const outer = await this.entryAt(above);
        if (outer && clash(outer, this.undecided(outer), entry, this.outcome(entry))) found.push(outer);
      }
      const source = await this.sourceOf(entry);
      // An edit of a file whose move is already accepted stands alone.
      if (source && entry.accepted === null) found.push(source);
    }
    for (const { entry } of near) {
      const above = ancestorsOf(entry.path).flatMap((path) => taken.get(path) ?? []);
      const isInTheWay = above.some((outer) => clash(outer, this.outcome(outer), entry, this.undecided(entry)));
      const source = await this.sourceOf(entry);
      if (isInTheWay || (source && taken.has(source.path))) found.push(entry);
    }

    const fresh = found.filter(({ path }) => !this.linked.has(path) && this.linked.add(path));
    return fresh.map((entry) => ({ entry, hunks: this.decision === 'accept' ? entry.pendingHunks : allHunks(entry) }));
  }

  /** The other end of the move that ends at `destination`. */
  private async sourceOf(destination: OverlayEntry): Promise<OverlayEntry | undefined> {
    if (destination.movedFrom !== undefined) await this.entryAt(destination.movedFrom);
    return moveTo(destination, this.entries)?.source;
  }

  private async entryAt(path: string): Promise<OverlayEntry | undefined> {
    const { entries, overlay } = this;
    if (!entries.has(path) && overlay.entries.has(path)) entries.set(path, (await overlay.get(path)).entry);
    return entries.get(path);
  }

  /** What a path holds once it is decided, on the side that the decision changes. */
  private outcome({ accepted, staged }: OverlayEntry): Content {
    return this.decision === 'accept' ? staged : accepted;
  }

  /** What it holds on that side while it is not. */
  private undecided({ accepted, staged }: OverlayEntry): Content {
    return this.decision === 'accept' ? accepted : staged;
  }
}

/** Tells whether one tree cannot hold both: something inside a file, or an old file inside a deleted folder. */
function clash(outer: OverlayEntry, outerContent: Content, inner: OverlayEntry, innerContent: Content): boolean {
  if (innerContent === null) return false;
  return isLeaf(outerContent) || (outerContent === null && outer.base?.kind === 'folder' && inner.base !== null);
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
