/*
 * Greenroom against llama.cpp's real server: its template engine, its parser of calls and reasoning, its errors.
 *
 * Of its built-in templates only ChatML can be used with tools, and conda-forge's package ships no template files. So two
 * are written here. GREENROOM_TEMPLATES names a folder of more, such as models/templates in a checkout of llama.cpp.
 */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { RunOptions } from '../../src/extension/modules/chat/backend';
import { makeFolder } from '../support/folders';
import type { Step } from '../support/model-server';
import { startLlama, type Service } from '../support/services';
import { closeProjects, lines, Project, read, serveModel, write } from '../support/workspace';
import { writeTinyModel } from './tiny-model';

const ownTemplates = path.join(__dirname, 'templates');
const withTemplate = (file: string) => ['--chat-template-file', path.resolve(ownTemplates, file)];
const templateFiles = [ownTemplates, process.env.GREENROOM_TEMPLATES ?? []]
  .flat()
  .flatMap((folder) => fs.readdirSync(folder).map((name) => path.resolve(folder, name)))
  .filter((file) => file.endsWith('.jinja'));

const readCall = ['<tool_call>', '{"name": "read_file", "arguments": {"path": "note"}}', '</tool_call>'];
let server: Service | undefined;

/** A project, and a llama.cpp whose model says `pieces`. */
async function open(pieces: string[], args: string[] = []) {
  const file = path.join(makeFolder(), 'tiny.gguf');
  writeTinyModel(file, pieces);
  const llama = (server = await startLlama(file, ['--ctx-size', '32768', ...args]));
  const project = await Project.open({ note: 'The shop opens at nine.' });
  const model = { provider: 'openai-compatible', model: 'tiny', baseUrl: llama.url } as const;
  return {
    project,
    url: llama.url,
    send: (text: string, options: Partial<RunOptions> = {}) =>
      project.workspace.runs.send(project.session, { text }, { model, ...options }),
    async switchTo(next: string[]) {
      await llama.crash();
      writeTinyModel(file, next);
      await llama.restart();
    },
  };
}

const post = (url: string, body: object) => fetch(url, { method: 'POST', body: JSON.stringify(body) });

describe("llama.cpp's server", () => {
  afterEach(async () => {
    await closeProjects();
    await server?.stop();
  });

  const templates = [
    { name: 'the built-in ChatML', args: ['--chat-template', 'chatml'] },
    ...templateFiles.map((file) => ({ name: path.basename(file), args: withTemplate(file) })),
  ];
  for (const { name, args } of templates) {
    it(`accepts tools, results, reasoning, a steer, an interruption and an empty reply, through ${name}`, async () => {
      const { project, url, send } = await open(['Fine.'], args);
      const { runs } = project.workspace;
      const steps: (() => Step | Promise<Step>)[] = [
        () => ({ reasoning: 'I need the note.', text: 'Reading.', calls: [read('note'), read('missing')] }),
        async () => (await runs.steer(project.session, { text: 'Mind the tax.' }), { calls: [write('a', 'x')] }),
        () => (void runs.stop(project.session), { hold: new Promise(() => undefined) }),
        () => ({}),
        () => ({ reasoning: 'That is all.', text: 'Done.' }),
        () => ({ text: 'You are welcome.' }),
      ];
      // The tiny model cannot play a conversation. So a script does, once llama.cpp has answered the very same request.
      const scripted = await serveModel(async ({ body }) => {
        const response = await post(`${url}/chat/completions`, body);
        const reply = { status: response.status, body: await response.text() };
        return response.ok && !reply.body.includes('"error"') ? steps.shift()!() : { raw: reply };
      });
      const options = { model: scripted.access(), effort: 'low' } as const;

      const outcomes = [];
      for (const text of ['Read the note.', 'Try another way.', 'Thanks.']) outcomes.push(await send(text, options));
      assert.deepEqual(
        outcomes.map(({ status, reason }) => reason ?? status),
        ['You stopped the run.', 'completed', 'completed'],
      );
      const rendered = await post(url.replace(/v1$/, 'apply-template'), scripted.requests.at(-1)!.body);
      const { prompt } = (await rendered.json()) as { prompt: string };
      assert.match(prompt, /Read the note[^]*opens at nine[^]*Mind the tax[^]*Try another way[^]*Done[^]*Thanks/);
    });
  }

  it('has its reasoning shown and its call run, and reports its window and its cache', async () => {
    const thought = ['<think>', 'I need the note.', '</think>'];
    const { project, send, switchTo } = await open([...thought, ...readCall], withTemplate('thinking.jinja'));
    await send('Read the note.', { budget: { steps: 2 } });
    await switchTo(['At ', 'nine.']);
    assert.equal((await send('When does it open?')).status, 'completed');

    const items = await project.transcript();
    const [first, call, last] = [items[1], items[2], items.at(-1)];
    assert.ok(first?.kind === 'assistant' && call?.kind === 'tool' && last?.kind === 'assistant');
    assert.deepEqual([first.reasoning, call.state, last.text], ['I need the note.', 'done', 'At nine.']);
    assert.match(call.output, /opens at nine/);
    const { usage, context } = await project.view();
    assert.deepEqual([usage.cachedTokens! > 1000, context!.window], [true, 32_768]);
  });

  it('pauses the run when its template has no tools, so that calls come as text', async () => {
    const { send } = await open(readCall, ['--chat-template', 'chatml']);
    const { status, reason } = await send('Read the note.');
    assert.deepEqual([status, /tool support is off/.test(reason!)], ['paused', true]);
  });

  it('fails the run at once, and says why, when it was started without --jinja', async () => {
    const { project, send } = await open(['Fine.'], ['--no-jinja', '--chat-template', 'mistral-v7']);
    const { status, reason } = await send('Read the note.');
    assert.deepEqual([status, /--jinja/.test(reason!)], ['failed', true]);
    assert.ok(!(await project.transcript()).some((item) => item.kind === 'notice' && item.topic === 'retry'));
  });

  const cuts = {
    'a write': [
      ['<tool_call>', '{"name": "write_file", "arguments": {"path": "a", "content": "one', ' two'],
      /calls keep/,
    ],
    thinking: [['<think>', 'First', ' and then'], /on thinking/],
  } as const;
  for (const [what, [pieces, cause]] of Object.entries(cuts)) {
    it(`pauses the run when its output limit keeps cutting ${what}`, async () => {
      const { project, send } = await open(
        [...pieces, ' three'],
        [...withTemplate('thinking.jinja'), '--predict', '3'],
      );
      assert.match((await send('Write it.')).reason!, cause);
      assert.deepEqual(await project.changes(), []);
    });
  }

  it('has a conversation compacted that it refuses as too long', async () => {
    const { project, send } = await open(['Noted.'], ['--chat-template', 'chatml', '--ctx-size', '8192']);
    for (let turn = 0; turn < 4; turn++)
      assert.equal((await send(lines(250), { contextTokens: 100_000 })).status, 'completed');
    assert.ok((await project.transcript()).some((item) => item.kind === 'notice' && item.topic === 'compaction'));
  });
});
