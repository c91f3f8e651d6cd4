import type { Printer, Style } from '../output/printer';
import { patchLineStyle } from './patch';

/** Prints a task's Markdown card: for a program as it is, and for a terminal with its markup rendered and its diff coloured. */
export function printCard(printer: Printer, card: string): void {
  if (!printer.isTerminal) {
    printer.raw(card);
    return;
  }
  let block: { readonly fence: string; readonly isDiff: boolean } | undefined;
  for (const line of card.trimEnd().split(/\r?\n/)) {
    const [, fence, language] = /^(`{3,})(\w*)$/.exec(line) ?? [];
    const isEdge = fence !== undefined && (!block || line === block.fence);
    if (isEdge) block = block ? undefined : { fence, isDiff: language === 'diff' };
    if (isEdge) printer.text(line, 'dim');
    else printer.text(block ? line : withoutMarkup(line), cardLineStyle(line, block));
    printer.text('\n');
  }
}

/** Outside a fence, every `*` and `\` of another's text is escaped, so bare ones are the card's own markup. */
function withoutMarkup(line: string): string {
  return line.replace(/\\(.)|\*\*/g, '$1');
}

function cardLineStyle(line: string, block: { readonly isDiff: boolean } | undefined): Style | undefined {
  if (!block) return /^(#|\*\*)/.test(line) ? 'bold' : undefined;
  return block.isDiff ? patchLineStyle(line) : undefined;
}
