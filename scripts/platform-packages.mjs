import { execFile } from 'node:child_process';
import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { promisify } from 'node:util';
import { cachedFolder } from './editor/tool-cache.mjs';
import { npmCommand, run } from './programs.mjs';
import { root } from './project.mjs';

/**
 * The folder of a package that holds one platform's binary. npm installs only this machine's, so any other is fetched into
 * the tool cache, and must be the one that the lockfile names.
 * @returns {Promise<string>}
 */
export async function platformPackage(name) {
  const places = createRequire(import.meta.url)
    .resolve.paths(name)
    .map((folder) => path.join(folder, name));
  const installed = places.find((place) => fs.existsSync(place));
  if (installed) return installed;
  const { packages } = JSON.parse(fs.readFileSync(path.join(root, 'package-lock.json'), 'utf8'));
  const { version, integrity } = packages[`node_modules/${name}`];
  const folder = await cachedFolder(`${name.replace('@', '').replace('/', '-')}-${version}`, async (cwd) => {
    await promisify(execFile)(...npmCommand(['pack', `${name}@${version}`, '--dry-run=false']), { cwd });
    const [tarball] = fs.readdirSync(cwd);
    const hash = createHash('sha512').update(fs.readFileSync(path.join(cwd, tarball)));
    if (`sha512-${hash.digest('base64')}` !== integrity) {
      throw new Error(`The registry's ${name} ${version} is not the one in package-lock.json. Check npm's registry.`);
    }
    await run('tar', ['-xzf', tarball], { cwd });
    fs.rmSync(path.join(cwd, tarball));
  });
  return path.join(folder, 'package');
}
