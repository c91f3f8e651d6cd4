import assert from 'node:assert/strict';
import { httpProviders } from '../../../../../src/extension/modules/chat/backend';
import type { SeenRequest, Step } from '../../../../support/model-server';
import { closeProjects, lines, Project, read, serveModel, write } from '../../../../support/workspace';

const WINDOW = 8000;
const task = 'Tidy the shop. Never touch anything under db/ — not even “small” fixes.';
const isSummary = (request: SeenRequest) => request.tools.length === 0;
const textOf = (request: SeenRequest) => [request.system, ...request.messages.map(({ text }) => text)].join('\n');
const chatter = (step: number, words: number) => `Step ${step}. ${'Thinking aloud. '.repeat(words)}`;

/** A model that takes `count` steps, and whose summaries leave out everything that matters. */
async function forgetful(count: number, script: (step: number, request: SeenRequest) => Step) {
  let step = 0;
  const server = await serveModel((request) =>
    isSummary(request) ? { text: 'Some work was done.' } : step < count ? script(step++, request) : { text: 'Done.' },
  );
  return { server, summaries: () => server.requests.filter(isSummary).length };
}

describe('compaction', () => {
  afterEach(closeProjects);

  for (const provider of httpProviders) {
    it(`keeps instructions, AGENTS.md, decisions and staged files word for word, in requests that fit, over ${provider}`, async () => {
      const project = await Project.open({ 'AGENTS.md': 'Use tabs in Makefiles.' });
      const decision = {
        tool: 'record_decision',
        args: { title: 'Money', choice: 'Whole cents', reasoning: 'Floats drift' },
      };
      const { server, summaries } = await forgetful(30, (step) => ({
        text: chatter(step, 100),
        reasoning: 'Hmm.',
        calls: [step === 0 ? decision : write(`f${step}`, 'x'), read('AGENTS.md')],
      }));
      const options = { model: server.access(provider), contextTokens: WINDOW };
      await project.workspace.runs.send(project.session, { text: task }, { ...options, budget: { steps: 15 } });
      await project.workspace.review.reject(project.session, { paths: ['f2'] }, 'No files named f2.');
      await project.reopen();
      assert.equal(
        (await project.workspace.runs.send(project.session, { text: 'And be brief.' }, options)).status,
        'completed',
      );

      assert.ok(summaries() >= 3);
      const last = textOf(server.requests.at(-1)!);
      for (const kept of [
        task,
        'And be brief.',
        'No files named f2.',
        'Use tabs in Makefiles.',
        'Money: Whole cents (Floats drift)',
        'A f1\n',
        chatter(29, 100),
      ])
        assert.ok(last.includes(kept), kept);
      assert.ok(!last.includes('Step 1. '));
      assert.ok(server.requests.every(({ body }) => JSON.stringify(body).length / 3.5 < WINDOW));
      const transcript = await project.transcript();
      assert.equal(transcript.filter(({ kind }) => kind === 'assistant').length, 31);
      assert.equal(
        transcript.filter((item) => item.kind === 'notice' && /a summary/.test(item.text)).length,
        summaries(),
      );
    });

    it(`pauses when the context refills after each summary and nothing changes, over ${provider}`, async () => {
      const project = await Project.open({ a: '' });
      const { server, summaries } = await forgetful(
        50,
        (step) => (project.save({ a: `${step}` }), { text: chatter(step, 500), calls: [read('a')] }),
      );
      const { reason } = await project.workspace.runs.send(
        project.session,
        { text: task },
        { model: server.access(provider), contextTokens: WINDOW },
      );
      assert.match(reason!, /fills up right after each summary/);
      assert.ok(summaries() <= 5);
    });

    it(`compacts and retries when the server finds the context too long, over ${provider}`, async () => {
      const project = await Project.open();
      let step = 0;
      const message =
        provider === 'anthropic'
          ? 'prompt is too long: 9000 tokens > 8000 maximum'
          : "This model's maximum context length is 8000 tokens.";
      const server = await serveModel((request) => {
        if (JSON.stringify(request.body).length > 24_000) return { error: { status: 400, message } };
        return isSummary(request) || step === 25
          ? { text: 'Done.' }
          : { text: chatter(step, 100), calls: [write(`f${step++}`, '')] };
      });
      assert.equal(
        (await project.workspace.runs.send(project.session, { text: task }, { model: server.access(provider) })).status,
        'completed',
      );
      assert.equal((await project.changes()).length, 25);
    });
  }

  it('drops old tool output before it summarises, keeps it retrievable, and leaves the prefix alone in between', async () => {
    const project = await Project.open(
      Object.fromEntries(Array.from({ length: 12 }, (_, index) => [`f${index}`, lines(250, { 1: `file ${index}` })])),
    );
    const { server, summaries } = await forgetful(13, (step, request) => ({
      calls: [
        step < 12
          ? read(`f${step}`)
          : { tool: 'read_output', args: { id: /the id (\S+)\./.exec(textOf(request))![1], limit: 1 } },
      ],
    }));
    await project.workspace.runs.send(
      project.session,
      { text: task },
      { model: server.access(), contextTokens: WINDOW },
    );
    assert.deepEqual([summaries(), server.requests.at(-1)!.messages.at(-1)!.text.split('\n')[0]], [0, 'file 0']);
    const rewrites = server.requests
      .slice(1)
      .filter((request, index) => !textOf(request).startsWith(textOf(server.requests[index]!)));
    const drops = (await project.transcript()).filter(({ kind }) => kind === 'notice');
    assert.ok(drops.length > 0 && drops.length <= 3);
    assert.equal(rewrites.length, drops.length);
  });

  it('gets past a step that is larger than the whole window', async () => {
    const project = await Project.open();
    const { server } = await forgetful(2, (step) => ({ calls: [write(`f${step}`, lines(step === 0 ? 9000 : 1))] }));
    const { status } = await project.workspace.runs.send(
      project.session,
      { text: task },
      { model: server.access(), contextTokens: WINDOW },
    );
    assert.deepEqual(
      [status, server.requests.every(({ body }) => JSON.stringify(body).length / 3.5 < WINDOW)],
      ['completed', true],
    );
  });

  it('pauses, rather than cut a message that the model has not read, and goes on after a shorter one', async () => {
    const project = await Project.open();
    const { server } = await forgetful(0, () => ({}));
    const send = (text: string) =>
      project.workspace.runs.send(project.session, { text }, { model: server.access(), contextTokens: WINDOW });
    assert.match((await send(lines(9000))).reason!, /does not fit/);
    assert.equal(server.requests.length, 0);
    assert.equal((await send('Shorter, then.')).status, 'completed');
  });

  it('keeps a short later instruction beside a long first one, and copes with empty summaries', async () => {
    const project = await Project.open();
    let step = 0;
    const server = await serveModel((request) =>
      isSummary(request) || step++ > 20 ? {} : { text: chatter(step, 100), calls: [write(`f${step}`, '')] },
    );
    const options = { model: server.access(), contextTokens: 16_000 };
    await project.workspace.runs.send(project.session, { text: lines(1200) }, { ...options, budget: { steps: 1 } });
    await project.workspace.runs.send(project.session, { text: task }, options);
    assert.match(textOf(server.requests.at(-1)!), /<user-said>\nline 1\n[^]*Never touch anything[^]*<summary>\s*\S+ /);
  });

  it('shows the model some of every result of a step, and of a long review', async () => {
    const project = await Project.open(
      Object.fromEntries([0, 1, 2, 3].map((index) => [`f${index}`, lines(2000, { 1: `top ${index}` })])),
    );
    const small = { contextTokens: WINDOW };
    assert.deepEqual(
      (
        await project.attempt(
          [0, 1, 2, 3].map((index) => read(`f${index}`)),
          small,
        )
      ).map((text) => text.slice(0, 5)),
      ['top 0', 'top 1', 'top 2', 'top 3'],
    );
    await project.agent(
      ...Array.from({ length: 30 }, (_, index) => write(`n${index}`, chatter(index, 12).concat('\n').repeat(20))),
    );
    for (const { id } of await project.hunks())
      await project.workspace.review.reject(project.session, { hunks: [id] }, 'Too wordy.');
    await project.attempt([], small);
    assert.match(textOf(project.lastRequest), /30 notes[^]*Too wordy/);
  });

  it('is taken back by a restore', async () => {
    const project = await Project.open();
    const { server } = await forgetful(12, (step) => ({ text: chatter(step, 100), calls: [write(`f${step}`, '')] }));
    const options = { model: server.access(), contextTokens: WINDOW };
    await project.workspace.runs.send(project.session, { text: task }, { ...options, budget: { steps: 2 } });
    const checkpoint = await project.workspace.checkpoints.create(project.session);
    await project.workspace.runs.resume(project.session, options);
    await project.workspace.checkpoints.restore(checkpoint);
    await project.workspace.runs.resume(project.session, options);
    assert.deepEqual(server.requests.at(-1)!.messages, server.requests[2]!.messages);
  });

  it('refuses a window too small to work in before anything is stored', async () => {
    const project = await Project.open();
    const model = (await serveModel([])).access();
    await assert.rejects(project.workspace.runs.check({ model, contextTokens: 500 }), /too small.*at least \d+/);
  });
});
