/*
 * Replacing quoted text in a file. Models misquote blanks, so a quote that does not match exactly is searched for again
 * with more and more blanks overlooked, and the new text is then given the file's own. The same goes for curly
 * quotes and their kin. If nothing matches, the error shows the nearest lines.
 */
import { GreenroomError } from '../../../../../shared/errors';
import { remembered } from '../../../../../shared/maps';
import { splitWords } from './diff';
import { BOM } from './encoding';
import { indentOf, indentStep, isBlank, reindent, type IndentPair } from './indentation';
import { plainLookalikes, restoreLookalikes } from './lookalikes';
import { describeNearest } from './nearest-lines';
import { decodeFile, encodeRevised, normalizeFor } from './rewrite';
import { diffSequences, sizeOf, unchangedRuns, type IndexRange } from './sequence-diff';
import { similarityTo } from './similarity';
import { lineNumberAt, openText, withEnding } from './text-file';
import { keepRun, traceText, type Origins } from './trace';

/** An edited file. */
export interface EditResult {
  readonly bytes: Uint8Array;
  readonly replacements: number;
  /** Where the first replacement starts and ends in the new text, from 1. */
  readonly line: number;
  readonly lastLine: number;
  /** The whole text, with LF endings. */
  readonly before: string;
  readonly after: string;
  /** What the quote had wrong, if it did not match exactly. */
  readonly overlooked?: 'blanks' | 'quotation marks, dashes or spaces';
}

/** A change to a file, as the model asks for it. */
export interface TextEdit {
  readonly oldText: string;
  readonly newText: string;
  readonly replaceAll?: boolean;
}

/** A range of a text and what takes its place. */
interface Replacement extends IndexRange {
  readonly text: string;
  readonly overlooked?: EditResult['overlooked'];
}

/** Which blanks a search overlooks. Each level includes those before it. */
const LENIENCIES = ['trailing', 'indentation', 'inner'] as const;
type Leniency = (typeof LENIENCIES)[number];

const MAX_NAMED_MATCHES = 10;
const SPACE = 0x20;
/** How many lines away to look for a line's earlier version, or for an example of its indentation. */
const REACH = 12;
const MIN_SIMILARITY = 0.5;
const MAX_WORD_DIFF = 2_000;

/** Replaces `oldText` by `newText`, changing only the bytes in which they differ. Errors complete "Can't edit PATH: ". */
export function editText(bytes: Uint8Array, edit: TextEdit, encoding?: string, lineEnding = '\n'): EditResult {
  const file = openText(bytes, encoding);
  if (!file) throw new GreenroomError('refused', 'it is a binary file, which can only be moved, deleted or replaced.');

  const source = decodeFile(file);
  // A U+FEFF within the text is a character like any other, which an edit may be meant to remove.
  const adapt = (text: string): string =>
    source.text.includes(BOM) ? withEnding(text, '\n') : normalizeFor(source, text);
  const [oldText, newText] = [adapt(edit.oldText), adapt(edit.newText)];
  if (oldText === '') {
    throw new GreenroomError('invalid', 'the text to replace is empty. Quote the lines next to the change.');
  }
  const replacements = findReplacements(source.text, { ...edit, oldText, newText });
  const text = replace(source.text, replacements);
  const { start = 0, text: fresh = '' } = replacements[0] ?? {};
  return {
    bytes: encodeRevised(source, {
      text,
      ending: lineEnding,
      trace: (irregular) => traceReplacements(source.text, replacements, text.length, irregular),
    }),
    replacements: replacements.length,
    line: lineNumberAt(text, start),
    lastLine: lineNumberAt(text, start + Math.max(0, fresh.length - 1)),
    before: source.text,
    after: text,
    overlooked: replacements.find((each) => each.overlooked)?.overlooked,
  };
}

function replace(text: string, replacements: readonly Replacement[]): string {
  const pieces = replacements.map(
    (replacement, index) => text.slice(replacements[index - 1]?.end ?? 0, replacement.start) + replacement.text,
  );
  return pieces.join('') + text.slice(replacements.at(-1)?.end);
}

function traceReplacements(
  text: string,
  replacements: readonly Replacement[],
  length: number,
  irregular: ReadonlySet<string>,
): Origins {
  const origins = new Int32Array(length);
  const traces = new Map<string, Origins>();
  let [from, to] = [0, 0];
  for (const [index, { start, end, text: fresh }] of replacements.entries()) {
    keepRun(origins, from, to, start - from);
    to += start - from;
    // With the ending of the match's last line, lines are compared whole and each keeps its own ending.
    const ending = text[end] === '\n' && replacements[index + 1]?.start !== end ? '\n' : '';
    const old = text.slice(start, end) + ending;
    const key = `${old}\0${fresh}${ending}`;
    const trace = remembered(traces, key, () => traceText(old, fresh + ending, irregular));
    for (const origin of trace) origins[to++] = origin === -1 ? -1 : start + origin;
    from = start + old.length;
  }
  keepRun(origins, from, to, text.length - from);
  return origins;
}

/** Finds where an edit applies, at the strictest level that matches at all. Every text has LF endings. */
function findReplacements(text: string, edit: TextEdit): Replacement[] {
  const found = findAtAnyLevel(text, edit) ?? findWithoutLastBlankLine(text, edit) ?? findAmongLookalikes(text, edit);
  if (found) return found;
  throw new GreenroomError('invalid', `the text to replace was not found. ${describeNearest(text, edit.oldText)}`);
}

/** Models close a quote with a blank line that the file lacks. One that both texts end in is no part of the change. */
function findWithoutLastBlankLine(text: string, edit: TextEdit): Replacement[] | undefined {
  const { oldText, newText } = edit;
  if (!oldText.endsWith('\n\n') || !newText.endsWith('\n\n') || oldText.trim() === '') return undefined;
  return findAtAnyLevel(text, { ...edit, oldText: oldText.slice(0, -1), newText: newText.slice(0, -1) });
}

function findAmongLookalikes(text: string, edit: TextEdit): Replacement[] | undefined {
  const plain = plainLookalikes(text, edit.oldText);
  const found = plain === text ? undefined : (findAtAnyLevel(plain, edit) ?? findWithoutLastBlankLine(plain, edit));
  return found?.map(({ start, end, text: fresh }) => ({
    start,
    end,
    text: restoreLookalikes(text.slice(start, end), plain.slice(start, end), fresh),
    overlooked: 'quotation marks, dashes or spaces',
  }));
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
      const written = end > text.length ? fresh.replace(/\n$/, '') : fresh;
      return { start, end: Math.min(end, text.length), text: written, overlooked: 'blanks' };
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
    return { start: lineStart, end, text: restyler.restyle(text.slice(lineStart, end), true), overlooked: 'blanks' };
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

/** A line of the new text, with the quoted line that it stands at and whether it is a version of that line. */
interface NewLine {
  readonly text: string;
  readonly at: number;
  readonly paired: boolean;
}

/** Applies an edit whose quote matched only with other blanks, so that the file's blanks win over the model's slips. */
class Restyler {
  private readonly quoted: string[];
  private readonly lines: NewLine[];
  private readonly quotedStep: string | undefined;
  private readonly newStep: string | undefined;
  private readonly fileStep: string | undefined;
  private readonly done = new Map<string, string>();

  constructor(fileText: string, oldText: string, newText: string) {
    const fresh = newText.split('\n');
    this.quoted = oldText.split('\n');
    this.lines = pairLines(this.quoted, fresh);
    this.quotedStep = indentStep(this.quoted);
    this.newStep = indentStep(fresh) ?? indentStep([...this.quoted, ...fresh]);
    this.fileStep = indentStep(fileText.split('\n'));
  }

  /** The text to put in place of `found`, which has as many lines as the quote. */
  restyle(found: string, startsLine: boolean): string {
    const key = `${String(startsLine)}:${found}`;
    return remembered(this.done, key, () => this.restyleLines(found.split('\n'), startsLine).join('\n'));
  }

  private restyleLines(actual: readonly string[], startsLine: boolean): string[] {
    const pairs = this.quoted.map((line, at): IndentPair | undefined =>
      line.trim() === '' || (at === 0 && !startsLine)
        ? undefined
        : { quoted: indentOf(line), actual: indentOf(actual[at] ?? '') },
    );
    const sameIndents = pairs.every((pair) => pair?.quoted === pair?.actual);
    const quotedStep = this.quotedStep ?? this.newStep ?? '\t';
    const actualStep = (this.quotedStep && indentStep(actual)) ?? this.fileStep ?? quotedStep;

    return this.lines.map(({ text, at, paired }, index) => {
      const [was, is] = [this.quoted[at] ?? '', actual[at] ?? ''];
      if (paired && text === was) return is;
      if (text.trim() === '') return text;
      const rest = paired ? carryBlanks(was, is, text) : text.slice(indentOf(text).length);
      if (paired && was.trim() !== '' && indentOf(text) === indentOf(was)) return indentOf(is) + rest;
      if (sameIndents || (index === 0 && !startsLine)) return indentOf(text) + rest;
      return reindent(indentOf(text), pairsAround(pairs, at), { quoted: quotedStep, actual: actualStep }) + rest;
    });
  }
}

function pairLines(quoted: readonly string[], fresh: readonly string[]): NewLine[] {
  const changes = diffSequences(quoted, fresh);
  const lines: NewLine[] = [];
  for (const [index, run] of unchangedRuns(changes, quoted.length).entries()) {
    for (let at = run.before.start; at < run.before.end; at++) lines.push({ text: quoted[at] ?? '', at, paired: true });
    const change = changes[index];
    if (!change) break;
    let next = change.before.start;
    for (const text of fresh.slice(change.after.start, change.after.end)) {
      const candidates = quoted.slice(next, Math.min(change.before.end, next + REACH));
      const offset = sizeOf(change.before) === sizeOf(change.after) ? 0 : indexOfMostSimilar(text, candidates);
      next += offset + 1;
      lines.push({ text, at: Math.max(0, next - 1), paired: offset !== -1 });
    }
  }
  return lines;
}

function indexOfMostSimilar(line: string, candidates: readonly string[]): number {
  const scores = candidates.map(similarityTo(line));
  return scores.indexOf(Math.max(MIN_SIMILARITY, ...scores));
}

/** The pairs near a line, nearest first. */
function pairsAround(pairs: readonly (IndentPair | undefined)[], at: number): IndentPair[] {
  const around = [pairs[at]];
  for (let distance = 1; distance <= REACH; distance++) around.push(pairs[at - distance], pairs[at + distance]);
  return around.filter((pair) => pair !== undefined);
}

/** The new line without its indentation, and with the file's blanks wherever the model left its own alone. */
function carryBlanks(quoted: string, actual: string, fresh: string): string {
  const [was, is, now] = [partsOf(quoted), partsOf(actual), partsOf(fresh)];
  const trail = now.trail === was.trail ? is.trail : now.trail;
  if (was.body === is.body || was.body.length + now.body.length > MAX_WORD_DIFF) return now.body + trail;

  // The quoted and the actual line have the same words, and differ only within their runs of blanks.
  const [old, kept, words] = [splitWords(was.body), splitWords(is.body), splitWords(now.body)];
  for (const { before, after } of unchangedRuns(diffSequences(old, words), old.length)) {
    words.splice(after.start, sizeOf(after), ...kept.slice(before.start, before.end));
  }
  return words.join('') + trail;
}

function partsOf(line: string): { body: string; trail: string } {
  const start = indentOf(line).length;
  let end = line.length;
  while (end > start && isBlank(line[end - 1])) end--;
  return { body: line.slice(start, end), trail: line.slice(end) };
}
