import { bestWindow } from './similarity';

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
  const shown = lines.slice(first, end).map((line, index) => `${first + index + 1}: ${clipLine(line, wanted.trim())}`);
  return `Quote it exactly as the file has it. The nearest lines are:\n${shown.join('\n')}`;
}

/** Cuts a long line down to the part where the start of `wanted` is. */
function clipLine(line: string, wanted: string): string {
  if (line.length <= MAX_SHOWN_COLUMNS) return line;
  const places = [64, 32, 16, 8, 4].map((length) => line.indexOf(wanted.slice(0, length)));
  const start = Math.max(0, (places.find((at) => at !== -1) ?? 0) - MAX_SHOWN_COLUMNS / 4);
  const end = start + MAX_SHOWN_COLUMNS;
  const part = line.slice(start, end).replace(/\p{Surrogate}/gu, '');
  return `${start > 0 ? '…' : ''}${part}${end < line.length ? '…' : ''}`;
}
