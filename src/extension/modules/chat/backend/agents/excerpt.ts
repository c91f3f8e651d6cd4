import { GreenroomError } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { shortened } from '../../../../../shared/wording';
import type { LineRange } from '../vfs/seen-files';

const HEADLINE_CHARACTERS = 60;

/** Lines of a text, cut to what a model is shown at once. */
export interface Excerpt {
  /** With a closing note in brackets if anything is left out. */
  readonly text: string;
  readonly lines: LineRange;
  readonly hasCutLines: boolean;
}

/** Up to `limit` lines of `text` from line `offset` on, counting from 1, within `characters`, each within `columns`. */
export function excerptOf(
  text: string,
  range: { readonly offset?: number; readonly limit?: number; readonly characters?: number; readonly columns?: number },
): Excerpt {
  const { limit = Infinity, characters = limits.outputCharacters, columns = limits.lineCharacters } = range;
  const offset = Math.max(range.offset ?? 1, 1);
  if (text === '') return { text: '[It is empty.]', lines: { from: 0, to: 0 }, hasCutLines: false };

  const shown: string[] = [];
  let [count, room, hasCutLines] = [0, characters, false];
  // A list of all the lines of a large file would take several times its size.
  const ending = /\r\n?|\n|$/g;
  for (let start = 0; start < text.length && ending.test(text); start = ending.lastIndex) {
    if (++count < offset || shown.length >= limit || (room < 0 && shown.length > 0)) continue;
    const line = text.slice(start, ending.lastIndex).replace(/(\r\n?|\n)$/, '');
    const kept = clip(line, Math.min(columns, characters));
    room -= kept.length + 1;
    if (room < 0 && shown.length > 0) continue;
    shown.push(kept);
    hasCutLines ||= kept !== line;
  }
  if (offset > count) throw new GreenroomError('invalid', `There is no line ${offset}: it has ${count}.`);

  const last = offset - 1 + shown.length;
  const endsInNewline = text.endsWith('\n') || text.endsWith('\r');
  const covered = { lines: { from: offset - 1, to: last }, hasCutLines };
  if (shown.length === count) return { text: shown.join('\n') + (endsInNewline ? '\n' : ''), ...covered };
  const more = last < count ? ` Continue with offset ${last + 1}.` : '';
  return { text: `${shown.join('\n')}\n[Lines ${offset}–${last} of ${count}.${more}]`, ...covered };
}

/** `text`, or its first `length` characters and a note of how many more there are. */
export function clip(text: string, length: number): string {
  if (text.length <= length) return text;
  // Half of a surrogate pair is not valid in a request.
  const kept = text.slice(0, length).replace(/[\ud800-\udbff]$/, '');
  return `${kept}… [${text.length - kept.length} more characters]`;
}

/** The start of a text, on one short line. */
export function headlineOf(text: string): string {
  const line =
    text
      .trim()
      .slice(0, HEADLINE_CHARACTERS * 10)
      .split('\n', 1)[0] ?? '';
  return shortened(line.replace(/\s+/g, ' ').trim(), HEADLINE_CHARACTERS);
}
