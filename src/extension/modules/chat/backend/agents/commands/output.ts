/* A command's output: decoded, shown as a terminal would show it, cut to size for the model, and stored whole. */
import { isUtf8 } from 'node:buffer';
import { limits } from '../../../../../../shared/limits';
import { blobOf } from '../../events/blob';
import type { SessionEvent } from '../../events/events';
import { placeId, type Place } from '../../events/place';
import type { SessionLog } from '../../storage/session-log';
import { BatchTimer } from '../../system/batch-timer';
import { decodeText } from '../../text/text-file';

const STORE_EVERY_MS = 400;
/** How much of a running command's output a transcript shows. */
const TAIL_CHARACTERS = 3000;
/** How much more of an output may be left out so that it is cut between lines. */
const PART_LINE_CHARACTERS = 300;

/** Stores a command's output in batches while it runs, so that every window can follow it and a crash loses little. */
export class OutputRecorder {
  readonly shown: HeadAndTail;
  private unstored = '';
  private room: number = limits.commandOutputCharacters;
  private readonly batches = new BatchTimer(STORE_EVERY_MS, () => this.store());

  /** `background` is the position at which the command started, if it runs in the background. */
  constructor(
    private readonly log: SessionLog,
    private readonly session: string,
    shownCharacters: number,
    private readonly background?: number,
  ) {
    this.shown = new HeadAndTail(shownCharacters);
  }

  add(text: string): void {
    this.shown.add(text);
    if (this.room <= 0 || text === '') return;
    this.unstored += text.slice(0, this.room);
    this.room -= text.length;
    if (this.room <= 0) this.unstored += '\n[The rest of the output was not stored.]\n';
    this.batches.touch();
  }

  /** Stores what is waiting. */
  flush(): Promise<void> {
    return this.batches.end(true);
  }

  private async store(): Promise<void> {
    const blob = blobOf(Buffer.from(this.unstored));
    this.unstored = '';
    const [printed, of] = [{ hash: blob.hash, tail: this.shown.tail(TAIL_CHARACTERS) }, this.background];
    const event: SessionEvent =
      of === undefined ? { type: 'command-printed', ...printed } : { type: 'background-printed', of, ...printed };
    await this.log.update(this.session, () => ({ events: [event], blobs: [blob] }));
  }
}

/** All that the command which was started at `place` printed, as far as it is stored. */
export async function recordedOutput(log: SessionLog, { session, position }: Place): Promise<string> {
  const [next] = await log.events(session, {
    after: position,
    types: ['call-finished', 'checkpoint-restored'],
    limit: 1,
  });
  const batches = await log.events(session, { after: position, through: next?.position, types: ['command-printed'] });
  return textOf(log, batches);
}

/** All that the background command which was started at `place` has printed, and a sentence on whether it still runs. */
export async function backgroundOutput(
  log: SessionLog,
  { session, position }: Place,
): Promise<{ text: string; status: string }> {
  const [next] = await log.events(session, { after: position, types: ['run-started'], limit: 1 });
  const range = {
    after: position,
    through: next?.position,
    types: ['background-printed', 'background-ended'],
  } as const;
  const events = (await log.events(session, range)).filter(({ of }) => of === position);
  const ended = events.find((event) => event.type === 'background-ended');
  const text = await textOf(
    log,
    events.filter((event) => event.type === 'background-printed'),
  );
  return { text, status: ended ? `It is no longer running. ${ended.outcome}` : 'It is still running.' };
}

async function textOf(log: SessionLog, batches: readonly { readonly hash: string }[]): Promise<string> {
  const chunks: Uint8Array[] = [];
  for (const { hash } of batches) chunks.push(await log.store.blob(hash));
  return renderOutput(Buffer.concat(chunks).toString());
}

/** The cursor can go back over this many rows. */
const ROWS = 100;
/** A longer line is no progress bar, and is passed on as it is. */
const LONGEST_ROW = 64 * 1024;
/* eslint-disable no-control-regex */
const CONTROL =
  /\x1b\[([0-?]*)[ -/]*([@-~])|\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)?|\x1b[ -/]*[0-~]|[\0-\x08\n-\x1f\x7f]/g;
const UNFINISHED_CONTROL = /\x1b(\[[0-?]*[ -/]*|\][^\x07\x1b\n]{0,2000}\x1b?|[ -/]+)?$/;
/* eslint-enable no-control-regex */

/** Turns a stream of bytes into text: as UTF-8 where they are that, and else as the project's `encoding`. */
export class OutputDecoder {
  private held = Buffer.alloc(0);

  constructor(private readonly encoding?: string) {}

  /** Holds back a last line that may end in half a character. */
  write(chunk: Buffer): string {
    const bytes = Buffer.concat([this.held, chunk]);
    const lastLine = bytes.lastIndexOf('\n') + 1;
    let cut = isUtf8(bytes.subarray(lastLine)) ? bytes.length : lastLine;
    if (bytes.length - cut > LONGEST_ROW) cut = bytes.findLastIndex((byte) => (byte & 0xc0) !== 0x80);
    this.held = bytes.subarray(cut > 0 || bytes.length <= LONGEST_ROW ? cut : bytes.length);
    return this.decode(bytes.subarray(0, bytes.length - this.held.length));
  }

  end(): string {
    return this.decode(this.held);
  }

  private decode(bytes: Buffer): string {
    const decode = (part: Buffer): string =>
      (isUtf8(part) ? undefined : decodeText(part, this.encoding)) ?? part.toString();
    if (this.encoding === undefined || isUtf8(bytes)) return decode(bytes);
    // A tool's own messages are in UTF-8, whatever the files that it prints are in.
    const lines = bytes.toString('latin1').split('\n');
    return lines.map((line) => decode(Buffer.from(line, 'latin1'))).join('\n');
  }
}

/** Carries out the control characters in a stream of text. Rows that the cursor can no longer reach go to `onScroll`. */
class Screen {
  private rows = [''];
  private row = 0;
  private column = 0;
  private held = '';

  constructor(private readonly onScroll: (text: string) => void) {}

  get text(): string {
    return this.rows.join('\n');
  }

  write(chunk: string): void {
    const all = this.held + chunk;
    this.held = UNFINISHED_CONTROL.exec(all.slice(-2100))?.[0] ?? '';
    const text = all.slice(0, all.length - this.held.length);
    let end = 0;
    for (const { 0: control, 1: argument = '', 2: command, index } of text.matchAll(CONTROL)) {
      this.print(text.slice(end, index));
      this.obey(command ?? control, Number.parseInt(argument) || 0);
      end = index + control.length;
    }
    this.print(text.slice(end));
  }

  private get line(): string {
    return this.rows[this.row] ?? '';
  }

  private print(text: string): void {
    if (text === '') return;
    const { line, column } = this;
    this.rows[this.row] =
      column === line.length
        ? line + text
        : line.slice(0, column).padEnd(column) + text + line.slice(column + text.length);
    this.column += text.length;
    if (this.line.length <= LONGEST_ROW) return;
    this.onScroll(this.text);
    [this.rows, this.row, this.column] = [[''], 0, 0];
  }

  private obey(command: string, argument: number): void {
    const steps = Math.min(Math.max(argument, 1), ROWS * 10);
    if (command === '\n') this.moveTo(this.row + 1, 0);
    else if (command === '\r') this.column = 0;
    else if (command === '\b' || command === 'D') this.moveTo(this.row, this.column - steps);
    else if (command === 'C') this.column += steps;
    else if (command === 'G') this.column = steps - 1;
    else if (command === 'A' || command === 'F') this.moveTo(this.row - steps, command === 'A' ? this.column : 0);
    else if (command === 'B' || command === 'E') this.moveTo(this.row + steps, command === 'B' ? this.column : 0);
    else if (command === 'K')
      this.rows[this.row] =
        [this.line.slice(0, this.column), ' '.repeat(this.column) + this.line.slice(this.column)][argument] ?? '';
    // Clearing the whole screen only scrolls what it held out of sight.
    else if (command === 'J' && argument === 0) this.rows.splice(this.row, Infinity, this.line.slice(0, this.column));
  }

  private moveTo(row: number, column: number): void {
    [this.row, this.column] = [Math.max(row, 0), Math.max(column, 0)];
    while (this.rows.length <= this.row) this.rows.push('');
    if (this.row < 2 * ROWS) return;
    this.onScroll(`${this.rows.splice(0, this.row - ROWS).join('\n')}\n`);
    this.row = ROWS;
  }
}

/** A whole output, with its control characters carried out. */
export function renderOutput(output: string): string {
  const scrolled: string[] = [];
  const screen = new Screen((text) => scrolled.push(text));
  screen.write(output);
  return scrolled.join('') + screen.text;
}

const LONG_LINE = new RegExp(
  `[^\\r\\n]{${limits.lineCharacters / 2}}(?=[^\\r\\n]{${limits.lineCharacters / 2}})`,
  'gu',
);

/** A line too long to be shown whole could not be reached by paging, so it is broken up. */
export function withShortLines(text: string): string {
  const lines = text.split('\n');
  return lines.map((line) => (line.length > limits.lineCharacters ? line.replace(LONG_LINE, '$&\n') : line)).join('\n');
}

/** Keeps the start and the end of a command's output, however much it prints. */
export class HeadAndTail {
  private readonly screen = new Screen((text) => (this.kept = this.with(text)));
  private kept = { head: '', end: '', length: 0 };
  private readonly half: number;

  constructor(characters: number) {
    this.half = Math.floor(characters / 2);
  }

  add(text: string): void {
    this.screen.write(text);
  }

  /** The last `characters` so far. */
  tail(characters: number): string {
    const { head, end } = this.with(this.screen.text);
    return withoutHalfCharacters((head + end).slice(-Math.min(characters, this.half)));
  }

  /** The output. If some was left out, a note in its place says how much, and how to read it if it is `stored`. */
  text(stored?: Place): string {
    const { head, end, length } = this.with(this.screen.text);
    if (length === head.length + end.length) return withoutHalfCharacters(head + end);
    const lastBreak = head.lastIndexOf('\n');
    const before =
      lastBreak >= 0 && head.length - lastBreak <= PART_LINE_CHARACTERS ? head.slice(0, lastBreak + 1) : head;
    const after = end.slice(end.slice(0, Math.min(PART_LINE_CHARACTERS, end.trimEnd().length)).indexOf('\n') + 1);
    const offset = withShortLines(before).split('\n').length;
    const hint = stored ? ` read_output has them from offset ${offset}, under the id ${placeId(stored)}.` : '';
    const note = `[${length - before.length - after.length} characters are left out.${hint}]`;
    return withoutHalfCharacters(`${before.replace(/\n$/, '')}\n${note}\n${after}`);
  }

  private with(text: string): HeadAndTail['kept'] {
    const { head, end, length } = this.kept;
    const room = this.half - head.length;
    return {
      head: head + text.slice(0, room),
      end: (end + text.slice(room)).slice(-this.half),
      length: length + text.length,
    };
  }
}

/** A cut may leave half of a surrogate pair, which is not valid in a request. */
export function withoutHalfCharacters(text: string): string {
  return text.replace(/\p{Cs}/gu, '');
}
