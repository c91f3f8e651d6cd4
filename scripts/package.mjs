/* Leaves a VSIX for this platform in the project's root. Usage: npm run package [-- --out FILE] */
import fs from 'node:fs';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { createVSIX, listFiles, PackageManager } from '@vscode/vsce';
import { build } from '../esbuild.mjs';
import { root, runAsScript } from './project.mjs';

/** ripgrep's binary ties a VSIX to one platform. */
const target = `${process.platform}-${process.arch === 'arm' ? 'armhf' : process.arch}`;

/** Makes `folder` a freshly built extension, without reading or writing the checkout's dist/. */
export async function stageExtension(folder) {
  const shipped = await listFiles({ cwd: root, packageManager: PackageManager.None });
  for (const file of [...shipped, '.vscodeignore']) {
    if (!file.startsWith('dist/')) fs.cpSync(path.join(root, file), path.join(folder, file));
  }
  fs.writeFileSync(
    path.join(folder, 'README.md'),
    standingAlone(fs.readFileSync(path.join(root, 'README.md'), 'utf8')),
  );
  await build(path.join(folder, 'dist'), ['extension']);
}

/** The editor shows the README without the files around it, so its pictures go, and its links become their paths. */
function standingAlone(readme) {
  return readme.replace(/^!\[.*\n+/gm, '').replace(/\[([^\]]+)\]\((?!https:)([^)#]+)[^)]*\)/g, '$1 (`$2`)');
}

/** Builds and packages the extension and returns the VSIX's path. `out` is a .vsix file or a folder for it. */
export async function packageExtension(out) {
  const { name, version } = JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8'));
  const packagePath = path.resolve(out, out.endsWith('.vsix') ? '' : `${name}-${target}-${version}.vsix`);
  const staged = fs.mkdtempSync(path.join(os.tmpdir(), 'greenroom-vsix-'));
  try {
    await stageExtension(staged);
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
  return packagePath;
}

runAsScript(import.meta.url, async () => {
  const { values } = parseArgs({ options: { out: { type: 'string', default: root } } });
  await packageExtension(values.out);
});
