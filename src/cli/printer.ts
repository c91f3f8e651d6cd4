import type { Writable } from 'node:stream';
import picocolors from 'picocolors';
import { visibleLine, visibleText } from '../shared/visible';

/** How text can look on a terminal. */
export type Style = 'bold' | 'dim' | 'red' | 'green' | 'yellow' | 'cyan' | 'inverse';

/** A part of a line. */
export type TextSpan = string | readonly [style: Style | readonly Style[] | undefined, text: string];

/** Standard output or standard error. */
export type OutputStream = Writable & { readonly isTTY?: boolean; readonly columns?: number; readonly rows?: number };

type Rows = readonly (readonly TextSpan[])[];

const eraseLine = '\r\x1b[K';
const gutter = 2;

/** Tells whether the terminal can only print line after line. */
export function isDumbTerminal(): boolean {
  return process.env.TERM === 'dumb';
}

/** Functions that style text, or leave it as it is where `stream` is to have no colour. */
export function coloursFor(stream: OutputStream | undefined): ReturnType<typeof picocolors.createColors> {
  return picocolors.createColors(stream?.isTTY === true && !process.env.NO_COLOR && !isDumbTerminal());
}

/** Writes to a standard stream, or nowhere. Everything but `raw` is made safe for a terminal first. */
export class Printer {
  readonly isTerminal: boolean;
  /** Takes the output in place of the stream, while a line is being typed below it. */
  editor: { write(text: string): void } | undefined;
  /** Off while something offers the next steps in its own way. */
  offersSteps = true;
  private readonly colours: ReturnType<typeof coloursFor>;
  private midLine = false;
  private showsStatus = false;

  constructor(private readonly stream: OutputStream | undefined) {
    this.isTerminal = stream?.isTTY === true;
    this.colours = coloursFor(stream);
    stream?.on('error', (error: NodeJS.ErrnoException) => {
      // A reader that has seen enough, such as `head`, is no failure.
      if (error.code !== 'EPIPE') throw error;
    });
  }

  /** A pipe has no width, and some terminals give theirs as 0. */
  get columns(): number {
    const { columns = 0 } = this.stream ?? {};
    return columns > 0 ? columns : Infinity;
  }

  /** Writes one whole line. */
  line(...spans: TextSpan[]): void {
    this.write(spans, visibleLine);
  }

  /** Like `line`, for a line of a file, whose tabs stay tabs. */
  code(...spans: TextSpan[]): void {
    this.write(spans, (text) => text.split('\t').map(visibleLine).join('\t'));
  }

  /** Writes rows in columns, each as wide as its widest cell. */
  table(rows: Rows, indent = ''): void {
    const widths = columnWidths(rows);
    for (const row of rows) {
      const gap = (cell: TextSpan, column: number): string =>
        ' '.repeat((widths[column] ?? 0) - widthOf(cell) + gutter);
      this.line(
        indent,
        ...row.flatMap((cell, column) => (column < row.length - 1 ? [cell, gap(cell, column)] : [cell])),
      );
    }
  }

  /** Tells whether `table` would write these rows without the terminal wrapping any. */
  fits(rows: Rows, indent = ''): boolean {
    return columnWidths(rows).reduce((sum, width) => sum + gutter + width, indent.length - gutter) <= this.columns;
  }

  /** Writes text of any number of lines, on lines of its own. */
  paragraph(text: string, style?: Style): void {
    this.endLine();
    this.text(text, style);
    this.endLine();
  }

  /** Goes on where the last text ended. */
  text(text: string, style?: Style): void {
    if (text === '') return;
    if (this.showsStatus) this.endLine();
    this.raw(this.paint(visibleText(text), style));
    this.midLine = !text.endsWith('\n');
  }

  /** Writes text that may be saved: for a program as it is, and for a terminal with its control characters shown. */
  document(text: string): void {
    if (this.isTerminal) this.paragraph(text);
    else this.raw(text);
  }

  /** Shows a status line, which the next output replaces. Only a terminal gets one, and never in the middle of a line. */
  status(text: string): void {
    if (!this.isTerminal || this.midLine || this.editor || isDumbTerminal()) return;
    this.endLine();
    this.raw(visibleLine(text).slice(0, this.columns - 1));
    this.showsStatus = true;
  }

  endLine(): void {
    if (this.showsStatus) this.raw(eraseLine);
    this.showsStatus = false;
    if (this.midLine) this.raw('\n');
    this.midLine = false;
  }

  /** Writes `data` as it is. */
  raw(data: string | Uint8Array): void {
    if (this.editor) this.editor.write(typeof data === 'string' ? data : new TextDecoder().decode(data));
    else this.stream?.write(data);
  }

  private write(spans: readonly TextSpan[], makeSafe: (text: string) => string): void {
    this.endLine();
    const parts = spans.map((span) => (typeof span === 'string' ? ([undefined, span] as const) : span));
    this.raw(`${parts.map(([style, text]) => this.paint(makeSafe(text), style)).join('')}\n`);
  }

  private paint(text: string, styles: Style | readonly Style[] = []): string {
    // Line by line, so that a style never reaches into what is drawn between two lines.
    return [styles]
      .flat()
      .reduce((painted, style) => painted.replace(/.+/g, (line) => this.colours[style](line)), text);
  }
}

function columnWidths(rows: Rows): number[] {
  const widths: number[] = [];
  for (const row of rows) {
    for (const [column, cell] of row.entries()) widths[column] = Math.max(widths[column] ?? 0, widthOf(cell));
  }
  return widths;
}

function widthOf(cell: TextSpan): number {
  return visibleLine(typeof cell === 'string' ? cell : cell[1]).length;
}
