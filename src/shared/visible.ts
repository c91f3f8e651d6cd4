/* Text from a model, a file or a server may hold characters that hide or reorder what a person reads. Here they are shown. */

/** What a terminal obeys instead of showing: controls, direction marks and line separators. */
const CONTROL = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
/** Those, and whatever has no width or no agreed look, every space but the plain one, and the blank Braille pattern. */
const INVISIBLE = /((?! )[\p{C}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/gu;

/** `text` with its controls as escapes, apart from line breaks and tabs. */
export function visibleText(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(CONTROL, (found) => ('\n\t'.includes(found) ? found : escape(found)));
}

/** `text` for one line: even a line break or a tab in it is an escape. */
export function visibleLine(text: string): string {
  return text.replace(CONTROL, escape);
}

/** A command line or a setting that a person is to approve, with every invisible character as an escape. */
export function visibleCommand(command: string): string {
  return command.replace(INVISIBLE, escape);
}

/** A run of ordinary text, or the mark that stands for an invisible character. */
export interface VisiblePiece {
  readonly text: string;
  readonly isMark: boolean;
}

/** Like `visibleCommand`, for a page that can highlight the marks. A line break is marked, and still breaks the line. */
export function visiblePieces(command: string): VisiblePiece[] {
  return command.split(INVISIBLE).flatMap((text, index): VisiblePiece[] => {
    const plain = { text, isMark: false };
    if (index % 2 === 0) return text === '' ? [] : [plain];
    if (text === '\n') return [{ text: '↵', isMark: true }, plain];
    return [{ text: codePointName(text), isMark: true }];
  });
}

/** What can hide in a line of a file. Spaces of any width are seen, and so are tabs and page breaks. */
const HIDDEN = /(?:(?![\t-\r\x80-\x9f])[\p{Cc}\p{Default_Ignorable_Code_Point}\u2028\u2029\ufff9-\ufffb])+/gu;
const RIGHT_TO_LEFT = /[\p{sc=Arab}\p{sc=Hebr}\p{sc=Syrc}\p{sc=Thaa}\p{sc=Nkoo}\p{sc=Adlm}](?<=\p{L})/u;
const JOINING_SCRIPT = /(?![\p{sc=Latn}\p{sc=Grek}\p{sc=Cyrl}\p{sc=Han}\p{sc=Hang}\p{scx=Zyyy}])[\p{L}\p{M}]/u.source;
const PICTURE = /[\p{Extended_Pictographic}\p{Emoji_Modifier}]/u.source;

/** The hidden characters that writing needs, each in its place. Each must make up the whole of its run. */
const ORDINARY = new RegExp(
  [
    // Emoji: a style, a joined sequence, a keycap, and a region's flag.
    `(?<=${PICTURE})(?:\\ufe0f?\\u200d(?=${PICTURE})|[\\ufe0e\\ufe0f])`,
    '(?<=[0-9#*])\\ufe0f(?=\\u20e3)',
    '(?<=\\u{1f3f4})[\\u{e0061}-\\u{e007a}\\u{e0030}-\\u{e0039}]{3,6}\\u{e007f}',
    // Joiners in Persian and the Indic scripts, and word breaks in the scripts that have no spaces.
    `(?<=${JOINING_SCRIPT})[\\u200c\\u200d]{1,2}|[\\u200c\\u200d](?=${JOINING_SCRIPT})`,
    '(?<=[\\p{sc=Thai}\\p{sc=Laoo}\\p{sc=Khmr}\\p{sc=Mymr}\\p{sc=Tibt}])\\u200b',
    '(?<=[\\p{sc=Han}\\p{sc=Mong}])[\\p{Variation_Selector}\\u180e]',
  ].join('|'),
  'uy',
);

/** The `[start, end)` ranges in a line of a file that cannot be seen, and are no ordinary part of an emoji or a script. */
export function hiddenRanges(line: string): [number, number][] {
  if (!/[^\t -~]/.test(line)) return [];
  const isRightToLeft = RIGHT_TO_LEFT.test(line);
  return [...line.matchAll(HIDDEN)].flatMap(({ 0: run, index }): [number, number][] => {
    ORDINARY.lastIndex = index;
    // A direction mark settles the punctuation beside it. Unlike an override, it cannot turn code round.
    const rest = run.slice(ORDINARY.exec(line)?.[0].length ?? 0);
    const isOrdinary = rest === '' || (isRightToLeft && /^[\u200e\u200f\u061c]$/.test(rest));
    return isOrdinary ? [] : [[index, index + run.length]];
  });
}

/** A line of a file with each of its hidden characters as an escape. */
export function visibleCode(line: string): string {
  let [text, at] = ['', 0];
  for (const [start, end] of hiddenRanges(line)) {
    text += line.slice(at, start) + escape(line.slice(start, end));
    at = end;
  }
  return text + line.slice(at);
}

/** "U+200B". */
export function codePointName(character: string): string {
  return `U+${hex(character.codePointAt(0) ?? 0).toUpperCase()}`;
}

/** The first `most` characters of a name from a broken file, to quote in an error. Each invisible one becomes "?". */
export function quotable(name: string, most: number): string {
  return name.slice(0, most).replace(INVISIBLE, '?');
}

/** Escapes as JSON does, so that JSON text keeps its value. */
function escape(character: string): string {
  return character === '\n' ? '\\n' : character.replace(/[^]/g, (unit) => `\\u${hex(unit.charCodeAt(0))}`);
}

function hex(code: number): string {
  return code.toString(16).padStart(4, '0');
}
