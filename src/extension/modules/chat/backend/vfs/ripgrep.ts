import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { GreenroomError } from '../model/errors';
import { limits } from '../model/limits';

/** A matching line. `file` is as ripgrep names it. */
export interface RipgrepMatch {
  readonly file: string;
  readonly line: number;
  readonly text: string;
}

/** Where to search: paths that start with `.` under a folder, or a text. */
export type RipgrepInput = { readonly folder: string; readonly args: readonly string[] } | { readonly text: string };

const FLAGS = [
  ...['--no-config', '--no-messages', '--crlf', '--hidden', '--no-ignore-global', '--glob=!.git'],
  ...['--null', '--with-filename', '--no-heading', '--line-number', '--color=never', '--path-separator=/'],
  ...['--max-columns=300', '--max-columns-preview', `--max-filesize=${limits.textBytes}`],
];

/** A name may hold a newline, but never a NUL. A remark on a binary file may come before the name, and is skipped. */
const RECORD = /(?:[^\0]*\n)??(\.\/(?:(?!\n\.\/)[^\0])*|<stdin>)\0(\d+):([^\n]*?)\r?\n/gy;

/** The lines that match `pattern`. ripgrep takes linear time on any pattern, so a model's cannot hang the search. */
export async function* ripgrep(
  pattern: string,
  input: RipgrepInput,
  signal: AbortSignal,
): AsyncGenerator<RipgrepMatch> {
  if (pattern.includes('\0')) throw new GreenroomError('invalid', 'A pattern cannot hold a NUL character.');
  const [cwd, targets] = 'text' in input ? [undefined, ['--text', '-']] : [input.folder, input.args];
  const child = spawn(ripgrepPath(), [...FLAGS, `--regexp=${pattern}`, ...targets], {
    cwd,
    signal,
    timeout: limits.searchSeconds * 1000,
    windowsHide: true,
  });
  const closed = once(child, 'close');
  closed.catch(() => undefined);
  let complaint = '';
  child.stderr.setEncoding('utf8').on('data', (chunk: string) => (complaint += chunk));
  // ripgrep does not read its input if the pattern is wrong, which its exit code reports.
  child.stdin.on('error', () => undefined).end('text' in input ? input.text : '');

  try {
    let unread = '';
    for await (const chunk of child.stdout.setEncoding('utf8') as AsyncIterable<string>) {
      unread += chunk;
      let end = 0;
      for (const match of unread.matchAll(RECORD)) {
        const [record, file = '', line, text = ''] = match;
        end += record.length;
        yield { file, line: Number(line), text };
      }
      unread = unread.slice(end);
    }
    await closed;
    if (child.killed)
      throw new GreenroomError('refused', `The search was given up after ${limits.searchSeconds} seconds.`);
    if (child.exitCode === 2 && /regex|pattern/.test(complaint)) {
      throw new GreenroomError('invalid', `Can't search for that pattern: ${complaint.replace(/^rg: /, '').trim()}`);
    }
  } finally {
    child.kill();
  }
}

function ripgrepPath(): string {
  const name = `@vscode/ripgrep-${process.platform}-${process.arch}`;
  try {
    return createRequire(__filename).resolve(`${name}/bin/${process.platform === 'win32' ? 'rg.exe' : 'rg'}`);
  } catch {
    throw new GreenroomError('refused', `Search needs ${name}. Install the build of Greenroom for this system.`);
  }
}
