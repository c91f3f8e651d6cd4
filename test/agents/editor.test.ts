import assert from 'node:assert/strict';
import { cleanUp, lines, never } from '../cli/project';
import { launchEditor, until, type Editor } from '../editor/harness';
import { ChatPage } from '../editor/journeys/chat-page';
import { ReviewPage } from '../editor/journeys/review-page';
import { AgentProject } from './agent-project';
import { claude } from './agents';

describe('the real Claude Code, in the editor', function () {
  this.bail(true);

  const saved = lines.replace('line 10\n', 'saved by the user\n');
  let project: AgentProject;
  let editor: Editor;
  let chat: ChatPage;
  let review: ReviewPage;

  before(async () => {
    project = await AgentProject.signedIn(claude, { 'a.txt': lines, ...claude.asking.files });
    // The agent gets the editor's environment, so that inherits nothing.
    const inherited = Object.fromEntries(Object.keys(process.env).map((name) => [name, undefined]));
    const env = { ...inherited, ...project.environment() };
    editor = await launchEditor({ workspace: project.folder, env, typescript: false });
    review = new ReviewPage(editor);
  });

  after(async () => {
    await editor?.close();
    await cleanUp();
  });

  it('is chosen, edits unasked, and has its command approved in the chat', async () => {
    const file = project.at('a.txt');
    project.turns.will(
      { reasoning: 'Both ends need names.', text: 'I will read it first.', calls: [claude.read(file)] },
      claude.edit(file, 'line 3', 'third'),
      claude.edit(file, 'line 20', 'last'),
      claude.shell('grep -c line a.txt | tee count.txt'),
      { text: 'Both ends are named.' },
    );
    await editor.runCommand('Greenroom: New Session');
    chat = await ChatPage.find(editor.page);
    await chat.button('Choose Agent').click();
    await editor.pick('Claude Code');
    await chat.button('Agent: Claude Code. Choose another').waitFor();

    await chat.send('Name the ends');
    await chat.gate.getByText('grep -c line a.txt').waitFor();
    await chat.gate.locator('fieldset:enabled').waitFor();
    await review.row(/^a\.txt/).waitFor();
    await editor.screenshot('claude-gate');
    await chat.button('Allow Once').click();

    await chat.waitForText('Both ends are named.');
    await chat.waitForStatus('completed');
    await review.row(/^count\.txt/).waitFor();
    assert.equal(project.turns.requests.length, 5, 'Its open request is answered, with no restart.');
    assert.deepEqual(project.tree(), { 'a.txt': lines, ...claude.asking.files });
  });

  it('hears why a hunk was rejected, and sees a save', async () => {
    await review.row(/^a\.txt/).click();
    await review.lenses('Reject').nth(1).waitFor();
    await review.line(/^last$/).click();
    await editor.runCommand('Greenroom: Reject with a Reason');
    await editor.type('The end keeps its number.');
    await review.lenses('Reject').nth(1).waitFor({ state: 'detached' });
    project.write({ 'a.txt': saved });

    project.turns.will(claude.read(project.at('a.txt')), claude.write(project.at('new.txt'), 'new\n'), { hold: never });
    await chat.send('Add a file');

    await review.row(/^new\.txt/).waitFor();
    await until('the model to be left hanging', () => project.turns.isSpent);
    assert.match(project.turns.heard('user').join('\n'), /The end keeps its number\./);
    assert.match(project.turns.heard('tool').join('\n'), /third[^]*saved by the user[^]*line 20/);
  });

  it('resumes its own session after the extension host is killed', async () => {
    project.turns.will({ text: 'All done.' });
    await editor.killExtensionHost();
    await (await editor.notification('was interrupted')).getByRole('button', { name: 'Resume' }).click();

    chat = await ChatPage.find(editor.page);
    await chat.waitForText('All done.');
    await chat.waitForStatus('completed');
    assert.ok(project.turns.requests.at(-1)!.messages.some(({ text }) => text === 'Both ends are named.'));
    assert.deepEqual(project.tree(), { 'a.txt': saved, ...claude.asking.files });
    await editor.setTheme('light');
    await editor.screenshot('claude-resumed-light');
  });

  it('has its work written by the flush', async () => {
    await editor.runCommand('Greenroom: Accept All and Flush');

    await editor.notification('Flushed 3 files');
    assert.deepEqual(project.tree(), {
      ...claude.asking.files,
      'a.txt': saved.replace('line 3\n', 'third\n'),
      'count.txt': '18\n',
      'new.txt': 'new\n',
    });
  });
});
