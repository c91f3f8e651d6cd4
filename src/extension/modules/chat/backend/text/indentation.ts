/** Some indentation as the model quoted it, and as the file has it: that of one line, or of one level. */
export interface IndentPair {
  readonly quoted: string;
  readonly actual: string;
}

/** Space, tab, no-break space and ideographic space, which models quote in place of each other. */
export const BLANKS = ' \t\xa0\u3000';

const INDENT = new RegExp(`^[${BLANKS}]*`);
const TAB_WIDTH = 4;

/** Tells whether this is one of the `BLANKS`. */
export function isBlank(character: string | undefined): boolean {
  return character !== undefined && BLANKS.includes(character);
}

/** The blanks that a line starts with. */
export function indentOf(line: string): string {
  return INDENT.exec(line)?.[0] ?? '';
}

/** The commonest step between the indentation of neighbouring lines: a tab or some spaces. */
export function indentStep(lines: readonly string[]): string | undefined {
  const indents = lines.filter((line) => line.trim() !== '').map(indentOf);
  const counts = new Map<string, number>();
  for (const [index, indent] of indents.entries()) {
    const previous = indents[index - 1] ?? indent;
    const step = (indent + previous).includes('\t') ? '\t' : ' '.repeat(Math.abs(indent.length - previous.length));
    // A single space aligns something, such as the stars of a comment.
    if (step === '\t' || step.length > 1) counts.set(step, (counts.get(step) ?? 0) + 1);
  }
  return [...counts].sort(([a, aCount], [b, bCount]) => bCount - aCount || a.length - b.length)[0]?.[0];
}

/** Writes the model's `indent` in the file's style, as so many levels from the pair that is nearest in depth. */
export function reindent(indent: string, pairs: readonly IndentPair[], steps: IndentPair): string {
  const distance = (pair: IndentPair): number =>
    Math.abs(widthOf(indent, steps.quoted) - widthOf(pair.quoted, steps.quoted));
  const [nearest] = pairs.toSorted((a, b) => distance(a) - distance(b));
  if (!nearest) return indent;
  if (nearest.quoted === indent) return nearest.actual;

  const columns = widthOf(indent, steps.quoted) - widthOf(nearest.quoted, steps.quoted);
  const quotedStep = widthOf(steps.quoted, steps.quoted);
  const actualStep = widthOf(steps.actual, steps.actual);
  const change = Math.trunc(columns / quotedStep) * actualStep + (columns % quotedStep);
  const width = Math.max(0, widthOf(nearest.actual, steps.actual) + change);
  return steps.actual.repeat(Math.floor(width / actualStep)) + ' '.repeat(width % actualStep);
}

function widthOf(indent: string, step: string): number {
  return indent.replaceAll('\t', step === '\t' ? ' '.repeat(TAB_WIDTH) : step).length;
}
