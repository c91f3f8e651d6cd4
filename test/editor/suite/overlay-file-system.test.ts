import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { openDocumentOf } from '../../../src/extension/modules/chat/ui/review/tabs';
import { overlayUri, stagedPathOf } from '../../../src/extension/modules/chat/ui/review/uris';
import { until } from '../harness/until';
import { act, folder, numbered, run, stage, withoutAutoSave } from './sessions';

const read = async (uri: vscode.Uri) => Buffer.from(await vscode.workspace.fs.readFile(uri)).toString();
const onDisk = (file: string) => fs.readFileSync(path.join(folder, file));

async function replaceLine(uri: vscode.Uri, line: number, text: string) {
  const editor = await vscode.window.showTextDocument(uri);
  assert.ok(await editor.edit((edit) => edit.replace(editor.document.lineAt(line).range, text)));
  return editor.document;
}

describe('the overlay as a file system', () => {
  it('reports the size in bytes, and a time that advances only when the content changes', async () => {
    const session = await stage({}, { 'stat.txt': 'héllo\n' });
    const uri = overlayUri({ session, path: 'stat.txt' }, 'staged');
    const document = await vscode.workspace.openTextDocument(uri);
    const before = await vscode.workspace.fs.stat(uri);
    assert.equal(before.size, 7);
    assert.equal((await vscode.workspace.fs.stat(uri)).mtime, before.mtime);

    await act(['write_file', { path: 'stat.txt', content: 'hèllo\n' }]);

    assert.ok((await vscode.workspace.fs.stat(uri)).mtime > before.mtime);
    await until('the open document to follow', () => document.getText() === 'hèllo\n');
  });

  it(
    'stages saved edits around what the agent staged meanwhile, and leaves the disk alone',
    withoutAutoSave(async () => {
      const session = await stage({ 'edit.txt': numbered(20) }, { 'edit.txt': numbered(20, 10) });
      const uri = overlayUri({ session, path: 'edit.txt' }, 'staged');
      const document = await replaceLine(uri, 0, 'LINE 1');
      await act(['edit_file', { path: 'edit.txt', old_text: 'line 20', new_text: 'LINE 20, which is longer' }]);

      assert.ok(await document.save());

      const merged = numbered(20, 1, 10, 20).replace('LINE 20', 'LINE 20, which is longer');
      await until('the merged text', () => document.getText() === merged);
      for (const text of ['once', 'twice']) assert.ok(await (await replaceLine(uri, 0, text)).save());
      assert.equal(await read(uri), merged.replace('LINE 1\n', 'twice\n'));
      assert.equal(onDisk('edit.txt').toString(), numbered(20));
    }),
  );

  it(
    'saves unsaved text before a decision, and can bring it back after a rejection',
    withoutAutoSave(async () => {
      const session = await stage({ 'typed.txt': numbered(3) }, { 'typed.txt': numbered(3, 2) });
      const uri = overlayUri({ session, path: 'typed.txt' }, 'staged');
      const document = await replaceLine(uri, 1, 'LINE 2, and a sentence');

      await run('rejectFile', { session, path: 'typed.txt' });

      assert.deepEqual([document.isDirty, await read(uri)], [false, numbered(3)]);
      await run('undoReviewStep', { session });
      assert.match(await read(uri), /and a sentence/);
    }),
  );

  it(
    'writes no accepted text that the user has just corrected without saving',
    withoutAutoSave(async () => {
      const session = await stage({ 'late.txt': numbered(3) }, { 'late.txt': numbered(3, 2) });
      await run('acceptAll', { session });
      await replaceLine(overlayUri({ session, path: 'late.txt' }, 'staged'), 1, 'corrected');

      await run('flush', { session });

      assert.equal(onDisk('late.txt').toString(), numbered(3));
      await run('acceptAllAndFlush', { session });
      assert.equal(onDisk('late.txt').toString(), 'line 1\ncorrected\nline 3\n');
    }),
  );

  it('accepts nothing when a conflict blocks Accept All and Flush, and leaves the resolution pending', async () => {
    const session = await stage({ 'blocked.txt': 'old\n' }, { 'blocked.txt': 'agent\n', 'beside.txt': 'new\n' });
    fs.writeFileSync(path.join(folder, 'blocked.txt'), 'user\n');
    await run('acceptAllAndFlush', { session });

    await run('keepAgents', { session, path: 'blocked.txt' });
    await run('flush', { session });

    assert.deepEqual(
      [onDisk('blocked.txt').toString(), fs.existsSync(path.join(folder, 'beside.txt'))],
      ['user\n', false],
    );
    await run('acceptAllAndFlush', { session });
    assert.equal(onDisk('blocked.txt').toString(), 'agent\n');
  });

  it('refuses to write the base, and finds nothing where nothing is', async () => {
    const session = await stage({ 'base.txt': 'old\n' }, { 'base.txt': 'new\n' });
    const base = overlayUri({ session, path: 'base.txt' }, 'base');

    await assert.rejects(async () => vscode.workspace.fs.writeFile(base, Buffer.from('mine\n')));

    assert.equal(await read(base), 'old\n');
    await assert.rejects(read(overlayUri({ session, path: 'absent.txt' }, 'staged')), { code: 'FileNotFound' });
  });

  it("shows and keeps a legacy encoding that the user's settings name", async () => {
    const settings = vscode.workspace.getConfiguration('files');
    await settings.update('encoding', 'windows1251', true);
    try {
      const session = await stage({ 'legacy.txt': { hex: 'e4e00a' } }, { 'legacy.txt': 'да\nнет\n' });
      const document = await replaceLine(overlayUri({ session, path: 'legacy.txt' }, 'staged'), 1, 'я');
      assert.equal(document.getText(), 'да\nя\n');
      assert.ok(await document.save());

      await run('acceptAllAndFlush', { session });

      assert.equal(onDisk('legacy.txt').toString('hex'), 'e4e00aff0a');
    } finally {
      await settings.update('encoding', undefined, true);
    }
  });

  it('opens and reviews any legal file name', async () => {
    const everywhere = ['a b#c.txt', '100%25 &x=1+.txt', '[id]/(é) 日本語 😀.ts', '__proto__'];
    const names = process.platform === 'win32' ? everywhere : [...everywhere, 'what?.txt', 'back\\slash "q".txt'];
    const session = await stage({}, Object.fromEntries(names.map((name) => [name, `in ${name}\n`])));

    for (const name of names) {
      const place = { session, path: name };
      const staged = await vscode.workspace.openTextDocument(overlayUri(place, 'staged'));
      assert.equal(staged.getText(), `in ${name}\n`);
      await run('openChange', place);
      const review = vscode.window.activeTextEditor?.document;
      assert.deepEqual(stagedPathOf(vscode.Uri.parse(String(review?.uri))), place);
      assert.equal(review?.getText(), `in ${name}\n`);
    }
  });

  it('brings the files of a large multi-file diff up to date as they come on screen', async () => {
    const names = Array.from({ length: 26 }, (_, number) => `many-${10 + number}.txt`);
    const each = (text: string) => Object.fromEntries(names.map((name) => [name, text.repeat(20)]));
    const session = await stage(each('base\n'), each('old\n'));
    await run('openAllDiffs', { session });
    const uriOf = (path: string) => overlayUri({ session, path }, 'staged');
    const textOf = (path: string) => openDocumentOf(uriOf(path))?.getText();
    const [first, last] = [names[0]!, names.at(-1)!];
    await until('all of its files', () => names.every(textOf));

    await act(['write_file', { path: last, content: 'new\n' }], ['write_file', { path: first, content: 'new\n' }]);

    await until('the file on screen to follow', () => textOf(first) === 'new\n');
    assert.equal(textOf(last), 'old\n'.repeat(20));
    await vscode.window.showTextDocument(uriOf(last), { preview: false });
    await until('the other to follow', () => textOf(last) === 'new\n');
  });
});
