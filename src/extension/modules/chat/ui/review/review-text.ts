import type { ReviewDocument, ReviewLine } from '../../backend';

const signs: Record<ReviewLine['kind'], string> = { context: '', removed: '−', added: '+', note: '' };

/** The review as the editor's text, with exactly one line for each of `lines`. */
export function reviewText({ lines }: ReviewDocument): string {
  // The editor would break a line at these, or ask to remove them. A symbol of the same length keeps word ranges true.
  return lines.map(({ text }) => text.replace(/[\r\n\u2028\u2029]/g, '␤')).join('\n') + '\n';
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
