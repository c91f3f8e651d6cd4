import { isLeaf, type Content } from '../model/content';
import type { OverlayEntry } from '../model/overlay-entry';
import { moveTo } from './moves';
import { ancestorsOf } from './paths';

/** What a person says of a hunk. */
export type HunkDecision = 'accept' | 'reject';

/** Finds the changes that only make sense together: the two ends of a move, and a path and what lies under it. */
export class LinkedHunks {
  private readonly below = new Map<string, OverlayEntry[]>();
  private readonly otherEnd = new Map<string, OverlayEntry>();

  constructor(private readonly entries: ReadonlyMap<string, OverlayEntry>) {
    for (const entry of entries.values()) {
      for (const above of ancestorsOf(entry.path).filter((path) => entries.has(path))) {
        const below = this.below.get(above) ?? [];
        below.push(entry);
        this.below.set(above, below);
      }
      const move = moveTo(entry, entries);
      if (move) this.otherEnd.set(entry.path, move.source).set(move.source.path, entry);
    }
  }

  /** The entries that must be decided the same way as the whole of `entry`. */
  of(entry: OverlayEntry, decision: HunkDecision): OverlayEntry[] {
    const outcome = decision === 'accept' ? entry.staged : entry.accepted;
    const undecided = (other: OverlayEntry): Content => (decision === 'accept' ? other.accepted : other.staged);
    const above = ancestorsOf(entry.path).flatMap((path) => this.entries.get(path) ?? []);
    // An edit of a file whose move is already accepted stands alone.
    const end = entry.accepted === null || entry.staged === null ? this.otherEnd.get(entry.path) : undefined;
    return [
      ...above.filter((other) => clash(other, undecided(other), entry, outcome)),
      ...(this.below.get(entry.path) ?? []).filter((other) => clash(entry, outcome, other, undecided(other))),
      ...(end ? [end] : []),
    ];
  }
}

/** Tells whether one tree cannot hold both: something inside a file, or an old file inside a deleted folder. */
function clash(outer: OverlayEntry, outerContent: Content, inner: OverlayEntry, innerContent: Content): boolean {
  if (innerContent === null) return false;
  return isLeaf(outerContent) || (outerContent === null && outer.base?.kind === 'folder' && inner.base !== null);
}
