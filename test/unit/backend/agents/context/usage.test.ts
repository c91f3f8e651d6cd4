import assert from 'node:assert/strict';
import { event } from '../../../../support/model-protocols/protocol';
import type { Script, Step } from '../../../../support/model-server';
import { delegate, report } from '../../../../support/tasks';
import { closeProjects, Project, serveModel, write } from '../../../../support/workspace';

/** A reply whose usage is as OpenRouter gives it. */
const replyWith = (usage: object): Step => ({
  raw: { body: event({ choices: [{ delta: { content: 'Done.' }, finish_reason: 'stop' }], usage }) },
});
const counts = {
  prompt_tokens: 10_000,
  completion_tokens: 100,
  prompt_tokens_details: { cached_tokens: 6000, cache_write_tokens: 1000 },
};
/** In dollars a token, as in OpenRouter's list. */
const pricing = {
  prompt: '0.000003',
  completion: '0.000015',
  input_cache_read: '0.0000003',
  input_cache_write: '0.00000375',
};

async function open(script: Script, listed: object = { pricing }) {
  const project = await Project.open();
  const server = await serveModel(script);
  server.models.reply = { body: JSON.stringify({ data: [{ id: 'scripted', context_length: 50_000, ...listed }] }) };
  const send = (options = {}) =>
    project.workspace.runs.send(project.session, { text: 'Go.' }, { model: server.access(), ...options });
  const cost = async () => (await project.view()).usage.cost?.toFixed(6);
  return { project, server, send, cost };
}

describe("a session's usage", () => {
  afterEach(closeProjects);

  it('prices fresh, cached and output tokens each at their own rate, and sums them', async () => {
    const { project, send, cost } = await open(() => replyWith(counts));
    await send();
    await send();
    await project.reopen();
    const { inputTokens, outputTokens, cachedTokens } = (await project.view()).usage;
    assert.deepEqual([inputTokens, outputTokens, cachedTokens, await cost()], [20_000, 200, 12_000, '0.032100']);
  });

  it('prices the reasoning that Gemini and xAI count only in the total', async () => {
    const { send, cost } = await open(() =>
      replyWith({ prompt_tokens: 10_000, completion_tokens: 100, total_tokens: 12_000 }),
    );
    await send();
    assert.equal(await cost(), '0.060000');
  });

  it('adds the cache to an input that a gateway has counted without it', async () => {
    const gateways = [
      { prompt_tokens: 4000, completion_tokens: 100, cache_read_input_tokens: 6000 },
      { prompt_tokens: 7000, completion_tokens: 100, cache_read_input_tokens: 3000, total_tokens: 10_100 },
    ];
    for (const usage of gateways) {
      const { project, send } = await open(() => replyWith(usage));
      await send();
      const { inputTokens, outputTokens } = (await project.view()).usage;
      assert.deepEqual([inputTokens, outputTokens], [10_000, 100]);
    }
  });

  it('takes the cost that the server states over the prices, even if it is nothing', async () => {
    const { send, cost } = await open((_, index) => replyWith({ ...counts, cost: index === 0 ? 0 : 0.5 }));
    await send();
    assert.equal(await cost(), '0.000000');
    await send();
    assert.equal(await cost(), '0.500000');
  });

  it('has no cost if nobody knows it', async () => {
    const { send, cost } = await open(() => replyWith(counts), {});
    await send();
    assert.equal(await cost(), undefined);
  });

  it('includes the cost of summaries', async () => {
    const usage = { inputTokens: 100, outputTokens: 0 };
    const { server, send, cost } = await open(({ tools }, step) =>
      tools.length === 0 || step > 12
        ? { text: 'Done.', usage }
        : { text: 'Thinking aloud. '.repeat(100), calls: [write(`f${step}`, '')], usage },
    );
    await send({ contextTokens: 8000 });
    assert.ok(server.requests.some(({ tools }) => tools.length === 0));
    assert.equal(await cost(), (server.requests.length * 0.0003).toFixed(6));
  });

  it('counts towards the cost of its task, and of all the agents together', async () => {
    const usage = { inputTokens: 0, outputTokens: 1000 };
    const { project, server, send } = await open(({ tools }) => {
      if (tools.includes('submit_report')) return { calls: [report()], usage };
      return { calls: [delegate('Look around.')], usage };
    });
    await send({ budget: { steps: 2 } });
    const monitor = await project.workspace.tasks.monitor(project.session);
    assert.deepEqual([server.requests.length, monitor.usage.cost, monitor.tasks[0]!.usage.cost], [2, 0.03, 0.015]);
  });

  it('says how full the context is, in the list of sessions too, and as it was after a restore', async () => {
    const { project, send } = await open((_, index) => replyWith({ ...counts, prompt_tokens: 10_000 * (index + 1) }));
    assert.equal((await project.view()).context, undefined);
    await send();
    const checkpoint = await project.workspace.checkpoints.create(project.session);
    await send();
    await project.reopen();
    assert.deepEqual((await project.workspace.sessions.list())[0]!.context, { tokens: 20_100, window: 50_000 });
    await project.workspace.checkpoints.restore(checkpoint);
    assert.deepEqual((await project.view()).context, { tokens: 10_100, window: 50_000 });
  });

  it('estimates how full the context is if the server counts nothing', async () => {
    const { project, send, cost } = await open(() => replyWith({}));
    await send();
    assert.deepEqual([(await project.view()).context!.tokens > 1000, await cost()], [true, undefined]);
  });
});
