/* Telling reasoning from the answer, where a server sends both as text: `<think>…</think>Hello.` */
import type { ResponsePart } from '../../events/messages';
import { COMPATIBLE } from './chat-request';

const think = { opening: '<think>', closing: '</think>', place: 'tags' } as const;
const thought = { opening: '<thought>', closing: '</thought>', place: 'thought' } as const;
const tags = [think, thought];

type Tag = (typeof tags)[number];

/** A run of streamed characters. */
type TaggedText = readonly ['text' | Tag['place'], string];

/** Splits a reply's text as it streams. Only a tag that opens the reply counts, since an answer may quote one. */
export class ThinkTags {
  private stage: 'before' | 'inside' | 'after' | 'answer' = 'before';
  private tag: Tag = think;
  /** What may yet turn out to be a tag, or the blanks before one. */
  private held = '';

  add(delta: string): TaggedText[] {
    const text = this.held + delta;
    this.held = '';
    switch (this.stage) {
      case 'before': {
        const start = text.trimStart();
        const tag = tags.find(({ opening }) => start.startsWith(opening));
        if (tag) {
          this.tag = tag;
          return this.enter('inside', start.slice(tag.opening.length));
        }
        if (!tags.some(({ opening }) => opening.startsWith(start))) return this.enter('answer', text);
        this.held = text;
        return [];
      }
      case 'inside': {
        const { closing, place } = this.tag;
        const end = text.indexOf(closing);
        if (end >= 0) return [[place, text.slice(0, end)], ...this.enter('after', text.slice(end + closing.length))];
        const last = text.lastIndexOf('<');
        if (last >= 0 && closing.startsWith(text.slice(last))) this.held = text.slice(last);
        return [[place, text.slice(0, text.length - this.held.length)]];
      }
      case 'after':
        return text.trim() === '' ? [] : this.enter('answer', text.trimStart());
      case 'answer':
        return [['text', text]];
    }
  }

  /** What was still held back when the reply ended. */
  end(): TaggedText[] {
    return [[this.stage === 'inside' ? this.tag.place : 'text', this.held]];
  }

  private enter(stage: typeof this.stage, text: string): TaggedText[] {
    this.stage = stage;
    return this.add(text);
  }
}

/** A model ends its thinking at the start of a line, or right after a word. Prose that names the tag sets it apart. */
const BARE_CLOSING = /(?<![ \t`'"“‘(/])<\/think>/;

/**
 * A whole reply, with its start as reasoning if a chat template had opened `<think>` for the model. Only the closing tag
 * shows that, so it cannot be told while the reply streams.
 */
export function withUnopenedThinking(parts: ResponsePart[]): ResponsePart[] {
  const [first, ...rest] = parts;
  if (first?.type !== 'text' || rest.some((part) => part.type === 'reasoning' && part.text !== '')) return parts;
  const end = first.text.search(BARE_CLOSING);
  if (end < 0) return parts;
  const [reasoning, answer] = [first.text.slice(0, end), first.text.slice(end + think.closing.length).trimStart()];
  const isInCodeBlock = (reasoning.match(/^\s*```/gm) ?? []).length % 2 === 1;
  if (isInCodeBlock || reasoning.includes(think.opening)) return parts;
  const split: ResponsePart[] = [
    { type: 'reasoning', text: reasoning, providerOptions: { [COMPATIBLE]: { place: think.place } } },
    { ...first, text: answer },
  ];
  return [...split.filter((part) => part.type === 'tool-call' || part.text !== ''), ...rest];
}
