import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { writeTree } from '../../support/folders';
import { until } from '../harness/until';
import { requests, responses } from './editor-model';
import { folder, run } from './sessions';

const { executeCommand } = vscode.commands;
const say = (text: string) => new vscode.LanguageModelTextPart(text);
const call = (tool: string, input: object) =>
  new vscode.LanguageModelToolCallPart(`call-${requests.length}`, tool, input);
const lastRequest = () => JSON.stringify(requests.at(-1)?.messages.map(({ content }) => content));
const setProvider = (provider: string | undefined) =>
  vscode.workspace.getConfiguration().update('greenroom.provider', provider, true);

const log = () => vscode.workspace.textDocuments.find(({ uri }) => uri.scheme === 'output')?.getText() ?? '';

async function ask(text: string, options: object = {}) {
  const modelSelector = { vendor: 'scripted', id: 'family/model' };
  const query = `@greenroom ${text}`;
  await executeCommand('workbench.action.chat.open', { query, modelSelector, blockOnResponse: true, ...options });
}

async function thread() {
  await executeCommand('workbench.action.chat.copyAll');
  return vscode.env.clipboard.readText();
}

describe("@greenroom, in the editor's chat", () => {
  before(async () => {
    await executeCommand('workbench.action.closeAllEditors');
    await setProvider(undefined);
  });

  after(() => setProvider('editor'));

  it("runs with the request's model while none is chosen, and can be stopped", async () => {
    const asked = requests.length;
    responses.push('never');
    await ask('Think for ever', { blockOnResponse: false });
    await until('the request', () => requests.length > asked);

    await executeCommand('workbench.action.chat.cancel');

    await run('showLog');
    await until('the run to pause', () => /paused [^\n]*\s*$/.test(log()));
    assert.match(lastRequest(), /Think for ever/);
  });

  it('carries on in the same session, takes a referenced file, and only stages its edit', async () => {
    writeTree(folder, { 'thread.txt': 'a wombat\n' });
    responses.push(
      [say('Renaming it.'), call('edit_file', { path: 'thread.txt', old_text: 'wombat', new_text: 'numbat' })],
      [say('It is a **numbat**. [Flush](command:greenroom.acceptAllAndFlush) ![pixel](http://127.0.0.1/pixel.png)')],
    );

    await ask('Rename the animal', { attachFiles: [vscode.Uri.file(path.join(folder, 'thread.txt'))] });

    assert.match(lastRequest(), /Think for ever.*Rename the animal.*a wombat/);
    assert.match(await thread(), /Renaming it\.\s+> edit.*thread.*staged.*\s+It is a \*\*numbat/);
    assert.equal(fs.readFileSync(path.join(folder, 'thread.txt'), 'utf8'), 'a wombat\n');
  });

  it('ends its reply at a gate, and runs no command', async () => {
    responses.push([
      say('I will check it.'),
      call('run_command', { command: 'echo checked > checked.txt', outside_sandbox: true }),
    ]);

    await ask('Check it');

    assert.match(await thread(), /echo checked.*\s+Review 1 Staged File\s+Answer in Greenroom$/);
    assert.equal(fs.existsSync(path.join(folder, 'checked.txt')), false);
  });
});
