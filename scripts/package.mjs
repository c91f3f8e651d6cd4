/* Leaves a VSIX for each target in the project's root. Usage: npm run package [-- [--target TARGET]... [--out FILE]] */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { createVSIX, listFiles, PackageManager } from '@vscode/vsce';
import { build } from '../esbuild.mjs';
import { thisPlatform } from './build/assets.mjs';
import { root, runAsScript } from './project.mjs';

/** ripgrep's binary ties a VSIX to one platform. Any machine can package for these, and for itself. */
export const targets = ['win32-x64', 'win32-arm64', 'darwin-x64', 'darwin-arm64', 'linux-x64', 'linux-arm64'];

/** In a zip's directory of entries: the length of an entry before its name, and the place of its Unix mode. */
const ZIP_ENTRY = { bytes: 46, modeAt: 40 };

/** Makes `folder` a freshly built extension, without reading or writing the checkout's dist/. */
export async function stageExtension(folder, platform = thisPlatform) {
  const shipped = await listFiles({ cwd: root, packageManager: PackageManager.None });
  for (const file of [...shipped, '.vscodeignore']) {
    if (!file.startsWith('dist/')) fs.cpSync(path.join(root, file), path.join(folder, file));
  }
  fs.writeFileSync(
    path.join(folder, 'README.md'),
    standingAlone(fs.readFileSync(path.join(root, 'README.md'), 'utf8')),
  );
  await build(path.join(folder, 'dist'), ['extension'], platform);
}

/** The editor shows the README without the files around it, so its pictures go, and its links become their paths. */
function standingAlone(readme) {
  return readme.replace(/^!\[.*\n+/gm, '').replace(/\[([^\]]+)\]\((?!https:)([^)#]+)[^)]*\)/g, '$1 (`$2`)');
}

/** Builds and packages the extension and returns the VSIX's path. `out` is a .vsix file or a folder for it. */
export async function packageExtension(out, platform = thisPlatform) {
  const target = platform.replace(/-arm$/, '-armhf');
  const { name, version } = JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8'));
  const packagePath = path.resolve(out, out.endsWith('.vsix') ? '' : `${name}-${target}-${version}.vsix`);
  const staged = fs.mkdtempSync(path.join(os.tmpdir(), 'greenroom-vsix-'));
  try {
    await stageExtension(staged, platform);
    fs.mkdirSync(path.dirname(packagePath), { recursive: true });
    await createVSIX({
      cwd: staged,
      packagePath,
      target,
      dependencies: false,
      allowMissingRepository: true,
      rewriteRelativeLinks: false,
    });
  } finally {
    fs.rmSync(staged, { recursive: true, force: true });
  }
  if (!platform.startsWith('win32')) markExecutable(packagePath, `@vscode/ripgrep-${platform}/bin/rg`);
  return packagePath;
}

/** vsce takes each mode from the disk, and Windows has none to give. */
function markExecutable(vsix, file) {
  const zip = fs.readFileSync(vsix);
  // The directory comes last.
  const entry = zip.lastIndexOf(`extension/dist/node_modules/${file}`) - ZIP_ENTRY.bytes;
  if (zip.toString('latin1', entry, entry + 4) !== 'PK\x01\x02') throw new Error(`${vsix} lacks ${file}.`);
  zip.writeUInt16LE(0o100755, entry + ZIP_ENTRY.modeAt);
  fs.writeFileSync(vsix, zip);
}

runAsScript(import.meta.url, async () => {
  const { values } = parseArgs({
    options: {
      out: { type: 'string', default: root },
      target: { type: 'string', multiple: true, default: [thisPlatform] },
    },
  });
  const chosen = new Set(values.target.flatMap((target) => (target === 'all' ? targets : target)));
  const unknown = [...chosen].find((target) => ![...targets, thisPlatform].includes(target));
  if (unknown !== undefined) {
    throw new Error(`There is no target called "${unknown}". Choose from: ${targets.join(', ')}, all.`);
  }
  if (chosen.size > 1 && values.out.endsWith('.vsix')) {
    throw new Error('Each target needs a file of its own. Give --out a folder.');
  }
  for (const target of chosen) await packageExtension(values.out, target);
});
