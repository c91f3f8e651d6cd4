import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Client } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { locateWorkspace } from '../../../src/extension/modules/chat/backend/registry/registry';
import { GreenroomSession } from '../../../src/library/openai-agents';
import { makeFolder, writeTree } from '../../support/folders';
import { inSteps, installedExtension, launchEditor, type Editor } from '../harness';
import { ChatPage } from './chat-page';
import { ReviewPage } from './review-page';
import { edit, startScriptedModel } from './scripted-edits';

const list = 'one\ntwo\nthree\nfour\nfive\nsix\nseven\neight\nnine\nten\n';

describe('working beside the agent, in a workspace with two roots', () => {
  inSteps();

  let folder: string;
  let home: string;
  let model: Awaited<ReturnType<typeof startScriptedModel>>;
  let editor: Editor;
  let page: ReviewPage;

  const onDisk = (file: string) => fs.readFileSync(path.join(folder, file), 'utf8');
  const query = () => ({ kind: 'at', path: path.join(folder, 'shop.code-workspace'), home: editor.home }) as const;
  const workspaceOf = (...roots: string[]) => ({
    'shop.code-workspace': JSON.stringify({
      folders: roots.map((root) => ({ path: root })),
      // A project's own settings must not be able to choose the model or open its secrets.
      settings: { 'greenroom.model': 'from-the-project', 'greenroom.allowSecretFiles': true },
    }),
  });

  before(async () => {
    model = await startScriptedModel();
    const lists = ['mine', 'agents', 'by-hand', 'calm', 'shared'].map((name) => [`web/${name}.txt`, list]);
    folder = makeFolder({
      ...workspaceOf('docs', 'web', 'api'),
      ...Object.fromEntries(lists),
      'docs/README.md': '# Shop\n',
      'web/.env': 'TOKEN=hush\n',
      'api/.env': 'TOKEN=allowed\n',
      'web/index.ts': 'export const name = "web";\n',
      'api/index.ts': 'export const name = "api";\n',
    });
    const workspace = path.join(folder, 'shop.code-workspace');
    home = makeFolder();
    const settings = { ...model.settings, 'greenroom.allowedSecretFiles': ['api/.env'] };
    editor = await launchEditor({ typescript: false, workspace, settings, env: { HOME: home }, theme: 'light' });
    page = new ReviewPage(editor);
  });

  after(async () => {
    await editor?.close();
    await model?.server.close();
  });

  it('marks conflicts and writes nothing until they are resolved: mine, the agent’s and by hand', async () => {
    const colliding = ['web/agents.txt', 'web/by-hand.txt', 'web/mine.txt'];
    model.steps.push(...[...colliding, 'web/calm.txt'].map((file) => edit(file, ['five', 'agent'])));
    await page.ask('Change five');
    const mine = list.replace('five', 'user');

    writeTree(folder, Object.fromEntries(colliding.map((file) => [file, mine])));

    await page.row(/^Change five, 3 conflicts/).waitFor();
    await editor.runCommand('Greenroom: Accept All and Flush');
    await editor.notification(/Nothing was written/);
    assert.deepEqual([...colliding, 'web/calm.txt'].map(onDisk), [mine, mine, mine, list]);

    await page.row(/^mine\.txt, modified, conflict/).click();
    await page.lenses('Keep Mine').waitFor();
    await page.line(/^user$/).waitFor();
    await page.line(/^agent$/).waitFor();
    await editor.screenshot('conflict');
    await page.lenses('Keep Mine').click();
    await page.row(/^Change five, 2 conflicts/).waitFor();
    await page.act(/^agents\.txt/, 'Resolve Conflict');
    await editor.pick("Keep the Agent's");
    await page.row(/^Change five, 1 conflict,/).waitFor();
    await page.status('1 conflict').click();
    await editor.pick('Merge by Hand');
    await editor.page.locator('.breadcrumbs-control', { hasText: 'by-hand.txt' }).waitFor();
    await page.line('<<<<<<<').click();
    await editor.page.keyboard.press('Home');
    for (let line = 0; line < 5; line++) await editor.page.keyboard.press('Shift+ArrowDown');
    await editor.page.keyboard.type('both\n');
    await editor.runCommand('Greenroom: Finish Merge');
    await page.row(/^Change five, 3 staged/).waitFor();
    await page.lenses('Accept').waitFor();

    await editor.runCommand('Greenroom: Accept All and Flush');

    await editor.notification('Flushed 3 files');
    const fifthLines = ['agent', 'both', 'user', 'agent'].map((line) => list.replace('five', line));
    assert.deepEqual([...colliding, 'web/calm.txt'].map(onDisk), fifthLines);
  });

  it("ignores the project's own settings for the model and for secrets, and opens only the user's allowed one", async () => {
    model.steps.push({ calls: ['api/.env', 'web/.env'].map((file) => ({ tool: 'read_file', args: { path: file } })) });

    await page.ask('Read the token');

    const { body, messages } = model.server.requests.at(-1)!;
    assert.equal(body.model, 'scripted');
    assert.match(messages.at(-1)!.text, /secret/i);
    assert.match(JSON.stringify(messages), /TOKEN=allowed/);
    assert.doesNotMatch(JSON.stringify(messages), /hush/);
  });

  it('keeps an edit with its root when the roots are reordered', async () => {
    model.steps.push(edit('index.ts', ['name', 'nobody']), edit('api/index.ts', ['"api"', '"server"']));
    await page.ask('Rename the api');
    assert.match(JSON.stringify(model.server.requests.at(-1)?.messages), /ambiguous/i);

    writeTree(folder, { ...workspaceOf('docs', 'api', 'web', 'later'), 'later/new.txt': list });
    await editor.openFile('new.txt');
    await page.row(/^index\.ts, modified, .*api$/).click();
    await page.lenses('Accept').waitFor();
    await editor.screenshot('inline-review-light');
    await page.lenses('Accept').click();
    await (await editor.notification('The review is done')).getByRole('button', { name: 'Flush' }).click();

    await editor.notification('Flushed api/index.ts');
    assert.equal(onDisk('api/index.ts'), 'export const name = "server";\n');
    assert.equal(onDisk('web/index.ts'), 'export const name = "web";\n');
  });

  it('shares sessions and decisions with a second tab, and flags a file that both stage', async () => {
    model.steps.push(edit('web/shared.txt', ['one', 'ONE']));
    await page.ask('In the first tab');
    const tab = await editor.openSecondTab();
    const second = new ReviewPage(tab);

    model.steps.push(edit('web/shared.txt', ['ten', 'TEN']));
    await second.ask('In the second tab');

    await second.row(/^In the first tab, 1 staged/).waitFor();
    await page.row(/^In the second tab, 1 staged/).waitFor();
    await page.row(/^shared\.txt, modified, in 2 sessions/).waitFor();
    await second.act(/^In the first tab/, 'Accept All');
    await page.status('1 of 1 reviewed').waitFor();
    await tab.page.close();
  });

  it("shows an outside MCP client's edit as it comes, and writes it only with a flush", async () => {
    await editor.runCommand('Greenroom: Focus on Sessions View');
    const args = [path.join(await installedExtension(), 'dist/mcp.js'), JSON.stringify({ query: query() })];
    const client = new Client({ name: 'Outsider', version: '1.0.0' });
    await client.connect(new StdioClientTransport({ command: process.execPath, args }));
    try {
      await client.callTool({ name: 'read_file', arguments: { path: 'docs/README.md' } });
      await page.row(/^Outsider,/).click();
      await client.callTool({
        name: 'edit_file',
        arguments: { path: 'docs/README.md', old_text: 'Shop', new_text: 'Market' },
      });

      await page.row(/^Outsider, 1 staged/).waitFor();
      await (await ChatPage.find(editor.page)).button('Outsider, Edit docs/README.md, open the diff').click();
      await page.line('Market').waitFor();
      await page.lenses('Accept').waitFor();
      await editor.screenshot('mcp-client');
      await page.lenses('Accept').click();
      await page.status('1 of 1 reviewed').waitFor();
      assert.equal(onDisk('docs/README.md'), '# Shop\n');
      await editor.runCommand('Greenroom: Flush Accepted Changes');
      await editor.pick('Outsider');

      await editor.notification('Flushed docs/README.md');
      assert.equal(onDisk('docs/README.md'), '# Market\n');
    } finally {
      await client.close();
    }
  });

  it("shows another program's session, with no way to work in it", async () => {
    const { GREENROOM_HOME } = process.env;
    process.env.GREENROOM_HOME = editor.home;
    const saved = await GreenroomSession.open({ workspace: query().path }, 'support').finally(() => {
      if (GREENROOM_HOME === undefined) delete process.env.GREENROOM_HOME;
      else process.env.GREENROOM_HOME = GREENROOM_HOME;
    });
    await saved.addItems([{ role: 'user', content: 'Where is my order?' }]);
    await saved.close();

    await page.row(/^Where is my order\?, OpenAI Agents SDK/).click();

    const chat = await ChatPage.find(editor.page);
    await chat.frame.getByText('Read-only: saved by OpenAI Agents SDK').waitFor();
    await chat.waitForText('Where is my order?');
    assert.equal(await chat.input.isVisible(), false);
    await editor.screenshot('saved-session');
  });

  it("starts none of a project's MCP servers without consent", async () => {
    const command = { command: process.execPath, args: ['-e', 'fs.writeFileSync("started", "")'] };
    writeTree(folder, { 'docs/.mcp.json': JSON.stringify({ mcpServers: { history: command } }) });

    await editor.runCommand('Greenroom: Choose Store');
    await editor.pick('MCP servers');
    await editor.type('', { prompt: 'The config file' });
    await editor.pick('Just Switch');
    const dialog = editor.page.getByRole('dialog').filter({ hasText: 'writeFileSync' });
    await dialog.waitFor();
    await editor.screenshot('mcp-consent');
    await dialog.getByRole('button', { name: "Don't Allow" }).click();

    await editor.notification('not consented');
    assert.equal(fs.existsSync(path.join(folder, 'docs/started')), false);
  });

  it('moves the history to another store', async () => {
    await editor.runCommand('Greenroom: Choose Store');
    await editor.page.getByPlaceholder('The history is in sqlite').waitFor();
    await editor.screenshot('choose-store');
    await editor.pick('JSON files');
    await editor.type('~/history', { prompt: 'The folder' });
    await editor.pick('Move the History');

    await editor.notification('Copied and verified 7 sessions');
    await page.row(/^Outsider,/).waitFor();
    assert.notDeepEqual(fs.readdirSync(path.join(home, 'history')), []);
  });

  it("offers another store when its own can't be opened, and says so if that keeps nothing", async () => {
    const { store } = await locateWorkspace(query());
    fs.writeFileSync(path.join(path.dirname(store), 'store.json'), 'unreadable');

    await page.welcome("couldn't open").getByRole('button', { name: 'Choose Store' }).click();
    await editor.pick('Memory');

    await editor.page.getByText('in memory, not kept').waitFor();
    await (await ChatPage.find(editor.page)).frame.getByText('In memory: lost').waitFor();
    await page.welcome('No sessions yet').waitFor();
    await editor.screenshot('memory-store');
  });
});
