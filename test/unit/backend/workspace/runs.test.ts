import assert from 'node:assert/strict';
import type { RunOptions } from '../../../../src/extension/modules/chat/backend';
import { locateWorkspace } from '../../../../src/extension/modules/chat/backend/registry/registry';
import { openSqliteStore } from '../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { assembleWorkspace } from '../../../../src/extension/modules/chat/backend/workspace/open-workspace';
import { delegate } from '../../../support/tasks';
import { closeProjects, command, node, Project, serveModel, write } from '../../../support/workspace';
import { cue, ScriptedTasks } from '../tasks/scripted-tasks';

describe('starting a run', () => {
  afterEach(closeProjects);

  it('resolves once the message is stored, and gives the outcome later', async () => {
    const [project, reply] = [await Project.open(), cue()];
    const options = { model: (await serveModel([{ text: 'Done.', hold: reply.given }])).access() };
    const { session, workspace } = project;
    await workspace.runs.start(session, { text: 'Hello' }, options);
    const { items } = await (await project.secondWindow()).sessions.transcript(session);
    assert.ok(items.some((item) => item.kind === 'user' && item.text === 'Hello'));
    assert.equal((await project.view()).status, 'running');

    await assert.rejects(workspace.runs.start(session, { text: 'Again' }, options), { code: 'busy' });
    assert.equal(await workspace.runs.resumeIfIdle(session, options), undefined);
    reply.give();
    assert.deepEqual(await workspace.runs.outcome(session), { session, status: 'completed' });
    assert.deepEqual(await workspace.runs.outcome(session), { session, status: 'completed' });
  });

  it('rejects if the message cannot be stored, and then has no outcome', async () => {
    const { session, workspace, transcript } = await Project.open();
    const options = { model: (await serveModel([])).access() };
    await assert.rejects(workspace.runs.start(session, { text: 'Read', attachments: [{ path: 'gone' }] }, options));
    await assert.rejects(workspace.runs.outcome(session), { code: 'not-found' });
    assert.deepEqual(await transcript(), []);
  });

  it("finds a template's mistake before there is a session", async () => {
    const { runs } = (await Project.open({ '.greenroom/prompts/fix.md': 'Fix {{what}}.' })).workspace;
    const options = { model: (await serveModel([])).access() };
    await runs.check(options, { text: '/fix what=it' });
    await assert.rejects(runs.check(options, { text: '/fix' }), /what/);
  });

  it("checks an attachment against the session's staged files, and stores nothing", async () => {
    const { session, workspace, transcript } = await Project.open();
    const options = { model: (await serveModel([{ calls: [write('new.txt', 'new\n')] }, { text: 'Done.' }])).access() };
    await workspace.runs.send(session, { text: 'Write' }, options);
    const [prompt, before] = [{ text: 'Read', attachments: [{ path: 'new.txt' }] }, await transcript()];
    await workspace.runs.check(options, prompt, session);
    await assert.rejects(workspace.runs.check(options, prompt), { code: 'not-found' });
    assert.deepEqual(await transcript(), before);
  });
});

describe("a gate's answer", () => {
  afterEach(closeProjects);

  /** Sends a message from another window, where the project's own approves the open gate just as the run ends to wait. */
  async function sendAndApproveAtTheEnd({ query, session, workspace }: Project, options: RunOptions) {
    const location = await locateWorkspace(query);
    const store = await openSqliteStore(location.store);
    const append = store.append.bind(store);
    let isAnswered = false;
    store.append = async (change) => {
      await append(change);
      if (isAnswered || change.id !== session || !change.records.some(({ type }) => type === 'run-ended')) return;
      isAnswered = true;
      await workspace.gates.approve((await workspace.gates.list())[0]!.id);
    };
    const other = await assembleWorkspace({ location, store, host: {} });
    return other.runs.send(session, { text: 'Go' }, options).finally(() => other.close());
  }

  it('is taken up by a run that was just ending to wait for a command', async () => {
    const project = await Project.open();
    const server = await serveModel([{ calls: [command(node('console.log(6 * 7)'))] }]);
    const outcome = await sendAndApproveAtTheEnd(project, { model: server.access(), askBeforeCommands: true });
    assert.equal(outcome.status, 'completed');
    assert.match(server.requests.at(-1)!.messages.at(-1)!.text, /42/);
  });

  it('is taken up within the budget that the run had', async () => {
    const project = await Project.open();
    const server = await serveModel([{ calls: [command(node(''))] }]);
    const options = { model: server.access(), askBeforeCommands: true, budget: { steps: 1 } };
    assert.equal((await sendAndApproveAtTheEnd(project, options)).status, 'paused');
    assert.equal(server.requests.length, 1);
  });

  it('is taken up for one task while another still waits, and by an idle session when asked', async () => {
    const play = { architect: [delegate('A', 'B')], workers: { 1: [write('a', 'A\n')], 2: [write('b', 'B\n')] } };
    const { project, options, stages, workspace, session } = await ScriptedTasks.open({}, play);
    assert.equal((await sendAndApproveAtTheEnd(project, options)).status, 'waiting');
    assert.deepEqual((await stages()).sort(), ['at-gate', 'merged']);

    await workspace.gates.approve((await workspace.gates.list())[0]!.id);
    assert.equal((await workspace.runs.resumeIfIdle(session, options))?.status, 'completed');
  });
});
