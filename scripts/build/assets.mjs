import fs from 'node:fs';
import path from 'node:path';
import { platformPackage } from '../platform-packages.mjs';
import { root } from '../project.mjs';

const modules = path.join(root, 'node_modules');

/** sql.js, editorconfig's parser and the image library each load their WebAssembly from beside the bundle. */
const wasmFiles = [
  'sql.js/dist/sql-wasm.wasm',
  '@one-ini/wasm/one_ini_bg.wasm',
  '@silvia-odwyer/photon-node/photon_rs_bg.wasm',
];

/** A system and a processor, as Node, ripgrep's packages and VS Code name them. */
export const thisPlatform = `${process.platform}-${process.arch}`;

/** Copies what the bundles need at run time but cannot contain. */
export async function copyAssets(outdir, platform = thisPlatform) {
  // The VSIX carries this copy. The npm package leaves it out and depends on ripgrep, to suit any platform.
  const ripgrep = `@vscode/ripgrep-${platform}`;
  fs.cpSync(await platformPackage(ripgrep), path.join(outdir, 'node_modules', ripgrep), { recursive: true });
  for (const file of wasmFiles) fs.copyFileSync(path.join(modules, file), path.join(outdir, path.basename(file)));
}
