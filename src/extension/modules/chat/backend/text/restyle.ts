import { indentOf, indentStep, isBlank, reindent, type IndentPair } from './indentation';
import { diffSequences, sizeOf, unchangedRuns } from './sequence-diff';
import { similarityTo } from './similarity';
import { splitWords } from './words';

/** How many lines away a line's former self or a model for its indentation is looked for. */
const REACH = 12;
const MIN_SIMILARITY = 0.5;
const MAX_WORD_DIFF = 2_000;

/** A line of the new text, with the quoted line that it stands at and whether it is a version of that line. */
interface NewLine {
  readonly text: string;
  readonly at: number;
  readonly paired: boolean;
}

/** Applies an edit whose quote matched only with other blanks, so that the file's blanks win over the model's slips. */
export class Restyler {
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
    const text = this.done.get(key) ?? this.restyleLines(found.split('\n'), startsLine).join('\n');
    this.done.set(key, text);
    return text;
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
