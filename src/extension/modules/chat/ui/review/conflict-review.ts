import type { ReviewDocument } from '../../backend';

const marker = '<<<<<<< ';

/**
 * A conflict's review with both sides in it, from the `merged` text that marks where they collide. A conflict that has
 * no such lines, as when one side deleted the file, keeps its `review`.
 */
export function withBothSides(review: ReviewDocument, merged: string): ReviewDocument {
  const texts = merged.replace(/\r?\n$/, '').split(/\r?\n/);
  if (!texts.some((text) => text.startsWith(marker))) return review;
  return { ...review, hunks: [], lines: texts.map((text, index) => ({ kind: 'context', text, newNumber: index + 1 })) };
}

/** The line at which a conflict is first seen. */
export function conflictLine({ lines }: ReviewDocument): number {
  return Math.max(
    0,
    lines.findIndex(({ text }) => text.startsWith(marker)),
  );
}
