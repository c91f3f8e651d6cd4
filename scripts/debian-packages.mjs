import { findOnPath, run } from './programs.mjs';

/** Installs Debian's packages, if this is root on a system that has apt. Nobody else is asked for a password. */
export async function installPackages(...packages) {
  if (process.getuid?.() !== 0 || !findOnPath('apt-get')) return;
  const env = { ...process.env, DEBIAN_FRONTEND: 'noninteractive' };
  await run('apt-get', ['update', '-qq'], { env });
  await run('apt-get', ['install', '-qq', '--yes', '--no-install-recommends', ...packages], { env });
}

/**
 * Installs the packages of those programs that are missing, and says what is still missing after that.
 * @param {Record<string, string>} packages Each one's name, by its program.
 */
export async function ensurePrograms(packages) {
  const missing = () => Object.keys(packages).flatMap((program) => (findOnPath(program) ? [] : packages[program]));
  if (missing().length > 0) await installPackages(...missing());
  const names = missing().join(' ');
  return names ? `It needs ${names}. On Debian or Ubuntu, run: sudo apt-get install ${names}` : undefined;
}

/** What the tests of commands need on Linux. */
export async function ensureSandbox() {
  return process.platform === 'linux' ? ensurePrograms({ bwrap: 'bubblewrap', pgrep: 'procps' }) : undefined;
}
