import type { TranscriptItem, TranscriptPage } from '../../extension/modules/chat/backend/workspace/views';

/** The items of one kind. */
export type ItemOf<Kind extends TranscriptItem['kind']> = Extract<TranscriptItem, { kind: Kind }>;

/** The most rows that are in the page at once. */
export const mostRows = 300;

/** The part of a conversation that the page knows: stored items without a gap, and what is streaming after the latest. */
export interface Transcript extends TranscriptPage {
  /** Oldest first. Each may be ahead of the stored item with its id, or not be stored yet. */
  readonly streamed: readonly TranscriptItem[];
}

/**
 * Takes in the latest page, which replaces everything from its first item on: a restore removes items. What is known
 * from before that page stays only if it joins up with it, and while the user is reading it or there is little of it.
 */
export function withLatest(
  known: Transcript,
  page: TranscriptPage,
  { running, following }: { readonly running: boolean; readonly following: boolean },
): Transcript {
  const caughtUp = known.streamed.findLastIndex(({ id }) => isFinishedIn(page.items, id));
  // A retry abandons what had streamed, and the next attempt sends its whole text with every piece.
  const retried = without(page.items, known.items).some((item) => item.kind === 'notice' && item.topic === 'retry');
  const streamed = running && !retried ? known.streamed.slice(caughtUp + 1) : [];

  // A queued message moves when its turn comes, so it says nothing about what lies before it.
  const joint = known.items.findIndex((item) => item.id === page.items[0]?.id && !isQueued(item));
  const tooMany = following && joint + page.items.length > mostRows;
  if (joint <= 0 || page.earlier === undefined || tooMany) return { ...page, streamed };
  const older = without(known.items.slice(0, joint), page.items);
  return { ...page, items: [...older, ...page.items], earlier: known.earlier, streamed };
}

/** Takes in a page from the middle, which replaces what is known unless it joins up with it. */
export function withAround(known: Transcript, page: TranscriptPage): Transcript {
  return withLatest(known, page, { running: false, following: false });
}

/** Takes in the page that ends at `before`, unless the transcript no longer starts there. */
export function withEarlier(known: Transcript, before: string, page: TranscriptPage): Transcript {
  if (before !== known.earlier) return known;
  return { ...known, items: [...without(page.items, known.items), ...known.items], earlier: page.earlier };
}

/** Takes in an item that is being written, unless its end is already stored or what comes before it is not known. */
export function withStreamed(known: Transcript, item: TranscriptItem): Transcript {
  if (known.later !== undefined || isFinishedIn(known.items, item.id)) return known;
  return { ...known, streamed: upsert(known.streamed, item) };
}

/** The items to show, oldest first. */
export function itemsOf({ items, streamed }: Transcript): readonly TranscriptItem[] {
  return streamed.reduce(upsert, items);
}

/** At most `mostRows` items: those around `id`, or the last ones if no item has it. */
export function around(items: readonly TranscriptItem[], id: string | undefined): readonly TranscriptItem[] {
  const index = items.findIndex((item) => item.id === id);
  if (index < 0) return items.slice(-mostRows);
  const start = Math.max(0, Math.min(index - mostRows / 2, items.length - mostRows));
  return items.slice(start, start + mostRows);
}

/** Replaces the item with the same id. A new one goes last, but before the messages that wait for their turn. */
function upsert(items: readonly TranscriptItem[], item: TranscriptItem): readonly TranscriptItem[] {
  const index = items.findLastIndex(({ id }) => id === item.id);
  if (index >= 0) return items.with(index, item);
  return items.toSpliced(items.findLastIndex((other) => !isQueued(other)) + 1, 0, item);
}

function without(items: readonly TranscriptItem[], others: readonly TranscriptItem[]): TranscriptItem[] {
  const ids = new Set(others.map(({ id }) => id));
  return items.filter(({ id }) => !ids.has(id));
}

function isQueued(item: TranscriptItem): boolean {
  return item.kind === 'user' && item.queued;
}

function isFinishedIn(items: readonly TranscriptItem[], id: string): boolean {
  const item = items.findLast((other) => other.id === id);
  return item !== undefined && isFinished(item);
}

/** Tells whether no more of the item will be streamed. */
function isFinished(item: TranscriptItem): boolean {
  switch (item.kind) {
    case 'user':
    case 'notice':
      return true;
    case 'assistant':
      return item.state !== 'streaming';
    case 'tool':
      return item.state === 'done' || item.state === 'failed';
  }
}
