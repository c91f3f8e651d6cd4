import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { mostRows } from '../../../src/webview/chat/transcript';
import { makeFolder, readTree } from '../../support/folders';
import { startModelServer, type ModelServer, type Step } from '../../support/model-server';
import { inSteps, launchEditor, until, type Editor } from '../harness';
import { ChatPage } from './chat-page';

const files = {
  'cart.js': 'const tax = 0.2;\nexport const total = (net) => net + tax;\nexport const unit = "EUR";\n',
  'half.cjs': 'exports.half = (price) => price / 3;\n',
  'half.test.cjs':
    'require("node:test")("halves", () => require("node:assert").equal(require("./half.cjs").half(6), 3));',
  'generate.cjs': 'require("node:fs").writeFileSync("prices.json", "[]");',
  'watch.cjs': 'for (let line = 1; line <= 60; line++) console.log("watching", line); setInterval(() => {}, 1000);',
  '.greenroom/prompts/explain.md': '---\ndescription: Explain something simply\n---\nExplain {{input}} to a child.',
  '.greenroom/prompts/mend.md': '---\ndescription: Make a failing test pass\n---\nMake the test of {{module}} pass.',
};
const run = (command: string): Step => ({ calls: [{ tool: 'run_command', args: { command } }] });
const never = new Promise(() => undefined);

describe('the chat view', () => {
  inSteps();

  /** What the model answers next. */
  const steps: Step[] = [];
  const leaked: string[] = [];
  const bystander = http.createServer((request, response) => {
    leaked.push(request.url ?? '');
    response.end();
  });
  let workspace: string;
  let untouched: ReturnType<typeof readTree>;
  let model: ModelServer;
  let editor: Editor;
  let chat: ChatPage;

  const lastRequest = () => JSON.stringify(model.requests.at(-1)?.messages);
  const lastResult = () => model.requests.at(-1)?.messages.findLast(({ role }) => role === 'tool')?.text ?? '';
  const rows = () => chat.transcript.locator('.row');

  before(async () => {
    await once(bystander.listen(0, '127.0.0.1'), 'listening');
    model = await startModelServer(() => steps.shift() ?? { text: 'Done.' });
    workspace = makeFolder(files);
    untouched = readTree(workspace);
    const settings = {
      'greenroom.askBeforeCommands': true,
      'greenroom.provider': 'openai-compatible',
      'greenroom.model': 'scripted',
      'greenroom.baseUrl': model.url,
    };
    editor = await launchEditor({ typescript: false, workspace, settings });
    await editor.openFile('cart.js');
    await editor.runCommand('Greenroom: New Session');
    chat = await ChatPage.find(editor.page);
  });

  after(async () => {
    await editor?.close();
    await model?.close();
    bystander.close();
  });

  it('opens with the cursor in the message box', async () => {
    await chat.frame.locator('textarea:focus').waitFor();
    await editor.page.keyboard.type('Hello');

    assert.equal(await chat.input.inputValue(), 'Hello');
  });

  it('keeps what was typed when an older draft of the same chat arrives', async () => {
    await chat.frame.evaluate(`
      dispatchEvent(new MessageEvent('message', { origin, data: { type: 'show', session: null, draft: 'He' } }))`);

    assert.equal(await chat.input.inputValue(), 'Hello');
  });

  it('sends the selection as context, and shows the response as it streams', async () => {
    let release = () => {};
    const hold = new Promise<void>((resolve) => (release = resolve));
    const edit = { path: 'cart.js', old_text: 'net + tax', new_text: 'net * (1 + tax)' };
    steps.push(
      {
        reasoning: 'A rate has to be multiplied.',
        text: 'The tax is **added** as an amount.',
        calls: [{ tool: 'read_file', args: { path: 'cart.js' } }],
        hold,
      },
      { calls: [{ tool: 'edit_file', args: edit }] },
      { text: 'It is now a rate:\n\n```js\nnet * (1 + tax)\n```' },
    );
    await editor.page.locator('.view-line', { hasText: 'total' }).click({ clickCount: 3 });
    await chat.button('Attach cart.js:2').click();
    await chat.button('Remove cart.js:2').waitFor();

    await chat.send('Fix the total');

    await chat.transcript.locator('[aria-busy="true"] strong', { hasText: 'added' }).waitFor();
    assert.match(lastRequest(), /net \+ tax/);
    assert.doesNotMatch(lastRequest(), /EUR/);
    assert.ok(await chat.transcript.getByText('A rate has to be multiplied.').isHidden());

    await chat.send('Keep the name');
    await chat.waitForText('Queued for the next step');
    await chat.transcript.locator('strong', { hasText: 'added' }).selectText();
    release();

    await chat.waitForStatus('completed');
    await chat.waitForText('It is now a rate');
    assert.match(lastRequest(), /Keep the name/);
    assert.equal(await chat.frame.evaluate('getSelection().toString()'), 'added');
    await chat.frame.getByText(/[\dK]\stokens/).waitFor();
  });

  it("unfolds a tool's output, and opens the diff of a tool that changed a file", async () => {
    await chat.transcript.getByLabel('Read cart.js').click();
    await chat.waitForText('export const unit');

    await chat.button('Edit cart.js, open the diff').click();

    await editor.page.locator('.view-line', { hasText: 'net * (1 + tax)' }).waitFor();
    await chat.frame.getByText('1 file staged', { exact: true }).waitFor();
    assert.deepEqual(readTree(workspace), untouched);
    await editor.screenshot('chat');
  });

  it('stops on Escape, marks the cut response, and resumes', async () => {
    steps.push({ text: 'Let me think at length', hold: never }, { text: 'That is all.' });
    await chat.send('Explain');
    await chat.waitForText('Let me think at length');

    await chat.input.press('Escape');

    await model.requests.at(-1)?.closed;
    await chat.banner.getByText('Paused').waitFor();
    await chat.transcript.locator('.assistant', { hasText: 'at length' }).getByText('cut short').waitFor();
    await chat.resume();
    await chat.waitForText('That is all.');
    await chat.waitForStatus('completed');
  });

  it('shows hostile Markdown as text, and loads nothing that it names', async () => {
    const url = `http://127.0.0.1:${(bystander.address() as AddressInfo).port}`;
    const html = `<img src="${url}/tag" onerror="document.body.remove()"><script>document.body.remove()</script>`;
    steps.push({ text: `${html}\n\n![pixel](${url}/image) [site](${url}/link) [run](command:greenroom.flush) End.` });

    await chat.send(html);

    await chat.waitForText('[image: pixel] site [run](command:greenroom.flush) End.');
    // A response can stream in before the page has fetched its message, while the status is still the last run's.
    await chat.transcript.locator('.user', { hasText: html }).waitFor();
    await chat.waitForStatus('completed');
    assert.equal(await chat.transcript.getByText(html).count(), 2);
    assert.equal(
      await chat.transcript.locator('img, script, a:not([href^="http:"], [data-path="cart.js"])').count(),
      0,
    );
    assert.deepEqual(leaked, []);
  });

  it('keeps few rows in the page through a long run, and loads earlier ones on scrolling up', async () => {
    for (let step = 0; step < 8; step++) {
      const read = (index: number) => ({ tool: 'read_file', args: { path: `missing-${step}-${index}` } });
      steps.push({ calls: Array.from({ length: 40 }, (_, index) => read(index)) });
    }
    steps.push({ text: 'Found none of them.' });
    const requests = model.requests.length + steps.length;
    await chat.send('Look everywhere');
    await model.received(requests);
    await chat.waitForText('Found none of them.');
    assert.ok((await rows().count()) <= mostRows);
    assert.equal(await chat.transcript.getByText('Fix the total').count(), 0);

    await until('the first message', async () => {
      await chat.transcript.evaluate((scroller) => scroller.scrollTo(0, 0));
      return chat.transcript.getByText('Fix the total').isVisible();
    });

    assert.ok((await rows().count()) <= mostRows);
    assert.ok(await chat.transcript.getByText('export const unit').isVisible(), 'The unfolded row is still unfolded.');
  });

  it('comes back as it was after being hidden, and after a reload', async () => {
    const topOfMessage = async () => {
      const message = chat.transcript.getByText('Explain', { exact: true });
      return Math.round(await message.evaluate((row) => row.getBoundingClientRect().top));
    };
    await chat.button('Attach a file').click();
    await editor.pick('cart.js');
    await chat.button('Remove cart.js').waitFor();
    await chat.input.pressSequentially('Half');
    await chat.input.press('Shift+Enter');
    await chat.input.pressSequentially('written');
    await chat.transcript.getByText('Explain', { exact: true }).evaluate((row) => row.scrollIntoView());
    const top = await topOfMessage();

    const hideAndShow = async () => {
      await editor.runCommand('View: Show Explorer');
      await until('the page to be thrown away', () => chat.frame.isDetached());
      await editor.runCommand('View: Show Greenroom');
    };
    for (const leave of [hideAndShow, () => editor.reload()]) {
      await leave();
      chat = await ChatPage.find(editor.page);
      await chat.button('Remove cart.js').waitFor();
      await until('the place in the conversation', async () => Math.abs((await topOfMessage()) - top) <= 1);
      assert.equal(await chat.input.inputValue(), 'Half\nwritten');
    }

    await chat.button('Go to the latest message').click();
    await chat.waitForText('Found none of them.');
    assert.deepEqual(leaked, []);
  });

  it('keeps a draft for each session, and stops with the button', async () => {
    await editor.runCommand('Greenroom: New Session');
    await chat.frame.locator('textarea:placeholder-shown').waitFor();
    steps.push({ text: 'Starting', hold: never });
    await chat.send('Another job');
    await chat.waitForText('Starting');
    await chat.stop();

    await editor.page.getByRole('treeitem', { name: /Fix the total/ }).click();

    await chat.button('Remove cart.js').waitFor();
    assert.equal(await chat.input.inputValue(), 'Half\nwritten');
  });

  it('offers templates after a slash, and keeps a draft that is refused', async () => {
    const selected = chat.frame.getByRole('option', { selected: true });
    await editor.runCommand('Greenroom: New Session');
    await chat.frame.locator('textarea:placeholder-shown').waitFor();

    await chat.input.pressSequentially('/');
    await chat.frame.getByRole('option', { name: '/explain TEXT Explain something simply' }).click();
    assert.equal(await chat.input.inputValue(), '/explain ');

    await chat.input.fill('/');
    await selected.getByText('/explain').waitFor();
    await chat.input.press('ArrowDown');
    await selected.getByText('/mend module=…').waitFor();
    await editor.screenshot('chat-templates');
    await chat.input.press('Enter');
    await chat.input.press('Enter');

    await editor.notification('/mend needs a value for module');
    assert.equal(await chat.input.inputValue(), '/mend ');
    await editor.runCommand('Notifications: Clear All Notifications');
  });

  it('waits at a gate through a reload, and runs the command once it is allowed', async () => {
    const edit = { path: 'half.cjs', old_text: '/ 3', new_text: '/ 2' };
    const test = run('node --test half.test.cjs');
    steps.push(test, { calls: [{ tool: 'edit_file', args: edit }] }, test, test, { text: 'The test passes.' });
    await chat.send('/mend module=half');
    await chat.waitForStatus('waiting');
    assert.match(lastRequest(), /Make the test of half pass\./);

    await editor.reload();
    chat = await ChatPage.find(editor.page);
    await chat.gate.getByText('node --test half.test.cjs').waitFor();
    await chat.button('Allow Once').click({ trial: true });
    await chat.input.press('Enter');
    await chat.gate.getByRole('textbox').press('Enter');
    await chat.button('Allow Once').dblclick();

    await chat.waitForText('Exit code 1.');
    await chat.button('Edit half.cjs, open the diff').waitFor();
    await chat.command.getByText('Not run yet.').waitFor();
    await chat.waitForStatus('waiting');
    assert.match(lastRequest(), /2 == 3/);
    await chat.button('Always Allow').click({ trial: true });
    await editor.screenshot('chat-gate');
  });

  it('lets the agent see its fix pass, asks no more after Always Allow, and leaves the disk alone', async () => {
    await chat.button('Always Allow').click();

    await chat.waitForText('The test passes.');
    await chat.waitForStatus('completed');
    assert.match(lastResult(), /pass 1\b.*Exit code 0/s);
    assert.equal(await chat.transcript.getByText('Exit code 0.').count(), 2);
    assert.deepEqual(readTree(workspace), untouched);
  });

  it("shows a command's unseen characters, and gives the model the reason of a denial", async () => {
    await editor.setTheme('light');
    steps.push(run('echo one\u202E\necho\u00A0two'), { text: 'I will leave it.' });
    await chat.send('Say something');
    await chat.gate.getByText('echo oneU+202E↵ echoU+00A0two').waitFor();

    await chat.gate.getByRole('textbox').fill('It looks odd');
    assert.doesNotMatch((await editor.notifications()).join(), /asks to run: echo/);
    await editor.screenshot('chat-gate-light');
    await editor.page.keyboard.press('Enter');

    await chat.waitForText('I will leave it.');
    await chat.waitForStatus('completed');
    assert.match(lastResult(), /denied.*It looks odd/);
    await chat.command.getByText('Denied').waitFor();
    assert.equal(await chat.transcript.getByText('It looks odd').count(), 1);
    assert.equal(await chat.input.inputValue(), '');
  });

  it('calls a command off when a message is sent instead, and shows a retry', async () => {
    const error = { status: 429, message: 'Slow down', headers: { 'retry-after': '1' } };
    steps.push(
      run(`node watch.cjs${'\n'.repeat(30)}echo done`),
      { error },
      run('node generate.cjs'),
      run('node watch.cjs'),
    );
    await chat.send('Watch');
    await chat.gate.getByText('echo done').waitFor();
    await chat.gate.getByText('Scroll to read it all').waitFor();
    await editor.screenshot('chat-gate-long');

    await chat.send('Generate first');

    await chat.gate.getByText('node generate.cjs').waitFor();
    await chat.waitForText('the user sent a new message first');
    await chat.waitForText(/Trying again in \d+ s/);
    assert.ok(await chat.button('Go to the latest message').isHidden(), 'The view still follows the end.');
  });

  it('shows what a command staged, follows its output, and warns that a stopped one may have run', async () => {
    await chat.button('Allow Once').click();
    await chat.button('Staged prices.json, open the diff').waitFor();
    await chat.gate.getByText('node watch.cjs').waitFor();
    await chat.button('Allow Once').click();

    await chat.waitForText('watching 60');
    await chat.command.locator('.codicon-loading').waitFor();
    await editor.screenshot('chat-running-light');
    await chat.stop();

    await chat.command.getByText(/may have run/).waitFor();
    await chat.banner.getByText('Paused').waitFor();
    assert.deepEqual(readTree(workspace), untouched);
    await editor.setTheme('dark');
    await editor.screenshot('chat-stopped');
  });
});
