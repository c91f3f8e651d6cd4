import assert from 'node:assert/strict';
import { makeFolder, readTree } from '../../support/folders';
import { ScriptedAgent } from '../../support/hosted-agent';
import { eventually } from '../../support/workspace';
import { inSteps, launchEditor, type Editor } from '../harness';
import { ChatPage } from './chat-page';
import { ReviewPage } from './review-page';

describe('a hosted agent, in the editor', () => {
  inSteps();

  let first: ScriptedAgent;
  let second: ScriptedAgent;
  let folder: string;
  let editor: Editor;
  let chat: ChatPage;

  const agentButton = (title: string) => chat.button(`Agent: ${title}. Choose another`);
  const option = (name: RegExp) => editor.page.getByRole('option', { name });

  async function giveCommand(agent: ScriptedAgent) {
    await editor.pick('Another agent…');
    await editor.type(agent.commandLine, { prompt: 'The command that starts the agent' });
  }

  before(async () => {
    first = new ScriptedAgent({
      turns: [
        [
          { think: 'The total leaves out the tax.' },
          { read: 'cart.txt' },
          { write: 'cart.txt', text: 'total = net + tax\n', asks: true },
          { run: 'echo 3 tests passed', asks: true },
          { tool: 'recall', input: { query: 'tax' } },
          { say: 'The total now has the tax.' },
        ],
        [{ say: 'Compacted.' }],
        [{ say: 'Still here.' }],
      ],
      modes: ['Ask first', 'Accept edits'],
      commands: [{ name: 'compact', description: 'Shorten the context', input: { hint: 'FOCUS' } }],
    });
    second = new ScriptedAgent({ turns: [[{ write: 'notes.txt', text: 'Checked.\n' }, { say: 'I agree.' }]] });
    folder = makeFolder({
      'cart.txt': 'total = net\n',
      '.vscode/settings.json': JSON.stringify({ 'greenroom.agent': 'codex' }),
    });
    editor = await launchEditor({ workspace: folder });
  });

  after(() => editor?.close());

  it("is offered in the empty chat, whatever the workspace's settings name, with how to install a known one", async () => {
    await editor.runCommand('Greenroom: New Session');
    chat = await ChatPage.find(editor.page);
    await agentButton('Greenroom').waitFor();
    await editor.screenshot('hosted-welcome');
    await chat.button('Choose Agent').click();
    await option(/Claude Code/).waitFor();
    await editor.screenshot('hosted-choose');
    await editor.pick('npm install -g');
    await editor.page
      .getByRole('dialog')
      .getByText(/Run this in a terminal/)
      .waitFor();
    await editor.screenshot('hosted-install');
    await editor.page.getByRole('dialog').getByRole('button', { name: 'Cancel' }).click();
    await chat.button('Choose Agent').click();

    await giveCommand(first);

    await agentButton('acp-agent').waitFor();
    await chat.button('Choose Model').waitFor({ state: 'hidden' });
    assert.deepEqual(first.received(), []);
  });

  it('works without a model, and asks at a gate for a command but not for an edit', async () => {
    await chat.send('Add the tax');
    await chat.gate.getByText('echo 3 tests passed').waitFor();
    await chat.gate.locator('fieldset:enabled').waitFor();
    await new ReviewPage(editor).row(/cart\.txt/).waitFor();
    await editor.screenshot('hosted-permission');
    await chat.button('Allow Once').click();

    await chat.waitForText('The total now has the tax.');
    await chat.waitForStatus('completed');
    await chat.command.getByText('It succeeded.', { exact: true }).waitFor();
    await chat.waitForText('greenroom: recall');
    assert.equal(readTree(folder)['cart.txt'], 'total = net\n');
  });

  it('offers its modes and its slash commands', async () => {
    await chat.button('Mode: Ask first. Choose another').click();
    await editor.pick('Accept edits');
    await chat.button('Mode: Accept edits. Choose another').waitFor();
    await chat.input.fill('/co');
    await chat.frame.getByRole('option', { name: /compact.*Shorten the context/ }).waitFor();
    await editor.screenshot('hosted-commands');
    await chat.input.press('Enter');
    await chat.input.press('Enter');

    await chat.waitForText('Compacted.');
    await chat.waitForStatus('completed');
    assert.match(first.prompts()[1]!, /^\/compact/);
    assert.equal(first.paramsOf('session/set_mode').at(-1).modeId, 'Accept edits');
  });

  it('keeps its session and its mode over a reload, though new sessions go to another agent', async () => {
    await editor.setTheme('light');
    await editor.runCommand('Greenroom: New Session');
    await chat.frame.getByText('What should change?').waitFor();
    await agentButton('acp-agent').click();
    await giveCommand(second);
    await agentButton('acp-agent-2').waitFor();
    await new ReviewPage(editor)
      .row(/^Add the tax/)
      .first()
      .click();
    await agentButton('acp-agent').waitFor();

    await editor.reload();

    chat = await ChatPage.find(editor.page);
    await chat.button('Mode: Accept edits. Choose another').waitFor();
    await chat.send('Are you there?');
    await chat.waitForText('Still here.');
    await chat.waitForStatus('completed');
    assert.deepEqual(second.received(), []);
  });

  it('hands the session to another agent, which starts from the transcript', async () => {
    await agentButton('acp-agent').click();
    await option(/acp-agent-2/).waitFor();
    await editor.screenshot('hosted-choose-light');
    await editor.pick('acp-agent-2');
    await agentButton('acp-agent-2').waitFor();

    await chat.send('Check that');

    await chat.waitForText('acp-agent-2 starts a new session from this transcript.');
    await chat.waitForText('I agree.');
    await chat.waitForStatus('completed');
    assert.match(second.prompts()[0]!, /Add the tax[^]*Check that/);
  });

  it("has both agents' changes reviewed and flushed", async () => {
    await chat.button('Review').click();
    await new ReviewPage(editor).line(/net\s\+\stax/).waitFor();
    await editor.screenshot('hosted-review-light');
    await editor.runCommand('Greenroom: Accept All and Flush');

    await eventually(() => readTree(folder)['notes.txt'] === 'Checked.\n');
    await eventually(() => readTree(folder)['cart.txt'] === 'total = net + tax\n');
  });
});
