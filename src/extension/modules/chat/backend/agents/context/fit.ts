import type { InboxMessage } from '../../model/work';
import { clipToTokens, takeWithin, tokensIn } from './tokens';

/** Of the room, what Greenroom's own notes may take in one step. */
const NOTES_SHARE = 0.2;
const LEAST_TOKENS_PER_NOTE = 80;

/** The texts within `tokens`. The longest are cut first, but none below `least`; if they still don't fit, the oldest go. */
export function fitTexts(texts: readonly string[], tokens: number, least: number): string[] {
  const sizes = texts.map(tokensIn);
  let cap = tokens;
  while (cap > least && sizes.reduce((sum, size) => sum + Math.min(size, cap) + 1, 0) > tokens) cap *= 0.9;
  return takeWithin(texts.map((text) => clipToTokens(text, cap)).reverse(), tokens).reverse();
}

/** An inbox to send. However long a review was, its notes leave `room` for the rest; the user's messages are never cut. */
export function fitInbox(inbox: readonly InboxMessage[], room: number): InboxMessage[] {
  const notes = inbox.filter((message) => message.from === 'greenroom');
  const tokens = room * NOTES_SHARE;
  if (notes.reduce((sum, { text }) => sum + tokensIn(text) + LEAST_TOKENS_PER_NOTE, 0) <= tokens) return [...inbox];
  const reasons = [...new Set(notes.flatMap(({ instruction }) => instruction ?? []))];
  const instruction = fitTexts(reasons, tokens / 2, LEAST_TOKENS_PER_NOTE).join('\n');
  const details = fitTexts(
    notes.map(({ text }) => text),
    tokens - tokensIn(instruction),
    LEAST_TOKENS_PER_NOTE,
  );
  const text = [
    `There are ${notes.length} notes from the review, shortened here. Read files again before you change them.`,
    instruction,
    ...details,
  ]
    .filter(Boolean)
    .join('\n\n');
  return [
    { from: 'greenroom', text, instruction: instruction || undefined },
    ...inbox.filter(({ from }) => from === 'user'),
  ];
}
