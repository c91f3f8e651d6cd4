import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { cachedFolder } from '../../../../../scripts/editor/tool-cache.mjs';
import { findOnPath } from '../../../../../scripts/programs.mjs';

const version = '0.11.1';

/** What to tell someone for whom overlays cannot be tested. */
export const bubblewrapAdvice =
  'Install bubblewrap 0.11 or later (sudo apt-get install bubblewrap), or micromamba, which then fetches it.';

/** A PATH with a bubblewrap that knows overlays: the system's, else conda-forge's if micromamba can install it. */
export async function pathWithBubblewrap(): Promise<string | undefined> {
  const help = spawnSync('bwrap', ['--help'], { encoding: 'utf8' }).stdout as string | null;
  const micromamba = findOnPath('micromamba');
  if (help?.includes('--overlay') || !micromamba) return process.env.PATH;
  const folder = await cachedFolder(`bubblewrap-${version}`, (empty: string) => {
    const where = ['--prefix', path.join(empty, 'env'), '--override-channels', '--channel', 'conda-forge'];
    const env = { ...process.env, CONDA_PKGS_DIRS: path.join(empty, 'packages') };
    execFileSync(micromamba, ['create', '--yes', '--quiet', ...where, `bubblewrap=${version}`], { env });
    fs.rmSync(env.CONDA_PKGS_DIRS, { recursive: true, force: true });
  });
  return [path.join(folder, 'env/bin'), process.env.PATH].join(path.delimiter);
}
