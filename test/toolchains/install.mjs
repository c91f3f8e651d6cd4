import { spawnSync } from 'node:child_process';
import path from 'node:path';
import { ensurePrograms, ensureSandbox, installPackages } from '../../scripts/debian-packages.mjs';
import { cachedFolder } from '../../scripts/editor/tool-cache.mjs';
import { npmCommand, run } from '../../scripts/programs.mjs';

const pnpmVersion = '10.18.3';
const pythonPackages = ['python3-venv', 'python3-setuptools', 'python3-wheel'];

/** A Python that can make an editable install without a network. */
export const python = '/usr/bin/python3';

/** The folder that holds `pnpm`. */
export async function pnpmFolder() {
  const install = (empty) => run(...npmCommand(['install', '--silent', '--prefix', empty, `pnpm@${pnpmVersion}`]));
  return path.join(await cachedFolder(`pnpm-${pnpmVersion}`, install), 'node_modules', '.bin');
}

/** Installs what it can, and says what is still missing. */
export async function installToolchains() {
  if (process.platform !== 'linux') return 'It needs Linux.';
  const hasPython = () => spawnSync(python, ['-c', 'import ensurepip, setuptools, wheel']).status === 0;
  if (!hasPython()) await installPackages(...pythonPackages);
  if (!hasPython())
    return `It needs Python. On Debian or Ubuntu, run: sudo apt-get install ${pythonPackages.join(' ')}`;
  await pnpmFolder();
  return (await ensureSandbox()) ?? ensurePrograms({ cargo: 'cargo', cmake: 'cmake', make: 'make', cc: 'gcc' });
}
