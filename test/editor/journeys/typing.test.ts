import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { makeFolder, pathsInUse, writeTree } from '../../support/folders';
import { inSteps, launchEditor, until, type Editor } from '../harness';
import { ReviewPage } from './review-page';
import { edit, startScriptedModel } from './scripted-edits';

const list = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\n';

describe("the user's typing", () => {
  inSteps();

  let folder: string;
  let model: Awaited<ReturnType<typeof startScriptedModel>>;
  let editor: Editor;
  let page: ReviewPage;

  const onDisk = (file: string) => fs.readFileSync(path.join(folder, file), 'utf8');

  /** Auto-save shows no sign of having saved, so this looks at what it wrote. */
  function drafts(): string {
    return pathsInUse(path.join(editor.state, 'User/workspaceStorage'))
      .filter((file) => /merges.*\.json$/.test(file))
      .map((file) => fs.readFileSync(file, 'utf8'))
      .join();
  }

  async function typeAfter(line: string | RegExp, text: string): Promise<void> {
    await page.line(line).click();
    await editor.page.keyboard.press('End');
    await editor.page.keyboard.type(text);
  }

  before(async () => {
    model = await startScriptedModel();
    const names = ['own', 'staged', 'merged'].flatMap((name) => [`${name}-on.txt`, `${name}-off.txt`]);
    folder = makeFolder(Object.fromEntries([...names, 'dropped.txt'].map((name) => [name, list])));
    editor = await launchEditor({ typescript: false, workspace: folder, settings: model.settings });
    page = new ReviewPage(editor);
  });

  after(async () => {
    await editor?.close();
    await model?.server.close();
  });

  // Auto-save is on by default in code-server, and off in desktop VS Code.
  for (const autoSave of ['on', 'off']) {
    describe(`with auto-save ${autoSave}`, () => {
      before(async () => {
        if (autoSave === 'on') return;
        await editor.runCommand('File: Toggle Auto Save');
        await editor.setTheme('light');
      });

      beforeEach(() => editor.runCommand('View: Close All Editors'));

      it('is read by the agent, and kept through a flush', async () => {
        const file = `own-${autoSave}.txt`;
        await editor.openFile(file);
        await typeAfter('two', ' typed');
        model.steps.push(edit(file, ['nine', 'NINE']));
        await page.ask('Shout nine');
        assert.match(JSON.stringify(model.server.requests.at(-1)?.messages), /two typed/);
        await typeAfter('four', ' later');
        if (autoSave === 'off') assert.equal(onDisk(file), list);

        await editor.runCommand('Greenroom: Accept All and Flush');

        await until('the flush', () => onDisk(file).includes('NINE'));
        await page.line(/^NINE$/).waitFor();
        assert.ok((await page.line('two typed').isVisible()) && (await page.line('four later').isVisible()));
        const expected = list.replace('two', 'two typed').replace('four', 'four later').replace('nine', 'NINE');
        assert.equal(onDisk(file), expected);
      });

      it('is flushed with the staged file that it corrects', async () => {
        const file = `staged-${autoSave}.txt`;
        model.steps.push(edit(file, ['five', 'agent']));
        await page.ask('Change five');
        await editor.runCommand('Greenroom: Open Staged File');
        await typeAfter('agent', ' corrected');

        await editor.runCommand('Greenroom: Accept All and Flush');

        await until('the flush', () => onDisk(file) !== list);
        assert.equal(onDisk(file), list.replace('five', 'agent corrected'));
      });

      it('stays in a merge through saves and a reload, and in the real file, until the merge is finished', async () => {
        const file = `merged-${autoSave}.txt`;
        model.steps.push(edit(file, ['five', 'agent']));
        await page.ask('Collide');
        writeTree(folder, { [file]: list.replace('five', 'user') });
        await page.status('1 conflict').click();
        await editor.pick('Merge by Hand');
        await page.lenses('Finish Merge').waitFor();

        await typeAfter(/^user$/, ' and');
        if (autoSave === 'off') await editor.page.keyboard.press('ControlOrMeta+s');
        await until('the draft to be saved', () => drafts().includes('user and'));
        await editor.page.keyboard.type(' agent');
        await page.line('user and agent').waitFor();
        await editor.runCommand('Notifications: Clear All Notifications');
        await page.lenses('Finish Merge').click();
        await editor.notification('still has conflict markers');
        await editor.screenshot(`merge-by-hand-${autoSave}`);

        await editor.runCommand('View: Close All Editors');
        await editor.openFile(file);
        await typeAfter(/^ten$/, ' meanwhile');
        await editor.page.keyboard.press('ControlOrMeta+s');
        await until('the save', () => onDisk(file).includes('ten meanwhile'));
        await editor.reload();
        await page.status('1 conflict').click();
        await editor.pick('Merge by Hand');
        await editor.pick('Continue My Merge');
        await page.line('user and agent').waitFor();
        for (const line of ['<<<<<<<', '=======', /^agent$/, '>>>>>>>']) {
          await page.line(line).click();
          await editor.page.keyboard.press('ControlOrMeta+Shift+k');
          await page.line(line).waitFor({ state: 'detached' });
        }
        await editor.page.getByRole('button', { name: 'Finish Merge' }).first().click();
        await page.lenses('Accept').waitFor();

        await editor.runCommand('Greenroom: Accept All and Flush');

        await until('the flush', () => onDisk(file).includes('agent'));
        assert.equal(drafts(), '');
        assert.equal(onDisk(file), list.replace('five', 'user and agent').replace('ten', 'ten meanwhile'));
      });
    });
  }

  describe('in a merge that is given up', () => {
    it('goes only when the user starts over or discards it', async () => {
      model.steps.push(edit('dropped.txt', ['five', 'agent']));
      await page.ask('Collide again');
      async function mergeAgainst(line: string): Promise<void> {
        writeTree(folder, { 'dropped.txt': list.replace('five', line) });
        await page.status('1 conflict').click();
        await editor.pick('Merge by Hand');
      }
      await mergeAgainst('user');
      await typeAfter(/^user$/, ' typed');

      await mergeAgainst('newer');
      await editor.pick('Start Over');
      await typeAfter(/^newer$/, ' again');
      assert.equal(await page.line('typed').count(), 0);
      await page.lenses('Discard Merge').click();
      await editor.page.getByRole('dialog').getByRole('button', { name: 'Discard' }).click();

      await page.lenses('Keep Mine').waitFor();
      assert.equal(drafts(), '');
    });
  });
});
