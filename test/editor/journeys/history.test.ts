import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { Locator } from 'playwright-core';
import { makeFolder } from '../../support/folders';
import { inSteps, launchEditor, until, type Editor } from '../harness';
import { themes } from '../harness/editor-window';
import { writeSettings } from '../harness/profile';
import { ChatPage } from './chat-page';
import { ReviewPage } from './review-page';
import { edit, startScriptedModel } from './scripted-edits';

const oddName = 'a&b=c #1+50%é.txt';
const original = 'export const rate = 1;\nexport const mine = true;\n';
const decision = { title: 'Round $(zap) prices', choice: 'Half up', reasoning: 'The café tills do the same.' };

describe("the project's history, in the editor", () => {
  inSteps();

  let folder: string;
  let model: Awaited<ReturnType<typeof startScriptedModel>>;
  let projectModel: typeof model;
  let editor: Editor;
  let page: ReviewPage;
  let chat: ChatPage;

  const rates = (): string => fs.readFileSync(path.join(folder, 'rates.txt'), 'utf8');
  const quickPick = (text: string | RegExp): Locator => editor.page.locator('.quick-input-widget', { hasText: text });
  const dialog = (): Locator => editor.page.getByRole('dialog');
  const answer = (name: string): Promise<void> => dialog().getByRole('button', { name, exact: true }).click();
  const revealed = (text: string): Locator => chat.frame.locator('.revealed', { hasText: text });
  const decisions = (name: RegExp): Locator =>
    editor.page.getByRole('tree', { name: 'Decisions' }).getByRole('treeitem', { name });

  async function chooseFromMenu(on: Locator, name: string): Promise<void> {
    const item = editor.page.getByRole('menuitem', { name });
    await until(`"${name}" to have the focus`, async () => {
      // The editor closes the menu if it draws the tree again meanwhile.
      if (!(await item.isVisible())) await on.click({ button: 'right' });
      await item.hover({ timeout: 5000 }).catch(() => undefined);
      return (await item.and(editor.page.locator(':focus')).count()) > 0;
    });
    await editor.page.keyboard.press('Enter');
  }

  async function sendAndWait(text: string, reply: string): Promise<void> {
    model.steps.push({ text: reply });
    await chat.send(text);
    await chat.waitForText(reply);
    await chat.waitForStatus('completed');
  }

  before(async () => {
    model = await startScriptedModel();
    projectModel = await startScriptedModel();
    folder = makeFolder({ 'rates.txt': original });
    editor = await launchEditor({ workspace: folder, settings: model.settings, env: { HOME: makeFolder() } });
    page = new ReviewPage(editor);
    model.steps.push({ calls: [{ tool: 'record_decision', args: decision }] }, edit('rates.txt', ['= 1', '= 2']));
    chat = await page.ask('Double the rate');
    await editor.runCommand('Greenroom: Accept All and Flush');
    await editor.notification('Flushed rates.txt');
  });

  after(async () => {
    await editor?.close();
    await model?.server.close();
    await projectModel?.server.close();
  });

  it('forks a session, and compares the fork with it', async () => {
    await chooseFromMenu(await page.stillRow(/^Double the rate,/), 'Fork Session');
    await page.row(/^Double the rate \(fork\),/).waitFor();
    await chat.waitForText(/forked/i);
    const write = { tool: 'write_file', args: { path: oddName, content: 'only in the fork\n' } };
    model.steps.push(edit('rates.txt', ['= 2', '= 3']), { calls: [write] });
    await sendAndWait('Triple it instead', 'Tripled.');

    await editor.runCommand('Greenroom: Compare Sessions');

    await page.waitForTab('Double the rate ↔ Double the rate (fork)');
    for (const text of ['only in the fork', 'rate = 2', 'rate = 3']) await page.line(text).first().waitFor();
    await editor.screenshot('history-compare');
  });

  it('shows the same comparison after a reload', async () => {
    await editor.reload();

    for (const text of ['only in the fork', 'rate = 2', 'rate = 3']) await page.line(text).first().waitFor();
    chat = await ChatPage.find(editor.page);
  });

  it('says why a line is there after it has moved, and that no agent wrote another', async () => {
    await editor.openFile('rates.txt');
    await page.line('rate = 2').click();
    await editor.page.keyboard.press('Home');
    await editor.page.keyboard.type('// moved\n');
    await editor.runCommand('File: Save');
    await page.line('mine').click();
    await editor.runCommand('Greenroom: Why Is This Line Here?');
    await editor.notification('No agent wrote this line');

    await chooseFromMenu(page.line('rate = 2').locator('span').first(), 'Why Is This Line Here?');

    await quickPick(/line 2 of rates\.txt.*Double the rate.*Round \$.\(zap\) prices.*café tills/s).waitFor();
    await editor.screenshot('history-why');
    await editor.pick('Double the rate');
    await revealed('rates.txt').waitFor();
  });

  it('searches every session, and opens the conversation at the hit', async () => {
    await editor.runCommand('Greenroom: Search History');
    await quickPick('Search History').waitFor();
    await editor.type('tills CAFE', { enter: false });
    await quickPick('café tills').waitFor();
    await editor.screenshot('history-search');

    await editor.type('instead triple', { enter: false });
    await editor.pick('Triple it instead');

    await revealed('Triple it instead').waitFor();
  });

  it('lists decisions, filters them, and opens one in its conversation', async () => {
    await editor.runCommand('Greenroom: Reject All');
    await editor.runCommand('Greenroom: Focus on Decisions View');
    await decisions(/Rejected by/).waitFor();
    await editor.screenshot('history-decisions');

    await editor.runCommand('Greenroom: Filter Decisions');
    await editor.pick('Kind');
    await editor.pick("The agent's decisions");

    await decisions(/Rejected by/).waitFor({ state: 'detached' });
    await decisions(/^Round/).click();
    await revealed('Round').waitFor();
    await editor.runCommand('Greenroom: Export Decisions as Markdown');
    await page.line('Half up').waitFor();
    await editor.runCommand('View: Revert and Close Editor');
  });

  it('shows what a step was sent', async () => {
    await chat.transcript.getByText('Done.').hover();
    await chat
      .button(/request/i)
      .last()
      .click();

    await page.line('openai-compatible scripted').waitFor();
    await editor.screenshot('history-request');
  });

  it('compares a checkpoint with the present', async () => {
    await editor.runCommand('Greenroom: Compare Checkpoints');
    await editor.pick(/^Before “Double the rate”/);
    await editor.pick('Now');

    await page.waitForTab('Before “Double the rate” ↔ Now');
    await page.line('rate = 1').first().waitFor();
  });

  it('previews a restore, and stages the reversal of what was flushed since', async () => {
    await editor.runCommand('Greenroom: Restore Checkpoint');
    await editor.pick(/^Before “Double the rate”/);
    await quickPick(/out of the conversation.*rates\.txt.*flushed/s).waitFor();
    await editor.screenshot('history-restore');
    await editor.pick('Show the Differences');
    await page.waitForTab('Now ↔ Before “Double the rate”');
    await (await editor.notification('has not been restored')).getByRole('button', { name: 'Restore…' }).click();

    await editor.pick('Restore and Stage the Reversal');

    await editor.notification('staged the reversal of 1 file');
    assert.match(rates(), /rate = 2/);
    await editor.runCommand('Greenroom: Accept All and Flush');
    await until('the reversal in the file', () => rates() === `// moved\n${original}`);
  });

  it("compares a file's versions, and stages an earlier one again", async () => {
    await editor.runCommand('Greenroom: Show Flushed Files');
    await editor.pick('Version 1');
    await editor.pick('Compare with Another Version');
    await page.waitForTab('rates.txt (Version 1 ↔ Version 2)');
    await page.line('// moved').first().waitFor();

    await editor.runCommand('Greenroom: Show File Versions');
    await editor.pick('Version 1');
    await editor.pick('Stage Again');

    await page.row(/^rates\.txt, modified/).waitFor();
    assert.equal(rates(), `// moved\n${original}`);
  });

  it('asks before Stage Again replaces staged changes, and can take that back', async () => {
    await editor.runCommand('Greenroom: Show File Versions');
    await editor.pick('Version 2');
    await editor.pick('Stage Again');
    await dialog().getByText('Replace the staged changes to rates.txt').waitFor();
    await answer('Replace');
    await page.row(/^rates\.txt, modified/).waitFor({ state: 'detached' });

    await editor.runCommand('Greenroom: Undo Last Review Step');

    await page.row(/^rates\.txt, modified/).waitFor();
  });

  it('exports the sessions, cleans up all but a pinned one, and imports them again', async () => {
    await chooseFromMenu(page.row(/^Double the rate,/), 'Pin Session');
    await page.row(/^Double the rate, pinned/).waitFor();
    await editor.runCommand('Greenroom: Export');
    await editor.pick('All Sessions');
    await editor.pick('Archive');
    await until('a suggested name', async () =>
      (await quickPick('Export').locator('.quick-input-box input').inputValue()).endsWith('.greenroom'),
    );
    await editor.page.getByRole('button', { name: 'OK', exact: true }).click();
    await editor.notification('Exported 2 sessions');

    await editor.runCommand('Greenroom: Clean Up');
    await editor.pick('By Age');
    await editor.type('0', { prompt: 'how many days' });
    await quickPick(/frees about.*\(fork\)/s).waitFor();
    await editor.page.keyboard.press('Enter');
    await dialog().getByText('"Double the rate" stays').waitFor();
    await dialog().getByText('The file versions that they flushed go too').waitFor();
    await editor.screenshot('history-cleanup');
    await answer('Clean Up');
    await page.row(/\(fork\)/).waitFor({ state: 'detached' });

    await editor.runCommand('Greenroom: Import');
    await editor.pick(/greenroom-.*\.greenroom/);

    // The editor hides toasts that follow each other this fast, so only the tree can tell.
    await page.row(/\(fork\)/).waitFor();
  });

  it("marks a mistake in the project's config, and runs its check only with consent", async () => {
    const config = path.join(folder, '.greenroom/config.json');
    await editor.runCommand('Greenroom: Initialise Project Config');
    await page.status('JSON with Comments').waitFor();
    fs.writeFileSync(config, '{\n  "settings": {\n    "maxSteps": "many"\n  }\n}\n');
    await editor.runCommand('Problems: Focus on Problems View');
    const problems = editor.page.locator('.markers-panel .monaco-list-row');
    await problems.filter({ hasText: /settings\.maxSteps must.*Greenroom.*Ln 3/ }).waitFor();
    await problems.filter({ hasText: 'Expected "integer"' }).waitFor();
    fs.writeFileSync(config, '{ "settings": { "verify": "exit 7" } }\n');

    await editor.runCommand('Greenroom: Accept All and Flush');
    await dialog().getByText('verify: "exit 7"').waitFor();
    await editor.screenshot('history-consent');
    await answer('Allow');
    await editor.notification('Verify failed');
    assert.match(rates(), /rate = 1/);

    await editor.runCommand('Greenroom: Review Project Settings');
    await answer('Withdraw Consent');
    await editor.notification('Withdrew your consent');
    await editor.runCommand('Greenroom: Accept All and Flush');
    await until('a flush without the check', () => rates().includes('rate = 2'));
  });

  it("runs an imported session with the project's model once that is allowed, and not with its stored one", async () => {
    const settings = { baseUrl: projectModel.server.url, model: 'from-project' };
    const askedBefore = model.server.requests.length;
    fs.writeFileSync(path.join(folder, '.greenroom/config.json'), JSON.stringify({ settings }));
    await page.row(/\(fork\)/).click();
    await chat.waitForText('Tripled.');
    writeSettings(editor.state, { 'workbench.colorTheme': themes.dark.id });
    await editor.reload();
    chat = await ChatPage.find(editor.page);
    await chat.waitForText('Tripled.');
    projectModel.steps.push({ text: 'From the project.' });

    await chat.input.fill('Carry on');
    await chat.input.press('Enter');
    await dialog().getByText(settings.baseUrl).waitFor();
    await editor.screenshot('history-consent-address');
    assert.equal(projectModel.server.requests.length, 0);
    await answer('Allow');

    await chat.waitForText('From the project.');
    await chat.frame.getByText('from-project').waitFor();
    assert.equal(model.server.requests.length, askedBefore);
  });

  it('forks from a message, without what came after it', async () => {
    await chat.clickWhileHovering(chat.transcript.getByText('Carry on'), chat.button('Fork from Here').nth(-2));

    await chat.transcript.getByText('From the project.').waitFor({ state: 'detached' });
    await chat.waitForText('Carry on');
    await page.row(/\(fork\) \(fork\)/).waitFor();
  });
});
