import assert from 'node:assert/strict';
import { dirname, join } from 'node:path';
import type { AgentInputItem } from '@openai/agents-core';
import { locateWorkspace } from '../../../src/extension/modules/chat/backend/registry/registry';
import { examine } from '../../../src/extension/modules/chat/backend/storage/sqlite/repair';
import { SqlitePersistence } from '../../../src/library';
import { GreenroomSession } from '../../../src/library/openai-agents';
import { makeFolder } from '../../support/folders';
import { closeProjects, Project, serveModel } from '../../support/workspace';
import { byHand } from '../backend/storage/sqlite/outsider';

const items: AgentInputItem[] = [
  { role: 'user', content: [{ type: 'input_text', text: 'Refund the walrus' }] },
  { type: 'reasoning', content: [] },
  { type: 'function_call', callId: 'c1', name: 'refund', arguments: '{"order":17}' },
  {
    type: 'function_call_result',
    callId: 'c1',
    name: 'refund',
    status: 'completed',
    output: { type: 'text', text: 'Sent.' },
  },
  { role: 'assistant', status: 'completed', content: [{ type: 'output_text', text: 'The narwhal has it.' }] },
];

const storeOf = async (project: Project) => (await locateWorkspace(project.query)).store;

async function hits(project: Project, words: string) {
  return (await project.workspace.history.search(words)).map(({ kind, title }) => `${kind} in ${title}`);
}

describe("another program's session in a workspace", () => {
  const home = process.env.GREENROOM_HOME;
  let project: Project;
  let theirs: GreenroomSession;
  let id: string;

  beforeEach(async () => {
    project = await Project.open();
    process.env.GREENROOM_HOME = project.query.home;
    theirs = await GreenroomSession.open({ workspace: project.folder }, 'refund-17');
    await theirs.addItems(items);
    id = (await project.workspace.sessions.list())[0]!.id;
  });
  afterEach(async () => {
    if (home === undefined) delete process.env.GREENROOM_HOME;
    else process.env.GREENROOM_HOME = home;
    await theirs.close();
    await closeProjects();
  });

  it('is listed with its source, reads as a transcript, is found by search, and can be renamed and deleted', async () => {
    const { sessions } = project.workspace;
    const { title, source, resumable } = await sessions.get(id);
    assert.deepEqual([title, source, resumable], ['Refund the walrus', 'OpenAI Agents SDK', false]);
    assert.deepEqual(
      (await sessions.transcript(id)).items.map((item) =>
        item.kind === 'tool'
          ? `${item.name} ${item.subject} ${item.state} ${item.output}`
          : `${item.kind}: ${item.text}`,
      ),
      ['user: Refund the walrus', 'refund {"order":17} done Sent.', 'assistant: The narwhal has it.'],
    );
    const last = await sessions.transcript(id, { limit: 1 });
    assert.deepEqual(
      [last.items.length, (await sessions.transcript(id, { before: last.earlier })).items.length],
      [1, 2],
    );

    await sessions.rename(id, 'Refunds');
    await theirs.addItems([{ role: 'user', content: 'And the narwhal?' }]);
    assert.deepEqual((await hits(project, 'narwhal')).sort(), ['prompt in Refunds', 'response in Refunds']);

    await sessions.delete(id);
    assert.deepEqual([await theirs.getItems(), await hits(project, 'narwhal')], [[], []]);
    await theirs.addItems(items);
    await theirs.addItems(items);
    assert.equal((await sessions.get(id)).title, 'Refund the walrus');
  });

  it('is refused on the memory store, which would keep nothing', async () => {
    process.env.GREENROOM_STORE = 'memory';
    const opening = GreenroomSession.open({ workspace: project.folder }, 'refund-17');
    await assert.rejects(
      opening.finally(() => delete process.env.GREENROOM_STORE),
      { code: 'refused', message: /memory store/ },
    );
  });

  it('is never run, forked, checkpointed, cleaned up or taken for the latest session', async () => {
    const { sessions, runs, history, checkpoints, upkeep } = project.workspace;
    const server = await serveModel([{ text: 'Hello.' }]);
    const refusal = { code: 'refused', message: /belongs to another program/ };
    await assert.rejects(runs.send(id, { text: 'Go on.' }, { model: server.access() }), refusal);
    await assert.rejects(history.fork(id), refusal);
    await assert.rejects(checkpoints.create(id, 'Here'), refusal);
    assert.equal(await sessions.find(), project.session);
    await upkeep.cleanUp('job', await upkeep.previewCleanup({ olderThanDays: 0 }));
    assert.deepEqual([await theirs.getItems(), server.requests], [items, []]);
  });

  it('stays whole and searchable through an export, an import and a repair, as does a saved state', async () => {
    const state = { notes: ['x'.repeat(500)] };
    const states = await SqlitePersistence.open(dirname(await storeOf(project)));
    await states.saveSession('state', { notes: [...state.notes, 'dropped'] });
    await states.saveSession('state', state);
    await states.close();
    const archive = join(makeFolder(), 'all.greenroom');
    await project.workspace.upkeep.exportArchive('job', archive);

    const other = await Project.open();
    await other.workspace.upkeep.importArchive('job', archive);
    assert.deepEqual(await hits(other, 'walrus'), ['prompt in Refund the walrus']);
    const file = await storeOf(other);
    await byHand(file, (db) => db.script(`UPDATE records SET data = '0' WHERE stream = '${other.session}'`));
    assert.ok((await examine(file)).keptAside);
    await other.reopen();
    assert.deepEqual(await hits(other, 'walrus'), ['prompt in Refund the walrus']);

    const copy = await GreenroomSession.open(dirname(file), 'refund-17');
    const copied = await SqlitePersistence.open(dirname(file));
    assert.deepEqual([await copy.getItems(), await copied.loadSession('state')], [items, state]);
    await Promise.all([copy.close(), copied.close()]);
  });
});
