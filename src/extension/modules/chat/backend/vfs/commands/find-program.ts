import fs from 'node:fs';
import { delimiter, resolve } from 'node:path';

/** The file that a POSIX shell in `cwd` would run for `name`. */
export function findProgram(name: string, env: NodeJS.ProcessEnv, cwd: string): string | undefined {
  const folders = name.includes('/') ? [''] : (env.PATH ?? '/usr/bin:/bin').split(delimiter);
  return folders.map((folder) => resolve(cwd, folder, name)).find(isProgram);
}

function isProgram(file: string): boolean {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}
