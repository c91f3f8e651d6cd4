import { remembered } from '../../../../../shared/maps';
import { splitWords } from './diff';
import {
  diffGreedily,
  diffSequences,
  sizeOf,
  unchangedRuns,
  type IndexRange,
  type SequenceChange,
} from './sequence-diff';
import { splitAfterLf } from './text-file';

/** For each position in a new text, the position in the old text that it comes from, or -1. */
export type Origins = Int32Array;

/** The characters of changed lines that one trace compares word by word. */
const MAX_WORD_DIFF = 400_000;

/**
 * Finds where the characters of `after` were in `before`; both have LF endings. Only line endings and `irregular`
 * characters are followed into changed lines, since any other character comes out the same when it is encoded anew.
 */
export function traceText(before: string, after: string, irregular: ReadonlySet<string>): Origins {
  return new Trace(before, after, irregular).run();
}

/** Notes that `length` characters from `to` on come from `from` on. */
export function keepRun(origins: Origins, from: number, to: number, length: number): void {
  for (let index = 0; index < length; index++) origins[to + index] = from + index;
}

class Trace {
  private readonly origins: Origins;
  private readonly followed: RegExp;
  private wordBudget = MAX_WORD_DIFF;

  constructor(
    private readonly before: string,
    private readonly after: string,
    irregular: ReadonlySet<string>,
  ) {
    this.origins = new Int32Array(after.length).fill(-1);
    this.followed = new RegExp(['\n', ...irregular].join('|'), 'g');
  }

  run(): Origins {
    const whole = { before: { start: 0, end: this.before.length }, after: { start: 0, end: this.after.length } };
    const hunks = this.keepCommon(whole, splitAfterLf, diffSequences);
    for (const hunk of hunks) this.traceHunk(hunk);
    this.keepMovedLines(hunks);
    return this.origins;
  }

  private traceHunk(hunk: SequenceChange): void {
    if (sizeOf(hunk.before) === 0 || sizeOf(hunk.after) === 0) return;
    const old = this.find(this.before, hunk.before);
    const now = this.find(this.after, hunk.after);
    const uneven = [...old].filter(([character, at]) => at.length !== (now.get(character) ?? at).length);
    if (uneven.length > 0) this.traceWords(hunk);
    for (const [character] of uneven) old.delete(character);
    this.pairInOrder(old, now);
  }

  /** Where a character's count has changed, only the words around it can tell which one is which. */
  private traceWords(hunk: SequenceChange): void {
    const cost = (change: SequenceChange): number => sizeOf(change.before) + sizeOf(change.after);
    const middle = cost(hunk) > this.wordBudget ? this.keepEnds(hunk) : hunk;
    let changes = [middle];
    if (cost(middle) <= this.wordBudget) {
      this.wordBudget -= cost(middle);
      changes = this.keepCommon(middle, splitWords, diffGreedily).map((change) => this.keepEnds(change));
    }
    for (const { before, after } of changes) {
      this.pairInOrder(this.find(this.before, before), this.find(this.after, after));
    }
  }

  /** Keeps the pieces that both sides of `change` share, and returns the rest. */
  private keepCommon(
    change: SequenceChange,
    split: (text: string) => string[],
    diff: typeof diffSequences,
  ): SequenceChange[] {
    const old = split(this.before.slice(change.before.start, change.before.end));
    const now = split(this.after.slice(change.after.start, change.after.end));
    const inBefore = locator(old, change.before.start);
    const inAfter = locator(now, change.after.start);
    const changes = diff(old, now);
    for (const run of unchangedRuns(changes, old.length)) {
      const from = inBefore(run.before);
      keepRun(this.origins, from.start, inAfter(run.after).start, sizeOf(from));
    }
    return changes.map(({ before, after }) => ({ before: inBefore(before), after: inAfter(after) }));
  }

  /** Keeps the start and the end that both sides of a change share, and returns the middle. */
  private keepEnds({ before, after }: SequenceChange): SequenceChange {
    const room = Math.min(sizeOf(before), sizeOf(after));
    let [head, tail] = [0, 0];
    while (head < room && this.before[before.start + head] === this.after[after.start + head]) head++;
    while (head + tail < room && this.before[before.end - tail - 1] === this.after[after.end - tail - 1]) tail++;
    keepRun(this.origins, before.start, after.start, head);
    keepRun(this.origins, before.end - tail, after.end - tail, tail);
    return {
      before: { start: before.start + head, end: before.end - tail },
      after: { start: after.start + head, end: after.end - tail },
    };
  }

  private keepMovedLines(hunks: readonly SequenceChange[]): void {
    const removed = new Map<string, number[]>();
    for (const { before } of hunks) {
      forEachLine(this.before, before, (line, at) => append(removed, line, at));
    }
    for (const places of removed.values()) places.reverse();
    for (const { after } of hunks) {
      forEachLine(this.after, after, (line, at) => {
        const from = line.trim() === '' ? undefined : removed.get(line)?.pop();
        if (from === undefined) return;
        const bothEnd = this.before[from + line.length] === '\n' && this.after[at + line.length] === '\n';
        keepRun(this.origins, from, at, line.length + (bothEnd ? 1 : 0));
      });
    }
  }

  /** The positions of each followed character in a range. */
  private find(text: string, { start, end }: IndexRange): Map<string, number[]> {
    const found = new Map<string, number[]>();
    for (const match of text.slice(start, end).matchAll(this.followed)) append(found, match[0], start + match.index);
    return found;
  }

  private pairInOrder(old: Map<string, number[]>, now: Map<string, number[]>): void {
    for (const [character, places] of old) {
      now.get(character)?.forEach((to, index) => {
        const from = places[index];
        if (from !== undefined) keepRun(this.origins, from, to, character.length);
      });
    }
  }
}

/** Turns a range of pieces into a range of characters. */
function locator(pieces: readonly string[], first: number): (range: IndexRange) => IndexRange {
  let at = first;
  const starts = [first, ...pieces.map((piece) => (at += piece.length))];
  return ({ start, end }) => ({ start: starts[start] ?? at, end: starts[end] ?? at });
}

function forEachLine(text: string, range: IndexRange, visit: (line: string, at: number) => void): void {
  let at = range.start;
  for (const line of text.slice(range.start, range.end).split('\n')) {
    visit(line, at);
    at += line.length + 1;
  }
}

function append(lists: Map<string, number[]>, key: string, value: number): void {
  remembered(lists, key, () => []).push(value);
}
