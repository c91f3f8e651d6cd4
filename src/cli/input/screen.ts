import { stripVTControlCharacters } from 'node:util';
import widthOf from 'fast-string-width';
import { wrapAnsi } from 'fast-wrap-ansi';
import { visibleText } from '../../shared/visible';
import { coloursFor, type OutputStream } from '../printer';

/** What is being typed, split at the cursor, and a line of help above it. */
export interface Field {
  readonly hint: string;
  readonly marker: string;
  readonly before: string;
  readonly after: string;
}

const usualSize = { columns: 80, rows: 24 };

/**
 * Keeps a field below a terminal's output. Finished lines are written once, for the terminal to wrap and scroll. The
 * unfinished line and the field are drawn again at each change, and never take more than the screen, so that all of them
 * can be erased.
 */
export class Screen {
  private unwritten = '';
  /** The widths of the drawn rows above the cursor's, if anything is drawn. */
  private drawn: number[] | undefined;
  private scheduled: NodeJS.Immediate | undefined;

  /** Without a `field`, nothing is drawn and output passes straight through. */
  constructor(
    private readonly output: OutputStream,
    private readonly field: () => Field | undefined,
  ) {}

  /** Writes `text` above the field. */
  write(text: string): void {
    this.unwritten += text;
    this.refresh();
  }

  /** Draws soon, once for all the changes until then. */
  readonly refresh = (): void => {
    this.scheduled ??= setImmediate(() => this.draw());
  };

  draw(): void {
    clearImmediate(this.scheduled);
    this.scheduled = undefined;
    const field = this.field();
    const finished = this.unwritten.slice(0, field ? this.unwritten.lastIndexOf('\n') + 1 : undefined);
    this.unwritten = this.unwritten.slice(finished.length);
    this.output.write(this.erase() + finished + (field ? this.render(field) : ''));
  }

  /** Some terminals give their size as 0. */
  private size(side: 'columns' | 'rows'): number {
    const given = this.output[side] ?? 0;
    return given > 2 ? given : usualSize[side];
  }

  private erase(): string {
    if (!this.drawn) return '';
    // A terminal that was made narrower has wrapped the rows again. Some leave the cursor's as it is, so that counts as one.
    const rows = this.drawn.reduce((sum, width) => sum + Math.max(1, Math.ceil(width / this.size('columns'))), 0);
    this.drawn = undefined;
    return `\r${move(rows, 'A')}\x1b[J`;
  }

  private render({ hint, marker, before, after }: Field): string {
    // The last column stays free for the cursor, and the last row keeps the first from scrolling away.
    const [columns, height] = [this.size('columns') - 1, this.size('rows') - 1];
    const wrap = (text: string): string[] =>
      wrapAnsi(visibleText(text).replaceAll('\t', '    '), columns, { hard: true, wordWrap: false, trim: false }).split(
        '\n',
      );
    const most = columns * height;
    const start = marker + before.slice(-most);
    const toCursor = wrap(start);
    const typed = wrap(start + after.slice(0, most));
    const hints = hint === '' ? [] : wrap(hint);
    const unfinished = stripVTControlCharacters(this.unwritten);
    // Whole rows are left out, so that the others stay where they are as the line grows.
    const skipped = Math.max(0, Math.floor((unfinished.length - most) / columns) * columns);
    const above = [
      ...(unfinished === '' ? [] : wrap(unfinished.slice(skipped))),
      ...hints.map(coloursFor(this.output).dim),
    ];

    const below = typed.slice(toCursor.length, toCursor.length + Math.floor(height / 2));
    const rows = [...above, ...typed.slice(0, toCursor.length)].slice(below.length - height);
    const column = widthOf(toCursor.at(-1) ?? '');
    this.drawn = rows.slice(0, -1).map((row) => widthOf(row));
    return `${[...rows, ...below].join('\n')}\r${move(below.length, 'A')}${move(column, 'C')}`;
  }
}

/** Moves the cursor up (A) or right (C). A terminal would take 0 for 1. */
function move(cells: number, direction: 'A' | 'C'): string {
  return cells > 0 ? `\x1b[${cells}${direction}` : '';
}
