import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';

/** The first of `names` that is a program on PATH, or undefined. */
export function findOnPath(...names) {
  const folders = (process.env.PATH ?? '').split(path.delimiter).filter(Boolean);
  const endings = process.platform === 'win32' ? ['.exe', '.cmd'] : [''];
  return names
    .flatMap((name) => folders.flatMap((folder) => endings.map((ending) => path.join(folder, name + ending))))
    .find(isProgram);
}

/** Whether `file` exists and may be run. */
export function isProgram(file) {
  try {
    fs.accessSync(file, fs.constants.X_OK);
    return fs.statSync(file).isFile();
  } catch {
    return false;
  }
}

/** Runs a program on this terminal, without a shell, and rejects unless it succeeds. */
export async function run(program, args, options = {}) {
  const [code, signal] = await once(spawn(program, args, { stdio: 'inherit', ...options }), 'close');
  if (code !== 0) throw new Error(`${[program, ...args].join(' ')} ended with ${signal ?? `exit code ${code}`}.`);
}

/** The program and arguments that run npm. On Windows `npm` is a batch file, which only a shell could start. */
export function npmCommand(args) {
  const started = process.env.npm_execpath;
  if (started?.endsWith('npm-cli.js')) return [process.execPath, [started, ...args]];
  if (process.platform !== 'win32') return ['npm', args];
  return [process.execPath, [path.join(path.dirname(process.execPath), 'node_modules/npm/bin/npm-cli.js'), ...args]];
}
