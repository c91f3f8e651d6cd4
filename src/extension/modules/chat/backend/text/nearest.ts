const MAX_SHOWN_LINES = 12;
const MAX_SHOWN_COLUMNS = 200;
const CONTEXT_LINES = 2;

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
  const shown = lines.slice(first, end).map((line, index) => `${first + index + 1}: ${clip(line, wanted.trim())}`);
  return `Quote it exactly as the file has it. The nearest lines are:\n${shown.join('\n')}`;
}

/** Rates how much other lines are like this one, from 0 to 1. */
export function similarityTo(line: string): (other: string) => number {
  const known = trigramsOf(line);
  return (other) => {
    const { shared, size } = compare(other, known);
    return dice(shared, size, known.size);
  };
}

function bestWindow(lines: readonly string[], wanted: string, height: number): number {
  const known = trigramsOf(wanted);
  const wantedSize = wanted.split('\n').reduce((sum, line) => sum + compare(line, known).size, 0);
  const scores = lines.map((line) => compare(line, known));
  let [shared, size, best, bestScore] = [0, 0, 0, 0];
  for (const [index, entering] of scores.entries()) {
    const leaving = scores[index - height];
    shared += entering.shared - (leaving?.shared ?? 0);
    size += entering.size - (leaving?.size ?? 0);
    // A quote may be a small part of a very long line.
    const score = dice(shared, Math.min(size, wantedSize * 2), wantedSize);
    if (index + 1 >= height && score > bestScore) [best, bestScore] = [index + 1 - height, score];
  }
  return best;
}

function dice(shared: number, size: number, otherSize: number): number {
  return (2 * Math.min(shared, otherSize)) / (size + otherSize || 1);
}

function compare(line: string, known: ReadonlySet<number>): { shared: number; size: number } {
  const own = trigramsOf(line);
  let shared = 0;
  for (const trigram of own) if (known.has(trigram)) shared++;
  return { shared, size: own.size };
}

/** Each three characters in a row within a line, blanks aside, as a number. */
function trigramsOf(text: string): Set<number> {
  const trigrams = new Set<number>();
  for (let at = 0, trigram = 0; at < text.length; at++) {
    const code = text.charCodeAt(at);
    if (code === 0x0a) trigram = 0;
    else if (code > 0x20) trigrams.add((trigram = ((trigram << 8) | (code & 0xff)) & 0xffffff));
  }
  return trigrams;
}

/** Cuts a long line down to the part where the start of `wanted` is. */
function clip(line: string, wanted: string): string {
  if (line.length <= MAX_SHOWN_COLUMNS) return line;
  const places = [64, 32, 16, 8, 4].map((length) => line.indexOf(wanted.slice(0, length)));
  const start = Math.max(0, (places.find((at) => at !== -1) ?? 0) - MAX_SHOWN_COLUMNS / 4);
  const end = start + MAX_SHOWN_COLUMNS;
  const part = line.slice(start, end).replace(/\p{Surrogate}/gu, '');
  return `${start > 0 ? '…' : ''}${part}${end < line.length ? '…' : ''}`;
}
