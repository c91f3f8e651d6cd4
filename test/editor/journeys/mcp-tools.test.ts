import assert from 'node:assert/strict';
import { makeFolder, readTree } from '../../support/folders';
import { mcp, UnrulyServer } from '../../support/tool-servers';
import { eventually } from '../../support/workspace';
import { inSteps, launchEditor, type Editor } from '../harness';
import { ChatPage } from './chat-page';
import { ReviewPage } from './review-page';
import { startScriptedModel } from './scripted-edits';

describe("the tools of a project's MCP server, in the editor", () => {
  inSteps();

  let server: UnrulyServer;
  let folder: string;
  let model: Awaited<ReturnType<typeof startScriptedModel>>;
  let editor: Editor;
  let chat: ChatPage;

  const dialog = () => editor.page.getByRole('dialog');
  const card = () => chat.frame.getByRole('region', { name: 'Tool call approval' });
  const write = (path: string) => ({ calls: [mcp('notes', 'write', { path, content: 'Ship on Friday.\n' })] });

  before(async () => {
    server = new UnrulyServer();
    model = await startScriptedModel();
    folder = makeFolder({ '.vscode/mcp.json': JSON.stringify({ servers: { notes: server.entry() } }) });
    editor = await launchEditor({ workspace: folder, settings: model.settings });
  });

  after(async () => {
    await editor?.close();
    await model?.server.close();
  });

  it('starts nothing until the user has seen the server and allowed it', async () => {
    model.steps.push(write('plan.txt'), write('more.txt'));
    await editor.runCommand('Greenroom: New Session');
    chat = await ChatPage.find(editor.page);
    await chat.input.fill('Write the plan down');
    await chat.input.press('Enter');

    await dialog()
      .getByText(/notes: .*tool-server\.mjs/)
      .waitFor();
    await editor.screenshot('mcp-consent');
    assert.deepEqual(server.acts, []);
    await dialog().getByRole('button', { name: 'Allow', exact: true }).click();
  });

  it('shows a call with its arguments, and stages what the server writes once it is always allowed', async () => {
    await card().getByText('mcp__notes__write {"path":"plan.txt"').waitFor();
    await new ReviewPage(editor).row(/^Call this tool/).waitFor();
    await card().locator('fieldset:enabled').waitFor();
    await editor.screenshot('mcp-approval');
    assert.deepEqual(server.acts, ['start']);

    await card().getByRole('button', { name: 'Always Allow' }).click();

    await chat.waitForStatus('completed');
    await chat.transcript.getByText('notes: write').last().click();
    await chat.waitForText(/^Written\./);
    await chat.button('Staged more.txt, open the diff').waitFor();
    await editor.screenshot('mcp-call');
    await new ReviewPage(editor).row(/more\.txt/).waitFor();
    assert.deepEqual(
      Object.keys(readTree(folder)).filter((name) => name.endsWith('.txt')),
      [],
    );
  });

  it('asks again once the permission is revoked', async () => {
    await editor.runCommand('Greenroom: Revoke an Allowed Command or Tool');
    await editor.page.getByRole('option', { name: 'mcp__notes__write' }).click();
    await editor.setTheme('light');
    model.steps.push(write('last.txt'));

    await chat.send('Once more');

    await card().locator('fieldset:enabled').waitFor();
    await editor.screenshot('mcp-approval-light');
    await card().getByRole('button', { name: 'Deny' }).click();
    await chat.waitForStatus('completed');
    assert.deepEqual(server.acts, ['start', 'start', 'write', 'write']);
  });

  it('ends the server when the consent is withdrawn', async () => {
    assert.equal(server.running, 1);
    await editor.runCommand('Greenroom: Review MCP Servers');
    await dialog().getByRole('button', { name: 'Withdraw Consent' }).click();
    await eventually(() => server.running === 0);
  });
});
