/* What a model is shown when its quote is not in the file. */
import { bestWindow } from './similarity';

const MAX_SHOWN_LINES = 12;
const MAX_SHOWN_COLUMNS = 200;
const CONTEXT_LINES = 2;
/** A character with its accents. */
const CHARACTER = /^.\p{M}{0,4}/u;

/** Shows the lines of `text` that are most like `wanted`, so that the model can correct its quote. */
export function describeNearest(text: string, wanted: string): string {
  if (text === '') return 'The file is empty.';
  const lines = text.replace(/\n$/, '').split('\n');
  const quoted = wanted.trim().split('\n');
  const best = bestWindow(lines, wanted, Math.min(quoted.length, lines.length));

  // Of a long quote, the part worth showing is where it first goes wrong.
  const wrong = quoted.findIndex((line, index) => line.trim() !== lines[best + index]?.trim());
  const skipped = quoted.length > MAX_SHOWN_LINES - CONTEXT_LINES ? Math.max(0, wrong) : 0;
  const first = Math.max(0, Math.min(best + skipped, lines.length - 1) - CONTEXT_LINES);
  const end = Math.min(best + quoted.length + CONTEXT_LINES, first + MAX_SHOWN_LINES);
  const shown = lines.slice(first, end).map((line, index) => `${first + index + 1}: ${clipLine(line, wanted.trim())}`);

  const missed = quoted.findIndex((line, index) => !lines[best + index]?.includes(line.trim()));
  const difference = unseenDifference(lines[best + missed] ?? '', quoted[missed]?.trim() ?? '');
  const hint = difference === undefined ? '' : `Line ${best + missed + 1} has ${difference}. `;
  return `${hint}Quote it exactly as the file has it. The nearest lines are:\n${shown.join('\n')}`;
}

/** Names the first character that differs, if it is not ASCII: the two lines may then look the same. */
function unseenDifference(line: string, quote: string): string | undefined {
  let [same, tooLong] = [0, quote.length];
  while (tooLong - same > 1) {
    const middle = (same + tooLong) >> 1;
    if (line.includes(quote.slice(0, middle))) same = middle;
    else tooLong = middle;
  }
  const start = same === 0 ? line.search(/\S/) : line.indexOf(quote.slice(0, same));
  // An accent is named with its letter, and half of a surrogate pair is no character.
  if (same > 0 && /[\p{M}\udc00-\udfff]/u.test(line.charAt(start + same) + quote.charAt(same))) same--;
  const [has, given] = [CHARACTER.exec(line.slice(start + same))?.[0], CHARACTER.exec(quote.slice(same))?.[0]];
  if (has === undefined || given === undefined || !/\P{ASCII}/u.test(has + given)) return undefined;
  return `${named(has)} where you quoted ${named(given)}`;
}

function named(character: string): string {
  const codes = Array.from(
    character,
    (each) => `U+${each.codePointAt(0)?.toString(16).toUpperCase().padStart(4, '0')}`,
  );
  return `${JSON.stringify(character)} (${codes.join(' ')})`;
}

/** Cuts a long line down to the part where the start of `wanted` is. */
function clipLine(line: string, wanted: string): string {
  if (line.length <= MAX_SHOWN_COLUMNS) return line;
  const places = [64, 32, 16, 8, 4].map((length) => line.indexOf(wanted.slice(0, length)));
  return partAround(line, places.find((at) => at !== -1) ?? 0, MAX_SHOWN_COLUMNS);
}

/** At most `columns` of a line, from a little before `position` on, with `…` for what is left out. */
export function partAround(line: string, position: number, columns: number): string {
  if (line.length <= columns) return line;
  const start = Math.max(0, Math.min(position, line.length) - columns / 4);
  const end = start + columns;
  const part = line.slice(start, end).replace(/\p{Surrogate}/gu, '');
  return `${start > 0 ? '…' : ''}${part}${end < line.length ? '…' : ''}`;
}
