import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { makeFolder } from '../../support/folders';
import { lines, write } from '../../support/workspace';
import { inSteps, launchEditor, until, type Editor } from '../harness';
import type { ChatPage } from './chat-page';
import { ReviewPage } from './review-page';
import { edit, startScriptedModel } from './scripted-edits';

describe('two sessions in one window', () => {
  inSteps();

  let folder: string;
  let model: Awaited<ReturnType<typeof startScriptedModel>>;
  let editor: Editor;
  let page: ReviewPage;
  let chat: ChatPage;

  const onDisk = (file: string) => fs.readFileSync(path.join(folder, file), 'utf8');
  const exists = (file: string) => fs.existsSync(path.join(folder, file));
  const question = (text: string) => editor.page.getByPlaceholder(text);
  const choices = () => editor.page.locator('.quick-input-list .monaco-list-row:visible').allInnerTexts();

  async function turn(prompt: string, file: string): Promise<void> {
    model.steps.push({ calls: [write(file, `${prompt}\n`)] }, { text: `Wrote ${file}.` });
    await chat.send(prompt);
    await chat.waitForText(`Wrote ${file}.`);
    await chat.waitForStatus('completed');
  }

  async function flushBeta(): Promise<void> {
    await editor.runCommand('Greenroom: Accept All and Flush');
    await editor.pick('Beta');
  }

  before(async () => {
    model = await startScriptedModel();
    folder = makeFolder({ 'a.txt': lines(20) });
    editor = await launchEditor({ typescript: false, workspace: folder, settings: model.settings });
    page = new ReviewPage(editor);
    model.steps.push(edit('a.txt', ['line 2\n', 'first\n'], ['line 12\n', 'second\n']));
    await page.ask('Alpha');
    await page.row(/^a\.txt/).click();
    await page.lenses('Accept').nth(1).waitFor();
  });

  after(async () => {
    await editor?.close();
    await model?.server.close();
  });

  it('asks which to flush while the editor shows one and the chat another, and names each', async () => {
    model.steps.push({ calls: [write('b.txt', 'b\n')] });
    chat = await page.ask('Beta');
    await page.status('Alpha: 0 of 2 reviewed').waitFor();

    await editor.runCommand('Greenroom: Accept All and Flush');

    await question("Flush which session's changes?").waitFor();
    assert.match((await choices()).join('|'), /^Beta.*in the chat.*\|Alpha.*in the editor/s);
    await editor.screenshot('two-sessions');
    await editor.pick('Beta');
    await editor.notification('Flushed b.txt from "Beta"');
    assert.equal(onDisk('a.txt'), lines(20));
  });

  it("refuses the Undo of an earlier flush's notification, instead of undoing a later flush", async () => {
    await turn('Write c', 'c.txt');
    await flushBeta();
    await editor.notification('Flushed c.txt');
    await editor.runCommand('Notifications: Show Notifications');
    const earlier = await editor.notification('Flushed b.txt');

    await earlier.getByRole('button', { name: 'Undo' }).click();

    await editor.notification('Nothing was undone');
    assert.ok(exists('b.txt') && exists('c.txt'));
    await editor.runCommand('Notifications: Clear All Notifications');
  });

  it('takes decisions back with Ctrl+Z, in order and after a reload', async () => {
    await page.lenses('Reject').first().click();
    await page.status('Alpha: 1 of 2 reviewed').waitFor();
    await page.lenses('Accept').nth(1).waitFor({ state: 'detached' });
    await page.lenses('Accept').click();
    await page.status('Alpha: 2 of 2 reviewed').waitFor();
    await editor.reload();
    await page.line('second').click();

    await editor.page.keyboard.press('ControlOrMeta+z');
    await page.status('Alpha: 1 of 2 reviewed').waitFor();
    await editor.page.keyboard.press('ControlOrMeta+z');

    await page.status('Alpha: 0 of 2 reviewed').waitFor();
    await page.line('first').waitFor();
    await editor.notification(/Undid rejecting .*a\.txt, in "Alpha"/);
    await editor.setTheme('light');
    await editor.screenshot('undo-review-step');
  });

  it('says that Reject File leaves an accepted change, and offers to reject that too', async () => {
    await editor.runCommand('Notifications: Clear All Notifications');
    await page.lenses('Accept').first().click();
    await page.status('Alpha: 1 of 2 reviewed').waitFor();

    await editor.runCommand('Greenroom: Reject File');

    const news = await editor.notification('1 accepted change stays staged in "Alpha"');
    await news.getByRole('button', { name: 'Reject Accepted Too' }).click();
    await page.row(/^Alpha, 1 staged/).waitFor({ state: 'detached' });
  });

  it("asks before it undoes another session's flush from a new chat", async () => {
    await editor.runCommand('Greenroom: New Session');

    await editor.runCommand('Greenroom: Undo Last Flush');

    await question("Undo which session's last flush?").waitFor();
    assert.match((await choices()).join('|'), /^Beta[^|]*$/);
    await editor.page.keyboard.press('Escape');
    assert.ok(exists('c.txt'));
  });

  it("restores a checkpoint across a flush, and keeps that checkpoint's own work", async () => {
    model.steps.push({ calls: [write('one.txt', 'one\n')] });
    chat = await page.ask('Gamma');
    await turn('Write two', 'two.txt');
    await turn('Write three', 'three.txt');
    await editor.runCommand('Greenroom: Accept All and Flush');
    await until('the flush', () => exists('three.txt'));

    await editor.runCommand('Greenroom: Restore Checkpoint');
    await editor.pick(/^After “Gamma”/);
    await editor.pick('Restore and Stage the Reversal');
    await page.row(/^Gamma, 2 staged/).waitFor();
    await editor.runCommand('Greenroom: Accept All and Flush');

    await until('the reversal', () => !exists('two.txt') && !exists('three.txt'));
    assert.equal(onDisk('one.txt'), 'one\n');
  });

  it("lists each checkpoint's files", async () => {
    await page.row('Checkpoints').first().click();
    await editor.page.keyboard.press('End');

    await page
      .row(/^After “Gamma”/)
      .getByText('one.txt')
      .waitFor();
    await editor.screenshot('checkpoint-files');
  });

  it('says that Greenroom is not running while its extension host is dead', async () => {
    await Promise.all([page.welcome('it is not running').waitFor(), editor.killExtensionHost()]);

    await page.row(/^Gamma,/).waitFor();
  });
});
