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

  it('has its request cancelled by Stop', async () => {
    let request: vscode.CancellationToken | undefined;
    responses.push((token) => new Promise((resolve) => (request = token).onCancellationRequested(() => resolve())));
    await run('newSession');
    await run('sendMessage', { text: 'Think for ever' });
    const token = await until('the request', () => request);

    await run('stop');

    assert.ok(await until('the cancellation', () => token.isCancellationRequested));
  });
});
