/* What a review looks like as text: its lines, its margins and its conflict markers. */
import { codePointName } from '../../../../../shared/visible';
import { firstFew } from '../../../../../shared/wording';
import type { ReviewDocument, ReviewLine } from '../../backend';

const signs: Record<ReviewLine['kind'], string> = { context: '', removed: '−', added: '+', note: '' };

/** The review as the editor's text, with exactly one line for each of `lines`. */
export function reviewText({ lines }: ReviewDocument): string {
  // The editor would break a line at these, or ask to remove them. A symbol of the same length keeps word ranges true.
  return lines.map((line) => withoutInvisible(line).replace(/[\r\n\u2028\u2029]/g, '␤')).join('\n') + '\n';
}

/** What stands in for an invisible character, so that it has a width and cannot turn the line round. */
function withoutInvisible({ text, invisible = [] }: ReviewLine): string {
  let [shown, at] = ['', 0];
  for (const [start, end] of invisible) {
    shown += text.slice(at, start) + '▯'.repeat(end - start);
    at = end;
  }
  return shown + text.slice(at);
}

/** What is written after a run of invisible characters: "U+200B", or "U+E0041 and 30 more". */
export function invisibleLabel(run: string): string {
  return firstFew(Array.from(run, codePointName), 2);
}

/** How many digits the review's line numbers need. */
export function numberWidth({ lines }: ReviewDocument): number {
  const highest = lines.reduce((most, line) => Math.max(most, line.oldNumber ?? 0, line.newNumber ?? 0), 0);
  return Math.max(2, String(highest).length);
}

/** What stands before a line: its old number, its new number and its sign. Plain spaces would collapse. */
export function marginOf(line: ReviewLine, width: number, accepted: boolean): string {
  const numbers = [line.oldNumber, line.newNumber].map((number) => String(number ?? '').padStart(width));
  return `${numbers.join(' ')} ${(accepted ? '✓' : signs[line.kind]).padEnd(1)}`.replaceAll(' ', '\u00a0');
}

/** Whole blocks are painted, so that scrolling within one paints nothing. */
const blockLines = 150;

/** The lines to paint while `top` to `bottom` are on screen: their blocks and one on each side, up to but not `to`. */
export function nearScreen(top: number, bottom: number): { from: number; to: number } {
  return {
    from: Math.max(0, Math.floor(top / blockLines) - 1) * blockLines,
    to: (Math.floor(bottom / blockLines) + 2) * blockLines,
  };
}

const conflictMarker = '<<<<<<< ';

/**
 * A conflict's review with both sides in it, from the `merged` text that marks where they collide. A conflict that has
 * no such lines, as when one side deleted the file, keeps its `review`.
 */
export function withBothSides(review: ReviewDocument, merged: string): ReviewDocument {
  const texts = merged.replace(/\r?\n$/, '').split(/\r?\n/);
  if (!texts.some((text) => text.startsWith(conflictMarker))) return review;
  return { ...review, hunks: [], lines: texts.map((text, index) => ({ kind: 'context', text, newNumber: index + 1 })) };
}

/** The line at which a conflict is first seen. */
export function conflictLine({ lines }: ReviewDocument): number {
  return Math.max(
    0,
    lines.findIndex(({ text }) => text.startsWith(conflictMarker)),
  );
}

/** "+4 −3". */
export function lineCounts(change: { readonly added: number; readonly removed: number }): string {
  return `+${change.added} −${change.removed}`;
}
