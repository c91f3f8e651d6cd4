import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { readTree, writeTree } from '../../support/folders';
import { until } from '../harness/until';
import { act, folder, numbered, run, stage, withoutAutoSave } from './sessions';

const editor = () => vscode.window.activeTextEditor!;
const onDisk = (file: string) => fs.readFileSync(path.join(folder, file), 'utf8');
const cursor = () => `${editor().document.uri.path}: ${editor().document.lineAt(editor().selection.active).text}`;

async function lenses(title: string) {
  const { uri } = editor().document;
  const all = await vscode.commands.executeCommand<vscode.CodeLens[]>('vscode.executeCodeLensProvider', uri);
  return all.flatMap(({ command }) => (command?.title.replace(/^\$\(.*?\)/, '') === title ? [command] : []));
}

async function click(lens: vscode.Command | undefined) {
  assert.ok(lens);
  await vscode.commands.executeCommand(lens.command, ...(lens.arguments ?? []));
}

describe('the inline review', () => {
  it('decides nothing in the session in focus when the editor cannot say which row was clicked', async () => {
    await stage({ 'row.txt': numbered(3) }, { 'row.txt': numbered(3, 2) });
    let ended = false;

    void vscode.commands.executeCommand('greenroom.acceptAll', undefined).then(() => (ended = true));
    await until('the question to be dismissed', async () => {
      await vscode.commands.executeCommand('workbench.action.closeQuickOpen');
      return ended;
    });

    assert.equal((await lenses('Accept')).length, 1);
    await run('rejectAll');
  });

  it('decides nothing when a lens is clicked after its hunk has gone or changed', async () => {
    const session = await stage({ 'stale.txt': numbered(30) }, { 'stale.txt': numbered(30, 5, 15, 25) });
    const [[rejectFirst], [acceptFirst, acceptSecond]] = [await lenses('Reject'), await lenses('Accept')];
    await click(rejectFirst);
    await act(['edit_file', { path: 'stale.txt', old_text: 'LINE 15', new_text: 'never seen' }]);

    for (const stale of [rejectFirst, acceptFirst, acceptSecond]) await click(stale);

    await run('openChange', { session, path: 'stale.txt' });
    const left = await lenses('Accept');
    assert.equal(left.length, 2);
    await click(left[1]);
    await run('flush', { session });
    assert.equal(onDisk('stale.txt'), numbered(30, 25));
  });

  it('writes nothing on Flush Anyway if other changes were staged since it was offered', async () => {
    const session = await stage({ 'anyway.txt': numbered(30) }, { 'anyway.txt': numbered(30, 5) });
    const pending = async () => (await lenses('Accept')).flatMap((lens) => lens.arguments![0].hunks);
    const offered = await pending();
    await act(['edit_file', { path: 'anyway.txt', old_text: 'line 25', new_text: 'LINE 25' }]);

    await run('flushUnverified', { session, hunks: offered });

    assert.equal(onDisk('anyway.txt'), numbered(30));
    await run('openChange', { session, path: 'anyway.txt' });
    const now = await pending();
    assert.equal(now.length, 2, 'nothing was accepted');
    await run('flushUnverified', { session, hunks: now });
    assert.equal(onDisk('anyway.txt'), numbered(30, 5, 25));
  });

  it('decides one hunk when the key is pressed twice at once', async () => {
    const session = await stage({ 'twice.txt': numbered(20) }, { 'twice.txt': numbered(20, 3, 12) });

    await Promise.all([run('acceptChange'), run('acceptChange')]);

    assert.equal((await lenses('Accept')).length, 1);
    await run('flush', { session });
    assert.equal(onDisk('twice.txt'), numbered(20, 3));
  });

  it('shows a hunk that is off the screen instead of deciding it', async () => {
    await stage({ 'far.txt': numbered(500) }, { 'far.txt': numbered(500, 2) });
    editor().revealRange(new vscode.Range(400, 0, 400, 0));
    await until('the scroll', () => editor().visibleRanges[0]!.start.line > 300);

    await run('acceptChange');

    await until('the hunk to be back on screen', () => editor().visibleRanges[0]!.start.line <= 1);
    assert.equal((await lenses('Accept')).length, 1);
  });

  it('walks on into the next file, and round the end, in both directions', async () => {
    await stage(
      { 'walk-a.txt': numbered(20), 'walk-b.txt': numbered(20) },
      { 'walk-a.txt': numbered(20, 3, 12), 'walk-b.txt': numbered(20, 7) },
    );
    assert.equal(cursor(), '/walk-a.txt: line 3');

    for (const [command, expected] of [
      ['nextChange', '/walk-a.txt: line 12'],
      ['nextChange', '/walk-b.txt: line 7'],
      ['previousChange', '/walk-a.txt: line 12'],
      ['rejectChange', '/walk-b.txt: line 7'],
      ['acceptChange', '/walk-a.txt: line 3'],
    ] as const) {
      await run(command);
      assert.equal(cursor(), expected, command);
    }
  });

  it('reviews changes that have no lines, and deletions, by lens and by file', async () => {
    writeTree(folder, {
      'kinds/binary.bin': { hex: '00ff00fe' },
      'kinds/gone.txt': 'gone\n',
      'kinds/kept.txt': 'kept\n',
    });
    const session = await stage({}, { 'kinds/empty.txt': '' });
    await act(
      ...['binary.bin', 'gone.txt', 'kept.txt'].map((name): [string, object] => [
        'delete_file',
        { path: `kinds/${name}` },
      ]),
      ['create_directory', { path: 'kinds/folder' }],
    );

    for (const name of ['binary.bin', 'empty.txt', 'folder']) {
      await run('openChange', { session, path: `kinds/${name}` });
      assert.notEqual(editor().document.getText().trim(), '', name);
      await click((await lenses('Accept'))[0]);
    }
    await run('acceptFile', { session, path: 'kinds/gone.txt' });
    await run('acceptFile', { session, path: 'kinds/kept.txt' });
    await run('rejectFile', { session, path: 'kinds/kept.txt' });

    await run('flush', { session });
    assert.deepEqual(readTree(path.join(folder, 'kinds')), {
      'empty.txt': '',
      folder: { folder: true },
      'kept.txt': 'kept\n',
    });
  });

  it(
    'is shown in the alias of its language, and follows unsaved typing in the file',
    withoutAutoSave(async () => {
      const code = (text: string) => text.replaceAll(/^(?=.)/gm, '// ');
      await stage({ 'alias.ts': code(numbered(20)) }, { 'alias.ts': code(numbered(20, 15)) });
      await until('the alias', () => editor().document.languageId === 'greenroom-typescript');
      const review = editor().document;

      const file = vscode.Uri.file(path.join(folder, 'alias.ts'));
      const typing = await vscode.window.showTextDocument(file, { viewColumn: vscode.ViewColumn.Beside });
      await typing.edit((edit) => edit.insert(new vscode.Position(0, 0), '// typed\n'));

      await until('the review to follow', () => review.getText().startsWith('// typed\n'));
      await vscode.commands.executeCommand('workbench.action.revertAndCloseActiveEditor');
      await until('the review to follow again', () => review.getText().startsWith('// line 1\n'));
    }),
  );
});
