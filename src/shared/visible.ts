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
    return [{ text: `U+${hex(text.codePointAt(0) ?? 0).toUpperCase()}`, isMark: true }];
  });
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
