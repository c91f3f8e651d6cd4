import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import * as vscode from 'vscode';
import { png } from '../../support/images';
import { until } from '../harness/until';
import { maxInputTokens, requests, responses } from './editor-model';
import { act, folder, run, stage } from './sessions';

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

  it('is sent an image that it reads', async () => {
    fs.writeFileSync(path.join(folder, 'lm.png'), png());
    await run('newSession');

    await act(['read_file', { path: 'lm.png' }]);

    const part = requests.at(-1)!.messages.at(-1)!.content.at(-1) as { mimeType: string; data: Uint8Array };
    assert.deepEqual([part.mimeType, Buffer.from(part.data)], ['image/png', png()]);
  });

  it('is sent no more than its own limit, above which Copilot would drop the start of a request', async () => {
    const names = ['a', 'b', 'c', 'd'].map((name) => `large-${name}.txt`);
    for (const name of names) fs.writeFileSync(path.join(folder, name), `${'word '.repeat(20)}\n`.repeat(450));
    await run('newSession');

    await act(...names.map((name): [string, object] => ['read_file', { path: name }]));

    const sent = JSON.stringify(requests.at(-1)!.messages.map(({ content }) => content));
    assert.match(sent, /word word/);
    assert.ok(sent.length / 4 < maxInputTokens, `${sent.length} characters`);
  });

  it("goes on after each of Copilot's errors that another request can mend", async () => {
    const limited = Object.assign(new Error('Sorry, slow down.'), { name: 'ChatRateLimited' });
    const asked = requests.length;
    responses.push(
      [limited],
      [new Error('Invalid JSON for tool call')],
      [new Error('Stream closed prematurely')],
      [new Error('Response too long.')],
    );
    await run('newSession');
    await run('sendMessage', { text: 'Carry on' });

    await until('the request after the last error', () => requests.length >= asked + 5);

    const sent = JSON.stringify(requests.at(-1)!.messages.map(({ content }) => content));
    assert.match(sent, /not one complete JSON object.*output limit/);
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
