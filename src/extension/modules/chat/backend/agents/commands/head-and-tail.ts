import { stripVTControlCharacters } from 'node:util';

/** Keeps the start and the end of a command's output, however much it prints. */
export class HeadAndTail {
  private head = '';
  private end = '';
  private length = 0;
  private readonly half: number;

  constructor(characters: number) {
    this.half = Math.floor(characters / 2);
  }

  add(text: string): void {
    this.length += text.length;
    const room = this.half - this.head.length;
    this.head += text.slice(0, room);
    this.end = (this.end + text.slice(room)).slice(-this.half);
  }

  /** The last `characters` so far. */
  tail(characters: number): string {
    return plain((this.head + this.end).slice(-Math.min(characters, this.half)));
  }

  /** The output. If some was left out, a note in its place says how much, followed by `hint`. */
  text(hint = ''): string {
    const missing = this.length - this.head.length - this.end.length;
    return missing === 0
      ? plain(this.head + this.end)
      : `${plain(this.head)}\n[${missing} characters are left out.${hint}]\n${plain(this.end)}`;
  }
}

/** Output without colours and cursor movements, and without the half character that a cut may leave. */
export function plain(output: string): string {
  return stripVTControlCharacters(output).replace(/\p{Cs}/gu, '');
}
