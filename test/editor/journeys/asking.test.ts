import assert from 'node:assert/strict';
import { ask, plan } from '../../support/asking';
import { makeFolder } from '../../support/folders';
import { delegate, report, review } from '../../support/tasks';
import { write } from '../../support/workspace';
import { inSteps, launchEditor, type Editor } from '../harness';
import { until } from '../harness/until';
import { ChatPage } from './chat-page';
import { startScriptedModel } from './scripted-edits';

describe('a plan and questions, in the editor', () => {
  inSteps();

  let model: Awaited<ReturnType<typeof startScriptedModel>>;
  let editor: Editor;
  let chat: ChatPage;

  const region = (name: string) => chat.frame.getByRole('region', { name, exact: true });
  const field = () => region('Question').getByRole('textbox', { name: 'Your answer' });
  const results = () => model.server.requests.flatMap(({ messages }) => messages.filter(({ role }) => role === 'tool'));
  const told = (result: string) => until(`the result "${result}"`, () => results().some(({ text }) => text === result));
  const steps = (...states: string[]) =>
    plan({
      'Add a failing test for the total': states[0]!,
      'Round in total()': states[1]!,
      'Run the tests': states[2]!,
    });
  const change = write('total.txt', 'rounded\n');

  before(async () => {
    model = await startScriptedModel();
    editor = await launchEditor({ workspace: makeFolder({ 'a.txt': 'one\n' }), settings: model.settings });
  });

  after(async () => {
    await editor?.close();
    await model?.server.close();
  });

  it('keeps a question, a half-typed answer and plan mode over a reload', async () => {
    model.steps.push({ calls: [ask('How should <b>totals</b> be rounded?', 'Half up', 'Half to even')] });
    await editor.runCommand('Greenroom: New Session');
    chat = await ChatPage.find(editor.page);
    await chat.button('Plan').click();
    await chat.send('Round the totals');
    await field().fill('Like the bank');

    await editor.reload();

    chat = await ChatPage.find(editor.page);
    await region('Question').getByText('How should <b>totals</b> be rounded?').waitFor();
    assert.equal(await field().inputValue(), 'Like the bank');
    assert.equal(await chat.button('Plan').getAttribute('aria-pressed'), 'true');
    assert.equal(model.server.requests.length, 1);
    await region('Question').locator('button[aria-disabled="false"]').first().waitFor();
    await editor.screenshot('question');
  });

  it('sends an option with what was typed, and ends with a plan and nothing staged', async () => {
    model.steps.push(
      { calls: [change, steps('pending', 'pending', 'pending')] },
      { text: 'I would round in one place.' },
    );

    await chat.button('Half to even').click();

    await told('The user answered: Half to even\nLike the bank');
    await chat.waitForStatus('completed');
    await region('Plan').getByText('Round in total()').waitFor();
    assert.ok(await region('Staged changes').isHidden());
    assert.equal(await chat.input.inputValue(), '');
    await editor.screenshot('plan');
    await editor.setTheme('light');
    await editor.screenshot('plan-light');
  });

  it('carries the plan out with one click', async () => {
    model.steps.push({ calls: [change, steps('done', 'in_progress', 'pending'), ask('Refunds too?', 'Yes', 'No')] });

    await chat.button('Carry Out the Plan').click();

    await region('Plan').getByText('1 of 3 done · Round in total()').waitFor();
    await field().waitFor();
    assert.equal(await chat.button('Plan').getAttribute('aria-pressed'), 'false');
    await editor.screenshot('question-light');
  });

  it('takes a message in the box for the answer, and moves what was typed on the card there', async () => {
    model.steps.push({ calls: [steps('done', 'done', 'done')] });
    await field().fill('And taxes');

    await chat.input.fill('Only the small ones');
    await chat.input.press('Enter');

    await told('The user answered: Only the small ones');
    await chat.waitForStatus('completed');
    await region('Plan').getByText('3 of 3 done').waitFor();
    await region('Staged changes').getByText('1 file staged').waitFor();
    assert.equal(await chat.input.inputValue(), 'And taxes');
    await editor.screenshot('plan-done-light');
  });

  it("announces a worker's question, and takes its answer in the monitor", async () => {
    const calls = [delegate('Round the taxes'), ask('Which rate?', 'Net', 'Gross'), report(), review()];
    model.steps.push(...calls.map((call) => ({ calls: [call] })));
    await chat.send('Now the taxes');
    await editor.notification('worker-1 asks: Which rate?');

    await chat.button('Monitor').click();
    const card = (await editor.webview('article.gate')).getByRole('article', { name: 'worker-1 asks' });
    await card.locator('button[aria-disabled="false"]').first().waitFor();
    await editor.screenshot('question-monitor');
    await card.getByRole('button', { name: 'Gross' }).click();

    await told('The user answered: Gross');
  });
});
