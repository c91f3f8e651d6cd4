import { remembered } from '../../../../../shared/maps';
import { isLeaf, type Content, type Hunk, type OverlayEntry } from '../events/files';
import { allHunks } from './hunks';
import { isStopover } from './moves';
import type { Overlay } from './overlay';
import { ancestorsOf } from './paths';
import { moveTo } from './rebase';

/** Finds the changes that only make sense together: the two ends of a move, and a path and what lies under it. */
export class LinkedHunks {
  /** The entries that it has looked at. */
  private readonly entries = new Map<string, OverlayEntry>();
  private readonly byOrigin = new Map<string, Map<string, OverlayEntry>>();
  private readonly linked = new Set<string>();

  constructor(
    private readonly overlay: Overlay,
    private readonly decision: 'accept' | 'reject',
  ) {}

  /** What must be decided the same way as these whole files, leaving out what it has returned before. */
  async follow(wholeFiles: readonly OverlayEntry[]): Promise<{ entry: OverlayEntry; hunks: readonly Hunk[] }[]> {
    if (wholeFiles.length === 0) return [];
    const taken = new Map(wholeFiles.map((entry) => [entry.path, entry]));
    const { overlay } = this;
    const near = await overlay.all([
      ...overlay.pathsBy('folder', taken.keys()),
      ...overlay.pathsBy('origin', [...taken.keys(), ...wholeFiles.flatMap(({ movedFrom }) => movedFrom ?? [])]),
    ]);
    for (const { entry } of near) {
      this.entries.set(entry.path, entry);
      if (entry.movedFrom !== undefined)
        remembered(this.byOrigin, entry.movedFrom, () => new Map()).set(entry.path, entry);
    }

    const found: OverlayEntry[] = [];
    for (const entry of wholeFiles) {
      for (const above of ancestorsOf(entry.path)) {
        const outer = await this.entryAt(above);
        if (outer && clash(outer, this.undecided(outer), entry, this.outcome(entry))) found.push(outer);
      }
      const source = await this.sourceOf(entry);
      // An edit of a file whose move is already accepted stands alone.
      const stopovers = this.acrossStopover(entry);
      const isPending = entry.accepted === null || (this.decision === 'reject' && isStopover(source));
      if (source && isPending && stopovers.length === 0) found.push(source);
      found.push(...stopovers);
    }
    for (const { entry } of near) {
      const above = ancestorsOf(entry.path).flatMap((path) => taken.get(path) ?? []);
      const isInTheWay = above.some((outer) => clash(outer, this.outcome(outer), entry, this.undecided(entry)));
      const source = await this.sourceOf(entry);
      if (isInTheWay || (source && taken.has(source.path))) found.push(entry);
    }

    const fresh = found.filter(({ path }) => !this.linked.has(path) && this.linked.add(path));
    // What was accepted at either end before a move that is still pending is no part of that move.
    const takesAll = (entry: OverlayEntry): boolean =>
      this.decision === 'reject' && !isStopover(entry) && !(entry.movedFrom !== undefined && entry.accepted === null);
    return fresh.map((entry) => ({ entry, hunks: takesAll(entry) ? allHunks(entry) : entry.pendingHunks }));
  }

  /** What is accepted at the path that `destination` was last moved from, if anything still is. */
  contentMovedTo(destination: OverlayEntry): Content | undefined {
    const [stopover] = destination.staged === null ? [] : this.acrossStopover(destination);
    return (stopover ?? moveTo(destination, this.entries)?.source)?.accepted;
  }

  /** For a file that was moved again after its move was accepted: given its stopover, its new path; given that, its stopover. */
  private acrossStopover(entry: OverlayEntry): OverlayEntry[] {
    const others = entry.movedFrom === undefined ? [] : [...(this.byOrigin.get(entry.movedFrom)?.values() ?? [])];
    if (isStopover(entry)) return others.filter(({ accepted, staged }) => accepted === null && staged !== null);
    return entry.accepted === null ? others.filter(isStopover) : [];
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
