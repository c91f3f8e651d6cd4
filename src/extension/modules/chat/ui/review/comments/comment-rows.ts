/* Between the rows of an inline review, which interleaves two texts, and the lines that a comment is on. */
import type { CommentPlace, CommentTarget, ReviewDocument, RoundDocument } from '../../../backend';
import type { DrawnLine } from '../long-lines';

/** Rows of a document, from 0 and inclusive. */
export interface Rows {
  readonly first: number;
  readonly last: number;
}

/**
 * The row that a comment is meant for, if nothing is selected. The keys leave the cursor on a change's first row, which
 * is an old line if it has any. What is said there is about the lines that replace those.
 */
export function rowMeant({ lines, hunks }: ReviewDocument, cursor: number): number {
  const hunk = hunks.find(({ start, state }) => start === cursor && state === 'pending');
  const added = hunk ? lines.slice(hunk.start, hunk.end).findIndex(({ kind }) => kind === 'added') : -1;
  return lines[cursor]?.kind === 'removed' && added >= 0 ? cursor + added : cursor;
}

/** What a comment on these rows is on: their staged lines, else their removed ones, else the whole file. */
export function targetOfRows(
  { path, lines, since }: Pick<RoundDocument, 'path' | 'lines' | 'since'>,
  { first, last }: Rows,
): CommentTarget {
  // The editor has one more row, after the last line's ending.
  const chosen: DrawnLine[] = lines.slice(Math.min(first, lines.length - 1), last + 1);
  // A round's removed lines are in no present text, so a comment on them goes on the line that took their place.
  if (since && chosen.every(({ kind }) => kind === 'removed')) {
    const next = lines.findIndex(({ newNumber }, row) => row > last && newNumber !== undefined);
    const row = next >= 0 ? next : lines.findLastIndex(({ newNumber }) => newNumber !== undefined);
    return row >= 0 ? targetOfRows({ path, lines }, { first: row, last: row }) : { path, seen: [] };
  }
  for (const side of ['newNumber', 'oldNumber'] as const) {
    const own = chosen.filter((line) => line[side] !== undefined);
    const [line, endLine] = [own[0]?.[side], own.at(-1)?.[side]];
    if (line === undefined) continue;
    return { path, line, endLine, removed: side === 'oldNumber', seen: own.map(({ text, uncut }) => uncut ?? text) };
  }
  return { path, seen: [] };
}

/** The rows that show a comment's lines. A review that folds those away has the comment on the nearest row before them. */
export function rowsOfPlace({ lines, since }: Pick<RoundDocument, 'lines' | 'since'>, place: CommentPlace): Rows {
  if (place.wholeFile) return { first: 0, last: 0 };
  const [side, { line, endLine }] =
    place.removed && !since ? (['oldNumber', place.removed] as const) : (['newNumber', place] as const);
  const rowOf = (number: number): number =>
    Math.max(
      0,
      lines.findLastIndex((each) => (each[side] ?? Infinity) <= number),
    );
  return { first: rowOf(line), last: rowOf(endLine) };
}

/** Tells whether the lines that a comment quotes are just the removed ones at its place, as they often are in a round. */
export function showsQuote(review: ReviewDocument, comment: CommentPlace & { readonly quote: string }): boolean {
  const { first } = rowsOfPlace(review, comment);
  const hunk = review.hunks.find(({ start, end }) => start <= first && first < end);
  const removed = review.lines.slice(hunk?.start ?? 0, hunk?.end ?? 0).filter(({ kind }) => kind === 'removed');
  return removed.length > 0 && removed.map(({ text }) => text).join('\n') === comment.quote;
}
