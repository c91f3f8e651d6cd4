import { isLeaf, type Content } from '../model/content';
import { GreenroomError } from '../model/errors';
import type { Hunk, OverlayEntry } from '../model/overlay-entry';
import { acceptHunks, rejectHunks, reopenHunks } from './hunk-decisions';
import type { Overlay } from './overlay';
import { ancestorsOf, isWithin } from './paths';

/** Which hunks to decide: the pending ones everywhere, those in or under some paths, or some by id. */
export type HunkSelection =
  { readonly all: true } | { readonly paths: readonly string[] } | { readonly hunks: readonly string[] };

/** What a person says of a hunk. */
export type Decision = 'accept' | 'reject';

/** Pending hunks of one entry, with the entry as it was before they were decided. */
export interface Decided {
  readonly entry: OverlayEntry;
  readonly hunks: readonly Hunk[];
}

/** Decides the selected hunks in the draft, with those that cannot be parted from them, and returns them all. */
export async function decide(overlay: Overlay, decision: Decision, selection: HunkSelection): Promise<Decided[]> {
  const entries = (await overlay.all()).map(({ entry }) => entry);
  const ties = new Ties(entries);
  const chosen = new Map<string, Decided>();
  const queue = select(entries, selection);

  for (const { entry: found, hunks: wanted } of queue) {
    const earlier = chosen.get(found.path);
    const ids = new Set([...(earlier?.hunks ?? []), ...wanted].map(({ id }) => id));
    const current = earlier?.entry ?? found;
    const entry = decision === 'reject' ? await reopen(overlay, current, ids) : current;
    const hunks = entry.pendingHunks.filter(({ id }) => ids.has(id));
    if (hunks.length === (earlier?.hunks.length ?? 0)) continue;
    chosen.set(entry.path, { entry, hunks });
    if (hunks.some((hunk) => hunk.whole)) queue.push(...ties.of(entry, decision));
  }

  for (const { entry, hunks } of chosen.values()) {
    const apply = decision === 'accept' ? acceptHunks : rejectHunks;
    const after = await apply(entry, new Set(hunks.map(({ id }) => id)), await overlay.scopeOf(entry.path));
    overlay.put(after);
    // The model is told what was rejected, so it is taken to know the result.
    if (
      decision === 'reject' &&
      (entry.staged?.kind === 'file' ? entry.staged.hash : undefined) === overlay.seenAt(entry.path)
    ) {
      overlay.see(entry.path, after.staged?.kind === 'file' ? after.staged : undefined, true);
    }
  }
  return [...chosen.values()];
}

function select(entries: readonly OverlayEntry[], selection: HunkSelection): Decided[] {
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

/** Finds the changes that only make sense together: the two ends of a move, and a path and what lies under it. */
class Ties {
  private readonly byPath: Map<string, OverlayEntry>;
  private readonly below = new Map<string, OverlayEntry[]>();
  private readonly otherEnd = new Map<string, OverlayEntry>();

  constructor(entries: readonly OverlayEntry[]) {
    this.byPath = new Map(entries.map((entry) => [entry.path, entry]));
    for (const entry of entries) {
      for (const above of ancestorsOf(entry.path).filter((path) => this.byPath.has(path))) {
        if (!this.below.get(above)?.push(entry)) this.below.set(above, [entry]);
      }
      const source = this.byPath.get(entry.movedFrom ?? entry.path);
      if (entry.movedFrom && source?.staged === null) this.otherEnd.set(entry.path, source).set(source.path, entry);
    }
  }

  /** What must be decided the same way as the whole of `entry`. */
  of(entry: OverlayEntry, decision: Decision): Decided[] {
    const outcome = decision === 'accept' ? entry.staged : entry.accepted;
    const undecided = (other: OverlayEntry): Content => (decision === 'accept' ? other.accepted : other.staged);
    const above = ancestorsOf(entry.path).flatMap((path) => this.byPath.get(path) ?? []);
    const tied = [
      ...above.filter((other) => clash(other, undecided(other), entry, outcome)),
      ...(this.below.get(entry.path) ?? []).filter((other) => clash(entry, outcome, other, undecided(other))),
    ];
    // An edit of a file whose move is already accepted stands alone.
    const end = this.otherEnd.get(entry.path);
    if (end && (entry.accepted === null || entry.staged === null)) tied.push(end);
    return tied.map((other) => ({ entry: other, hunks: decision === 'accept' ? other.pendingHunks : allHunks(other) }));
  }
}

/** Tells whether one tree cannot hold both: something inside a file, or an old file inside a deleted folder. */
function clash(outer: OverlayEntry, outerContent: Content, inner: OverlayEntry, innerContent: Content): boolean {
  if (innerContent === null) return false;
  return isLeaf(outerContent) || (outerContent === null && outer.base?.kind === 'folder' && inner.base !== null);
}
