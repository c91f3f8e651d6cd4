import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { EventEmitter, once } from 'node:events';
import { Terminal } from '@xterm/headless';
import { shellCommand } from '../../src/cli/invocation';

export const keys = {
  enter: '\r',
  altEnter: '\x1b\r',
  up: '\x1b[A',
  down: '\x1b[B',
  left: '\x1b[D',
  ctrlC: '\x03',
  ctrlD: '\x04',
  ctrlZ: '\x1a',
};

/** A program on a real pseudo-terminal, made by util-linux's `script`, and the screen that a person would see of it. */
export class PseudoTerminal {
  readonly ended: Promise<number | null>;
  readonly emulator: Terminal;
  private readonly child;
  private readonly news = new EventEmitter();
  private hasEnded = false;

  constructor(
    command: string[],
    {
      cwd,
      env,
      columns = 100,
      shell = 'exec "$@"',
    }: { cwd: string; env: NodeJS.ProcessEnv; columns?: number; shell?: string },
  ) {
    this.emulator = new Terminal({ cols: columns, rows: 20, scrollback: 10_000, allowProposedApi: true });
    const line = shellCommand(['bash', '-c', `stty cols ${columns} rows 20; ${shell}`, 'bash', ...command]);
    this.child = spawn('script', ['-qefc', `exec ${line}`, '/dev/null'], { cwd, env: { ...env, SHELL: '/bin/sh' } });
    this.child.stdout.on('data', (chunk: Buffer) => this.emulator.write(chunk, () => this.news.emit('news')));
    this.ended = once(this.child, 'close').then(async ([code]) => {
      await new Promise<void>((resolve) => this.emulator.write('', resolve));
      this.hasEnded = true;
      this.news.emit('news');
      return code as number | null;
    });
  }

  /** The scrollback and the screen, with the lines that the terminal wrapped joined again. */
  get text() {
    const { active } = this.emulator.buffer;
    const rows = Array.from({ length: active.length }, (_, index) => active.getLine(index)!);
    const text = rows.map((row) => (row.isWrapped ? '' : '\n') + row.translateToString(true)).join('');
    return text.replace(/ +$/gm, '').trim();
  }

  shows(expected: string | RegExp) {
    const isShown = () => (typeof expected === 'string' ? this.text.includes(expected) : expected.test(this.text));
    return this.until(isShown, String(expected));
  }

  async until(isShown: () => boolean, expected: string) {
    while (!isShown()) {
      assert.ok(!this.hasEnded, `It ended without showing ${expected}:\n${this.text}`);
      await once(this.news, 'news');
    }
  }

  /** Waits until a chat has shown `expected`, and is between turns with an empty line. */
  async rests(expected: string) {
    await this.shows(expected);
    await this.shows(/\n\n((Plan mode|\d+ files? attached)\.\n)?>$/);
  }

  type(text: string) {
    this.child.stdin.write(text);
  }

  say(line: string) {
    this.type(line + keys.enter);
  }

  /** As a terminal does, it marks the paste only for a program that has asked for that. */
  paste(text: string) {
    assert.ok(this.emulator.modes.bracketedPasteMode);
    this.type(`\x1b[200~${text.replaceAll('\n', '\r')}\x1b[201~`);
  }

  /** Hangs up. */
  async close() {
    this.child.kill('SIGKILL');
    await this.ended;
    this.emulator.dispose();
  }
}
