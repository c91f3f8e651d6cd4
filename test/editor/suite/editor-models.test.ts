import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { until } from '../harness/until';
import { requests, responses } from './editor-model';
import { folder, run, stage } from './sessions';

describe("one of the editor's own models", () => {
  it('drives a run: it is offered the tools, hears their results, and its edit is staged', async () => {
    const session = await stage({ 'lm.txt': 'from the disk\n' }, { 'lm.txt': 'from the model\n' });

    const { tools, messages } = requests.at(-1)!;
    const results = messages
      .flatMap(({ content }) => content)
      .filter((part) => part instanceof vscode.LanguageModelToolResultPart);
    assert.ok(tools.includes('edit_file'));
    assert.equal(results.length, 2);
    assert.match(JSON.stringify(results[0]?.content), /from the disk/);
    assert.equal(fs.readFileSync(path.join(folder, 'lm.txt'), 'utf8'), 'from the disk\n');

    await run('acceptAllAndFlush', { session });
    assert.equal(fs.readFileSync(path.join(folder, 'lm.txt'), 'utf8'), 'from the model\n');
  });

  it('is not waited for by Stop, and is asked again by Resume', async () => {
    const asked = requests.length;
    responses.push('never');
    await run('newSession');
    await run('sendMessage', { text: 'Think for ever' });
    await until('the request', () => requests.length > asked);

    await run('stop');

    await until('the second request', async () => {
      await run('resumeSession');
      return requests.length > asked + 1;
    });
    assert.match(JSON.stringify(requests.at(-1)?.messages.at(-1)?.content), /Think for ever/);
  });
});
