/*
 * Writes a sample of each stored format, for every later release to open. It needs what the parts `stores` and
 * `databases` need. Usage: node --require tsx/cjs scripts/freeze-fixtures.ts v3
 */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { makeFolder } from '../test/support/folders';
import { fixtures } from '../test/support/frozen';
import { tracesOfThisMachine } from './freeze/traces';
import { parts } from './test/parts.mjs';
import { offline } from './test/run-part.mjs';

const FOLDERS = ['frozen', 'frozen-library', 'frozen-views'];

/** A system prompt names its workspace. This puts that in a folder which exists for the writer alone. */
const OWN_TEMP = ['--perms', '1777', '--tmpfs', '/srv', '--setenv', 'TMPDIR', '/srv'];
const OWN_HOST = ['--unshare-uts', '--hostname', 'sample'];

async function freeze(version: string): Promise<void> {
  if (!/^v\d+$/.test(version)) throw new Error('Name the version to add, such as v3.');
  const existing = FOLDERS.map((name) => join(fixtures, name, version)).find((folder) => fs.existsSync(folder));
  if (existing) throw new Error(`${existing} exists, and a released sample is never replaced. Name a new version.`);
  for (const { name, prepare } of parts.filter(({ name }) => name === 'stores' || name === 'databases')) {
    const missing = await prepare?.();
    if (missing) throw new Error(`The part ${name} can't run here. ${missing}`);
  }

  // Nothing reaches the project until every sample is written and checked.
  const draft = makeFolder();
  const writer = [process.execPath, '--require', 'tsx/cjs', join(__dirname, 'freeze/samples.ts'), draft, version];
  const [program = '', ...args] = [...offline(undefined, [...OWN_TEMP, ...OWN_HOST]), ...writer];
  execFileSync(program, args, { stdio: 'inherit' });
  const traces = await tracesOfThisMachine(draft);
  if (traces.length > 0) throw new Error(`The samples name this machine, so none was added:\n${traces.join('\n')}`);
  for (const name of FOLDERS) fs.cpSync(join(draft, name), join(fixtures, name, version), { recursive: true });
  console.log(`Added ${version} to ${FOLDERS.map((name) => `test/fixtures/${name}`).join(', ')}.`);
}

freeze(process.argv[2] ?? '').catch((error: Error) => {
  console.error(error.message);
  process.exitCode = 1;
});
