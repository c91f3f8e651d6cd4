import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { findProgram } from '../../src/extension/modules/chat/backend/system/programs';
import { makeFolder } from '../support/folders';

assert.equal(process.platform, 'win32', 'These tests need Windows. On Linux, run: npm test -- windows');

const system = path.join(process.env.SystemRoot!, 'System32');
const powershell = findProgram('pwsh.exe', process.env) ?? assert.fail('These tests need PowerShell 7 on the PATH.');

/** A PATH with Windows' own programs, Node and `folders`. */
export const pathWith = (...folders: string[]) => [...folders, path.dirname(process.execPath), system].join(';');

/** The folder to put on the PATH for PowerShell 7. */
export const powershellFolder = path.dirname(powershell);

let git: string | undefined;

/** The folder to put on the PATH for Git Bash. Under Wine there is no git, so its Bash is laid out as Git's would be. */
export function gitFolder() {
  const bash = process.env.TEST_BASH;
  if (!bash)
    return path.dirname(findProgram('git.exe', process.env) ?? assert.fail('These tests need Git for Windows.'));
  if (git) return git;
  const top = path.join(
    makeFolder({ 'Program Files/Git/cmd/git.exe': '', 'Program Files/tmp': { folder: true } }),
    'Program Files/Git',
  );
  for (const file of ['bash.exe', 'msys-2.0.dll'])
    for (const folder of ['bin', 'usr/bin']) fs.cpSync(path.join(bash, 'usr/bin', file), path.join(top, folder, file));
  return (git = path.join(top, 'cmd'));
}

/** Runs `work` with this process's PATH replaced. */
export async function withPath<Result>(folders: string, work: () => Promise<Result>) {
  const original = process.env.PATH;
  process.env.PATH = folders;
  try {
    return await work();
  } finally {
    process.env.PATH = original;
  }
}

/** Has another program open `file`, as Word or a virus scanner would, and gives the way to make it let go. */
export async function holdOpen(file: string, othersMay: 'Read' | 'None') {
  const script = `$held = [IO.File]::Open($env:HELD, 'Open', 'Read', '${othersMay}'); 'held'; Start-Sleep 600`;
  const child = spawn(powershell, ['-NoProfile', '-NonInteractive', '-Command', script], {
    env: { ...process.env, HELD: file },
    stdio: ['ignore', 'pipe', 'ignore'],
    windowsHide: true,
  });
  const exited = once(child, 'exit');
  await once(child.stdout, 'data');
  return async () => void (child.kill(), await exited);
}
