import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import type { Prompt, RunOptions } from '../../../../../src/extension/modules/chat/backend';
import { isAlive } from '../../../../support/processes';
import { fold } from '../../../../../src/extension/modules/chat/backend/events/fold';
import { initialState } from '../../../../../src/extension/modules/chat/backend/events/session-state';
import { portableEvent } from '../../../../../src/extension/modules/chat/backend/events/traits';
import { bundle } from '../../../../support/bundle';
import { makeFolder, type Node } from '../../../../support/folders';
import { ScriptedAgent, type AgentScript, type AgentStep } from '../../../../support/hosted-agent';
import { closeProjects, eventually, lines, node, Project, serveModel, write } from '../../../../support/workspace';

const DONE = { say: 'Done.' };
const make = (name: string) => node(`require('fs').writeFileSync(${JSON.stringify(name)}, 'made\\n')`);

async function host(script: AgentScript | AgentStep[], files: Record<string, Node> = {}) {
  const project = await Project.open(files);
  const agent = new ScriptedAgent(Array.isArray(script) ? { turns: [script] } : script);
  const options = (more?: RunOptions) => ({ agent: agent.choice, ...more });
  return {
    project,
    agent,
    send: (prompt: string | Prompt = 'Go.', more?: RunOptions) =>
      project.workspace.runs.send(
        project.session,
        typeof prompt === 'string' ? { text: prompt } : prompt,
        options(more),
      ),
    resume: (more?: RunOptions) => project.workspace.runs.resume(project.session, options(more)),
    calls: async () => (await project.transcript()).filter((item) => item.kind === 'tool'),
    notices: async () => (await project.transcript()).flatMap((item) => (item.kind === 'notice' ? item.text : [])),
    gate: async () => (await project.view()).gate!,
  };
}

async function withEnvironment(variables: Record<string, string>, work: () => Promise<void>) {
  const before = { ...process.env };
  Object.assign(process.env, variables);
  try {
    await work();
  } finally {
    for (const name of Object.keys(variables)) {
      if (name in before) process.env[name] = before[name];
      else Reflect.deleteProperty(process.env, name);
    }
  }
}

describe('A hosted agent', () => {
  afterEach(closeProjects);

  describe('at work', () => {
    it('has its words, plan, usage and calls stored as our own, and its changes staged, with no model of ours', async () => {
      const { project, send, calls } = await host(
        [
          { think: 'Hmm.' },
          { say: 'I will ' },
          { say: 'look.' },
          {
            update: { sessionUpdate: 'plan', entries: [{ content: 'Edit', priority: 'high', status: 'in_progress' }] },
          },
          { read: 'a.txt' },
          { write: 'a.txt', text: 'new\n' },
          { run: make('b.txt') },
          { update: { sessionUpdate: 'usage_update', used: 50, size: 1000, cost: { amount: 0.25, currency: 'USD' } } },
          { say: 'The zebra is done.' },
          { end: { stopReason: 'end_turn', usage: { totalTokens: 130, inputTokens: 100, outputTokens: 30 } } },
        ],
        { 'a.txt': 'old\n' },
      );
      assert.equal((await send()).status, 'completed');
      assert.deepEqual(project.tree(), { 'a.txt': 'old\n' });
      assert.deepEqual(
        (await calls()).map(({ name, state, changed }) => [name, state, changed]),
        [
          ['read_file', 'done', []],
          ['edit_file', 'done', ['a.txt']],
          ['run_command', 'done', ['b.txt']],
        ],
      );
      const said = (await project.transcript()).filter((item) => item.kind === 'assistant');
      assert.deepEqual(
        said.map(({ text, reasoning, state }) => [text, reasoning, state]),
        [
          ['I will look.', 'Hmm.', 'complete'],
          ['The zebra is done.', '', 'complete'],
        ],
      );
      const { plan, usage, context, hosted, resumable } = await project.view();
      assert.deepEqual(plan, [{ text: 'Edit', state: 'in_progress' }]);
      assert.deepEqual(usage, { inputTokens: 100, outputTokens: 30, cost: 0.25 });
      assert.deepEqual([context, hosted?.name, resumable], [{ tokens: 50, window: 1000 }, 'small', false]);
      await project.flushAll();
      assert.deepEqual(project.tree(), { 'a.txt': 'new\n', 'b.txt': 'made\n' });
      const why = await project.workspace.history.why('a.txt', 1);
      assert.deepEqual([why.author, why.author === 'agent' && why.prompt], ['agent', 'Go.']);
    });

    it('fills the review as each call ends, without the temporary files of a call that is still running', async () => {
      const slow: AgentStep[] = [
        { put: '.lock', text: 'x' },
        { mark: 'locked' },
        { waitFor: 'go' },
        { remove: '.lock' },
      ];
      const { project, agent, send, calls } = await host([
        {
          together: [
            [{ run: make('slow.txt'), during: slow }],
            [{ waitFor: 'locked' }, { write: 'src/a.txt', text: 'a\n' }],
          ],
        },
        DONE,
      ]);
      const run = send();
      await eventually(async () => (await project.changes()).length > 0);
      assert.deepEqual(await project.changes(), ['added src/a.txt']);
      assert.deepEqual(
        (await calls()).map(({ state }) => state),
        ['running', 'done'],
      );
      agent.release('go');
      await run;
      assert.deepEqual(
        (await calls()).map(({ changed }) => changed),
        [['slow.txt'], ['src/a.txt']],
      );
      const page = await project.workspace.sessions.transcript(project.session, { limit: 3 });
      assert.equal(page.items.filter((item) => item.kind === 'tool' && item.state === 'done').length, 2);
    });

    it('has what it changes outside of any call staged, and may give every call the same id', async () => {
      const { project, send, calls } = await host([
        { write: 'a.txt', text: 'a\n', id: 'same' },
        { read: 'a.txt', id: 'same' },
        DONE,
      ]);
      await send();
      assert.equal((await calls()).length, 2);
      const quiet = new ScriptedAgent({ turns: [[{ put: 'b.txt', text: 'b\n' }]] });
      assert.equal((await send('More.', { agent: quiet.choice })).status, 'completed');
      assert.deepEqual((await calls()).at(-1)?.changed, ['b.txt']);
      assert.deepEqual(await project.changes(), ['added a.txt', 'added b.txt']);
    });

    it('is offered neither files nor terminals, gets no key of ours, and leaves none of its own in the log', async () => {
      const variables = { GREENROOM_API_KEY: 'our-made-up-key', ANTHROPIC_API_KEY: 'its-made-up-key' };
      await withEnvironment(variables, async () => {
        const { project, agent, send, calls } = await host([
          { request: 'fs/write_text_file', params: { path: 'x.txt', content: 'x' } },
          { run: node('console.log(process.env.ANTHROPIC_API_KEY)') },
        ]);
        await send();
        const [{ env }] = agent.paramsOf('started');
        assert.deepEqual([env.GREENROOM_API_KEY, env.ANTHROPIC_API_KEY], [undefined, 'its-made-up-key']);
        assert.equal(agent.received().find(({ error }) => error)?.error.code, -32601);
        assert.match((await calls())[0]!.output, /^\*\*\*\n/);
        assert.deepEqual(project.tree(), {});
      });
    });

    it('is refused an edit of a real file where there is no sandbox, and has any other write to one named', async () => {
      await withEnvironment({ GREENROOM_SANDBOX: 'off' }, async () => {
        const { project, agent, send, notices } = await host([], { 'a.txt': 'a\n', 'b.txt': 'b\n' });
        const steps = [
          { write: project.file('a.txt'), text: 'x', asks: true },
          { put: project.file('b.txt'), text: 'x' },
          { write: 'c.txt', text: 'c\n', asks: true },
        ];
        agent.change({ turns: [steps] });
        await send('Go.', { allowedCommands: 'all' });
        assert.notEqual(agent.paramsOf('session/new')[0].cwd, project.folder);
        assert.deepEqual(
          [project.tree(), await project.changes()],
          [{ 'a.txt': 'a\n', 'b.txt': 'x' }, ['added c.txt']],
        );
        assert.match((await notices()).join(), /Your own files changed while a command ran: b.txt/);
      });
    });

    it('sees rejections and saves at its next turn, in the tree and in a note, and nothing that it has heard', async () => {
      const { project, agent, send, calls } = await host(
        {
          turns: [
            [{ write: 'a.txt', text: lines(20, { 2: 'two', 18: 'bad' }) }, DONE],
            [{ read: 'a.txt' }, { read: 'b.txt' }],
          ],
        },
        { 'a.txt': lines(20), 'b.txt': 'b\n', 'c.txt': 'c\n' },
      );
      await send('First.');
      await project.workspace.review.reject(project.session, { hunks: [(await project.hunks())[1]!.id] }, 'Not that.');
      project.save({ 'b.txt': 'saved\n' });
      await send('Second.');
      assert.deepEqual(
        (await calls()).slice(1).map(({ output }) => output),
        [lines(20, { 2: 'two' }).trimEnd(), 'saved'],
      );
      assert.match(agent.prompts()[1]!, /Their reason: Not that\.[^]*Second\.[^]*change them: b\.txt\n/);
      assert.doesNotMatch(agent.prompts()[1]!, /First\./);
      assert.equal(agent.paramsOf('session/resume')[0].sessionId, 'session-1');
    });

    it('does not undo a save by rewriting the file from memory, unless it has read the file since', async () => {
      const rewrite = (name: string, replaced: Record<number, string>) => ({ write: name, text: lines(20, replaced) });
      const { project, send } = await host(
        {
          turns: [
            [{ read: 'a' }, rewrite('b', { 1: 'one' }), { read: 'c' }, { read: 'd' }],
            [
              rewrite('a', { 2: 'two' }),
              rewrite('b', { 1: 'uno' }),
              rewrite('c', { 9: 'nine' }),
              { read: 'd' },
              rewrite('d', { 9: 'nine' }),
            ],
          ],
        },
        Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [name, lines(20)])),
      );
      await send();
      project.save(Object.fromEntries(['a', 'b', 'c', 'd'].map((name) => [name, lines(20, { 9: 'mine' })])));
      await send();
      assert.deepEqual(
        [await project.staged('a'), await project.staged('b'), await project.staged('d')],
        [lines(20, { 2: 'two', 9: 'mine' }), lines(20, { 1: 'uno', 9: 'mine' }), lines(20, { 9: 'nine' })],
      );
      assert.deepEqual(
        (await project.review()).files.flatMap(({ path, conflict }) => (conflict ? path : [])),
        ['c'],
      );
    });

    it('is warned of replacing staged work only if a command does that', async () => {
      const { send, calls } = await host({
        turns: [[{ write: 'a', text: 'one\n' }], [{ write: 'a', text: 'two\n' }], [{ run: make('a') }]],
      });
      for (let turn = 0; turn < 3; turn++) await send();
      assert.deepEqual(
        (await calls()).map(({ output }) => output.includes('overwrote staged work')),
        [false, false, true],
      );
    });

    it('has a save during its turn merged with its own change', async () => {
      const { project, agent, send } = await host([], { a: lines(20) });
      agent.change({ turns: [[{ mark: 'ready' }, { waitFor: 'go' }, { write: 'a', text: lines(20, { 2: 'two' }) }]] });
      const run = send();
      await eventually(() => agent.hasMarked('ready'));
      project.save({ a: lines(20, { 9: 'mine' }) });
      agent.release('go');
      await run;
      assert.equal(await project.staged('a'), lines(20, { 2: 'two', 9: 'mine' }));
    });

    it('has its mode set through a config option, if it offers it as one', async () => {
      const { project, agent, send } = await host({ turns: [], modes: ['build', 'plan'], modesAsOption: true });
      await send('Go.', { agentMode: 'plan' });
      assert.deepEqual(agent.paramsOf('session/set_config_option'), [
        { sessionId: 'session-1', configId: 'kind', value: 'plan' },
      ]);
      assert.equal((await project.view()).hosted?.mode, 'plan');
    });

    it('is steered between two calls', async () => {
      const { project, agent, send } = await host(
        {
          turns: [[{ read: 'a.txt', during: [{ mark: 'reading' }, { waitFor: 'go' }] }, { hang: true }], [DONE]],
        },
        { 'a.txt': 'a' },
      );
      const run = send();
      await eventually(() => agent.hasMarked('reading'));
      await project.workspace.runs.steer(project.session, { text: 'Use tabs.' });
      agent.release('go');
      assert.equal((await run).status, 'completed');
      assert.match(agent.prompts()[1]!, /Use tabs\./);
    });

    it('gets attachments as text, and images as images or else as files', async () => {
      const png = 'iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==';
      const files = [{ name: 'shot.png', bytes: Buffer.from(png, 'base64') }];
      const { agent, send } = await host([DONE], { 'a.txt': 'attached\n' });
      await send({ text: 'Look.', attachments: [{ path: 'a.txt' }], files });
      assert.match(agent.prompts()[0]!, /<attachment path="a.txt">\nattached/);
      assert.equal(agent.paramsOf('session/prompt')[0].prompt.at(-1).mimeType, 'image/png');
      agent.change({ images: false });
      await send({ text: 'Again.', files });
      assert.ok(fs.existsSync(/in the file (.*\.png)/.exec(agent.prompts()[1]!)![1]!));
    });

    it('stages nothing in plan mode', async () => {
      const { project, agent, send } = await host({
        turns: [
          [{ write: 'a.txt', text: 'a', asks: true }, { run: make('b.txt') }, DONE],
          [{ write: 'c.txt', text: 'c' }],
        ],
      });
      assert.equal((await send({ text: 'Plan.', plan: true })).status, 'completed');
      assert.deepEqual(await project.changes(), []);
      await send('Do it.');
      assert.deepEqual(await project.changes(), ['added c.txt']);
      assert.match(agent.prompts().join(), /wants a plan first[^]*Plan mode is over/);
    });

    it('offers its modes and commands, and has the chosen mode set again in each process', async () => {
      const commands = [{ name: 'compact', description: 'Compacts.', input: { hint: 'focus' } }];
      const { project, agent, send } = await host({ turns: [], modes: ['ask', 'auto'], commands });
      await send();
      const { hosted } = await project.view();
      assert.deepEqual([hosted?.mode, hosted?.modes.length, hosted?.commands[0]?.hint], ['ask', 2, 'focus']);
      await assert.rejects(project.workspace.agents.setMode(project.session, 'wild'), /Choose one of ask, auto/);
      await project.workspace.agents.setMode(project.session, 'auto');
      project.save({ 'a.txt': 'a' });
      await send('/compact tests');
      await send();
      assert.equal(agent.paramsOf('session/prompt')[1].prompt[0].text, '/compact tests');
      assert.deepEqual(
        agent.paramsOf('session/set_mode').map(({ modeId }) => modeId),
        ['auto', 'auto'],
      );
      assert.equal((await project.view()).hosted?.mode, 'auto');
      assert.match((await send('Go.', { agentMode: 'wild' })).reason!, /has no mode "wild"/);
    });

    it('pauses when the budget of steps is used up', async () => {
      const { send } = await host([{ read: 'a.txt' }, { hang: true }], { 'a.txt': 'a' });
      assert.match((await send('Go.', { budget: { steps: 1 } })).reason!, /budget of 1 step/);
    });
  });

  describe('with the habits of a real one', () => {
    const begins = (fields: object) => ({
      update: { sessionUpdate: 'tool_call', toolCallId: 'c', title: 'bash', ...fields },
    });
    const goesOn = (fields: object) => ({ update: { sessionUpdate: 'tool_call_update', toolCallId: 'c', ...fields } });

    it("has a command that Codex calls a search credited with its changes and its output, but not with its sandbox's mount points", async () => {
      const prints = (data: string) => goesOn({ _meta: { terminal_output_delta: { data } } });
      const { project, agent, send, calls } = await host([
        begins({ name: 'exec_command', kind: 'search', status: 'in_progress' }),
        { put: '.codex', text: '' },
        { put: '.keep', text: '' },
        prints('1'),
        prints('8\n'),
        goesOn({ status: 'completed' }),
        DONE,
      ]);
      await send('Go.', { agent: { ...agent.choice, name: 'codex' } });
      assert.deepEqual(
        (await calls()).map(({ output, changed }) => [output, changed]),
        [['18', ['.keep']]],
      );
      assert.deepEqual(await project.changes(), ['added .keep']);
    });

    it("has a silent command's description left out of its output", async () => {
      const content = [{ type: 'content', content: { type: 'text', text: 'Move it' } }];
      const { send, calls } = await host([
        begins({ kind: 'execute', rawInput: { command: 'mv a b', description: 'Move it' }, content }),
        goesOn({ status: 'completed' }),
      ]);
      await send();
      assert.doesNotMatch((await calls())[0]!.output ?? '', /Move it/);
    });

    it('has a command shown only once its line is known', async () => {
      const { project, agent, send, calls } = await host([
        begins({ kind: 'execute', status: 'pending', rawInput: { cwd: '.' } }),
        { write: 'a.txt', text: 'a\n' },
        { waitFor: 'go' },
        goesOn({ status: 'completed', rawInput: { command: 'ls' } }),
      ]);
      const run = send();
      await eventually(async () => (await project.changes()).length > 0);
      agent.release('go');
      await run;
      assert.equal((await calls()).find(({ name }) => name === 'run_command')?.subject, 'ls');
    });

    it("is granted Greenroom's own tool by the name that Gemini CLI gives it, and not another server's", async () => {
      const asksFor = (server_name: string) => {
        const _meta = { 'gemini-cli': { mcp: { server_name, tool_name: 'recall' } } };
        const toolCall = { toolCallId: server_name, kind: 'other', title: 'recall(query: tax)', _meta };
        const options = [{ optionId: 'yes', name: 'Allow', kind: 'allow_once' }];
        return { request: 'session/request_permission', params: { toolCall, options } };
      };
      const { send, gate } = await host([asksFor('greenroom'), asksFor('notes')]);
      await send();
      assert.match((await gate()).subject, /^small:notes\.recall /);
    });
  });

  describe('asking for permission', () => {
    const asking = { run: make('b.txt'), asks: true };

    it('is granted an edit in the tree unasked, and waits at a gate for a command or an edit elsewhere', async () => {
      const outside = path.join(makeFolder(), 'outside.txt');
      const { project, agent, send, resume, gate, calls } = await host([
        { write: 'a.txt', text: 'a', asks: true },
        asking,
        { write: outside, text: 'x', asks: true },
        DONE,
      ]);
      assert.equal((await send()).status, 'waiting');
      assert.deepEqual([(await gate()).kind, (await gate()).subject], ['command', asking.run]);
      assert.deepEqual(
        (await calls()).map(({ state }) => state),
        ['done', 'pending'],
      );
      assert.equal((await resume()).status, 'waiting');
      await project.workspace.gates.approve((await gate()).id);
      assert.equal((await resume()).status, 'waiting');
      assert.equal((await gate()).permission, 'small:edit');
      await project.workspace.gates.deny((await gate()).id);
      assert.equal((await resume()).status, 'completed');
      assert.deepEqual([await project.changes(), fs.existsSync(outside)], [['added a.txt', 'added b.txt'], false]);
      assert.equal(agent.paramsOf('started').length, 1);
      const answers = agent.received().flatMap(({ result }) => result?.outcome.optionId ?? []);
      assert.deepEqual(answers, ['allow_once', 'allow_once', 'reject_once']);
    });

    it('has the words that it says just before it asks shown as whole', async () => {
      const toolCall = { toolCallId: 'ls', kind: 'execute', status: 'pending', rawInput: { command: 'ls' } };
      const options = [{ optionId: 'yes', name: 'Allow', kind: 'allow_once' }];
      const { project, send } = await host([
        { update: { sessionUpdate: 'tool_call', title: 'ls', ...toolCall } },
        { say: 'I have to ask.' },
        { request: 'session/request_permission', params: { toolCall, options } },
      ]);
      assert.equal((await send()).status, 'waiting');
      const said = (await project.transcript()).findLast((item) => item.kind === 'assistant');
      assert.deepEqual([said?.text, said?.state], ['I have to ask.', 'complete']);
    });

    it('is told the answer after a restart, and is not asked about twice', async () => {
      const { project, agent, send, resume, gate } = await host({ turns: [[asking], [asking, DONE]] });
      await send();
      await project.reopen();
      await project.workspace.gates.approve((await gate()).id);
      assert.equal((await resume()).status, 'completed');
      assert.match(agent.prompts()[1]!, /The user approved the command/);
      assert.deepEqual(await project.changes(), ['added b.txt']);
    });

    it('hears the reason for a denial, even if a refusal ends its turn', async () => {
      const { project, agent, send, resume, gate } = await host({ turns: [[asking], [DONE]], refusalEndsTurn: true });
      await send();
      await project.workspace.gates.deny((await gate()).id, 'Use make.');
      assert.equal((await resume()).status, 'completed');
      assert.match(agent.prompts()[1]!, /Use make\./);
    });

    it('needs no gate with allowed commands, or after "always allow"', async () => {
      const { project, send, resume, gate } = await host({ turns: [[asking], [asking], [asking]] });
      assert.equal((await send('Go.', { allowedCommands: 'all' })).status, 'completed');
      await send();
      await project.workspace.gates.approve((await gate()).id, { always: true });
      await resume();
      assert.equal((await send()).status, 'completed');
    });

    it('is ended while it waits by Stop, by another window that takes over, and by deleting the session', async () => {
      const { project, agent, send, resume, gate } = await host({ turns: [[asking], [asking, asking], [asking]] });
      const hasEnded = (start: number) => eventually(() => !isAlive(agent.paramsOf('started')[start].pid));
      const other = await project.secondWindow();
      await send();
      await other.gates.approve((await gate()).id);
      assert.equal((await other.runs.resume(project.session, { agent: agent.choice })).status, 'waiting');
      await hasEnded(0);
      await other.runs.stop(project.session);
      await hasEnded(1);
      assert.deepEqual(await project.changes(), ['added b.txt']);
      await other.gates.deny((await gate()).id);
      assert.equal((await resume()).status, 'waiting');
      await project.workspace.sessions.delete(project.session);
      await hasEnded(2);
    });

    it('has its request called off by a new message', async () => {
      const { project, send, calls } = await host({ turns: [[asking], [DONE]] });
      await send();
      assert.equal((await send('Never mind.')).status, 'completed');
      assert.deepEqual([(await project.view()).gate, await project.changes()], [undefined, []]);
      assert.match((await calls())[0]!.output, /^It was not run/);
    });
  });

  describe('carrying on', () => {
    it('cannot be made to load a session, or to take a mode, by an archive', () => {
      const started = portableEvent({ type: 'agent-started', agent: 'small', id: 'private', folder: 'x' });
      assert.deepEqual([started.type === 'agent-started' && started.id], ['']);
      const chosen = portableEvent({ type: 'agent-mode-chosen', agent: 'small', mode: 'unasked' });
      assert.equal(fold(initialState, { ...chosen, session: 's', position: 1, at: 0 }).hosted, undefined);
    });

    it("takes over from Greenroom's own agent at a question, and is told the answer", async () => {
      const { project, agent, send } = await host([DONE]);
      const model = await serveModel([{ calls: [{ tool: 'ask_user', args: { question: 'Which?' } }] }]);
      await send('Ask.', { agent: { name: 'greenroom' }, model: model.access() });
      assert.equal((await send('The blue one.')).status, 'completed');
      assert.match(agent.prompts()[0]!, /Which\?[^]*The user answered: The blue one\./);
      assert.equal((await project.view()).gate, undefined);
    });

    it('has the history that a load replays passed over', async () => {
      const { project, agent, send } = await host({ turns: [], carriesOn: 'load' });
      await send();
      await send();
      assert.equal(agent.paramsOf('session/load').length, 1);
      assert.doesNotMatch(JSON.stringify(await project.transcript()), /Replayed/);
    });

    it('starts anew from our transcript when its session is gone, and after a restore or a fork, and the chat says so', async () => {
      const { project, agent, send, notices } = await host({
        turns: [[{ say: 'Apples.' }], [{ say: 'Pears.' }]],
        before: { 'session/resume': [{ fail: 'No such session' }] },
      });
      const { workspace, session } = project;
      await send('One.');
      const [checkpoint] = (await workspace.checkpoints.list(session)).filter(({ label }) => label.startsWith('After'));
      await send('Two.');
      assert.match(agent.prompts()[1]!, /<transcript>[^]*One\.[^]*Apples\.[^]*<\/transcript>\s*Two\./);
      assert.deepEqual(await notices(), [
        'small could not carry on its earlier session, so it starts a new session from this transcript.',
      ]);
      agent.change({ before: {} });
      await workspace.checkpoints.restore(checkpoint!.id);
      await send('Three.');
      assert.match(agent.prompts()[2]!, /Apples/);
      assert.doesNotMatch(agent.prompts()[2]!, /Pears/);
      assert.equal((await notices()).at(-1), 'small starts a new session from this transcript.');
      const fork = await workspace.history.fork(checkpoint!.id);
      await workspace.runs.send(fork, { text: 'Four.' }, { agent: agent.choice });
      assert.equal(agent.paramsOf('session/new').length, 4);
    });

    it("hands a session to Greenroom's own agent, and takes it back", async () => {
      const { project, agent, send, notices } = await host([{ write: 'a.txt', text: 'a\n' }, { say: 'Apples.' }]);
      await send('One.');
      await project.agent(write('b.txt', 'b\n'));
      assert.match(JSON.stringify(project.lastRequest.messages), /One\..*called edit_file: a.txt.*Apples\./);
      await send('Three.');
      assert.match(agent.prompts()[1]!, /Apples\.[^]*Called write_file/);
      assert.deepEqual(
        (await notices()).filter((text) => text.includes('transcript')),
        [
          "Greenroom's own agent takes over from small, and starts from this transcript.",
          'small starts a new session from this transcript.',
        ],
      );
    });
  });

  describe('going wrong', () => {
    it('is ended by Stop with all that it started, even if it ignores that, and keeps what it had changed', async () => {
      const port = path.join(makeFolder(), 'port');
      const listen = `const s = require('net').createServer().listen(0, '127.0.0.1', () => require('fs').writeFileSync(${JSON.stringify(port)}, String(process.pid)))`;
      const during: AgentStep[] = [{ put: '.mount', text: '' }, { spawn: ['-e', listen] }, { hang: true }];
      const { project, send, calls } = await host({ turns: [[{ run: make('a.txt'), during }]], ignoresCancel: true });
      const run = send();
      const pid = await eventually(() => fs.existsSync(port) && fs.readFileSync(port, 'utf8'));
      await project.workspace.runs.stop(project.session);
      assert.equal((await run).status, 'paused');
      await eventually(() => !isAlive(Number(pid)));
      assert.deepEqual([await project.changes(), (await calls())[0]?.state], [['added a.txt'], 'failed']);
      assert.ok((await project.view()).resumable);
    });

    it('keeps what it had changed when Greenroom is killed, and is resumed in its own session', async () => {
      const cutOff = { write: 'b.txt', text: 'b\n', during: [{ mark: 'writing' }, { hang: true as const }] };
      const { project, agent, send, resume, calls } = await host({
        turns: [[{ write: 'a.txt', text: 'a\n' }, cutOff], [DONE]],
        ignoresCancel: true,
      });
      await send('Write both.', { budget: { steps: 0 } });
      const { query, session } = project;
      const script = await bundle(path.join(__dirname, '../resuming-process.ts'));
      const child = fork(script, [JSON.stringify({ query, session, options: { agent: agent.choice } })], {
        execArgv: [],
      });
      await eventually(async () => agent.hasMarked('writing') && (await calls()).length === 2);
      child.kill('SIGKILL');
      await once(child, 'exit');
      await eventually(() => !isAlive(agent.paramsOf('started')[0].pid));
      await project.reopen();
      assert.deepEqual(
        [(await project.view()).status, await project.changes()],
        ['interrupted', ['added a.txt', 'added b.txt']],
      );
      assert.deepEqual((await calls())[1]?.changed, ['b.txt']);
      agent.change({ ignoresCancel: false });
      assert.equal((await resume()).status, 'completed');
      assert.deepEqual([agent.paramsOf('session/new').length, project.tree()], [1, {}]);
      assert.match(agent.prompts()[1]!, /Write both\.[^]*Carry on from where you were/);
    });

    it('is refused before anything is stored if it is not installed, or not known', async () => {
      const { project, send } = await host([]);
      await assert.rejects(
        send('Go.', { agent: { name: 'mine', command: ['no-such-agent'] } }),
        /mine is not installed: there is no program no-such-agent/,
      );
      await assert.rejects(send('Go.', { agent: { name: 'mine' } }), /There is no agent "mine"/);
      assert.deepEqual(await project.transcript(), []);
    });

    const edit = { write: 'a.txt', text: 'a\n' };
    const faults: [string, Partial<AgentScript>, RegExp][] = [
      [
        'is not signed in',
        { before: { 'session/new': [{ fail: 'Log in', code: -32000 }] } },
        /^small is not signed in/,
      ],
      ['speaks another version', { version: 7 }, /speaks version 7/],
      ['hangs at its start', { before: { initialize: [{ hang: true }] } }, /sent nothing for 2 seconds/],
      [
        'is no agent',
        { before: { initialize: [{ print: 'Usage: x\n' }, { exit: 0 }] } },
        /printed “Usage: x”, which is not/,
      ],
      ['hangs', { turns: [[edit, { hang: true }]] }, /sent nothing for 2 seconds/],
      ['fails', { turns: [[edit, { fail: 'Overloaded' }]] }, /^small failed: it said “Overloaded”/],
      [
        'dies in a call',
        { turns: [[{ ...edit, during: [{ exit: 3, stderr: 'Error: boom\n  at x\n' }] }]] },
        /\(exit code 3\), saying “Error: boom”/,
      ],
      [
        'prints garbage',
        { turns: [[edit, { print: '\u001b[1m{oops\n'.repeat(2000) }, { hang: true }]] },
        /printed “\{oops”/,
      ],
    ];
    for (const [what, script, sentence] of faults) {
      it(`gives one sentence and loses nothing if it ${what}`, async () => {
        const { project, agent, send, resume } = await host({ turns: [], ...script });
        const { status, reason } = await send('Go.', what.startsWith('hangs') ? { silenceSeconds: 2 } : {});
        assert.deepEqual([status, await project.changes()], ['failed', script.turns ? ['added a.txt'] : []]);
        assert.match(reason!, sentence);
        agent.change({ before: {}, version: 1 });
        assert.equal((await resume()).status, 'completed');
        assert.match(agent.prompts().at(-1)!, /Go\./);
      });
    }

    it('may print a stray line now and then, or an update of a newer kind', async () => {
      const { send } = await host({
        turns: [[{ print: '{"level":"info"}\n' }, { update: { sessionUpdate: 'of_the_future' } }, DONE]],
        before: { initialize: [{ print: 'Hello\n' }] },
      });
      assert.equal((await send()).status, 'completed');
    });
  });

  describe('with tasks', () => {
    const delegating = [
      { tool: 'delegate', input: { tasks: [{ goal: 'Add a.' }] }, asks: true },
      { say: 'Delegated.' },
    ];

    async function delegate(worker: AgentStep[], reviewer: AgentStep[]) {
      const hosted = await host({ turns: [delegating, worker, reviewer, [DONE]] });
      const { project, send, resume, gate, agent } = hosted;
      assert.equal((await send()).status, 'waiting');
      await project.workspace.gates.approve((await gate()).id);
      assert.equal((await resume()).status, 'completed');
      assert.deepEqual(await project.changes(), ['added a.txt']);
      return agent.prompts();
    }

    it('delegates, works and reviews through the tools that Greenroom serves', async () => {
      const prompts = await delegate(
        [
          { write: 'a.txt', text: 'a\n' },
          { tool: 'recall', input: { query: 'a' } },
          { tool: 'submit_report', input: { changes: 'Added it.' } },
          DONE,
        ],
        [
          { put: 'scribble.txt', text: 'x' },
          { tool: 'submit_review', input: { verdict: 'approve' } },
        ],
      );
      assert.match(prompts[2]!, /Changes: Added it\./);
      assert.match(prompts[3]!, /delegate ended[^]*merged/);
    });

    it('has its last message taken for its report or its review', async () => {
      const model = await serveModel(() => ({ text: 'Unused.' }));
      const { project, agent, send } = await host({
        turns: [
          delegating,
          [{ run: make('a.txt') }, { say: 'I made a.' }],
          [{ say: 'Name it better.\n\n**Verdict: request_changes**' }],
          [{ say: 'It is fine.' }],
          [{ say: 'Verdict: approve' }],
        ],
      });
      await send('Go.', { model: model.access() });
      assert.match(agent.prompts()[2]!, /exit code 0[^]*Changes: I made a\./);
      assert.match(agent.prompts()[3]!, /Name it better\./);
      assert.deepEqual([(await project.view()).gate?.kind, model.requests.length], ['task', 0]);
    });
  });
});
