import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { EncodingRules } from '../../../../src/extension/modules/chat/backend/vfs/user-files';
import { makeFolder, type Node } from '../../../support/folders';

const CONFIG = '.greenroom/config.json';
const SETTINGS = '.vscode/settings.json';

const config = (encoding: unknown) => JSON.stringify({ settings: { encoding } });
const editorWith = (encoding?: string) => ({ encoding: async () => encoding });

async function encodingsOf(tree: Record<string, Node>, files: string[], rules = new EncodingRules()) {
  const root = makeFolder(tree);
  return Promise.all(files.map(async (file) => (await rules.of(root, file)).encoding));
}

describe('EncodingRules', () => {
  it('says nothing where nothing is configured', async () => {
    assert.deepEqual(await new EncodingRules().of(makeFolder({ a: 'a file' }), 'a/b.txt'), {});
  });

  it("puts the project's config before .editorconfig, and that before the editor", async () => {
    const tree = { [CONFIG]: config({ 'a.*': 'gbk' }), '.editorconfig': '[{a,b}.txt]\ncharset = latin1\n' };
    const rules = new EncodingRules(editorWith('shiftjis'));
    assert.deepEqual(await encodingsOf(tree, ['a.txt', 'b.txt', 'c.txt'], rules), ['gbk', 'latin1', 'shiftjis']);
  });

  it("reads the folder's settings only when there is no editor to ask", async () => {
    const tree = { [SETTINGS]: '{ // ours\n "files.encoding": "koi8r", }' };
    assert.deepEqual(await encodingsOf(tree, ['a']), ['koi8r']);
    assert.deepEqual(await encodingsOf(tree, ['a'], new EncodingRules(editorWith())), [undefined]);
  });

  it('reads a config with a BOM, comments and other settings', async () => {
    const tree = { [CONFIG]: '\uFEFF{ /* ours */ "other": 1, "settings": { "encoding": "big5", "x": 2, } }' };
    assert.deepEqual(await encodingsOf(tree, ['in/a']), ['big5']);
  });

  it('takes the last glob that matches, at any depth unless it has a slash', async () => {
    const tree = { [CONFIG]: config({ '*.c': 'gbk', 'old/**': 'cp437' }) };
    const found = await encodingsOf(tree, ['in/.a.c', 'old/a.c', 'in/old/a.h']);
    assert.deepEqual(found, ['gbk', 'cp437', undefined]);
  });

  it('follows nested .editorconfig files, above the root too, up to one marked as the top', async () => {
    const folder = makeFolder({
      '.editorconfig': '\uFEFF[*]\r\ncharset = Latin1 # ours\r\nnot a setting\r\nend_of_line = CRLF\r\n',
      'app/web/.editorconfig': '[*.js]\ncharset=utf-8-bom\n[*.md]\ncharset = unset\nend_of_line = lf',
      'app/lib/.editorconfig': '# top\nroot = true\n',
    });
    const rules = new EncodingRules();
    const of = (file: string) => rules.of(path.join(folder, 'app'), file);
    assert.deepEqual(await of('a.js'), { encoding: 'latin1', lineEnding: '\r\n' });
    assert.deepEqual(await of('web/in/a.js'), { encoding: 'utf-8-bom', lineEnding: '\r\n' });
    assert.deepEqual(await of('web/a.md'), { lineEnding: '\n' });
    assert.deepEqual(await of('lib/a.js'), {});
  });

  const broken: [name: string, tree: Record<string, Node>, message: RegExp][] = [
    [
      'an unknown encoding in the config',
      { [CONFIG]: config('klingon') },
      /line 1: settings\.encoding must name a known/,
    ],
    ['an unknown charset', { '.editorconfig': '[*]\ncharset = klingon' }, /\.editorconfig names .*"klingon"/],
    ['an unknown files.encoding', { [SETTINGS]: '{"files.encoding":"hex"}' }, /settings\.json names .*"hex"/],
    ['a config that is not JSON', { [CONFIG]: '{\n"settings" 1}' }, /config\.json, line 2: .*Correct the file/],
    ['a setting of the wrong type', { [CONFIG]: config(['gbk']) }, /settings\.encoding must be/],
    ['an empty glob', { [CONFIG]: config({ '': 'gbk' }) }, /empty glob/],
    ['a huge config', { [CONFIG]: ' '.repeat(2 ** 21) }, /larger than 1 MB/],
    ['a folder in place of the config', { [CONFIG]: { folder: true } }, /not a regular file/],
  ];
  for (const [name, tree, message] of broken) {
    it(`names the file for ${name}`, () =>
      assert.rejects(encodingsOf(tree, ['a']), { code: 'misconfigured', message }));
  }

  it('does not wait for a pipe in place of a config', async () => {
    const root = makeFolder({ '.greenroom': { folder: true }, '.vscode': { folder: true } });
    execFileSync('mkfifo', ['.editorconfig', SETTINGS], { cwd: root });
    assert.deepEqual(await new EncodingRules().of(root, 'a'), {});
    execFileSync('mkfifo', [CONFIG], { cwd: root });
    await assert.rejects(new EncodingRules().of(root, 'a'), { code: 'misconfigured' });
  });
});
