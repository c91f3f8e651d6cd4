/* Telling reasoning from the answer, where a server sends both as text: `<think>…</think>Hello.` */

const opening = '<think>';
const closing = '</think>';

/** A run of streamed characters. */
export interface TaggedText {
  readonly isReasoning: boolean;
  readonly text: string;
}

/** Splits a reply's text as it streams. Only a tag that opens the reply counts, since an answer may quote one. */
export class ThinkTags {
  private place: 'before' | 'inside' | 'after' | 'answer' = 'before';
  /** What may yet turn out to be a tag, or the blanks before one. */
  private held = '';

  add(delta: string): TaggedText[] {
    const text = this.held + delta;
    this.held = '';
    switch (this.place) {
      case 'before': {
        const start = text.trimStart();
        if (start.startsWith(opening)) return this.enter('inside', start.slice(opening.length));
        if (!opening.startsWith(start)) return this.enter('answer', text);
        this.held = text;
        return [];
      }
      case 'inside': {
        const end = text.indexOf(closing);
        if (end >= 0) {
          const rest = text.slice(end + closing.length);
          return [{ isReasoning: true, text: text.slice(0, end) }, ...this.enter('after', rest)];
        }
        const last = text.lastIndexOf('<');
        if (last >= 0 && closing.startsWith(text.slice(last))) this.held = text.slice(last);
        return [{ isReasoning: true, text: text.slice(0, text.length - this.held.length) }];
      }
      case 'after':
        return text.trim() === '' ? [] : this.enter('answer', text.trimStart());
      case 'answer':
        return [{ isReasoning: false, text }];
    }
  }

  /** What was still held back when the reply ended. */
  end(): TaggedText[] {
    return [{ isReasoning: this.place === 'inside', text: this.held }];
  }

  private enter(place: typeof this.place, text: string): TaggedText[] {
    this.place = place;
    return this.add(text);
  }
}
