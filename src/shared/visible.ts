/* A terminal obeys control characters, and direction marks reorder what it shows. Here both become plain escapes. */

const unsafe = /[\p{Cc}\p{Bidi_Control}\u2028\u2029]/gu;
/** What the chat marks too: whatever has no width, every space but the plain one, and the blank Braille pattern. */
const unseen = /(?! )[\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800]/gu;

/** `text` for one line: even a line break or a tab in it is spelled out. */
export function visibleLine(text: string): string {
  return text.replace(unsafe, escape);
}

/** A command line that a person is to judge: what has no width, or only looks like a space, is spelled out too. */
export function visibleCommand(command: string): string {
  return visibleLine(command).replace(unseen, (found) => found.split('').map(escape).join(''));
}

/** `text` with its line breaks and tabs. */
export function visibleText(text: string): string {
  return text.replaceAll('\r\n', '\n').replace(unsafe, (found) => ('\n\t'.includes(found) ? found : escape(found)));
}

/** JSON that parses to `value`, and that escapes what `JSON.stringify` leaves raw. */
export function visibleJson(value: unknown): string {
  return visibleText(JSON.stringify(value, undefined, 2));
}

function escape(character: string): string {
  return character === '\n' ? '\\n' : `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`;
}
