/** How much of what was printed is looked for in the next view of the output. */
const ANCHOR_CHARACTERS = 200;

/**
 * What to print of a command's `output` after `printed`, an earlier view of it. A view holds only the end of a long
 * output, so a command that prints quickly leaves a gap.
 */
export function outputAfter(printed: string, output: string): string {
  if (output.startsWith(printed)) return output.slice(printed.length);
  const anchor = printed.slice(-ANCHOR_CHARACTERS);
  const found = output.lastIndexOf(anchor);
  return found < 0 ? `\n[…]\n${output}` : output.slice(found + anchor.length);
}
