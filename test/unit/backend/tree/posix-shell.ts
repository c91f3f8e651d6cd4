/* Under Wine, has Linux run a test's POSIX commands. `test/windows/wine/posix-shell.mjs` says why. */
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';

const POLL_MS = 5;
const folder = process.env.TEST_POSIX_SHELL;

/** On Windows itself there is none, and the suites that need one are skipped. */
export const hasPosixShell = process.platform !== 'win32' || folder !== undefined;

/** Runs `command` to its end. */
export async function runOnLinux(command: string, cwd: string, env: NodeJS.ProcessEnv) {
  const answer = request(command, cwd, env);
  while (!fs.existsSync(answer)) await sleep(POLL_MS);
  return resultIn(answer);
}

/** Likewise, and blocks until then. */
export function runOnLinuxSync(command: string, cwd: string, env: NodeJS.ProcessEnv) {
  const answer = request(command, cwd, env);
  while (!fs.existsSync(answer)) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
  return resultIn(answer);
}

/** Wine's drive Z is Linux's root. */
function toLinux(text = '') {
  return text.replace(/\bZ:([\\/][^\s'";]*)/g, (_, rest: string) => rest.replaceAll('\\', '/'));
}

/** Gives the file in which the answer will be. */
function request(command: string, cwd: string, env: NodeJS.ProcessEnv) {
  const name = path.join(folder!, randomUUID());
  const asked = {
    command: toLinux(command),
    cwd: cwd.slice('Z:'.length).replaceAll('\\', '/'),
    env: Object.fromEntries(Object.entries(env).map(([key, value]) => [key, toLinux(value)])),
  };
  fs.writeFileSync(name, JSON.stringify(asked));
  fs.renameSync(name, `${name}.request`);
  return `${name}.answer`;
}

function resultIn(answer: string) {
  const { exitCode, output } = JSON.parse(fs.readFileSync(answer, 'utf8')) as { exitCode: number; output: string };
  const temporary = new RegExp(`${toLinux(process.env.TEMP)}\\S*`, 'g');
  return { exitCode, output: output.replace(temporary, (file) => path.normalize(`Z:${file}`)) };
}
