import assert from 'node:assert/strict';
import type { Frame } from 'playwright-core';
import { makeFolder, readTree } from '../../support/folders';
import { startModelServer, type ModelServer } from '../../support/model-server';
import { agentsScript, askerOf, report } from '../../support/tasks';
import { command, edit, read, write } from '../../support/workspace';
import { inSteps, launchEditor, until, type Editor } from '../harness';
import { ChatPage } from './chat-page';
import { ReviewPage } from './review-page';

const project = {
  'src/total.txt': 'total = net\n',
  '.greenroom/workflows/broken.yaml': 'phases:\n  - name: one\n    prompt: Go\n    depends_on: [none]\n',
  '.greenroom/workflows/feature.yaml': `description: Plan a feature, build it and document it
phases:
  - { name: plan, role: planner, prompt: 'Plan: {{goal}}' }
  - { name: build, role: developer, prompt: 'Build: {{goal}}', deliverables: ['src/**'] }
  - { name: docs, role: writer, prompt: 'Document: {{goal}}', deliverables: ['TAX.*'] }
`,
};

const workers = {
  1: [command('echo looking'), report({ changes: 'Multiply the total by the rate.' })],
  2: [read('src/total.txt'), edit('src/total.txt', 'net', 'net * 1.5')],
  3: [write('TAX.txt', 'Totals include 20% tax.\n')],
  4: [read('src/total.txt'), edit('src/total.txt', '1.5', '1.2')],
};

describe('a workflow, in the editor', () => {
  inSteps();

  let folder: string;
  let server: ModelServer;
  let editor: Editor;
  let page: ReviewPage;
  let chat: ChatPage;

  const monitor = (): Promise<Frame> => editor.webview('.greenroom-monitor main');
  const askedFor = (task: string) => server.requests.map(askerOf).filter((asker) => asker.task === task);

  before(async () => {
    server = await startModelServer(agentsScript({ workers }));
    folder = makeFolder(project);
    const settings = {
      'greenroom.askBeforeCommands': true,
      'greenroom.provider': 'openai-compatible',
      'greenroom.model': 'scripted',
      'greenroom.baseUrl': server.url,
      'greenroom.verify': 'echo checked',
    };
    editor = await launchEditor({ workspace: folder, settings });
    page = new ReviewPage(editor);
    // A new browser's first webview installs the editor's service worker. One that opens meanwhile may stay blank.
    await editor.runCommand('Greenroom: Focus on Chat View');
    await ChatPage.find(editor.page);
    await editor.runCommand('View: Toggle Primary Side Bar Visibility');
  });

  after(async () => {
    await editor?.close();
    await server?.close();
  });

  it("starts from the palette, and takes a worker's command in the chat and its task in the monitor", async () => {
    await editor.runCommand('Greenroom: Run Workflow');
    await editor.page.locator('.quick-input-list', { hasText: /broken\.yaml, line 4/ }).waitFor();
    await editor.pick('Plan a feature, build it');
    await editor.type('Add tax', { prompt: 'The goal' });

    await editor.notification('planner-1 asks to run: echo looking');
    chat = await ChatPage.find(editor.page);
    await chat.gate.getByText('planner-1').waitFor();
    await chat.button('Allow Once').click();
    await chat.taskGate.getByText('planner-1', { exact: true }).waitFor();
    await editor.screenshot('tasks-first-gate');
    await (await monitor()).getByRole('button', { name: /^Approve/ }).click();

    await chat.taskGate.getByText('developer-2', { exact: true }).waitFor();
    await page.row(/^Task 1, completed/).waitFor();
    assert.ok(askedFor('2').some(({ duty, brief }) => duty === 'reviewer' && brief.includes('checked')));
  });

  it('still waits at its gate after a kill, where the changes can be read but not accepted', async () => {
    await chat.waitForStatus('waiting');
    const asked = server.requests.length;
    await chat.taskGate.getByRole('textbox', { name: 'Comment' }).fill('Typed in the chat');

    await editor.killExtensionHost();

    await until('the chat to be drawn anew', () => chat.frame.isDetached());
    chat = await ChatPage.find(editor.page);
    assert.equal(await chat.taskGate.getByRole('textbox', { name: 'Comment' }).inputValue(), 'Typed in the chat');
    await chat.taskGate.getByRole('button', { name: 'Changes' }).click();
    await page.lenses('Reject').waitFor();
    await page.status('Task 2 · 1 change').waitFor();
    await editor.screenshot('tasks-changes');
    assert.equal(await page.lenses('Accept').count(), 0);
    assert.equal(server.requests.length, asked);
  });

  it("keeps a comment in the monitor through the extension host's death", async () => {
    const comment = async () => (await monitor()).getByRole('textbox', { name: 'Comment' });
    await editor.runCommand('Greenroom: Open Monitor');
    const dead = await monitor();
    await (await comment()).fill('Before the kill');

    await editor.killExtensionHost();
    await (await comment()).fill('Before the kill, and after it');
    await until('the chat to be drawn anew', () => chat.frame.isDetached());
    chat = await ChatPage.find(editor.page);
    await editor.runCommand('Greenroom: Open Monitor');
    await until('a new monitor', () => dead.isDetached());

    assert.equal(await (await comment()).inputValue(), 'Before the kill, and after it');
    await chat.taskGate.getByRole('button', { name: 'Changes' }).click();
    await page.lenses('Reject').waitFor();
  });

  it("lists the review's commands for a worker's changes while another chat is shown", async () => {
    await editor.runCommand('Greenroom: New Session');
    await chat.taskGate.waitFor({ state: 'detached' });

    await editor.runCommand('Greenroom: Edit in Diff Editor');

    await page.waitForTab('total.txt (Staged)');
    await editor.runCommand('Greenroom: Open Session');
  });

  it('is denied in the chat, which its card then shows, and is corrected', async () => {
    await chat.taskGate.getByRole('button', { name: 'Open Task' }).click();
    const card = await editor.webview('.markdown-body');
    await card.getByText('It is waiting for approval').waitFor();
    await editor.screenshot('tasks-card');

    await chat.taskGate.getByRole('textbox', { name: 'Comment' }).fill('The rate is 20%.');
    await chat.button('Deny').click();

    await card.getByText('Denied by:').waitFor();
    await chat.taskGate.getByText('developer-4', { exact: true }).waitFor();
    assert.match(askedFor('4')[0]!.brief, /The rate is 20%/);
  });

  it("shows a worker's conversation as that, and is approved in the tree and in a notification", async () => {
    await page.row(/^developer-4, conversation/).click();
    await chat.frame.getByRole('note').getByText('works on').waitFor();
    await editor.screenshot('tasks-worker');
    assert.equal(await chat.input.isVisible(), false);
    await chat.button('Back to the Main Session').click();
    await chat.taskGate.waitFor();

    await page.act(/^Approve this task/, 'Approve Task');
    await (await editor.notification('writer-3')).getByRole('button', { name: 'Approve' }).click();

    await chat.waitForStatus('completed');
    await chat.button('Monitor').click();
    await (await monitor()).getByText('writer-3').first().waitFor();
    await editor.screenshot('tasks-done');
    assert.deepEqual(readTree(folder), project);
  });

  it('reveals a hidden chat from the monitor', async () => {
    await editor.runCommand('View: Show Explorer');
    await until('the page to be thrown away', () => chat.frame.isDetached());

    await (await monitor()).getByRole('button', { name: 'Open Chat' }).click();

    chat = await ChatPage.find(editor.page);
    await chat.waitForStatus('completed');
  });

  it('arrives as one staged change, to review and flush', async () => {
    await chat.button('Review').click();
    await page.status('0 of 2 reviewed').waitFor();
    await page.lenses('Accept').click();
    await page.status('1 of 2 reviewed').waitFor();
    await editor.runCommand('Greenroom: Accept All and Flush');

    await editor.notification('Flushed 2 files');
    assert.deepEqual(readTree(folder), {
      ...project,
      'src/total.txt': 'total = net * 1.2\n',
      'TAX.txt': 'Totals include 20% tax.\n',
    });
  });
});
