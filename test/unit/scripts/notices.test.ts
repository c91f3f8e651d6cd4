import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { writeNotices } from '../../../scripts/build/notices.mjs';
import { root } from '../../../scripts/project.mjs';
import { makeFolder } from '../../support/folders';

describe('the third-party notices', () => {
  it('say what is inside the very versions of ripgrep, sql.js and the others that are installed', () => {
    const folder = makeFolder();
    writeNotices(folder, []);
    const notices = fs.readFileSync(path.join(folder, 'THIRD-PARTY-NOTICES.txt'), 'utf8');
    const described = Object.fromEntries(
      [...notices.matchAll(/^Inside (\S+) ([\d.]+)/gm)].map((line) => line.slice(1)),
    );
    const versionOf = (name: string) =>
      JSON.parse(fs.readFileSync(path.join(root, 'node_modules', name, 'package.json'), 'utf8')).version;
    const carriers = [
      '@vscode/ripgrep',
      'sql.js',
      '@one-ini/wasm',
      '@modelcontextprotocol/client',
      '@ai-sdk/openai',
      '@silvia-odwyer/photon-node',
      'undici',
    ];
    assert.deepEqual(described, Object.fromEntries(carriers.map((name) => [name, versionOf(name)])));
  });
});
