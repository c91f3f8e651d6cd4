/* The order in which a review visits changes, and how fast the keys may decide them. */
import { setTimeout as sleep } from 'node:timers/promises';
import type { ReviewDocument, ReviewView, StagedFileView } from '../../backend';

/** Which way to go. */
export type Direction = 'next' | 'previous';

/** A hunk, and the lines that it covers in its review. */
export type PlacedHunk = ReviewDocument['hunks'][number];

/** The hunks that wait for a decision. In a conflict none does: it is resolved first. */
export function pendingHunks(review: ReviewDocument): PlacedHunk[] {
  return review.conflict === undefined ? review.hunks.filter((hunk) => hunk.state === 'pending') : [];
}

/** The pending hunk that covers `line`. */
export function hunkAt(review: ReviewDocument, line: number): PlacedHunk | undefined {
  return pendingHunks(review).find((hunk) => hunk.start <= line && line < hunk.end);
}

/** The nearest pending hunk that lies wholly past `line`. */
export function hunkBeyond(review: ReviewDocument, line: number, direction: Direction): PlacedHunk | undefined {
  const hunks = pendingHunks(review);
  return direction === 'next' ? hunks.find((hunk) => hunk.start > line) : hunks.findLast((hunk) => hunk.end <= line);
}

/** Tells whether `file` waits for a decision or a resolution. */
export function needsReview(file: Pick<StagedFileView, 'conflict' | 'hunks'>): boolean {
  return file.conflict !== undefined || file.hunks.some((hunk) => hunk.state === 'pending');
}

/** The ids of all the hunks that wait for a decision. */
export function pendingIn({ files }: ReviewView): string[] {
  return files.flatMap(({ hunks }) => hunks.filter(({ state }) => state === 'pending').map(({ id }) => id));
}

/** The nearest file past `path` that needs review, going round the end. `path` need not be staged any more. */
export function fileBeyond(
  files: readonly StagedFileView[],
  path: string,
  direction: Direction,
): StagedFileView | undefined {
  const open = files.filter(needsReview);
  if (direction === 'next') return open.find((file) => file.path > path) ?? open[0];
  return open.findLast((file) => file.path < path) ?? open.at(-1);
}

/** The first change or conflict that waits for the user `after` an undo, and did not `before` it. */
export function reopenedBy(
  before: readonly StagedFileView[],
  after: readonly StagedFileView[],
): { readonly path: string; readonly hunk?: string } | undefined {
  const earlier = new Map(before.map((file) => [file.path, file]));
  for (const { path, hunks, conflict } of after) {
    const was = earlier.get(path);
    if (conflict !== undefined && was?.conflict === undefined) return { path };
    const waited = new Set(was?.hunks.filter(({ state }) => state === 'pending').map(({ id }) => id));
    const hunk = hunks.find(({ id, state }) => state === 'pending' && !waited.has(id));
    if (hunk) return { path, hunk: hunk.id };
  }
  return undefined;
}

/** About the time that it takes to notice that another change is on screen. */
const glanceMs = 300;

/** Lets one decision through at a time, with a glance between two, so that a double press decides one hunk. */
export class DoublePressGuard {
  private busy = false;

  constructor(private readonly pause: () => Promise<void> = () => sleep(glanceMs)) {}

  /** Runs `decide`, unless the last decision is under way or only just over. Resolves when the next may start. */
  async run(decide: () => Promise<void>): Promise<void> {
    if (this.busy) return;
    this.busy = true;
    try {
      await decide();
      await this.pause();
    } finally {
      this.busy = false;
    }
  }
}
