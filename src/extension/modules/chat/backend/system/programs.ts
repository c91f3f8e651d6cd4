/* Finding programs. */
import { delimiter, isAbsolute, join, resolve } from 'node:path';
import which from 'which';

/**
 * The file that a POSIX shell in `cwd` would run for `name`; on Windows, with any ending that programs have there. Windows
 * itself looks in the current folder first, where a project could supply its own `git.exe`. This never does.
 */
export function findProgram(name: string, env: NodeJS.ProcessEnv, cwd = '/'): string | undefined {
  const isWindows = process.platform === 'win32';
  // A copy of the environment keeps Windows' own spelling, `Path`.
  const searched = isWindows ? Object.entries(env).find(([key]) => /^path$/i.test(key))?.[1] : env.PATH;
  const folders = (searched ?? '/usr/bin:/bin').split(delimiter).map((folder) => folder.replace(/^"(.*)"$/, '$1'));
  const isPath = (isWindows ? /[\\/]/ : /\//).test(name);
  for (const folder of isPath ? [''] : folders.filter((each) => !isWindows || isAbsolute(each))) {
    const file = which.sync(resolve(cwd, folder, name), { nothrow: true });
    if (file !== null) return file;
  }
  return undefined;
}

/** One of the programs that come with Windows, by its path under System32. */
export function windowsProgram(name: string): string {
  return join(process.env.SystemRoot ?? 'C:\\Windows', 'System32', name);
}
