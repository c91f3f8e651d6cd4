/* Running ripgrep, which takes linear time on any pattern, so that a model's cannot hang a search. */
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { createRequire } from 'node:module';
import { GreenroomError, messageOf } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';

/** Where a line's first match starts. Both count from 1, and the column is in bytes of UTF-8. */
export interface MatchPlace {
  readonly line: number;
  readonly column: number;
}

const FLAGS = ['--no-config', '--crlf', '--color=never'];
const DISK_FLAGS = [
  ...['--hidden', '--no-ignore-global', '--no-ignore-messages', '--glob=!.git'],
  ...['--null', '--path-separator=/', `--max-filesize=${limits.textBytes}`],
];
const PLACE_FLAGS = ['--text', '--line-number', '--column', '--max-columns=1'];

/** An escape, a class, or a line break. */
const PIECE = /\\.|\[(?:\\.|[^\]\\])*\]|\n/gs;
/** The ways to let a pattern cross lines without naming a line break. */
const ANY_CHARACTER = /\(\?[imxU]*s|\[\\s\\S\]|\[\\S\\s\]|\[\\w\\W\]|\[\\d\\D\]/;
/** The commonest ways in which bytes fail to be UTF-8. */
const NOT_UTF8 = String.raw`(?-u:(?:^|[\x00-\x7F])[\x80-\xC1\xF5-\xFF]|[\xC2-\xF4](?:[^\x80-\xBF]|$))`;
/** A line that no pattern can cross, since it is not UTF-8. */
const SEPARATOR = Buffer.from([0xff, 0x0a]);

/** One search's runs of ripgrep, which share a pattern and a time limit. */
export class Ripgrep {
  /** Its complaints about files and folders that it could not read. */
  readonly unreadable: string[] = [];
  private readonly deadline = AbortSignal.timeout(limits.searchSeconds * 1000);
  private readonly patternArgs: readonly string[];
  private readonly isAscii: boolean;

  constructor(
    { pattern, ignoreCase }: { readonly pattern: string; readonly ignoreCase?: boolean },
    private readonly signal: AbortSignal,
    private readonly program = ripgrepPath(),
  ) {
    if (pattern.includes('\0')) throw new GreenroomError('invalid', 'A pattern cannot hold a NUL character.');
    const withCrlf = pattern.replace(PIECE, forAnyEnding);
    this.isAscii = !/\P{ASCII}|\\[pPu]|\\x\{/u.test(pattern);
    this.patternArgs = [
      ...(withCrlf !== pattern || ANY_CHARACTER.test(pattern) ? ['--multiline'] : []),
      ...(ignoreCase ? ['--ignore-case'] : []),
      `--regexp=${withCrlf}`,
    ];
  }

  /** The files under `folder` that `targets` name: paths that start with `./`, and flags that say what to ignore. */
  files(folder: string, targets: readonly string[]): Promise<string[]> {
    return this.listFiles(folder, ['--files', ...targets]);
  }

  /** Those of these files that may match. One in a legacy encoding has to be decoded before it can match other than ASCII. */
  candidates(folder: string, targets: readonly string[]): Promise<string[]> {
    const legacy = this.isAscii ? [] : [`--regexp=${NOT_UTF8}`];
    return this.listFiles(folder, ['--files-with-matches', ...this.patternArgs, ...legacy, ...targets]);
  }

  /** The matching lines of each text, which ends in a newline. They are searched in one run, laid end to end. */
  async *matches<Each extends { readonly text: string; readonly lineCount: number }>(
    texts: readonly Each[],
  ): AsyncGenerator<[Each, MatchPlace]> {
    const input = Buffer.concat(texts.flatMap(({ text }) => [Buffer.from(text), SEPARATOR]));
    let [index, before] = [0, 0];
    for await (const record of this.run([...PLACE_FLAGS, ...this.patternArgs, '-'], '\n', { input })) {
      const [line = 0, column = 1] = record.split(':', 2).map(Number);
      for (let each = texts[index]; each && line > before + each.lineCount; each = texts[++index]) {
        before += each.lineCount + 1;
      }
      const text = texts[index];
      if (text && line > before) yield [text, { line: line - before, column }];
    }
  }

  /** Throws if the search was stopped, or has run out of time. */
  checkGoingOn(): void {
    this.signal.throwIfAborted();
    if (!this.deadline.aborted) return;
    throw new GreenroomError(
      'refused',
      `The search was given up after ${limits.searchSeconds} seconds. Narrow its path.`,
    );
  }

  private async listFiles(cwd: string, args: readonly string[]): Promise<string[]> {
    const files: string[] = [];
    for await (const file of this.run([...DISK_FLAGS, ...args], '\0', { cwd })) files.push(file.slice('./'.length));
    return files;
  }

  /** The records that it prints, each of which ends in `end`. */
  private async *run(
    args: readonly string[],
    end: string,
    { cwd, input }: { readonly cwd?: string; readonly input?: Buffer },
  ): AsyncGenerator<string> {
    const signal = AbortSignal.any([this.signal, this.deadline]);
    // In a tree's mounts the system cannot name the working folder, and ripgrep then needs PWD.
    const child = spawn(this.program, [...FLAGS, ...args], {
      cwd,
      env: { ...process.env, PWD: cwd },
      signal,
      windowsHide: true,
    });
    const failure = once(child, 'close').then(() => undefined, messageOf);
    let complaint = '';
    child.stderr.setEncoding('utf8').on('data', (chunk: string) => (complaint += chunk));
    // ripgrep does not read its input if the pattern is wrong, which its exit code reports.
    child.stdin.on('error', () => undefined).end(input);

    try {
      let unread = '';
      for await (const chunk of child.stdout.setEncoding('utf8') as AsyncIterable<string>) {
        const records = (unread + chunk).split(end);
        unread = records.pop() ?? '';
        yield* records;
      }
      const notStarted = await failure;
      this.checkGoingOn();
      if (notStarted !== undefined) throw broken(`did not start (${notStarted})`);
      this.checkEnd(child.exitCode ?? child.signalCode, complaint.replace(/^rg: /gm, '').trim());
    } finally {
      child.kill();
    }
  }

  /** Exit code 1 means that nothing matched, and 2 that something went wrong. */
  private checkEnd(code: number | string | null, complaint: string): void {
    if (code === 0 || (code === 1 && complaint === '')) return;
    const lines = complaint.split('\n');
    if (code === 2 && /\(os error \d+\)/.test(lines.at(-1) ?? '')) this.unreadable.push(...lines);
    else if (code === 2 && /regex|pattern/.test(complaint)) throw wrongPattern(complaint);
    else throw broken(`ended with ${code}${complaint && ` (${lines[0]})`}`);
  }
}

/** The model sees only LF, so a line break in its pattern has to match CRLF too. */
function forAnyEnding(piece: string): string {
  if (piece === '\n' || piece === '\\n') return String.raw`(?:\r?\n)`;
  // A class such as [^\n] names the line break in order to stay on one line.
  if (!piece.startsWith('[') || piece.startsWith('[^')) return piece;
  return piece.replace(/\\.|\n/gs, (each) => (each === '\n' || each === '\\n' ? String.raw`\r\n` : each));
}

/** ripgrep's own advice names flags that the tool lacks. */
function wrongPattern(complaint: string): GreenroomError {
  const [reason = ''] = complaint.split(/\s*\nConsider /);
  const advice = complaint.includes('--multiline')
    ? String.raw`Write a line break as \n, and the end of a line as $.`
    : complaint.includes('--pcre2')
      ? 'Search without that, and read the matches.'
      : String.raw`To find a character such as ( or {, put \ before it.`;
  return new GreenroomError('invalid', `Can't search for that pattern: ${reason}\n${advice}`);
}

function broken(what: string): GreenroomError {
  return new GreenroomError(
    'refused',
    `The search failed, because ripgrep ${what}. Try again, or search with a command.`,
  );
}

function ripgrepPath(): string {
  const name = `@vscode/ripgrep-${process.platform}-${process.arch}`;
  try {
    return createRequire(__filename).resolve(`${name}/bin/${process.platform === 'win32' ? 'rg.exe' : 'rg'}`);
  } catch {
    throw new GreenroomError('refused', `Search needs ${name}. Install the build of Greenroom for this system.`);
  }
}
