/* What may name a file in an answer or in a program's output. Only the workspace can say which of them do. */

/** A path as it was written, and the lines that go with it. */
export interface PathReference {
  readonly path: string;
  readonly line?: number;
  readonly lastLine?: number;
}

/** A stretch of a text, and what it may refer to. */
export interface TextPiece {
  readonly text: string;
  readonly reference?: PathReference;
}

const longestPath = 500;

/** `:3`, `:3:14`, `:3-7`, `#L3`, `#L3-L7`, a compiler's `(3,14)` and Python's `", line 3`. */
const LINES = String.raw`(?:(?::|#L|", line )(?<line>\d{1,9})(?:[:C]\d+)?(?:[-–]L?(?<last>\d{1,9})(?:C\d+)?)?|\((?<row>\d{1,9}),\d+\))?`;
const NAME = String.raw`\p{L}\p{M}\p{N}_@+~.\-`;
/** Web frameworks name their routes `app/[id]/`, `app/(shop)/` and `routes/$id.tsx`. Elsewhere these marks are punctuation. */
const ROUTE = String.raw`(?<=[/\\])(?:\[{1,2}[${NAME}=]+\]{1,2}|\([${NAME}]+\))|(?<=[/\\.])\$`;
/** An address is matched whole, so that no part of it passes for a path. */
const IN_TEXT = new RegExp(
  String.raw`(?<![${NAME}/\\])(?:(?:https?|ftp)://\S+|(?<path>(?:file://|[A-Za-z]:(?=[/\\]))?(?:[${NAME}/\\]|${ROUTE})*[\p{L}\p{M}\p{N}_/])${LINES})`,
  'gu',
);
const WHOLE = new RegExp(String.raw`^(?<path>.+?)${LINES}$`, 'u');

/** Another scheme, or another machine. */
const NOT_LOCAL = /^(?!file:\/\/\/|[a-z]:[/\\])(?:[a-z][a-z\d+.-]*:|[/\\]{2})/i;
/** It has an extension or a folder. A plain word could be a folder's name too, but is hardly meant as one. */
const LOOKS_LIKE_PATH = /\.\p{L}[\p{L}\p{N}]*$|[^/\\][/\\]|^(?:Makefile|Dockerfile)$/u;

/** Splits prose or output at what may be paths. */
export function splitAtPaths(text: string): TextPiece[] {
  const pieces: TextPiece[] = [];
  let end = 0;
  for (const match of text.matchAll(IN_TEXT)) {
    const reference = referenceOf(match);
    if (!reference || !LOOKS_LIKE_PATH.test(reference.path)) continue;
    pieces.push({ text: text.slice(end, match.index) }, { text: match[0], reference });
    end = match.index + match[0].length;
  }
  return [...pieces, { text: text.slice(end) }].filter((piece) => piece.text !== '');
}

/** What the target of a link refers to, unless it is an address. It may hold blanks and brackets. */
export function linkedPath(target: string): PathReference | undefined {
  return target.length > longestPath ? undefined : referenceOf(WHOLE.exec(target));
}

/** What a code span refers to, if all of it may be one path. */
export function quotedPath(code: string): PathReference | undefined {
  const reference = linkedPath(code);
  return reference && LOOKS_LIKE_PATH.test(reference.path) ? reference : undefined;
}

function referenceOf(match: RegExpMatchArray | null): PathReference | undefined {
  const { path, row, line = row, last } = match?.groups ?? {};
  if (path === undefined || path.length > longestPath || NOT_LOCAL.test(path)) return undefined;
  return { path, ...(line && { line: Number(line) }), ...(last && { lastLine: Number(last) }) };
}
