/*
 * The tree's suite is written in a POSIX shell's commands, and Wine 8 can run no such shell that starts programs. So
 * Linux runs those commands, on the same files, while Greenroom's own code runs in Windows' Node. A request and its answer
 * are files, since a test waits for some of them synchronously. `test/unit/backend/tree/posix-shell.ts` is the other side.
 */
import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';

/** Runs each `NAME.request` that appears in `folder`, and answers with `NAME.answer`. */
export function servePosixShell(folder) {
  fs.mkdirSync(folder);
  // A request stays where it is, because Wine looks at a file again after renaming it.
  const taken = new Set();
  const watcher = fs.watch(folder, (_, name) => {
    const request = path.join(folder, name);
    if (!name.endsWith('.request') || taken.has(name)) return;
    taken.add(name);
    const { command, cwd, env } = JSON.parse(fs.readFileSync(request, 'utf8'));
    const options = { cwd, env: { ...env, PATH: process.env.PATH }, maxBuffer: Infinity };
    execFile('/bin/bash', ['-c', `exec 2>&1; ${command}`], options, (error, output) => {
      fs.writeFileSync(`${request}.draft`, JSON.stringify({ exitCode: error ? error.code : 0, output }));
      fs.renameSync(`${request}.draft`, request.replace(/request$/, 'answer'));
    }).stdin.end();
  });
  return { folder, close: () => watcher.close() };
}
