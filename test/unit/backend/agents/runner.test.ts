import assert from 'node:assert/strict';
import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import type { Engine } from '../../../../src/extension/modules/chat/backend/agents/engines/engine';
import { LoopEngine } from '../../../../src/extension/modules/chat/backend/agents/engines/loop';
import { Guidance } from '../../../../src/extension/modules/chat/backend/agents/guidance/guidance';
import { makeOutsideCall } from '../../../../src/extension/modules/chat/backend/agents/outside-call';
import { createModel } from '../../../../src/extension/modules/chat/backend/agents/providers/create-model';
import { Spending } from '../../../../src/extension/modules/chat/backend/agents/run';
import { Runner } from '../../../../src/extension/modules/chat/backend/agents/runner';
import { type RunTool, type Toolset } from '../../../../src/extension/modules/chat/backend/agents/tools/tool';
import { callFinished } from '../../../../src/extension/modules/chat/backend/events/events';
import { textParts } from '../../../../src/extension/modules/chat/backend/events/messages';
import { CallPermissions } from '../../../../src/extension/modules/chat/backend/storage/permissions';
import { makeFolder } from '../../../support/folders';
import { closeProjects, serveModel } from '../../../support/workspace';
import { closeStages, Stage } from '../tree/stage';

async function openRunner() {
  const { session, staging, trees } = await Stage.open({});
  const { log } = staging;
  const runner = new Runner(log);
  const commands = { trees, env: {}, permissions: new CallPermissions(log.store), allowed: [], asksFirst: false };
  const guidance = await Guidance.load({ staging, commands, home: makeFolder(), contextTokens: 32_000 });
  const run = (engine: Engine, text?: string) =>
    runner.run(
      {
        ...{ session, log, staging, engine, spending: new Spending({}), allowSecretFiles: false },
        commands,
        guidance,
        onStream: () => undefined,
        supervise: () => assert.fail('There are no tasks.'),
      },
      text === undefined ? undefined : { from: 'user', parts: textParts(text), attachments: [] },
    );
  return { session, log, guidance, runner, run };
}

describe('the runner', () => {
  afterEach(closeStages);

  it('stores the turn around the steps of an engine that has no model, until nothing is left to do', async () => {
    const { session, log, run } = await openRunner();
    const model = { provider: 'demo', model: 'none' } as const;
    let steps = 0;
    const engine: Engine = {
      window: { room: 1000, outputCharacters: () => 1000 },
      runStarted: () => ({ events: [{ type: 'run-started', model, preamble: '' }] }),
      async step(_run, { position }) {
        if (++steps < 3) return undefined;
        const usage = { inputTokens: 0, outputTokens: 0 };
        await log.append(session, { type: 'response-finished', step: position, model, parts: [], usage });
        return undefined;
      },
    };

    assert.deepEqual(await run(engine, 'Go.'), { status: 'completed' });
    assert.equal(steps, 3);
    assert.deepEqual((await log.events(session, {})).map(({ type }) => type).slice(-5), [
      'messages-sent',
      'run-started',
      'response-finished',
      'run-ended',
      'checkpoint-made',
    ]);
  });
});

describe('an outside call that spawns nothing', () => {
  let site: http.Server;
  let visits: number;

  beforeEach(async () => {
    visits = 0;
    site = http.createServer(() => visits++).listen(0, '127.0.0.1');
    await once(site, 'listening');
  });

  afterEach(async () => {
    site.close().closeAllConnections();
    await closeStages();
    await closeProjects();
  });

  const answerVisits = () => site.on('request', (_request, response) => response.end('Welcome.'));

  /** A run whose model calls, once, a tool that fetches the test's own site. */
  async function openVisit(reasonToAsk?: string) {
    const url = `http://127.0.0.1:${(site.address() as AddressInfo).port}/`;
    const visit: RunTool = {
      ...{ kind: 'run', name: 'visit', description: 'Visits.', inputSchema: { type: 'object' }, subject: () => url },
      run: (_input, context) =>
        makeOutsideCall(context, {
          kind: 'command',
          subject: url,
          reasonToAsk: async () => reasonToAsk,
          async act(permit) {
            await permit.start();
            const page = await fetch(url, { signal: context.run.signal });
            return [callFinished(context.call.id, { output: await page.text() })];
          },
        }),
    };
    const server = await serveModel([{ calls: [{ tool: 'visit', args: {} }] }, { text: 'Done.' }]);
    const opened = await openRunner();
    const { log, session, guidance } = opened;
    const settings = { log, model: createModel(server.access()), guidance, contextTokens: 32_000 };
    const loop = (tools: Toolset = [visit]) => new LoopEngine(settings, { session, tools });
    return { ...opened, url, loop, result: () => server.requests.at(-1)!.messages.at(-1)!.text };
  }

  it('acts once, and gives the model its result', async () => {
    const { run, loop, result } = await openVisit();
    answerVisits();
    assert.equal((await run(loop(), 'Go.')).status, 'completed');
    assert.deepEqual([visits, result()], [1, 'Welcome.']);
  });

  it('waits at one gate, however often it is resumed, and does not act', async () => {
    const { run, loop, log, session, url } = await openVisit('It leaves the machine.');
    assert.equal((await run(loop(), 'Go.')).status, 'waiting');
    assert.equal((await run(loop())).status, 'waiting');
    const gates = await log.events(session, { types: ['gate-opened'] });
    assert.deepEqual(
      gates.map(({ subject, why }) => [subject, why]),
      [[url, 'It leaves the machine.']],
    );
    assert.equal(visits, 0);
  });

  for (const [when, tools] of [
    ['is still there', undefined],
    ['is gone', []],
  ] as const) {
    it(`is not repeated after an interruption, and the model hears that it may have run, if its tool ${when}`, async () => {
      const { run, runner, loop, result } = await openVisit();
      const interrupted = run(loop(), 'Go.');
      await once(site, 'request');
      await runner.close();
      await interrupted;

      answerVisits();
      assert.equal((await run(loop(tools))).status, 'completed');
      assert.equal(visits, 1);
      assert.match(result(), /may have run/);
    });
  }
});
