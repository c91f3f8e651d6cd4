/* All that a person types, in a chat or at a question. Node's readline does the editing and keeps the history. */
import { createInterface, type Interface, type Key } from 'node:readline';
import { PassThrough } from 'node:stream';
import { setImmediate as nextTurn } from 'node:timers/promises';
import { visibleText } from '../../shared/visible';
import { coloursFor, isDumbTerminal, type OutputStream } from '../printer';
import { readKeys, type InputStream } from './keys';
import { Screen, type Field } from './screen';

/** Who takes the lines that answer no question. */
export interface LineListener {
  onLine(line: string): void;
  /** Ctrl+C. */
  onInterrupt(): void;
  /** Ctrl+D on an empty line, or the terminal has gone. */
  onEnd(): void;
  /** The line of help above what is being typed. */
  hint(typed: string): string;
  /** Tells whether a line is the listener's even while a question waits, which then goes on waiting. */
  isAside(line: string): boolean;
  /** What Tab could make of the text. */
  completions(typed: string): readonly string[];
}

/** readline holds one line, so this noncharacter stands for a line break in it. */
const LINE_BREAK = '\ufdd0';
/** The question itself may have scrolled away by then. */
const STILL_ASKING = 'The question above still waits for your answer. Enter leaves it for later.';
const markPastes = { on: '\x1b[?2004h', off: '\x1b[?2004l' };

/** A line to type in, below whatever is written meanwhile. It has the terminal until `close`. */
export class LineEditor {
  private readonly lines: Interface;
  private readonly screen: Screen;
  private stopReading: () => void;
  /** Such a terminal can't move its cursor, so it edits and echoes each line itself. */
  private readonly isDumb = isDumbTerminal();
  private hasTerminal = false;
  private hasEnded: boolean;
  private question: { readonly answer: (line: string | undefined) => void; hasLine: boolean; hint: string } | undefined;

  /** The `history` starts with its oldest line. */
  constructor(
    private readonly input: InputStream,
    private readonly output: OutputStream,
    public listener?: LineListener,
    history: readonly string[] = [],
  ) {
    this.lines = createInterface({
      input: new PassThrough(),
      terminal: true,
      history: history.map((line) => line.replaceAll('\n', LINE_BREAK)).reverse(),
      historySize: 1000,
      removeHistoryDuplicates: true,
    });
    this.screen = new Screen(output, () => this.field());
    this.hasEnded = input.readableEnded;
    this.stopReading = this.startReading();
    process.on('exit', this.close);
  }

  /** What has been typed and not yet entered. */
  get text(): string {
    return this.lines.line.replaceAll(LINE_BREAK, '\n');
  }

  get isAsking(): boolean {
    return this.question !== undefined;
  }

  /**
   * The next line that the person starts; undefined for Ctrl+C and Ctrl+D. One that they have begun already was not meant
   * as the answer, and goes to the listener. The `hint` shows above the line until then.
   */
  ask(hint = ''): Promise<string | undefined> {
    if (this.hasEnded) return Promise.resolve(undefined);
    return new Promise((answer) => {
      this.question = { answer, hasLine: false, hint };
      this.refresh();
    });
  }

  /** Ends the question that is being asked, if any, as Ctrl+C does. */
  dismissQuestion(): void {
    this.answer(undefined);
  }

  /** Writes above the line. */
  write(text: string): void {
    this.screen.write(text);
  }

  /** Adds text at the cursor. */
  insert(text: string): void {
    // Where no shell could continue this process, Ctrl+Z has not stopped it.
    if (!this.hasTerminal) this.takeTerminal();
    this.lines.write(text.replace(/[\n\r\u2028\u2029]/g, LINE_BREAK));
    this.refresh();
  }

  /** Empties the line into the history, and gives its text. */
  take(): string {
    const { text } = this;
    this.lines.write(undefined, { name: 'return' });
    this.refresh();
    return text;
  }

  /** Shows a change of the listener's hint. */
  refresh(): void {
    if (this.question && this.text === '') this.question.hasLine = true;
    this.screen.refresh();
  }

  /** Hears the keys that are waiting to be read, and moves an unfinished line to the history. Gives that line. */
  async dropTypedAhead(): Promise<string> {
    // Node reads its input between two turns, and the first of these may be the end of the present one.
    await nextTurn();
    await nextTurn();
    return this.text === '' ? '' : this.take();
  }

  /** Leaves the terminal to another program while `work` lasts. */
  async lend<Result>(work: () => Promise<Result>): Promise<Result> {
    this.stopReading();
    try {
      return await work();
    } finally {
      this.stopReading = this.startReading();
    }
  }

  readonly close = (): void => {
    process.off('exit', this.close);
    this.stopReading();
    this.lines.close();
  };

  /** Has the terminal until the function that it returns is called. */
  private startReading(): () => void {
    this.takeTerminal();
    const stopKeys = readKeys(this.input, {
      onText: (text) => this.insert(text),
      onKey: (key) => this.press(key),
      onEnter: () => this.enter(),
      onEnd: () => {
        this.hasEnded = true;
        this.end();
      },
    });
    this.output.on('resize', this.screen.refresh);
    process.on('SIGCONT', this.takeTerminal);
    return () => {
      process.off('SIGCONT', this.takeTerminal);
      this.output.off('resize', this.screen.refresh);
      stopKeys();
      this.releaseTerminal();
    };
  }

  private enter(): void {
    if (this.lines.line.endsWith('\\') && this.lines.cursor === this.lines.line.length && !this.isDumb) {
      this.lines.write(undefined, { name: 'backspace' });
      this.insert('\n');
      return;
    }
    const { question } = this;
    const isAnswer = question?.hasLine === true && !this.listener?.isAside(this.text);
    if (question?.hasLine && !isAnswer) question.hint = STILL_ASKING;
    const line = this.take();
    if (!isAnswer) {
      this.listener?.onLine(line);
      return;
    }
    if (!this.isDumb) this.write(`${coloursFor(this.output).bold(`? ${visibleText(line)}`)}\n`);
    this.answer(line);
  }

  private press(key: Key): void {
    const name = `${key.ctrl ? 'ctrl+' : ''}${key.meta ? 'alt+' : ''}${key.name ?? ''}`;
    if (name === 'ctrl+c') {
      if (this.question) this.answer(undefined);
      else this.listener?.onInterrupt();
    } else if (name === 'ctrl+d' && this.text === '') this.end();
    else if (name === 'ctrl+z') this.suspend();
    else if (name === 'alt+return' || name === 'alt+enter') this.insert('\n');
    else if (name === 'tab') this.complete();
    else if (['up', 'down', 'ctrl+p', 'ctrl+n'].includes(name)) {
      // readline looks for lines that start with what is before the cursor, and would forget the rest.
      if (this.lines.cursor < this.lines.line.length) this.lines.write(undefined, { name: 'end' });
      this.lines.write(undefined, { name: ['up', 'ctrl+p'].includes(name) ? 'up' : 'down' });
    } else this.lines.write(undefined, key);
    this.refresh();
  }

  private complete(): void {
    const { text } = this;
    const [first, ...others] = this.listener?.completions(text) ?? [];
    if (first === undefined) return;
    let shared = others.length === 0 ? `${first} ` : first;
    while (!others.every((other) => other.startsWith(shared))) shared = shared.slice(0, -1);
    this.lines.write(undefined, { name: 'end' });
    this.insert(shared.slice(text.length));
  }

  private answer(line: string | undefined): void {
    this.question?.answer(line);
    this.question = undefined;
    this.refresh();
  }

  private end(): void {
    this.listener?.onEnd();
    this.answer(undefined);
  }

  private field(): Field | undefined {
    if (!this.hasTerminal || this.isDumb) return undefined;
    const { text, question, lines } = this;
    const typed = { before: text.slice(0, lines.cursor), after: text.slice(lines.cursor) };
    if (question?.hasLine) return { hint: question.hint, marker: '? ', ...typed };
    const hint = question ? 'Send or delete this message first; then you can answer.' : this.listener?.hint(text);
    return { hint: hint ?? '', marker: '> ', ...typed };
  }

  /** In raw mode the terminal sends no signal, so this sends it to the whole job, as the terminal would. */
  private suspend(): void {
    if (process.platform === 'win32') return;
    this.releaseTerminal();
    process.kill(0, 'SIGTSTP');
  }

  private readonly takeTerminal = (): void => {
    this.hasTerminal = true;
    if (this.isDumb) return;
    this.input.setRawMode?.(true);
    this.output.write(markPastes.on);
    this.screen.refresh();
  };

  private releaseTerminal(): void {
    this.hasTerminal = false;
    this.screen.draw();
    if (this.isDumb) return;
    this.output.write(markPastes.off);
    if (!this.hasEnded) this.input.setRawMode?.(false);
  }
}
