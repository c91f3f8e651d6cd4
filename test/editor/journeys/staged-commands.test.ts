import assert from 'node:assert/strict';
import { makeFolder, readTree } from '../../support/folders';
import { inSteps, launchEditor, until, type Editor } from '../harness';
import { ChatPage } from './chat-page';
import { ReviewPage } from './review-page';
import { edit, startScriptedModel } from './scripted-edits';
import { isAlive } from '../../support/processes';

const project = {
  'state.txt': 'old\n',
  'check.sh': 'if grep broken state.txt; then echo "It is not fine."; exit 1; fi\n',
};

describe('commands on the staged files, in the editor', () => {
  inSteps();

  let folder: string;
  let model: Awaited<ReturnType<typeof startScriptedModel>>;
  let editor: Editor;
  let page: ReviewPage;

  before(async () => {
    model = await startScriptedModel();
    folder = makeFolder(project);
    const settings = {
      ...model.settings,
      'greenroom.verify': 'sh check.sh',
      'greenroom.maxSteps': 2,
      'greenroom.askBeforeCommands': true,
      'greenroom.allowedCommands': ['cat *'],
      'terminal.integrated.gpuAcceleration': 'off',
    };
    editor = await launchEditor({ workspace: folder, settings });
    page = new ReviewPage(editor);
  });

  after(async () => {
    await editor?.close();
    await model?.server.close();
  });

  it("runs what the user's rules allow, pauses at their budget, and shows a gate in the tree", async () => {
    const run = (command: string) => ({ calls: [{ tool: 'run_command', args: { command } }] });
    model.steps.push(edit('state.txt', ['old', 'broken']), run('cat state.txt'), run('cat state.txt; ls'));
    await editor.runCommand('Greenroom: New Session');
    const chat = await ChatPage.find(editor.page);
    await chat.send('Break it');
    await page.row(/^Break it, paused/).waitFor();

    await chat.resume();

    await page.row(/^Run this command/).waitFor();
    assert.match(model.server.requests.at(-1)!.messages.at(-1)!.text, /^broken/);
    await editor.screenshot('gate-in-tree');
  });

  it('holds back a flush that fails its check', async () => {
    await editor.runCommand('Greenroom: Accept All and Flush');

    await (await editor.notification(/Verify failed/)).getByRole('button', { name: 'Show Output' }).click();
    await editor.page.locator('.output-view .view-line', { hasText: 'It is not fine.' }).waitFor();
    await page.row(/^Verify failed/).waitFor();
    await editor.screenshot('verify-failed');
    assert.deepEqual(readTree(folder), project);
  });

  it('stages what is typed in a staged terminal, and flushes it once the check passes', async () => {
    await editor.runCommand('Greenroom: Open Staged Terminal');
    const terminal = editor.page.locator('.terminal-wrapper.active');
    await terminal.getByText('This terminal sees the staged files').waitFor();
    await terminal.getByText('(staged)').waitFor();
    await terminal.click();
    await editor.page.keyboard.type(
      'sed s/broken/mended/ state.txt > next && mv next state.txt && echo new > added.txt\n',
    );
    await page.row(/^added\.txt, added/).waitFor();
    assert.deepEqual(readTree(folder), project);
    await editor.screenshot('staged-terminal');
    await editor.runCommand('Greenroom: Accept All');
    await page.row(/^Verify out of date/).waitFor();
    await editor.runCommand('Notifications: Clear All Notifications');

    await editor.runCommand('Greenroom: Flush Accepted Changes');

    // The editor hides toasts that follow each other this fast.
    await (await ChatPage.find(editor.page)).waitForText('Flushed 2 files');
    assert.deepEqual(readTree(folder), { ...project, 'state.txt': 'mended\n', 'added.txt': 'new\n' });
  });

  const terminal = () => editor.page.locator('.terminal-wrapper.active');
  async function openTerminal() {
    await editor.runCommand('Notifications: Clear All Notifications');
    await editor.runCommand('Greenroom: Open Staged Terminal');
    await terminal().getByText('(staged)').waitFor();
    await terminal().click();
  }

  it('closes a staged terminal without an error after a command that failed', async () => {
    await editor.runCommand('Notifications: Clear All Notifications');
    await terminal().click();
    await editor.page.keyboard.type('false; exit\n');

    await editor.notification('The terminal staged 2 files');
    assert.doesNotMatch((await editor.notifications()).join(), /bwrap|exit code/);
  });

  it('announces the end of a staged terminal after a reload', async () => {
    await openTerminal();
    await editor.reload();
    await editor.notification(/The staged terminal has ended/);
    // The editor puts an ordinary shell in its place, which would take the focus from one that is opened before it.
    await terminal()
      .getByText(/[$#%]\s*$/)
      .first()
      .waitFor();
    await editor.screenshot('staged-terminal-ended');
  });

  it('asks before Choose Store closes a staged terminal, and stages what that was writing', async () => {
    await openTerminal();
    const notes = makeFolder();
    await editor.page.keyboard.type(`echo $$ > ${notes}/pid\n`);
    await editor.page.keyboard.type('while :; do date > clock.txt; sleep 0.1; done\n');
    await page.row(/^clock\.txt, added/).waitFor();

    await editor.runCommand('Greenroom: Choose Store');
    await editor.pick(/^JSON/);
    await editor.type(makeFolder(), { prompt: 'The folder' });
    await editor.pick('Move the History');
    await editor.page.getByRole('button', { name: 'Close and Continue' }).click();

    await editor.notification(/This workspace now uses json/);
    const pid = Number(readTree(notes).pid);
    assert.ok(pid > 0);
    await until('the shell to end', () => !isAlive(pid));
    await page.row(/^clock\.txt, added/).waitFor();
  });
});
