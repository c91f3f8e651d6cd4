import { GreenroomError } from '../model/errors';
import { isBlank } from './indentation';
import { lineNumberAt } from './lines';
import { describeNearest } from './nearest';
import { Restyler } from './restyle';
import type { IndexRange } from './sequence-diff';

/** A change to a file, as the model asks for it. */
export interface TextEdit {
  readonly oldText: string;
  readonly newText: string;
  readonly replaceAll?: boolean;
}

/** A range of a text and what takes its place. */
export interface Replacement extends IndexRange {
  readonly text: string;
}

/** Which blanks a search overlooks. Each level includes those before it. */
const LENIENCIES = ['trailing', 'indentation', 'inner'] as const;
type Leniency = (typeof LENIENCIES)[number];

const MAX_NAMED_MATCHES = 10;
const SPACE = 0x20;

/** Finds where an edit applies, at the strictest level that matches at all. Every text has LF endings. */
export function findReplacements(text: string, edit: TextEdit): Replacement[] {
  const found = findAtAnyLevel(text, edit) ?? findWithoutLastBlankLine(text, edit);
  if (found) return found;
  throw new GreenroomError('invalid', `the text to replace was not found. ${describeNearest(text, edit.oldText)}`);
}

/** Models close a quote with a blank line that the file lacks. One that both texts end in is no part of the change. */
function findWithoutLastBlankLine(text: string, edit: TextEdit): Replacement[] | undefined {
  const { oldText, newText } = edit;
  if (!oldText.endsWith('\n\n') || !newText.endsWith('\n\n') || oldText.trim() === '') return undefined;
  return findAtAnyLevel(text, { ...edit, oldText: oldText.slice(0, -1), newText: newText.slice(0, -1) });
}

function findAtAnyLevel(text: string, edit: TextEdit): Replacement[] | undefined {
  const { oldText, newText } = edit;
  const exact = choose(text, edit, occurrences(text, oldText, edit));
  if (exact.length > 0) return replaceExact(text, edit, exact);

  // Models quote a last line with a newline, whether it has one or not.
  const padded = text.endsWith('\n') ? text : `${text}\n`;
  for (const leniency of oldText.trim() === '' ? [] : LENIENCIES) {
    const matches = choose(text, edit, lenientOccurrences(padded, edit, leniency));
    if (matches.length === 0) continue;
    const restyler = new Restyler(text, oldText, newText);
    return matches.map(({ start, end }) => {
      const fresh = restyler.restyle(padded.slice(start, end), isLineEdge(text[start - 1]));
      return { start, end: Math.min(end, text.length), text: end > text.length ? fresh.replace(/\n$/, '') : fresh };
    });
  }
  return undefined;
}

/** A line that is quoted with too little indentation still matches exactly, but the lines added to it need the rest. */
function replaceExact(text: string, { oldText, newText }: TextEdit, matches: readonly IndexRange[]): Replacement[] {
  const spansLines = (quote: string): boolean => /\n./.test(quote);
  const growsLine = isBlank(oldText[0]) && oldText.trim() !== '' && !spansLines(oldText) && spansLines(newText);
  if (!growsLine) return matches.map(({ start, end }) => ({ start, end, text: newText }));

  const restyler = new Restyler(text, oldText, newText);
  return matches.map(({ start, end }) => {
    let lineStart = start;
    while (isBlank(text[lineStart - 1])) lineStart--;
    if (lineStart === start || !isLineEdge(text[lineStart - 1])) return { start, end, text: newText };
    return { start: lineStart, end, text: restyler.restyle(text.slice(lineStart, end), true) };
  });
}

function choose(text: string, edit: TextEdit, matches: Iterable<IndexRange>): IndexRange[] {
  const chosen: IndexRange[] = [];
  for (const match of matches) {
    if (edit.replaceAll && match.start < (chosen.at(-1)?.end ?? 0)) continue;
    chosen.push(match);
    if (!edit.replaceAll && chosen.length > MAX_NAMED_MATCHES) break;
  }
  if (edit.replaceAll || chosen.length < 2) return chosen;

  const lines = [...new Set(chosen.slice(0, MAX_NAMED_MATCHES).map(({ start }) => lineNumberAt(text, start)))];
  const count = chosen.length > MAX_NAMED_MATCHES ? `more than ${MAX_NAMED_MATCHES}` : chosen.length;
  throw new GreenroomError(
    'invalid',
    `the text to replace is ambiguous: it matches ${count} places, at ${lines.length > 1 ? 'lines' : 'line'} ` +
      `${lines.join(', ')}. Quote more of the text around the one you mean, or replace all of them.`,
  );
}

/** For a single replacement, overlapping occurrences count too, since they make it ambiguous. */
function* occurrences(text: string, wanted: string, { replaceAll }: TextEdit): Generator<IndexRange> {
  const step = replaceAll ? wanted.length : 1;
  for (let start = text.indexOf(wanted); start !== -1; start = text.indexOf(wanted, start + step)) {
    yield { start, end: start + wanted.length };
  }
}

function* lenientOccurrences(text: string, edit: TextEdit, leniency: Leniency): Generator<IndexRange> {
  const { oldText } = edit;
  const haystack = squeeze(text, leniency);
  for (const found of occurrences(haystack.text, squeeze(oldText, leniency).text, edit)) {
    const first = haystack.positions[found.start] ?? 0;
    const last = (haystack.positions[found.end - 1] ?? 0) + 1;
    let [start, end] = [first, last];
    while (isBlank(text[start - 1])) start--;
    while (isBlank(text[end])) end++;

    // Blanks at an edge of the quote say that a word ends there, so "  go()" never matches in "ago()".
    const startsLine = isLineEdge(text[start - 1]);
    const indented = isBlank(oldText[0]) && text[first] !== '\n';
    if (indented && !startsLine && (leniency !== 'inner' || start === first)) continue;
    if (indented && leniency === 'trailing' && start < first) continue;
    const trails = isBlank(oldText.at(-1));
    if (trails && text[last - 1] !== '\n' && !isLineEdge(text[end]) && end === last) continue;

    const takesIndentation = startsLine && leniency !== 'trailing';
    yield { start: isBlank(oldText[0]) || takesIndentation ? start : first, end: trails ? end : last };
  }
}

/** The text without the blanks that `leniency` overlooks, and where each remaining character was. */
function squeeze(text: string, leniency: Leniency): { text: string; positions: Int32Array } {
  const positions = new Int32Array(text.length);
  const units = new Uint16Array(text.length);
  let length = 0;
  const keep = (at: number, code: number): void => {
    units[length] = code;
    positions[length++] = at;
  };
  for (let at = 0; at < text.length;) {
    const start = at;
    while (isBlank(text[at])) at++;
    if (at === start) {
      keep(at++, text.charCodeAt(start));
      continue;
    }
    if (isLineEdge(text[at]) || (leniency !== 'trailing' && isLineEdge(text[start - 1]))) continue;
    if (leniency === 'inner') keep(start, SPACE);
    else for (let blank = start; blank < at; blank++) keep(blank, text.charCodeAt(blank));
  }
  return { text: Buffer.from(units.buffer, 0, length * 2).toString('utf16le'), positions };
}

function isLineEdge(character: string | undefined): boolean {
  return character === undefined || character === '\n';
}
