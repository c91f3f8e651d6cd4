/* Builds dist/. It installs its own packages, so it loads them late. Usage: node esbuild.mjs [--watch] */
import fs from 'node:fs';
import { createRequire } from 'node:module';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { copyAssets, thisPlatform } from './scripts/build/assets.mjs';
import { lazyPackages, leaveOutLazyPackages } from './scripts/build/lazy-packages.mjs';
import { writeNotices } from './scripts/build/notices.mjs';
import { ensureBuildTools } from './scripts/dependencies.mjs';
import { root, runAsScript } from './scripts/project.mjs';

const require = createRequire(import.meta.url);

const backend = 'src/extension/modules/chat/backend';

/** By the name of each one's bundle. */
const libraryEntries = {
  library: 'src/library/index.ts',
  langgraph: 'src/library/langgraph.ts',
  'openai-agents': 'src/library/openai-agents.ts',
};

/** Names are kept so that a user's stack trace can be read without source maps, which are not shipped. */
const shared = {
  absWorkingDir: root,
  bundle: true,
  minifySyntax: true,
  minifyWhitespace: true,
  lineLimit: 200,
  sourcemap: true,
  sourcesContent: false,
  legalComments: 'none',
  metafile: true,
  logLevel: 'warning',
};

/** zod's translations are half of its size, and nothing asks for one. Its English does not come through this file. */
const dropZodLocales = {
  name: 'drop-zod-locales',
  setup: (bundler) =>
    bundler.onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({ contents: 'export {};' })),
};

/** Nothing uses these parts of undici, which would load Node's own copy of it before the first request could go out. */
const dropUndiciExtras = {
  name: 'drop-undici-extras',
  setup: (bundler) =>
    bundler.onLoad({ filter: /undici[\\/]lib[\\/](mock|web[\\/](cookies|eventsource|websocket))[\\/]/ }, () => ({
      contents: 'module.exports = {};',
    })),
};

/** Each file's own import of `vscode` would copy the whole API as the extension loads. This way they share one copy. */
const shareVscode = {
  name: 'share-vscode',
  setup(bundler) {
    bundler.onResolve({ filter: /^vscode$/, namespace: 'file' }, () => ({ path: 'vscode', namespace: 'shared' }));
    bundler.onLoad({ filter: /^vscode$/, namespace: 'shared' }, () => ({ contents: "export * from 'vscode';" }));
  },
};

/** Likewise for the modules of Node that many files import as a whole. */
const shareNodeModules = {
  name: 'share-node-modules',
  setup(bundler) {
    const filter = /^node:(fs|fs\/promises|os|path)$/;
    bundler.onResolve({ filter, namespace: 'file' }, ({ path: name, kind }) =>
      kind === 'import-statement' ? { path: name, namespace: 'shared', sideEffects: false } : undefined,
    );
    bundler.onLoad({ filter, namespace: 'shared' }, ({ path: name }) => ({
      contents: `export * from '${name}'; export { default } from '${name}';`,
    }));
  },
};

const node = {
  ...shared,
  platform: 'node',
  format: 'cjs',
  target: 'node20.19',
  external: ['vscode'],
  // Its default build is UMD, whose `require` calls a bundler cannot follow.
  alias: { 'jsonc-parser': 'jsonc-parser/lib/esm/main.js' },
  // `import()` becomes `require`, which needs no second module loader.
  supported: { 'dynamic-import': false },
  plugins: [shareVscode, shareNodeModules, dropZodLocales, leaveOutLazyPackages],
};

const browser = {
  ...shared,
  format: 'iife',
  target: 'es2023',
  loader: { '.ttf': 'file' },
  assetNames: 'webview/[name]',
};

/** A worker is looked for beside the bundle that starts it, so Node's bundles lie flat in one folder. */
const backendWorkers = {
  'image-worker': `${backend}/agents/images/image-worker.ts`,
  'store-worker': `${backend}/storage/sqlite/store-worker.ts`,
};
const workers = {
  ...node,
  entryPoints: {
    ...backendWorkers,
    'workspace-worker': `${backend}/workspace/workspace-worker-launcher.ts`,
    'workspace-worker-main': `${backend}/workspace/workspace-worker.ts`,
  },
};

const packages = { ...node, entryPoints: lazyPackages, plugins: [dropZodLocales, dropUndiciExtras] };

/**
 * The library's entry points hold neither the backend, which they share, nor any package: the frameworks are the user's.
 * Each is built in both formats, so that it loads the same copy of its framework as its user does.
 */
const libraryEntry = {
  ...node,
  entryPoints: libraryEntries,
  packages: 'external',
  plugins: [
    {
      name: 'share-backend',
      setup: (bundler) =>
        bundler.onResolve({ filter: /^\.\.?\/backend$/ }, () => ({ path: './library-backend.js', external: true })),
    },
  ],
};

const hostBundles = {
  extension: [
    { ...node, entryPoints: { extension: 'src/extension/main.ts', mcp: 'src/mcp/main.ts' } },
    {
      ...browser,
      entryPoints: { 'webview/chat': 'src/webview/chat/main.ts', 'webview/monitor': 'src/webview/monitor/main.ts' },
    },
  ],
  cli: [
    { ...node, entryPoints: { 'cli-main': 'src/cli/main.ts' } },
    { ...node, entryPoints: { cli: 'src/cli/launcher.ts' }, banner: { js: '#!/usr/bin/env node' } },
  ],
  library: [
    { ...node, entryPoints: { 'library-backend': 'src/library/backend.ts' } },
    libraryEntry,
    { ...libraryEntry, format: 'esm', outExtension: { '.js': '.mjs' } },
  ],
};

const allHosts = Object.keys(hostBundles);

function bundles(outdir, hosts) {
  return [workers, packages, ...hosts.flatMap((host) => hostBundles[host])].map((options) => ({ ...options, outdir }));
}

/** Builds `hosts` (any of extension, cli and library) into `outdir`, which then runs from anywhere on `platform`. */
export async function build(outdir, hosts = allHosts, platform = thisPlatform) {
  const esbuild = require('esbuild');
  const folder = path.resolve(outdir);
  const results = await Promise.all(bundles(folder, hosts).map((options) => esbuild.build(options)));
  await copyAssets(folder, platform);
  writeNotices(
    folder,
    results.map((result) => result.metafile),
  );
  if (hosts.includes('cli')) fs.chmodSync(path.join(folder, 'cli.js'), 0o755);
  if (hosts.includes('library')) {
    const { writeDeclarations } = await import('./scripts/build/declarations.mjs');
    writeDeclarations([...Object.values(libraryEntries), 'src/extension/api.ts'], path.join(folder, 'types'));
  }
}

/** Builds a script that uses the backend into `outdir`, just as a host is built, and returns its file. */
export async function buildScript(outdir, script) {
  const esbuild = require('esbuild');
  const own = { ...node, entryPoints: { ...backendWorkers, script } };
  await Promise.all([own, packages].map((options) => esbuild.build({ ...options, outdir, sourcemap: false })));
  await copyAssets(outdir);
  return path.join(outdir, 'script.js');
}

async function watch(outdir) {
  const esbuild = require('esbuild');
  await copyAssets(outdir);
  for (const options of bundles(outdir, allHosts)) {
    const context = await esbuild.context({ ...options, logLevel: 'info' });
    await context.watch();
  }
}

runAsScript(import.meta.url, async () => {
  const { values } = parseArgs({ options: { watch: { type: 'boolean' } } });
  await ensureBuildTools();
  const dist = path.join(root, 'dist');
  fs.rmSync(dist, { recursive: true, force: true });
  await (values.watch ? watch(dist) : build(dist));
});
