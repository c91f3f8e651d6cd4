import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import type { SessionEvent } from '../../../src/extension/modules/chat/backend/events/events';
import { locateWorkspace } from '../../../src/extension/modules/chat/backend/registry/registry';
import { deleteSession, forkSession } from '../../../src/extension/modules/chat/backend/storage/forks';
import { MCPStateAdapter } from '../../../src/extension/modules/chat/backend/storage/mcp/mcp-state-adapter';
import type { Graph } from '../../../src/extension/modules/chat/backend/storage/mcp/mappings';
import { SessionLog } from '../../../src/extension/modules/chat/backend/storage/session-log';
import { assembleWorkspace } from '../../../src/extension/modules/chat/backend/workspace/open-workspace';
import { makeFolder, readTree } from '../../support/folders';
import { closeProjects, eventually, serveModel, write, type Call } from '../../support/workspace';
import { namespaceOf, servers, tapped } from './servers';

const mix = { logs: 'redis', decisions: 'memory' } as const;
const choice = { title: 'Money', choice: 'Whole cents', reasoning: 'Floats drift', alternatives: ['Decimals'] };
const decided: SessionEvent = { type: 'decision-recorded', ...choice };
const rejected = (path: string): SessionEvent => ({
  type: 'hunks-decided',
  decision: 'reject',
  hunks: [{ path, id: 'h', line: 3 }],
  reason: 'Too clever',
  by: 'ada',
});

export function graphTests() {
  let folder: string;
  beforeEach(() => void (folder = makeFolder()));
  afterEach(closeProjects);

  /** What another assistant finds, without the namespace and the dates. */
  async function found(query = ':') {
    const { entities, relations }: Graph = await servers.ask('memory', 'search_nodes', { query });
    return [
      ...entities.map(({ name, observations }) =>
        [name, ...observations.filter((f) => !f.startsWith('Date'))].join(' | '),
      ),
      ...relations.map(({ from, relationType, to }) => `${from} ${relationType} ${to}`),
    ].map((line) => line.replaceAll(`${namespaceOf(folder)}:`, ''));
  }

  async function withLog(work: (log: SessionLog) => Promise<unknown>, via = servers.shared) {
    const store = await MCPStateAdapter.open(servers.config(folder, mix), folder, via);
    await work(new SessionLog(store)).finally(() => store.close());
  }

  const create = (log: SessionLog, id: string, ...more: SessionEvent[]) =>
    log.create({ type: 'session-created', title: id }, { id, more });

  it('runs, reviews and flushes a session on the memory server alone, where a search finds only its decision', async () => {
    const project = makeFolder({ 'cart.txt': 'old\n' });
    const location = await locateWorkspace({ kind: 'at', path: project, home: makeFolder() });
    const store = await servers.open(folder, {}, servers.shared, { memory: servers.entries.memory });
    const workspace = await assembleWorkspace({ location, store, host: {} });
    const steps = [
      { calls: [{ tool: 'record_decision', args: choice }, write('price.txt', '100\n')] },
      { text: 'Done.' },
    ];
    const model = (await serveModel(() => steps.shift()!)).access();
    const session = await workspace.sessions.create();
    await workspace.runs.send(session, { text: 'Price the cart' }, { model });
    assert.deepEqual(readTree(project), { 'cart.txt': 'old\n' });
    await workspace.review.accept(session, { all: true });
    await workspace.flushes.flush(session);
    assert.deepEqual(readTree(project), { 'cart.txt': 'old\n', 'price.txt': '100\n' });
    await workspace.close();

    const lines = (await found('e')).map((line) => line.replaceAll(session, 'S').replace(/S-\d+/, 'D'));
    assert.deepEqual(lines.sort(), [
      'decision:D concerns file:price.txt',
      'decision:D was made in session:S',
      'decision:D | Decision: Money | Choice: Whole cents | Reasoning: Floats drift | Alternative: Decimals',
      'file:price.txt | Path: price.txt',
      'session:S | Title: Price the cart',
    ]);
  });

  it("links an MCP client's decision to the files that it changes, before or after", async () => {
    const location = await locateWorkspace({ kind: 'at', path: makeFolder(), home: makeFolder() });
    const store = await MCPStateAdapter.open(servers.config(folder, mix), folder, servers.shared);
    const workspace = await assembleWorkspace({ location, store, host: {} });
    const session = await workspace.guests.open('client');
    const make = ({ tool, args }: Call) => workspace.guests.call(session, { guest: 'client', tool, input: args });
    const linked = async () =>
      (await found()).flatMap((line) => /^decision:.* concerns file:(.*)/.exec(line)?.[1] ?? []);

    await make(write('before.txt', '1\n'));
    await make({ tool: 'record_decision', args: choice });
    await eventually(async () => (await linked()).length > 0);
    await make(write('after.txt', '2\n'));
    await workspace.close();
    assert.deepEqual((await linked()).sort(), ['after.txt', 'before.txt']);
  });

  it("tells of a person's rejections and answers, follows a new title, and is the same when built again", async () => {
    await withLog(async (log) => {
      await create(log, 'quiet');
      const gate = { type: 'gate-opened', kind: 'command', subject: 'make deploy', hash: 'h' } as const;
      await create(log, 's', rejected('a.ts'), gate);
      await log.append('s', { type: 'gate-answered', gate: 3, hash: 'h', approved: false, by: 'ada' });
    });
    await withLog((log) => log.append('s', { type: 'session-renamed', title: 'Cart' }));
    const expected = [
      'decision:s-2 concerns file:a.ts',
      'decision:s-2 was made in session:s',
      'decision:s-2 | Rejected: the changes at a.ts:3 | Reason: Too clever | By: ada',
      'decision:s-4 was made in session:s',
      'decision:s-4 | Denied: make deploy | By: ada',
      'file:a.ts | Path: a.ts',
      'session:s | Title: Cart',
    ];
    assert.deepEqual((await found()).sort(), expected);
    fs.rmSync(
      path.join(
        folder,
        fs.readdirSync(folder).find((name) => name.endsWith('.graph'))!,
      ),
    );
    await withLog(async () => {});
    assert.deepEqual((await found()).sort(), expected);
  });

  it('drops a rejection that is undone, in its own turn or a later one', async () => {
    const step: SessionEvent = { type: 'review-step', kind: 'reject', what: 'rejecting', events: 1 };
    const undo = (step: number): SessionEvent => ({ type: 'review-step-undone', step, rejected: 1 });
    const turn: SessionEvent = { type: 'messages-sent', messages: [{ from: 'user', parts: [], attachments: [] }] };
    await withLog((log) => create(log, 's', step, rejected('kept'), step, rejected('early'), turn));
    assert.ok((await found()).includes('decision:s-5 concerns file:early'));
    await withLog((log) => log.append('s', undo(4), step, rejected('late'), undo(8)));
    assert.deepEqual((await found()).sort(), [
      'decision:s-3 concerns file:kept',
      'decision:s-3 was made in session:s',
      'decision:s-3 | Rejected: the changes at kept:3 | Reason: Too clever | By: ada',
      'file:kept | Path: kept',
      'session:s | Title: s',
    ]);
  });

  it('saves while the memory server fails, says so on closing, and catches up when it is next opened', async () => {
    const failingAt = (failing: string) =>
      tapped(servers.shared, ({ tool }, pass) => (tool === failing ? Promise.reject(new Error('it stopped')) : pass()));
    const behind = { code: 'io', message: /^The history is saved, but .* "memory" .* it stopped/ };
    await assert.rejects(
      withLog((log) => create(log, 's', decided), failingAt('create_entities')),
      behind,
    );
    assert.deepEqual(await found(), []);
    await withLog(async () => {});
    assert.equal((await found()).length, 3);

    await assert.rejects(
      withLog((log) => deleteSession(log, 's'), failingAt('delete_entities')),
      behind,
    );
    await withLog(async () => {});
    assert.deepEqual(await servers.ask('memory', 'read_graph'), { entities: [], relations: [] });
  });

  it('removes a deleted session, even one that a fork needs, and leaves what others have or link to', async () => {
    const name = (rest: string) => `${namespaceOf(folder)}:${rest}`;
    const entities = ['Ada', name('file:theirs')].map((name) => ({ name, entityType: 'x', observations: ['Note: 1'] }));
    await servers.ask('memory', 'create_entities', { entities });
    const relations = [{ from: 'Ada', to: name('file:linked'), relationType: 'owns' }];
    await servers.ask('memory', 'create_relations', { relations });
    await withLog(async (log) => {
      await create(log, 'going', ...['own', 'shared', 'linked', 'theirs'].map(rejected));
      await create(log, 'staying', rejected('shared'));
      await forkSession(log, { session: 'going', position: 1 }, 'fork', {
        work: (await log.stateAt('going', 1)).work,
        blobs: [],
      });
    });
    await withLog((log) => deleteSession(log, 'going'));
    assert.deepEqual((await found()).map((line) => line.split(' | ')[0]).sort(), [
      'Ada',
      'Ada owns file:linked',
      'decision:staying-2',
      'decision:staying-2 concerns file:shared',
      'decision:staying-2 was made in session:staying',
      'file:linked',
      'file:shared',
      'file:theirs',
      'session:staying',
    ]);
  });
}
