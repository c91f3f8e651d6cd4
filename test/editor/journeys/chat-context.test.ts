import assert from 'node:assert/strict';
import { ask } from '../../support/asking';
import { makeFolder, readTree } from '../../support/folders';
import { startModelServer, type ModelServer, type Step } from '../../support/model-server';
import { edit, lines, read, write } from '../../support/workspace';
import { launchEditor, until, type Editor } from '../harness';
import { ChatPage } from './chat-page';

const files = {
  'src/cart.js': 'const tax = 0.2;\n\nexport const total = (net) => net + tax;\nexport const unit = "EUR";\n',
  'src/util/round.js': 'export const round = Math.round;\n',
  'pkg/__init__.py': '',
  'notes.txt': lines(200),
  'broken.json': '{ "price": }\n',
  '.env': 'KEY=hunter2\n',
};

const code = '// A rate, not <b>an amount</b>\nexport function total(net) {\n  return net * (1 + 0.2) + "EUR";\n}\n';
const answer = `I fixed [cart](src/cart.js#L3), see src/cart.js:4 and \`round.js\`. pkg/__init__.py and gone.js are as they were.

- [x] done
- [ ] to do

\`\`\`js
${code}\`\`\``;

describe('pointing at things in the chat', function () {
  const steps: Step[] = [];
  let workspace: string;
  let untouched: ReturnType<typeof readTree>;
  let model: ModelServer;
  let editor: Editor;
  let chat: ChatPage;

  const lastMessage = () => model.requests.at(-1)?.messages.findLast(({ role }) => role === 'user')?.text ?? '';
  const keyboard = () => editor.page.keyboard;
  const link = (name: string) => chat.transcript.getByRole('link', { name, exact: true });
  const option = (name: string | RegExp) => chat.frame.getByRole('option', { name });
  const holds = (page: ChatPage, text: string) =>
    until(`the box to hold "${text}"`, async () => (await page.input.inputValue()) === text);
  const cursorAt = (line: number) => editor.page.locator('.statusbar-item', { hasText: `Ln ${line},` }).waitFor();
  const shown = (text: string) => editor.page.locator('.view-line:visible', { hasText: text }).first();

  /** Presses Enter in the box, and waits for the turn to end. */
  async function sendDraft(): Promise<void> {
    const before = model.requests.length;
    await chat.input.press('Enter');
    await until('the answer', () => model.requests.length > before && steps.length === 0);
    await holds(chat, '');
    await chat.waitForStatus('completed');
  }

  async function screenshots(name: string): Promise<void> {
    if (process.env.CI === 'true') return;
    await editor.screenshot(`${name}-dark`);
    await editor.setTheme('light');
    await editor.screenshot(`${name}-light`);
    await editor.setTheme('dark');
  }

  before(async () => {
    model = await startModelServer(() => steps.shift() ?? { text: 'Done.' });
    workspace = makeFolder(files);
    untouched = readTree(workspace);
    const settings = {
      'greenroom.provider': 'openai-compatible',
      'greenroom.model': 'scripted',
      'greenroom.baseUrl': model.url,
    };
    editor = await launchEditor({ typescript: false, workspace, settings });
    await editor.openFile('broken.json');
  });

  afterEach(function () {
    assert.notEqual(this.currentTest?.state, 'failed', 'The rest of the journey builds on the step that failed.');
  });

  after(async () => {
    await editor?.close();
    await model?.close();
  });

  it('puts the cursor in the box with Focus on Chat View, whether or not the chat was on screen', async () => {
    for (const word of ['Fix ', 'it ']) {
      await shown('price').click();
      await editor.runCommand('Greenroom: Focus on Chat View');
      chat = await ChatPage.find(editor.page);
      await chat.frame.locator('textarea:focus').waitFor();
      await keyboard().type(word);
    }

    await holds(chat, 'Fix it ');
  });

  it('mentions a file, a folder and the problems with the keyboard alone', async () => {
    await editor.page.locator('.squiggly-error').waitFor();
    await keyboard().type('@');
    await option('Problems 1 error, 0 warnings').waitFor();
    assert.equal(await option(/\.env/).count(), 0);
    await editor.screenshot('chat-mentions');

    await keyboard().type('cart\n@sr');
    await holds(chat, 'Fix it @src/cart.js @sr');
    await keyboard().press('Tab');
    await option('util/ src').waitFor();
    await keyboard().press('ArrowUp');
    const active = await chat.input.getAttribute('aria-activedescendant');
    assert.match(await chat.frame.locator(`#${active}`).innerText(), /util/);
    await keyboard().type('\n@prob\n');
    await chat.button('Remove Problems').waitFor();
    await holds(chat, 'Fix it @src/cart.js @src/util/ @problems ');

    steps.push(
      { calls: [{ tool: 'read_file', args: { path: 'notes.txt', offset: 150, limit: 2 } }, read('src/cart.js')] },
      { calls: [{ tool: 'search', args: { pattern: 'line 77' } }] },
      { calls: [edit('notes.txt', 'line 3\n', 'three\n'), edit('notes.txt', 'line 120\n', 'later\n')] },
      { calls: [edit('src/cart.js', 'net + tax', 'net * (1 + tax)'), write('src/fresh.js', 'export {};\n')] },
      { text: answer },
    );
    await sendDraft();

    assert.match(lastMessage(), /net \+ tax[^]*src\/util\/round\.js[^]*broken\.json:1:12: error: Value expected/);
  });

  it('shows paths as they were written, check boxes, and code in colour that Copy copies', async () => {
    await link('pkg/__init__.py').waitFor();
    await link('round.js').waitFor();
    assert.equal(await link('gone.js').count(), 0);
    assert.ok(await chat.transcript.getByRole('checkbox', { name: 'Done' }).isChecked());
    const colours = await chat.frame.evaluate(
      `['.hljs-keyword', '.hljs-string', '.hljs-title', 'pre code'].map((each) => getComputedStyle(document.querySelector(each)).color)`,
    );
    assert.equal(new Set(colours as string[]).size, 4);
    await screenshots('chat-answer');

    await chat.transcript.locator('.code-block').hover();
    await chat.button('Copy code').click();
    await chat.transcript.locator('.copy .codicon-check').waitFor();
    await chat.input.press('ControlOrMeta+v');
    await holds(chat, code);
    await chat.input.fill('');
  });

  it('opens the staged file at the line from an answer, a call and its output', async () => {
    await link('cart').click();
    await shown('net * (1 + tax)').waitFor();
    await cursorAt(3);

    await link('src/cart.js:4').press('Enter');
    await cursorAt(4);

    await link('notes.txt').click();
    await cursorAt(150);

    await chat.transcript.getByLabel('Search line 77').click();
    await link('notes.txt:77').click();
    await cursorAt(77);

    await chat.button('Edit notes.txt, open the diff').last().click();
    await cursorAt(121);
  });

  it('attaches lines that are selected in the review, and offers a file that is only staged', async () => {
    await keyboard().press('Shift+ArrowDown');
    await keyboard().press('Shift+ArrowDown');
    await editor.runCommand('Greenroom: Add Selection to Chat');
    await chat.button('Remove notes.txt:120 (review)').waitFor();
    await chat.frame.locator('textarea:focus').waitFor();
    await keyboard().type('Why? @fresh');
    await option('fresh.js src staged').click();
    steps.push({ calls: [write('second.js', 'export {};\n')] }, { text: 'Because.' });
    await sendDraft();

    assert.match(lastMessage(), /as a diff">\n-line 120\n\+later\n<[^]*path="src\/fresh.js">\nexport \{\};/);
  });

  it('edits an earlier message in a fork that has the files of that moment, and keeps the original', async () => {
    await chat.frame.getByText('4 files staged', { exact: true }).waitFor();
    const message = chat.transcript.getByRole('article', { name: 'You' }).last();
    await chat.clickWhileHovering(message, message.getByRole('button', { name: 'Edit in a Fork' }));

    await holds(chat, 'Why? @src/fresh.js');
    await chat.button('Remove notes.txt:120 (review)').waitFor();
    await chat.frame.getByText('3 files staged', { exact: true }).waitFor();
    await chat.frame.locator('textarea:focus').waitFor();
    await keyboard().type(' Briefly.');
    await sendDraft();

    assert.match(lastMessage(), /^Why\? @src\/fresh.js Briefly\.[^]*-line 120/);
    assert.doesNotMatch(JSON.stringify(model.requests.at(-1)), /Because/);
    await editor.page.getByRole('treeitem', { name: /^second\.js, added/ }).waitFor();
  });

  it('shows the same chat and the same draft in an editor tab', async () => {
    const sidebar = chat;
    await sidebar.input.fill('One');
    await editor.runCommand('Greenroom: Open Chat in Editor');
    chat = await ChatPage.find(editor.page, sidebar);
    await chat.frame.locator('textarea:focus').waitFor();
    await holds(chat, 'One');

    await keyboard().type(' two');
    await holds(sidebar, 'One two');
    await sidebar.input.press('End');
    await keyboard().type(' three');
    await holds(chat, 'One two three');
    await sidebar.button('Plan').click();
    await chat.frame.getByRole('button', { name: 'Plan', pressed: true }).click();
    await sidebar.frame.getByRole('button', { name: 'Plan', pressed: false }).waitFor();
    await sendDraft();

    await holds(sidebar, '');
    await sidebar.waitForText('One two three');
    assert.equal(lastMessage(), 'One two three');
  });

  it("shares a question's field between the pages, and replaces the tab of an extension host that died", async () => {
    const field = (page: ChatPage) => page.frame.getByRole('textbox', { name: 'Your answer' });
    const hasField = (page: ChatPage) =>
      until('the typed answer', async () => (await field(page).inputValue()) === 'Like the bank');
    const dead = [chat, await ChatPage.find(editor.page, chat)];
    steps.push({ calls: [ask('How to round?', 'Up', 'Down')] });
    await chat.send('Round it');
    await field(dead[1]).fill('Like the bank');
    await hasField(chat);

    await editor.killExtensionHost();
    await until('both pages to be drawn anew', () => dead.every(({ frame }) => frame.isDetached()));
    const first = await ChatPage.find(editor.page);
    const pages = [first, await ChatPage.find(editor.page, first)];
    const lefts = await Promise.all(pages.map(async ({ input }) => (await input.boundingBox())!.x));
    const [sidebar, tab] = lefts[0] < lefts[1] ? pages : pages.reverse();
    chat = tab;
    await hasField(chat);
    await chat.frame.locator('button[aria-disabled="false"]', { hasText: 'Down' }).click();

    for (const page of pages) await page.waitForStatus('completed');
    assert.equal(model.requests.at(-1)!.messages.at(-1)!.text, 'The user answered: Down\nLike the bank');
    assert.deepEqual([await sidebar.input.inputValue(), await chat.input.inputValue()], ['', '']);
    assert.equal(await editor.page.locator('.tab', { hasText: 'Chat: ' }).count(), 1);
  });

  it('opens a file beside the tab, and offers it', async () => {
    await link('round.js').click();
    await shown('Math.round').waitFor();
    await chat.input.click();

    await chat.button('Attach src/util/round.js').click();
    await chat.button('Remove src/util/round.js').waitFor();
    await screenshots('chat-tab');
  });

  it('brings the tab back after a reload, with its draft', async () => {
    await editor.runCommand('View: Toggle Primary Side Bar Visibility');
    await chat.input.fill('Not sent yet');
    await chat.button('Plan').click();
    await editor.runCommand('View: Toggle Maximize Editor Group');
    await editor.screenshot('chat-tab-wide');
    await editor.reload();
    chat = await ChatPage.find(editor.page);

    await holds(chat, 'Not sent yet');
    await chat.frame.getByRole('button', { name: 'Plan', pressed: true }).waitFor();
    await chat.button('Remove src/util/round.js').waitFor();
    await chat.waitForText('One two three');
  });

  it('goes back to the sidebar with the draft once the tab is closed', async () => {
    await chat.input.fill('Still here');
    await editor.page.locator('.tab', { hasText: 'Chat: ' }).getByRole('button', { name: /Close/ }).click();
    await editor.openFile('broken.json');
    await editor.runCommand('Greenroom: Add File to Chat');
    chat = await ChatPage.find(editor.page);

    await holds(chat, 'Still here');
    await chat.button('Remove broken.json').waitFor();
    assert.deepEqual(readTree(workspace), untouched);
  });
});
