import assert from 'node:assert/strict';
import { asOllama, countTokens, serveDropping } from '../../../../support/dropping-server';
import type { SeenRequest, Step } from '../../../../support/model-server';
import { closeNetwork } from '../../../../support/network';
import { closeProjects, Project, read, serveModel } from '../../../../support/workspace';

const task = { text: 'Read every file, and tell me about the shop.' };
const code = (file: number, count: number) =>
  Array.from({ length: count }, (_, line) => `export const price${line} = total(cart, ${file}) * rate;\n`).join('');
const filesOf = (lines: number) =>
  Object.fromEntries(Array.from({ length: 40 }, (_, file) => [`f${file}`, code(file, lines)]));

/** A model that reads `count` files, and that makes do without the task once the server has dropped it. */
async function readOn(
  tokens: number,
  count: number,
  lines: number,
  { carriesOn = false, isOllama = false, contextTokens = 0 } = {},
) {
  const project = await Project.open(filesOf(lines));
  const progress = { read: 0, withoutTask: 0 };
  const { server, window } = await serveDropping(tokens, (kept, { tools }) => {
    if (tools.length === 0) return { text: 'Files were read.' };
    const hasTask = kept.some(({ text }) => text.includes(task.text));
    if (!hasTask) progress.withoutTask++;
    if (!hasTask && !carriesOn) return { text: 'How can I help?' };
    return progress.read < count ? { calls: [read(`f${progress.read++}`)] } : { text: 'It is a shop.' };
  });
  const model = isOllama ? await asOllama(server, window) : server.access();
  const options = { model, contextTokens: contextTokens || undefined };
  const outcome = await project.workspace.runs.send(project.session, task, options);
  const shown = async () => (await project.transcript()).flatMap((item) => ('text' in item ? item.text : []));
  const resume = () => project.workspace.runs.resume(project.session, options);
  return { ...outcome, project, server, window, progress, shown, resume };
}

describe('a server that drops the oldest messages', () => {
  afterEach(closeProjects);
  afterEach(closeNetwork);

  it('pauses the run and says how to raise a window of 4,096 tokens, and the run goes on once that is done', async () => {
    const { status, reason, project, server, window, shown, resume } = await readOn(4096, 4, 110);
    assert.equal(status, 'paused');
    assert.match(reason!, /read at most \d,\d{3} tokens[^]*OLLAMA_CONTEXT_LENGTH=64000[^]*--context-tokens/);
    assert.doesNotMatch((await shown()).join(), /How can I help/);
    assert.equal((await project.view()).usage.outputTokens, server.requests.length * 20);

    window.tokens = 64_000;
    assert.equal((await resume()).status, 'completed');
    assert.equal((await shown()).at(-1), 'It is a shop.');
  });

  for (const lines of [3, 10, 30]) {
    it(`is noticed within a step or two when each step adds only ${lines} lines`, async () => {
      const { status, progress } = await readOn(4096, 40, lines, { carriesOn: true });
      assert.equal(status, 'paused');
      assert.ok(progress.withoutTask <= 3, `${progress.withoutTask} requests`);
    });
  }

  it('is noticed at the first request of a run, when the conversation is already long', async () => {
    const { project, server, window } = await readOn(64_000, 6, 110);
    window.tokens = 4096;
    const { status } = await project.workspace.runs.send(
      project.session,
      { text: 'More.' },
      { model: server.access() },
    );
    assert.equal(status, 'paused');
  });

  it('is noticed when it cuts the very first message', async () => {
    const project = await Project.open();
    const { server } = await serveDropping(4096, () => ({ text: 'How can I help?' }));
    const prompt = { text: code(1, 230) };
    const { reason } = await project.workspace.runs.send(project.session, prompt, { model: server.access() });
    assert.match(reason!, /read at most 4,096 tokens/);
  });

  it('gets the same advice when its small window is known beforehand, and nothing fits', async () => {
    const project = await Project.open();
    const { server } = await serveDropping(4096, () => ({ text: 'How can I help?' }));
    const send = (contextTokens: number) =>
      project.workspace.runs.send(project.session, { text: code(1, 330) }, { model: server.access(), contextTokens });
    await assert.rejects(send(2048), /2048 tokens is too small[^]*OLLAMA_CONTEXT_LENGTH/);
    assert.match((await send(5000)).reason!, /only 5,000 tokens[^]*OLLAMA_CONTEXT_LENGTH/);
  });

  it('is worked with, by compacting, when its window is large enough for that', async () => {
    const { status, project, progress, shown } = await readOn(16_384, 30, 110, { carriesOn: true });
    assert.deepEqual([status, progress.read], ['completed', 30]);
    // Whether the first loss shows at once depends on the size of the system prompt.
    assert.ok(progress.withoutTask <= 3, `${progress.withoutTask} requests`);
    assert.match((await shown()).join('\n'), /Going on with a window of 1\d,\d{3} tokens[^]*It is a shop\.$/);
    assert.ok((await project.view()).context!.window <= 16_384);
  });

  for (const lines of [8, 30, 110]) {
    it(`cannot end a run without its task if it is Ollama, when each step adds ${lines} lines`, async () => {
      const { status, reason, project, shown } = await readOn(6000, 40, lines, { isOllama: true });
      assert.equal(status, 'paused');
      assert.match(reason!, /has only 6,000 tokens[^]*OLLAMA_CONTEXT_LENGTH/);
      assert.doesNotMatch((await shown()).join(), /How can I help/);
      assert.equal((await project.view()).context!.window, 6000);
    });
  }

  it("drops nothing once Ollama has told a window that is large enough, whatever the user's setting says", async () => {
    for (const contextTokens of [0, 64_000]) {
      const { status, project, progress } = await readOn(16_384, 30, 110, { isOllama: true, contextTokens });
      const { window } = (await project.view()).context!;
      assert.deepEqual([status, progress, window], ['completed', { read: 30, withoutTask: 0 }, 16_384]);
    }
  });

  it("lets a short job complete in Ollama's small window", async () => {
    assert.equal((await readOn(6000, 1, 8, { isOllama: true })).status, 'completed');
  });

  const whole = ({ system, body, messages }: SeenRequest) => countTokens(system, body.tools, messages);
  const honest: Record<string, (request: SeenRequest, step: number) => Step> = {
    'counts nothing': () => ({ usage: { inputTokens: 0, outputTokens: 0 } }),
    'counts only what its cache lacked': (request, step) => ({
      usage: { inputTokens: step === 0 ? whole(request) : countTokens(request.messages.slice(-2)), outputTokens: 9 },
    }),
    'sends requests to providers that count differently': (request, step) => ({
      usage: { inputTokens: Math.round(whole(request) * (step % 2 ? 0.94 : 1.06)), outputTokens: 9 },
    }),
    'counts a fifth fewer tokens': (request) => ({
      usage: { inputTokens: Math.round(whole(request) * 0.8), outputTokens: 9 },
    }),
    'leaves out thinking whose tag its template had opened': ({ system, body, messages }) => ({
      text: `${'Let me think about what to read next. '.repeat(100)}\n</think>\n\n`,
      usage: {
        inputTokens: countTokens(
          system,
          body.tools,
          messages.filter(({ role }) => role !== 'assistant'),
        ),
        outputTokens: 900,
      },
    }),
    'once adds up the counts of two attempts': (request, step) => ({
      usage: { inputTokens: whole(request) * (step === 5 ? 2 : 1), outputTokens: 9 },
    }),
    'counts the reasoning of only the last step': (request, step) => ({
      reasoning: 'In short.',
      usage: { inputTokens: whole(request) + (step === 3 ? 1500 : 0), outputTokens: step === 2 ? 1520 : 20 },
    }),
  };
  it('is not taken for one whose first count happens to be the size of a window', async () => {
    const project = await Project.open();
    const server = await serveModel((_, step) => ({
      text: code(1, 150),
      usage: { inputTokens: step === 0 ? 2048 : 4096, outputTokens: 2000 },
    }));
    for (const turn of [1, 2]) {
      const { status } = await project.workspace.runs.send(project.session, task, { model: server.access() });
      assert.deepEqual([turn, status], [turn, 'completed']);
    }
  });

  for (const [what, reply] of Object.entries(honest)) {
    it(`is not taken for one that ${what}`, async () => {
      // Counts must come close to a power of two at some size, and a result must be larger than the system prompt.
      for (const lines of [8, 23, 25, 200]) {
        const project = await Project.open(filesOf(lines));
        const server = await serveModel((request, step) => ({
          ...reply(request, step),
          ...(step < 20 ? { calls: [read(`f${step}`)] } : { text: 'Done.' }),
        }));
        const { status } = await project.workspace.runs.send(project.session, task, { model: server.access() });
        const notices = (await project.transcript()).filter(({ kind }) => kind === 'notice');
        assert.deepEqual([lines, status, notices], [lines, 'completed', []]);
        assert.ok((await project.view()).context!.tokens > whole(server.requests[0]!));
      }
    });
  }
});
