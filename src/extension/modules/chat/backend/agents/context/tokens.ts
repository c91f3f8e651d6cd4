/* Estimating tokens without a tokenizer, and cutting texts to fit a number of them. */
import type { InboxMessage, Message, RequestImage } from '../../events/messages';
import { clip } from '../excerpt';

/** Fewer than any tokenizer gives for prose or code, and about right for CJK, so that estimates err on the high side. */
const BYTES_PER_TOKEN = 3;
/** Roles, ids and the like. */
const TOKENS_PER_PART = 20;
/** Claude's rate, which is among the highest. */
const PIXELS_PER_TOKEN = 750;
/** Some models take about this for any image, and one that is scaled to less can't be read. */
const LEAST_IMAGE_TOKENS = 500;
/** Taken for an image whose size was not stored. */
const USUAL_SIDE = 1100;
/** The note with which `clip` ends a text. */
const CLIP_NOTE_BYTES = 32;

/** About how many tokens a text takes. */
export function tokensIn(text: string): number {
  return Math.ceil(Buffer.byteLength(text) / BYTES_PER_TOKEN);
}

/** About how many tokens a message takes. */
export function tokensOf(message: Message): number {
  if (message.role !== 'assistant') {
    const text = message.role === 'user' ? message.text : message.output;
    return (message.images ?? []).reduce((sum, image) => sum + imageTokens(image), tokensIn(text) + TOKENS_PER_PART);
  }
  const texts = message.parts.map((part) =>
    part.type === 'tool-call' ? part.name + JSON.stringify(part.input) : part.text,
  );
  return tokensIn(texts.join('')) + TOKENS_PER_PART * (message.parts.length + 1);
}

function imageTokens({ width = USUAL_SIDE, height = USUAL_SIDE }: RequestImage): number {
  return Math.max(LEAST_IMAGE_TOKENS, Math.ceil((width * height) / PIXELS_PER_TOKEN));
}

/** How many pixels an image may have, to take about `tokens`. */
export function pixelsIn(tokens: number): number {
  return Math.max(LEAST_IMAGE_TOKENS, tokens) * PIXELS_PER_TOKEN;
}

/** About how many tokens so many characters of code take. */
export function tokensInCharacters(characters: number): number {
  return characters / BYTES_PER_TOKEN;
}

/** About how many characters of code fit in `tokens`. */
export function charactersIn(tokens: number): number {
  return Math.floor(tokens * BYTES_PER_TOKEN);
}

/** `text`, cut to about `tokens`. */
export function clipToTokens(text: string, tokens: number): string {
  if (tokensIn(text) <= tokens) return text;
  const room = new Uint8Array(Math.max(0, charactersIn(tokens) - CLIP_NOTE_BYTES));
  return clip(text, new TextEncoder().encodeInto(text, room).read);
}

/** As many of `texts`, from the first on, as fit whole in `tokens`. */
export function takeWithin(texts: readonly string[], tokens: number): string[] {
  let room = tokens;
  const cut = texts.findIndex((text) => (room -= tokensIn(text) + 1) < 0);
  return texts.slice(0, cut < 0 ? undefined : cut);
}

/** The share of the room that Greenroom's own notes may take in one step. */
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
