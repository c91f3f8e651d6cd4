/* Greenroom runs git only in the user's own repositories, never in a tree, whose config a command may have written. */
import { execFile } from 'node:child_process';
import { promisify } from 'node:util';

/** A repository's config can name a program as its file monitor, and a hook for a change to its index. */
const QUIET = [
  '-c',
  'core.fsmonitor=false',
  '-c',
  'core.hooksPath=/dev/null',
  '--no-optional-locks',
  '--literal-pathspecs',
];

/** What git prints in `folder`; undefined without git, or if it fails. Of git's own variables, only those in `more` count. */
export async function askGit(
  folder: string,
  args: readonly string[],
  env: NodeJS.ProcessEnv = process.env,
  more: NodeJS.ProcessEnv = {},
): Promise<string | undefined> {
  const others = Object.fromEntries(Object.entries(env).filter(([name]) => !name.startsWith('GIT_')));
  const options = { env: { ...others, ...more }, maxBuffer: Infinity, windowsHide: true };
  const running = promisify(execFile)('git', [...QUIET, '-C', folder, ...args], options);
  return running.then(({ stdout }) => stdout).catch(() => undefined);
}
