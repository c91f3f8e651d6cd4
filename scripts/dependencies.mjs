import fs from 'node:fs';
import path from 'node:path';
import { npmCommand, run } from './programs.mjs';
import { root } from './project.mjs';

const changedAt = (file) => fs.statSync(path.join(root, file), { throwIfNoEntry: false })?.mtimeMs ?? 0;

/** Runs `npm ci` if node_modules is missing or older than the lockfile. Import packages only after this. */
export async function ensureDependencies() {
  if (changedAt('node_modules/.package-lock.json') >= changedAt('package-lock.json')) return;
  console.log('Installing dependencies with npm ci');
  // Nothing here needs an install script, and one of vsce's would download a binary from outside the registry.
  await run(...npmCommand(['ci', '--ignore-scripts', '--include=dev', '--include=optional']), { cwd: root });
}
