import assert from 'node:assert/strict';
import type { ModelAccess } from '../../../../../src/extension/modules/chat/backend';
import { alternatingTemplate, enforcing, mistral, newClaude, refuse } from '../../../../support/server-rules';
import { closeProjects, Project, read, serveModel, write } from '../../../../support/workspace';

async function complete({ workspace, session }: Project, model: ModelAccess, text = 'Go ahead.') {
  assert.deepEqual(await workspace.runs.send(session, { text }, { model }), { session, status: 'completed' });
}

describe('a run on a server with rules of its own', () => {
  afterEach(closeProjects);

  for (const [name, rule] of Object.entries({ Mistral: mistral, "llama.cpp's template": alternatingTemplate })) {
    it(`goes on after a steer, and so does the next run, on ${name}`, async () => {
      const project = await Project.open({ a: 'A' });
      const { script, accepted } = enforcing(rule, [{ calls: [read('a')] }]);
      const server = await serveModel(async (request, index) => {
        if (index === 0) await project.workspace.runs.steer(project.session, { text: 'Use tabs.' });
        return script(request);
      });
      await complete(project, server.access());
      await complete(project, server.access());

      const roles = accepted.at(-1)?.messages.map(({ role }) => role);
      assert.deepEqual(roles, ['user', 'assistant', 'tool', 'assistant', 'user', 'assistant', 'user']);
      assert.match(accepted[1]!.messages.at(-1)!.text, /Use tabs/);
    });
  }

  for (const message of ['prompt is longer than the context length', 'invalid params, context window exceeds limit']) {
    it(`compacts when it is told "${message}"`, async () => {
      const project = await Project.open();
      let [step, refusals] = [0, 0];
      const server = await serveModel(({ body, tools }) => {
        if (JSON.stringify(body).length > 24_000) {
          refusals++;
          return refuse(message);
        }
        const isDone = tools.length === 0 || step === 12;
        return isDone ? { text: 'Done.' } : { text: 'So far. '.repeat(250), calls: [write(`f${step++}`, '')] };
      });
      await complete(project, server.access());
      assert.deepEqual([(await project.changes()).length, refusals > 0], [12, true]);
    });
  }

  it("shows Claude's thinking, and is not refused after AGENTS.md has changed", async () => {
    const project = await Project.open({ 'AGENTS.md': 'Use tabs.' });
    const server = await serveModel(newClaude);
    await complete(project, server.access('anthropic'));
    project.save({ 'AGENTS.md': 'Use spaces.' });
    await complete(project, server.access('anthropic'));

    const thoughts = (await project.transcript()).flatMap((item) => (item.kind === 'assistant' ? item.reasoning : []));
    assert.deepEqual([new Set(thoughts.filter(Boolean)).size, server.requests.length], [2, 2]);
  });

  it('folds what a model thinks between tags', async () => {
    const project = await Project.open();
    await complete(project, (await serveModel([{ text: '<think>They greet me.</think>Hello.' }])).access());
    const answer = (await project.transcript()).find((item) => item.kind === 'assistant');
    assert.deepEqual([answer?.reasoning, answer?.text], ['They greet me.', 'Hello.']);
  });
});
