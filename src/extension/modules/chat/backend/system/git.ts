/* Greenroom runs git only in the user's own repositories, never in a tree, whose config a command may have written. */
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { promisify } from 'node:util';
import { GreenroomError, messageOf } from '../../../../../shared/errors';
import { findProgram, windowsProgram } from './programs';
import { drain, openPipe } from './run-process';

/** A repository's config can name a program as its file monitor, and a hook for a change to its index. */
const NO_PROGRAMS = ['-c', 'core.fsmonitor=false', '-c', 'core.hooksPath=/dev/null'];
const QUIET = [...NO_PROGRAMS, '--no-optional-locks', '--literal-pathspecs'];

/** Git sets these for a hook or an alias. They would lead to another repository, or change what a path means. */
const LOCATING =
  /^GIT_(DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|PREFIX|NAMESPACE|OBJECT_DIRECTORY|ALTERNATE_OBJECT_DIRECTORIES|\w+_PATHSPECS)$/;

/** What git prints in `folder`; undefined without git, or if it fails. Of git's own variables, only those in `more` count. */
export async function askGit(
  folder: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv = process.env,
  more: NodeJS.ProcessEnv = {},
): Promise<string | undefined> {
  const others = Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('GIT_')));
  const options = { env: { ...others, ...more }, maxBuffer: Infinity, windowsHide: true };
  const running = promisify(execFile)(gitProgram(env), [...QUIET, '-C', folder, ...args], options);
  return running.then(({ stdout }) => stdout).catch(() => undefined);
}

/** How to run git with the user's own config. */
export interface GitOptions {
  /** An index file to use instead of the repository's. */
  readonly index?: string;
  readonly input?: string | Uint8Array;
  /** The exit code 1 is an answer, as it is from `check-ignore`. */
  readonly mayFindNothing?: boolean;
  /** Leaves `core.hooksPath` as the user has it. */
  readonly withHooks?: boolean;
}

/** What git prints in `folder`, with the user's config and filters. If it fails, this rejects with git's own words. */
export function runGit(folder: string, args: readonly string[], options: GitOptions = {}): Promise<Buffer> {
  const settings = { env: usersEnvironment(options.index), maxBuffer: Infinity, windowsHide: true };
  const all = [...(options.withHooks ? [] : NO_PROGRAMS), '-C', folder, ...args];
  return new Promise((resolve, reject) => {
    const child = execFile(gitProgram(), all, { ...settings, encoding: 'buffer' }, (error, stdout, stderr) => {
      if (!error || (error.code === 1 && options.mayFindNothing)) resolve(stdout);
      else if (typeof error.code === 'string') reject(cannotStart(error));
      else reject(new GreenroomError('io', `git ${args[0] ?? ''} failed: ${stderr.toString().trim()}`));
    });
    // A git that stops reading has failed, and says why.
    child.stdin?.on('error', () => undefined).end(options.input);
  });
}

/** How to run a git command whose hooks may take long, print and ask. */
export interface AttendedGit {
  /** A person is at this process's terminal, where a hook or a signing program may ask. Otherwise asking there fails. */
  readonly terminal: boolean;
  readonly signal: AbortSignal;
  onOutput(text: string): void;
}

/** Runs git as the user would, and tells whether it succeeded. What it leaves running, such as `gpg-agent`, stays. */
export async function runGitWithHooks(
  folder: string,
  args: readonly string[],
  index: string,
  attended: AttendedGit,
): Promise<boolean> {
  const { terminal, signal } = attended;
  if (signal.aborted) return false;
  const detached = !terminal && process.platform !== 'win32';
  const pipe = openPipe();
  const child = spawn(gitProgram(), ['-C', folder, ...args], {
    env: usersEnvironment(index),
    detached,
    stdio: ['ignore', pipe?.writer ?? 'pipe', pipe?.writer ?? 'pipe'],
    windowsHide: !terminal,
  });
  const outputs = [pipe?.read(), child.stdout, child.stderr].filter(
    (output) => output !== undefined && output !== null,
  );
  for (const output of outputs) output.setEncoding('utf8').on('data', (text: string) => attended.onOutput(text));
  // Git removes its locks on SIGTERM. At a terminal, Ctrl+C has reached the hook too.
  const stop = (): void => {
    if (detached && child.pid) process.kill(-child.pid);
    else child.kill();
  };
  signal.addEventListener('abort', stop);
  try {
    return (await once(child, 'exit'))[0] === 0;
  } catch (cause) {
    throw cannotStart(cause);
  } finally {
    signal.removeEventListener('abort', stop);
    await Promise.all(outputs.map(drain));
  }
}

/** Given only a name, even one that is not installed, Windows would run a `git.exe` in the current folder. */
function gitProgram(env = process.env): string {
  return process.platform === 'win32' ? (findProgram('git.exe', env) ?? windowsProgram('git.exe')) : 'git';
}

function usersEnvironment(index: string | undefined): NodeJS.ProcessEnv {
  const kept = Object.fromEntries(Object.entries(process.env).filter(([name]) => !LOCATING.test(name)));
  return index === undefined ? kept : { ...kept, GIT_INDEX_FILE: index };
}

function cannotStart(cause: unknown): GreenroomError {
  return new GreenroomError('io', `Can't start git: ${messageOf(cause)}. Install it, or put it on PATH.`, { cause });
}
