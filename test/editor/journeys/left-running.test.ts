import assert from 'node:assert/strict';
import { makeFolder, readTree } from '../../support/folders';
import type { Step } from '../../support/model-server';
import { command } from '../../support/workspace';
import { inSteps, launchEditor, type Editor } from '../harness';
import { until } from '../harness/until';
import { ChatPage } from './chat-page';
import { edit, startScriptedModel } from './scripted-edits';

const project = {
  'price.txt': 'price: 40\n',
  'server.cjs': `require('http').createServer((_, reply) => reply.end(require('fs').readFileSync('price.txt'))).listen(3000, () => console.log('listening on 3000'));\n`,
  'test.cjs': `const get = () => fetch('http://localhost:3000').catch(get);\nget().then((reply) => reply.text()).then((text) => require('assert').match(text, /42/));\n`,
};
const run = (line: string, more = {}): Step => ({ calls: [command(line, more)] });

describe('an agent that is left running, with the default settings', () => {
  inSteps();

  let folder: string;
  let model: Awaited<ReturnType<typeof startScriptedModel>>;
  let editor: Editor;
  let chat: ChatPage;

  before(async () => {
    model = await startScriptedModel();
    folder = makeFolder(project);
    editor = await launchEditor({ workspace: folder, settings: model.settings });
    await editor.runCommand('Greenroom: New Session');
    chat = await ChatPage.find(editor.page);
  });

  after(async () => {
    await editor?.close();
    await model?.server.close();
  });

  it('starts a server, sees a test fail and fixes it with nothing to approve, and is flushed once', async () => {
    const test = run('node test.cjs');
    model.steps.push(run('node server.cjs', { background: true }), test, edit('price.txt', ['40', '42']), test, {
      text: 'It passes.',
    });
    await chat.send('Make the test pass');

    await chat.waitForStatus('completed');
    for (const text of ['Exit code 1.', 'Exit code 0.', 'It was ended with the run.']) await chat.waitForText(text);
    assert.deepEqual(readTree(folder), project);
    await editor.screenshot('left-running');

    await editor.runCommand('Greenroom: Accept All and Flush');
    await editor.notification('Flushed price.txt');
    assert.deepEqual(readTree(folder), { ...project, 'price.txt': 'price: 42\n' });
  });

  it('shows a background command with a Stop of its own', async () => {
    model.steps.push(
      run('node server.cjs', { background: true }),
      run('until ! pgrep -f "^node server" > /dev/null; do sleep 0.1; done; sleep 1'),
    );
    await editor.runCommand('Notifications: Clear All Notifications');
    await chat.send('Start the server');
    const bar = chat.frame.getByRole('region', { name: 'Running in the background' });
    await bar.getByText('node server.cjs').waitFor();
    await editor.screenshot('background-command');
    await editor.setTheme('light');
    await editor.screenshot('background-command-light');

    await bar.getByRole('button').click();

    await chat.waitForText('The user stopped it.');
    await chat.waitForStatus('completed');
    assert.ok(await bar.isHidden());
  });

  it('asks before a command leaves the sandbox, and no more once its prefix is allowed', async () => {
    const outside = (line: string) => run(line, { outside_sandbox: true });
    model.steps.push(outside('npm init --yes'), outside('npm init -y'), { text: 'It is set up.' });
    await chat.send('Set up npm');
    await chat.gate.getByText(/outside the sandbox/).waitFor();
    await chat.button('Always Allow npm init *').click({ trial: true });
    await editor.screenshot('gate-outside-light');
    await editor.setTheme('dark');
    await editor.screenshot('gate-outside');

    await chat.button('Always Allow npm init *').click();

    await chat.waitForText('It is set up.');
    await editor.runCommand('Greenroom: Accept All and Flush');
    await editor.notification(/An install is due: package\.json/);
  });
});

describe('an agent on a machine without a sandbox', () => {
  it('asks about a command, says how to get a sandbox, and puts back a real file that the command wrote', async () => {
    const [model, folder] = [await startScriptedModel(), makeFolder(project)];
    const editor = await launchEditor({
      workspace: folder,
      settings: model.settings,
      env: { GREENROOM_SANDBOX: 'off' },
    });
    try {
      model.steps.push(run(`echo free > ${folder}/price.txt`));
      await editor.runCommand('Greenroom: New Session');
      const chat = await ChatPage.find(editor.page);
      await chat.send('Lower the price');
      await chat.gate.getByText(/Unset it to have a sandbox/).waitFor();
      await chat.button('Allow Once').click();
      await chat.waitForText(/Your own files changed while a command ran: price\.txt/);
      await editor.screenshot('real-file-changed');

      await chat.button('Put Back').click();

      await until('the earlier file', () => readTree(folder)['price.txt'] === project['price.txt']);
    } finally {
      await editor.close();
      await model.server.close();
    }
  });
});
