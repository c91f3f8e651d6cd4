import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { lazyPackages } from '../../scripts/build/lazy-packages.mjs';
import { root } from '../../scripts/project.mjs';
import { makeFolder } from '../support/folders';
import { outputOf, packTarball, unpackVsix } from './installs';

const inBoth = [
  ...Object.keys(lazyPackages).map((name) => `dist/${name}.js`),
  'dist/THIRD-PARTY-NOTICES.txt',
  'dist/image-worker.js',
  'dist/one_ini_bg.wasm',
  'dist/photon_rs_bg.wasm',
  'dist/sql-wasm.wasm',
  'dist/store-worker.js',
  'dist/workspace-worker.js',
  'dist/workspace-worker-main.js',
  'package.json',
];

describe('the npm package', () => {
  it('holds the CLI, the library and their types, and nothing else', async () => {
    const { paths } = await packTarball();
    const others = paths.filter((file) => !/^dist\/types\/.*\.d\.m?ts$/.test(file));
    const library = ['library', 'langgraph', 'openai-agents'].flatMap((name) => [
      `dist/${name}.js`,
      `dist/${name}.mjs`,
    ]);
    const expected = [
      ...inBoth,
      ...library,
      'dist/library-backend.js',
      'dist/cli.js',
      'dist/cli-main.js',
      'CHANGELOG.md',
      'LICENSE',
      'README.md',
    ];
    assert.deepEqual(others.sort(), expected.sort());
    assert.deepEqual(paths.flatMap((file) => /^dist\/types\/(?:.*\/)?(.*)\.d\.ts$/.exec(file)?.[1] ?? []).sort(), [
      'api',
      'index',
      'langgraph',
      'openai-agents',
      'persistence',
    ]);
  });

  it('is locked to versions and not to a registry', () => {
    assert.doesNotMatch(fs.readFileSync(path.join(root, 'package-lock.json'), 'utf8'), /"resolved":/);
  });
});

describe('the VSIX', () => {
  const platform = `${process.platform}-${process.arch}`;
  const ripgrep = `dist/node_modules/@vscode/ripgrep-${platform}`;
  const binary = `${ripgrep}/bin/${process.platform === 'win32' ? 'rg.exe' : 'rg'}`;
  let unpacked: string;
  let files: string[];
  const read = (file: string) => fs.readFileSync(path.join(unpacked, 'extension', file), 'utf8');

  before(async () => {
    const vsix = path.join(makeFolder(), 'greenroom.vsix');
    await outputOf(root, process.execPath, ['scripts/package.mjs', '--out', vsix]);
    ({ folder: unpacked, files } = await unpackVsix(vsix));
  });

  it('holds the extension, its media and ripgrep, and nothing else', () => {
    const others = files.filter((file) => !file.startsWith('media/') && !file.startsWith(`${ripgrep}/`));
    const webview = ['chat.css', 'chat.js', 'monitor.css', 'monitor.js', 'codicon.ttf'].map(
      (file) => `dist/webview/${file}`,
    );
    const expected = [
      ...inBoth,
      ...webview,
      'dist/extension.js',
      'dist/mcp.js',
      'changelog.md',
      'LICENSE.txt',
      'readme.md',
    ];
    assert.deepEqual(others.sort(), expected.sort());
  });

  it('holds every file that its manifest names', () => {
    const { main, icon, contributes } = JSON.parse(read('package.json'));
    const named =
      JSON.stringify([main, icon, contributes]).match(/(?<=")[\w./-]+\/[\w.-]+\.(js|json|svg|png|md)(?=")/g) ?? [];
    assert.ok(named.length > 2);
    assert.deepEqual(
      named.filter((file) => !files.includes(path.posix.normalize(file))),
      [],
    );
  });

  it('is marked for this platform, and its ripgrep runs', async () => {
    const manifest = fs.readFileSync(path.join(unpacked, 'extension.vsixmanifest'), 'utf8');
    assert.ok(manifest.includes(`TargetPlatform="${platform}`));
    assert.match(await outputOf(unpacked, path.join(unpacked, 'extension', binary), ['--version']), /^ripgrep /);
  });

  it('neither bundles nor loads an agent framework', () => {
    assert.doesNotMatch(read('dist/THIRD-PARTY-NOTICES.txt'), /^@(langchain|openai)\//m);
    const bundles = files.filter((file) => /^dist\/[^/]+\.js$/.test(file));
    assert.deepEqual(
      bundles.filter((file) => /@langchain\/|@openai\/agents/.test(read(file))),
      [],
    );
  });

  it('gives the licences of what it bundles, and of nothing that only builds it', () => {
    const notices = read('dist/THIRD-PARTY-NOTICES.txt');
    for (const name of [
      'sql.js',
      'zod',
      'markdown-it',
      'yaml',
      '@vscode/codicons',
      'pg',
      '@modelcontextprotocol/client',
      '@modelcontextprotocol/server',
    ])
      assert.ok(notices.includes(`\n${name} `), name);
    // This package has its licence only in its README.
    assert.match(notices, /^pgpass .*\s+Copyright .*\s+Permission is hereby granted/m);
    assert.doesNotMatch(notices, /^(esbuild|mocha|typescript) \d/m);
  });
});
