/* Numbers, times and lists in words, the same in the backend's messages and in every host. */

const MINUTE_MS = 60_000;
const MOST_PATHS = 20;

/** "1 file", "2 files". */
export function counted(count: number, noun: string): string {
  return `${count} ${noun}${count === 1 ? '' : 's'}`;
}

/** "12 B", "3.4 MB". */
export function sizeInWords(bytes: number): string {
  const units = ['B', 'KB', 'MB', 'GB'];
  const power = units.findLastIndex((_, index) => index === 0 || bytes >= 1024 ** index);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power] ?? ''}`;
}

/** What requests to a model took. */
interface Spent {
  readonly inputTokens: number;
  readonly outputTokens: number;
  readonly cachedTokens?: number;
  /** In US dollars. */
  readonly cost?: number;
}

/** "950", "12.3K", "1M". */
export function shortNumber(number: number): string {
  return number.toLocaleString('en', { notation: 'compact', maximumFractionDigits: 1 });
}

/** "950 tokens", "12.3K tokens": those sent and those received together. */
export function tokensInWords(usage: Spent): string {
  return `${shortNumber(usage.inputTokens + usage.outputTokens)} tokens`;
}

/** "$0.42", "<$0.01". */
export function costInWords(dollars: number): string {
  if (dollars > 0 && dollars < 0.01) return '<$0.01';
  return dollars.toLocaleString('en', { style: 'currency', currency: 'USD' });
}

/** "42% of context", "1.2M tokens", "87% cached" (of those sent) and "$0.42". What is not known is left out. */
export function usageFigures(usage: Spent, context?: { readonly tokens: number; readonly window: number }): string[] {
  const { inputTokens, outputTokens, cachedTokens = 0, cost } = usage;
  return [
    context && `${percent(context.tokens, context.window)} of context`,
    inputTokens + outputTokens > 0 ? tokensInWords(usage) : undefined,
    // Many servers say 0 whether or not they have a cache.
    cachedTokens > 0 && inputTokens > 0 ? `${percent(cachedTokens, inputTokens)} cached` : undefined,
    cost === undefined ? undefined : costInWords(cost),
  ].filter((figure) => figure !== undefined);
}

function percent(part: number, whole: number): string {
  const share = Math.floor((100 * part) / whole);
  return share === 0 && part > 0 ? '<1%' : `${share}%`;
}

/** "12 s", "3 min 5 s", "2 d 4 h": rounded down, to the two largest units. */
export function durationInWords(milliseconds: number): string {
  const seconds = Math.floor(milliseconds / 1000);
  if (seconds < 1) return '<1 s';
  const amounts = [
    { unit: 'd', amount: Math.floor(seconds / 86_400) },
    { unit: 'h', amount: Math.floor(seconds / 3600) % 24 },
    { unit: 'min', amount: Math.floor(seconds / 60) % 60 },
    { unit: 's', amount: seconds % 60 },
  ];
  const largest = amounts.findIndex(({ amount }) => amount > 0);
  return amounts
    .slice(largest, largest + 2)
    .flatMap(({ unit, amount }) => (amount > 0 ? `${amount} ${unit}` : []))
    .join(' ');
}

/** How long ago the ISO 8601 `time` was: "just now", "5 min ago", "2 days ago". */
export function age(time: string, now = Date.now()): string {
  const minutes = Math.floor((now - Date.parse(time)) / MINUTE_MS);
  if (minutes < 1) return 'just now';
  if (minutes < 60) return `${minutes} min ago`;
  if (minutes < 24 * 60) return `${counted(Math.floor(minutes / 60), 'hour')} ago`;
  return `${counted(Math.floor(minutes / (24 * 60)), 'day')} ago`;
}

/** The ISO 8601 `time` as the local date and minute: "2030-01-31 14:05". */
export function localTime(time: string): string {
  const date = new Date(time);
  return new Date(date.getTime() - date.getTimezoneOffset() * MINUTE_MS).toISOString().slice(0, 16).replace('T', ' ');
}

/** What ended the last review, to follow "since". */
export function reviewEndInWords(kind: 'comments' | 'flush'): string {
  return kind === 'comments' ? 'you sent comments' : 'you flushed';
}

/** "a", "a and b", "a, b and c". */
export function listInWords(items: readonly string[]): string {
  return new Intl.ListFormat('en-GB').format(items);
}

/** The first `most` items, and how many more there are: "a, b, c and 4 more". */
export function firstFew(items: readonly string[], most: number): string {
  return items.slice(0, most).join(', ') + (items.length > most ? ` and ${items.length - most} more` : '');
}

/** The paths; or, if they are many, the folders that hold them: "src/gen/ (240 files), package.json". */
export function pathsInWords(paths: readonly string[]): string {
  let names = [...paths];
  const deepest = paths.reduce((most, path) => Math.max(most, path.split('/').length), 0);
  for (let depth = deepest - 1; depth >= 1 && names.length > MOST_PATHS; depth--) {
    const groups = new Map<string, { first: string; count: number }>();
    for (const path of paths) {
      const folder = path.split('/').slice(0, depth).join('/');
      groups.set(folder, { first: path, count: (groups.get(folder)?.count ?? 0) + 1 });
    }
    names = [...groups].map(([folder, { first, count }]) => (count > 1 ? `${folder}/ (${count} files)` : first));
  }
  return firstFew(names, MOST_PATHS);
}

/** `text` within `most` characters, of which the last is "…" if it was cut. It never splits a surrogate pair. */
export function shortened(text: string, most: number): string {
  // A character has at most two UTF-16 units, so the rest of a huge text need not be looked at.
  const characters = Array.from(text.slice(0, 2 * most + 1));
  if (characters.length <= most) return text;
  const kept = characters.slice(0, most - 1).join('');
  return `${kept.trimEnd()}…`;
}

/** "1a2b3c4 on main". */
export function commitInWords({ commit, branch }: { readonly commit: string; readonly branch?: string }): string {
  return `${commit.slice(0, 7)} on ${branch ?? 'a detached HEAD'}`;
}

/** An attachment in full, such as `src/cart.ts:3-7`, `src/` or `Problems`. */
export function attachmentName({
  kind,
  path,
  lines,
}: {
  readonly kind?: string;
  readonly path: string;
  readonly lines?: { readonly from: number; readonly to: number };
}): string {
  if (kind === 'problems') return 'Problems';
  if (kind === 'folder') return `${path}/`;
  const range = lines ? `:${[...new Set([lines.from, lines.to])].join('-')}` : '';
  return `${path}${range}${kind ? ` (${kind})` : ''}`;
}

/** Where a comment is: "src/cart.ts:12", "src/cart.ts:12-14", or only the path. Removed lines have their old numbers. */
export function linesInWords(place: {
  readonly path: string;
  readonly line: number;
  readonly endLine: number;
  readonly wholeFile?: true;
  readonly removed?: { readonly line: number; readonly endLine: number };
}): string {
  const { line, endLine } = place.removed ?? place;
  return place.wholeFile ? place.path : `${place.path}:${line}${endLine > line ? `-${endLine}` : ''}`;
}

/** Stands before an agent's whole reply, in the thread of a comment that the reply does not single out. */
export const noAnswerNote = 'The agent did not answer this comment by itself. Its whole reply:';

/** "800 × 600 pixels, 12 KB". */
export function imageInWords({ width, height, size }: Readonly<Record<'width' | 'height' | 'size', number>>): string {
  return `${width} × ${height} pixels, ${sizeInWords(size)}`;
}

/** What a folded file is called. */
export const foldedNouns = { lockfile: 'lockfile', generated: 'generated file' } as const;

type LineCounts = Readonly<Record<'added' | 'removed', number>>;

/** How many lines some hunks or files add and remove in all. */
export function totalLines(changes: readonly LineCounts[]): LineCounts {
  const sum = (side: keyof LineCounts): number => changes.reduce((total, change) => total + change[side], 0);
  return { added: sum('added'), removed: sum('removed') };
}
