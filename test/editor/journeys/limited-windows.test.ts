import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openWorkspaceInWorker } from '../../../src/extension/modules/chat/backend';
import { makeFolder, readTree } from '../../support/folders';
import { inSteps, launchEditor, until, type Editor } from '../harness';
import { ReviewPage } from './review-page';
import { edit, startScriptedModel } from './scripted-edits';

describe('windows that can do less', () => {
  inSteps();

  let home: string;
  let editor: Editor;
  let page: ReviewPage;

  /** Gives a new folder `earlier` empty sessions, and then one that stages a change. */
  async function folderWithHistory(earlier: number) {
    const folder = makeFolder({ 'a.txt': 'old\n' });
    const model = await startScriptedModel();
    const workspace = await openWorkspaceInWorker({ query: { kind: 'at', path: folder, home } }, {});
    try {
      for (let count = 1; count <= earlier; count++) await workspace.sessions.create(`Earlier ${count}`);
      model.steps.push(edit('a.txt', ['old', 'new']));
      await workspace.runs.send(await workspace.sessions.create(), { text: 'Renew' }, { model: model.server.access() });
      return { folder, store: (await workspace.info()).store };
    } finally {
      await workspace.close();
      await model.server.close();
    }
  }

  async function openFolder(folder: string) {
    const url = new URL(editor.page.url());
    url.search = new URLSearchParams({ folder }).toString();
    await editor.page.goto(url.href);
    await editor.ready();
    await editor.runCommand('View: Show Greenroom');
  }

  async function trustFolder() {
    await editor.runCommand('Workspaces: Manage Workspace Trust');
    await editor.page.getByRole('button', { name: /^Trust(,|$)/ }).click();
    await editor.page.getByText('You trust this folder').waitFor();
    await editor.page.locator('.monaco-modal-editor-block .codicon-close:visible').first().click();
  }

  /** The dialog fills in its own folder first, and ignores Enter while it lists another. */
  async function answerFileDialog(title: string, file: string) {
    const dialog = editor.page.locator('.quick-input-widget', { hasText: title });
    await dialog.locator('.monaco-list-row').first().waitFor();
    await until(`the dialog to take ${file}`, async () => {
      if (await dialog.isHidden()) return true;
      await dialog
        .locator('.quick-input-box input')
        .fill(file, { timeout: 1000 })
        .catch(() => undefined);
      await dialog
        .getByRole('button', { name: 'OK' })
        .click({ timeout: 1000 })
        .catch(() => undefined);
      return false;
    });
  }

  before(async () => {
    home = makeFolder();
    editor = await launchEditor({ trust: true, env: { GREENROOM_HOME: home } });
    page = new ReviewPage(editor);
  });

  after(() => editor?.close());

  it('explains itself in a window with no folder', async () => {
    await editor.runCommand('View: Show Greenroom');
    await page.welcome('Open one to start').getByRole('button', { name: 'Open Folder' }).waitFor();

    await editor.runCommand('Greenroom: Try the Demo');

    await editor.notification('Open one to start');
    await editor.screenshot('no-folder');
    await editor.paletteHas({ listed: ['Choose Model'], hidden: ['Search History', 'Check Store'] });
    assert.deepEqual(readTree(home), {});
  });

  it('only browses an untrusted folder, and does more as soon as it is trusted', async () => {
    const { folder } = await folderWithHistory(51);
    await openFolder(folder);

    await editor.page.getByText('In Restricted Mode you can only browse these sessions.').waitFor();
    await page.act(/^Renew, 1 staged/, 'Review Staged Changes');
    await page.line('new').click();
    await editor.page.keyboard.press('ControlOrMeta+Enter');
    await editor.notification('Trust this folder');
    assert.equal(await page.lenses('Accept').count(), 0);
    await editor.screenshot('untrusted');
    await editor.paletteHas({ listed: ['Search History'], hidden: ['Accept All and Flush', 'Check Store'] });

    await trustFolder();

    await page.status('0 of 1 reviewed').waitFor();
    await editor.runCommand('Greenroom: Accept All and Flush');
    await editor.notification('Flushed a.txt');
    assert.deepEqual(readTree(folder), { 'a.txt': 'new\n' });
  });

  it('lists many sessions a page at a time', async () => {
    await page.row(/^Renew/).click();
    await editor.page.keyboard.press('End');
    await page.row(/^Show More 2 left/).click();

    await page.row(/^Earlier 2,/).click();
    await editor.page.keyboard.press('End');

    await page.row(/^Earlier 1,/).waitFor();
    assert.equal(await page.row(/^Show More/).count(), 0);
  });

  it('backs up the history over an older backup, and gives it to another folder', async () => {
    const backup = path.join(makeFolder({ 'backup.sqlite': 'older' }), 'backup.sqlite');
    await editor.runCommand('Greenroom: Back Up History');
    await answerFileDialog('Back Up History', backup);
    await editor.page
      .locator('.quick-input-widget', { hasText: 'already exists' })
      .getByRole('button', { name: 'OK' })
      .click();
    await editor.notification('Backed up');
    await openFolder(makeFolder({ 'a.txt': 'new\n' }));
    await page.welcome('Trust it to run the agent').waitFor();
    await trustFolder();

    await editor.runCommand('Greenroom: Relink History');
    await editor.pick('From a backup');
    await answerFileDialog('Relink to a Backup', backup);

    await page.row(/^Renew/).waitFor();
  });

  it('offers to check a store that does not open, and keeps the damaged one', async () => {
    const { folder, store } = await folderWithHistory(0);
    const damaged = fs.readFileSync(store).fill('damage', 0, 16);
    fs.writeFileSync(store, damaged);
    await openFolder(folder);
    await trustFolder();

    await page.welcome("couldn't open").waitFor();
    await editor.screenshot('damaged-store');
    await editor.paletteHas({ listed: ['Check Store', 'Choose Store'], hidden: [] });
    await page.welcome("couldn't open").getByRole('button', { name: 'Choose Store' }).click();
    await editor.pick('Memory');
    await (await editor.notification('Check Store')).getByRole('button', { name: 'Check Store' }).click();

    const message = await (await editor.notification('The store was damaged')).innerText();
    assert.deepEqual(fs.readFileSync(/the original is (\S+)\.(\s|$)/.exec(message)![1]!), damaged);
    await page.welcome("couldn't open").waitFor({ state: 'detached' });
  });
});
