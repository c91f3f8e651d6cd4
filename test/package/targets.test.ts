import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { root } from '../../scripts/project.mjs';
import { makeFolder } from '../support/folders';
import { sized } from '../support/size';
import { outputOf, unpackVsix } from './installs';

const targets = ['darwin-arm64', 'darwin-x64', 'linux-arm64', 'linux-x64', 'win32-arm64', 'win32-x64'];

/** The platform that a program is for, by its ELF, Mach-O or PE header. Undefined for any other file. */
function platformOf(bytes: Buffer) {
  const named = (system: string, machine: number, x64: number, arm64: number) =>
    `${system}-${{ [x64]: 'x64', [arm64]: 'arm64' }[machine] ?? machine}`;
  const magic = bytes.toString('hex', 0, 4);
  if (magic === '7f454c46') return named('linux', bytes.readUInt16LE(18), 0x3e, 0xb7);
  if (magic === 'cffaedfe') return named('darwin', bytes.readUInt32LE(4), 0x1000007, 0x100000c);
  if (magic.startsWith('4d5a')) return named('win32', bytes.readUInt16LE(bytes.readUInt32LE(60) + 4), 0x8664, 0xaa64);
  return undefined;
}

describe('packaging for other platforms', () => {
  const pack = (...args: string[]) => outputOf(root, process.execPath, ['scripts/package.mjs', ...args]);

  // It fetches five more builds of ripgrep, and builds six times.
  if (sized({ sample: false, full: true }))
    it('gives each of the six its own ripgrep, ready to run, and no other program', async () => {
      const out = path.join(makeFolder(), 'new');
      await pack('--target', 'all', '--out', out);
      const { name, version } = JSON.parse(fs.readFileSync(path.join(root, 'package.json'), 'utf8'));
      const nameOf = (target: string) => `${name}-${target}-${version}.vsix`;
      assert.deepEqual(fs.readdirSync(out).sort(), targets.map(nameOf));

      for (const target of targets) {
        const { folder, files } = await unpackVsix(path.join(out, nameOf(target)));
        const place = (file: string) => path.join(folder, 'extension', file);
        const isForWindows = target.startsWith('win32');
        const ripgrep = `dist/node_modules/@vscode/ripgrep-${target}/bin/${isForWindows ? 'rg.exe' : 'rg'}`;
        const programs = files.map((file) => [file, platformOf(fs.readFileSync(place(file)))]);
        assert.deepEqual(
          programs.filter(([, platform]) => platform),
          [[ripgrep, target]],
        );
        if (!isForWindows && process.platform !== 'win32')
          assert.equal(fs.statSync(place(ripgrep)).mode & 0o777, 0o755);
        const manifest = fs.readFileSync(path.join(folder, 'extension.vsixmanifest'), 'utf8');
        assert.ok(manifest.includes(`TargetPlatform="${target}"`), target);
      }
    });

  it('refuses an unknown target, and one file for several', async () => {
    await assert.rejects(pack('--target', 'windows'), /no target called "windows"\. Choose from: win32-x64, /);
    await assert.rejects(pack('--target', 'all', '--out', 'one.vsix'), /Give --out a folder/);
  });
});
