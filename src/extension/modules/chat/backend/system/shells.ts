/* The shell that reads a command line: which one it is, and how a line reaches it unchanged. */
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import { findProgram, windowsProgram } from './programs';

/** A shell, by the language that it reads. */
interface SystemShell {
  readonly kind: 'posix' | 'powershell' | 'cmd';
  readonly file: string;
  /** What a model needs in order to write for it. */
  readonly description: string;
}

/** What to start on Windows. */
export interface WindowsStart {
  readonly args: string[];
  readonly env?: Record<string, string>;
  /** The arguments are quoted already. */
  readonly isVerbatim?: boolean;
}

const LINE_VARIABLE = 'GREENROOM_COMMAND_LINE';
/** Left alone, PowerShell prints in the console's code page, and turns every program's failure into exit code 1. */
const POWERSHELL = {
  before: '[Console]::OutputEncoding = [Text.UTF8Encoding]::new()',
  after: 'if (-not $?) { exit ($LASTEXITCODE ? $LASTEXITCODE : 1) }',
};

/** The arguments with which this system's shell runs one command line. */
export function shellArgv(command: string): string[] {
  const { kind, file } = systemShell();
  switch (kind) {
    case 'posix':
      return [file, '-c', command];
    case 'powershell': {
      const script = `${POWERSHELL.before}; ${command}\n\n${POWERSHELL.after}`;
      return [file, '-NoProfile', '-NonInteractive', '-Command', script];
    }
    case 'cmd':
      return [file, '/d', '/s', '/c', `"${command.trim()}"`];
  }
}

/** This system's shell, for a model. */
export function describeShell(): string {
  return systemShell().description;
}

/** The line with which a shell, by default this system's, runs a program with these arguments. */
export function commandLineOf(words: readonly string[], kind = systemShell().kind): string {
  const quoted = (plain: RegExp, quote: (word: string) => string): string =>
    words.map((word) => (plain.test(word) ? word : quote(word))).join(' ');
  switch (kind) {
    case 'posix':
      return quoted(/^[\w@%+=:,./-]+$/, (word) => `'${word.replaceAll("'", `'\\''`)}'`);
    case 'powershell':
      // It splits a word such as -Dname.part at the dot, and takes curly quotes for straight ones.
      return quoted(/^(-[a-z-]+|[a-z./\\][\w+=:./\\-]*)$/i, (word) => `'${word.replace(/['‘-‛]/g, '$&$&')}'`).replace(
        /^'/,
        "& '",
      );
    case 'cmd':
      return quoted(/^[\w+=:./\\~-]+$/, (word) => `"${word.replace(/(\\*)("|$)/g, '$1$1$2$2')}"`);
  }
}

/** Windows gives a program its arguments as one text, which two of the shells do not read as other programs do. */
export function windowsStartOf(file: string, args: string[]): WindowsStart {
  const name = basename(file).toLowerCase();
  if (name === 'cmd.exe') {
    if (args.some((each) => each.includes('\n'))) {
      throw new Error('it would run only the first line. Join the commands with &&, or put them in a file');
    }
    return { args, isVerbatim: true };
  }
  const [option, line] = args;
  if (name !== 'bash.exe' || option !== '-c' || line === undefined) return { args };
  // Git Bash would halve each pair of backslashes.
  const script = `eval "unset ${LINE_VARIABLE}; $${LINE_VARIABLE}"`;
  return { args: ['-c', script], env: { [LINE_VARIABLE]: line } };
}

/** Models write best for Bash. Windows' own PowerShell 5 is passed over, since it has no `&&` and its `>` writes UTF-16. */
function systemShell(): SystemShell {
  if (process.platform !== 'win32') {
    const file = fs.existsSync('/bin/bash') ? '/bin/bash' : '/bin/sh';
    return { kind: 'posix', file, description: file };
  }
  const bash = findGitBash();
  if (bash) return { kind: 'posix', file: bash, description: 'Git Bash (write paths with /, and /dev/null for NUL)' };
  const powershell = findProgram('pwsh.exe', process.env);
  if (powershell) return { kind: 'powershell', file: powershell, description: 'PowerShell 7' };
  return { kind: 'cmd', file: windowsProgram('cmd.exe'), description: 'cmd.exe (one line to a command)' };
}

/** The `bash.exe` on the PATH is usually WSL's, which runs on another system. Git's is found from git. */
function findGitBash(): string | undefined {
  const git = findProgram('git.exe', process.env);
  // That is in the installation's `cmd`, `bin` or `mingw64\bin`.
  const tops = git === undefined ? [] : [dirname(dirname(git)), dirname(dirname(dirname(git)))];
  return tops
    .filter((top) => fs.existsSync(join(top, 'usr', 'bin', 'msys-2.0.dll')))
    .map((top) => join(top, 'bin', 'bash.exe'))
    .find((file) => fs.existsSync(file));
}
