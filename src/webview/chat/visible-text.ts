/** A stretch of text as it is, or the mark that stands for a character which can't be seen. */
export interface Piece {
  readonly text: string;
  readonly isMark: boolean;
}

/** Controls, direction marks, what has no width, and every space but the plain one. */
const unseen = /((?! )[\p{Cc}\p{Cf}\p{Cs}\p{Z}\p{Default_Ignorable_Code_Point}\u2800])/u;

/** Splits `text` so that no character of it can hide itself or move another. */
export function visiblePieces(text: string): Piece[] {
  return text
    .split(unseen)
    .map((part, index) => (index % 2 === 0 ? { text: part, isMark: false } : { text: markOf(part), isMark: true }))
    .filter((piece) => piece.text !== '');
}

function markOf(character: string): string {
  if (character === '\n') return '↵\n';
  return `U+${(character.codePointAt(0) ?? 0).toString(16).toUpperCase().padStart(4, '0')}`;
}
