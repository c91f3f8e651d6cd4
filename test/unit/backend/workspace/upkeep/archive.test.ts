import assert from 'node:assert/strict';
import fs from 'node:fs';
import { dirname, join } from 'node:path';
import fc from 'fast-check';
import { hashOf } from '../../../../../src/extension/modules/chat/backend/events/blob';
import { openSqliteStore } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { makeFolder } from '../../../../support/folders';
import { closeProjects, command, lines, Project, read, serveModel, write } from '../../../../support/workspace';
import { archiveOf, changes, elsewhere, exported, ids, importing, newFile, tree } from './archives';

/** An archive whose second session has these events. */
function crafted(events: object[], { id = 'bbbbbbbbbbbb', version = 1, blob = '' } = {}) {
  const created = { type: 'session-created' };
  return archiveOf(
    [
      ['aaaaaaaaaaaa', [created]],
      [id, [created, ...events]],
    ],
    { version, blob },
  );
}

function changed(file: string, change: (bytes: Buffer) => Buffer) {
  const copy = newFile();
  fs.writeFileSync(copy, change(fs.readFileSync(file)));
  return copy;
}

describe('archives', () => {
  afterEach(closeProjects);

  it('carry a half-done review, checkpoints and searchable text to another path', async () => {
    const here = await Project.open(tree);
    await here.agent(read('a.txt'), write('a.txt', lines(30, { 2: 'two', 28: 'twenty-eight' })));
    await here.accept((await here.hunks())[0].id);
    const there = await elsewhere(here);
    const file = await exported(here);

    assert.deepEqual([await changes(there, file), await changes(there, file)], [['added'], ['unchanged']]);
    assert.deepEqual(await changes(here, file), ['unchanged']);
    assert.deepEqual([await there.review(), await there.transcript()], [await here.review(), await here.transcript()]);
    assert.deepEqual(
      await there.workspace.checkpoints.list(here.session),
      await here.workspace.checkpoints.list(here.session),
    );
    assert.equal((await there.workspace.history.search('done')).length, 1);
    assert.deepEqual((await there.view()).model?.baseUrl, undefined);
    await there.flush();
    assert.equal(fs.readFileSync(there.file('a.txt'), 'utf8'), lines(30, { 2: 'two' }));
  });

  it('are equal after export, import and export, whatever the history', async () => {
    const actions = {
      stage: (p: Project, text: string) => p.attempt([read('a.txt'), write('a.txt', text)]),
      flush: (p: Project) => p.flushAll(),
      rename: (p: Project, text: string) => p.workspace.sessions.rename(p.session, `A ${text}`),
      restore: async ({ workspace: { checkpoints }, session }: Project) =>
        checkpoints.restore(await checkpoints.create(session)),
      fork: async (p: Project) => (p.session = await p.workspace.history.fork(p.session)),
      replace: async (p: Project) => {
        const parent = p.session;
        await actions.fork(p);
        await p.workspace.sessions.delete(parent);
      },
    };
    const step = fc.tuple(fc.constantFrom(...Object.keys(actions)), fc.string({ unit: 'grapheme' }));
    const property = fc.asyncProperty(fc.array(step, { minLength: 3, maxLength: 8 }), async (steps) => {
      const [here, there] = [await Project.open(tree), await elsewhere()];
      for (const [name, text] of steps) await actions[name as keyof typeof actions](here, text);
      const file = await exported(here);
      await importing(there, file);
      assert.deepEqual(fs.readFileSync(await exported(there)), fs.readFileSync(file));
      await closeProjects();
    });
    await fc.assert(property, { seed: 5, numRuns: 8, endOnFailure: true });
  });

  it('extend a session, and bring in diverged history as a separate one, once, with its fork', async () => {
    const here = await Project.open(tree);
    const there = await elsewhere(here);
    await importing(there, await exported(here));
    await here.agent(write('b.txt', 'b'));
    assert.deepEqual(await changes(there, await exported(here)), ['extended']);

    await there.agent(write('theirs.txt', 'theirs'));
    await here.agent(write('ours.txt', 'ours'));
    const fork = await here.workspace.history.fork(here.session);
    const file = await exported(here);
    const { sessions, notices } = await importing(there, file);
    assert.equal(sessions[0].divergedFrom, here.session);
    assert.match(notices.join(), /diverged/);
    assert.deepEqual(await there.changes(), ['added b.txt', 'added theirs.txt']);
    assert.equal((await there.workspace.sessions.get(fork)).parent, sessions[0].id);
    assert.deepEqual(await changes(there, file), ['unchanged', 'unchanged']);
  });

  it("of a fork hold its parent only up to the fork, and a later archive adds the parent's rest", async () => {
    const here = await Project.open(tree);
    await here.agent(write('before.txt', 'b'));
    const fork = await here.workspace.history.fork(here.session);
    await here.agent(write('after.txt', 'a'));
    const there = await elsewhere(here);
    await importing(there, await exported(here, fork));
    assert.deepEqual(await there.changes(), ['added before.txt']);
    assert.deepEqual(await changes(there, await exported(here)), ['extended', 'unchanged']);
  });

  it('hold of a deleted session only what its fork needs, and keep it out of sight', async () => {
    const here = await Project.open(tree);
    await here.agent(write('shared.txt', 'x'));
    const fork = await here.workspace.history.fork(here.session);
    await here.agent(write('wombat.txt', 'x'));
    await here.workspace.sessions.delete(here.session);
    const [file, there] = [await exported(here), await elsewhere()];

    assert.deepEqual(
      [await changes(there, file), await changes(there, file), await changes(here, file)],
      [['added'], ['unchanged'], ['unchanged']],
    );
    there.session = fork;
    assert.deepEqual([await ids(there), await there.changes()], [[fork], ['added shared.txt']]);
    assert.ok(!fs.readFileSync((await there.workspace.info()).store).includes('wombat'));
    assert.deepEqual(fs.readFileSync(await exported(there)), fs.readFileSync(file));
  });

  it('leave a session alone while it runs', async () => {
    const here = await Project.open(tree);
    const there = await elsewhere(here);
    await importing(there, await exported(here));
    await here.agent(write('b.txt', 'x'));
    const file = await exported(here);
    const store = await openSqliteStore((await there.workspace.info()).store);
    await store.lease(`run-${here.session}`);
    await assert.rejects(
      importing(there, file).finally(() => store.close()),
      { code: 'busy' },
    );
    assert.deepEqual(await there.changes(), []);
  });

  it('carry no approval and no permission to run a command', async () => {
    const here = await Project.open(tree);
    const server = await serveModel([{ calls: [command('echo hello', { outside_sandbox: true })] }]);
    await here.workspace.runs.send(here.session, { text: 'Go.' }, { model: server.access() });
    await here.workspace.gates.approve((await here.view()).gate!.id, { always: true });
    const there = await elsewhere(here);
    await importing(there, await exported(here));
    assert.deepEqual(await there.workspace.gates.allowed(), []);
    assert.equal((await there.workspace.runs.resume(here.session, { model: server.access() })).status, 'waiting');
  });

  it('carry no flush that could be undone, but one whose reversal can be staged', async () => {
    const here = await Project.open(tree);
    const before = await here.workspace.checkpoints.create(here.session);
    await here.agent(read('a.txt'), write('a.txt', 'new\n'));
    await here.flushAll();
    const [file, there] = [await exported(here), await elsewhere(here)];
    there.save({ 'a.txt': 'new\n' });
    assert.deepEqual([await changes(there, file), await changes(here, file)], [['added'], ['unchanged']]);

    assert.deepEqual([(await there.view()).undoable, (await here.view()).undoable], [false, true]);
    await assert.rejects(there.undo(), /undo/);
    await there.workspace.checkpoints.restore(before);
    await there.workspace.history.stageReversal(before);
    assert.deepEqual([await there.staged('a.txt'), there.tree()], [tree['a.txt'], { 'a.txt': 'new\n' }]);
    await there.flushAll();
    await there.undo();
  });

  it('are refused with nothing imported if they are cut, corrupt, oversized, newer or unsafe', async () => {
    const sound = crafted([]);
    const staging = (path: string) => {
      const entry = { path, base: null, accepted: null, staged: null, acceptedHunks: [], pendingHunks: [] };
      return crafted([{ type: 'overlay-changed', entries: [entry] }]);
    };
    const flush = { type: 'flush-started', id: '0123456789ab', undo: false, steps: [], entries: [] };
    const bomb = changed(sound, (bytes) => {
      bytes.writeUInt32BE(2 ** 31, bytes.indexOf('\n') + 6);
      bytes.write(hashOf(bytes.subarray(0, -32)), bytes.length - 32, 'hex');
      return bytes;
    });
    const paths = ['../x', 'a/../../x', '/etc/x', 'C:\\x', 'a\\..\\..\\x', '.git/hooks/x', 'a/.GIT./x', ''];
    const cases: [string, RegExp][] = [
      [changed(sound, (bytes) => bytes.subarray(0, -40)), /cut short/],
      [changed(sound, (bytes) => bytes.fill(0, 50, 52)), /corrupt/],
      [changed(sound, (bytes) => bytes.subarray(0, 0)), /not a Greenroom archive/],
      [changed(sound, (bytes) => bytes.fill('9', 18, 19)), /newer/],
      [crafted([], { version: 99 }), /newer/],
      [bomb, /too large/],
      [crafted([], { id: '../../x' }), /heading of a stream/],
      [crafted([], { blob: 'unasked for' }), /does not match its hash/],
      [crafted([{ type: 'session-renamed' }]), /is not valid/],
      [crafted([{ type: 'call-finished', callId: 'a', failed: false, changed: [] }]), /is not valid/],
      [crafted([{ type: 'task-started', task: 1, worker: '../x' }]), /bad session id/],
      [crafted([{ type: 'task-started', task: 1, worker: 'aaaaaaaaaaaa' }]), /another session as its agent/],
      [crafted([{ type: 'real-files-changed', id: 'a', paths: [], lost: ['../x'] }]), /has the path/],
      [crafted([flush]), /never ends/],
      [crafted([{ ...flush, id: '../x' }]), /bad flush id/],
      [crafted([{ type: 'gate-opened', kind: 'command', subject: 'ls', hash: hashOf('other') }]), /misstates/],
      [crafted([{ type: 'output-dropped', from: { session: 'cccccccccccc', position: 1 } }]), /does not hold/],
      ...paths.map((path): [string, RegExp] => [staging(path), /has the path/]),
    ];
    const there = await elsewhere();
    for (const [file, message] of cases) await assert.rejects(importing(there, file), { message });
    assert.deepEqual(await ids(there), []);
    assert.deepEqual(await changes(there, sound), ['added', 'added']);
  });

  it("do not take the path of a graph's task for a file's", async () => {
    const writes = { namespace: '', checkpoint: '1', greatest: '1', task: 'a', path: '', writes: [] };
    assert.deepEqual(await changes(await elsewhere(), crafted([{ type: 'thread-writes', ...writes }])), [
      'added',
      'added',
    ]);
  });

  it('of a single folder are refused by a multi-root workspace', async () => {
    const roots = await Project.open({ 'one/a': '', 'two/b': '' }, ['one', 'two']);
    await assert.rejects(importing(roots, crafted([])), /Open that folder alone/);
  });

  it('replace a file once the user has agreed, but never a folder', async () => {
    const [here, file] = [await Project.open(tree), newFile()];
    const { upkeep } = here.workspace;
    fs.writeFileSync(file, 'older');

    await upkeep.exportArchive('job', file, undefined, { replace: true });

    assert.deepEqual(fs.readFileSync(file), fs.readFileSync(await exported(here)));
    await assert.rejects(upkeep.exportArchive('job', dirname(file), undefined, { replace: true }), /it exists/);
  });

  it('replace no file unasked, and leave nothing when cancelled', async () => {
    const here = await Project.open(tree);
    const { upkeep } = here.workspace;
    await assert.rejects(upkeep.exportArchive('job', here.file('a.txt')), /it exists/);
    const file = newFile();
    for (const start of [() => upkeep.exportArchive('job', file), () => upkeep.importArchive('job', crafted([]))]) {
      await Promise.all([assert.rejects(start(), /cancelled/), upkeep.cancel('job')]);
    }
    assert.deepEqual([fs.readdirSync(dirname(file)), await ids(here)], [[], [here.session]]);
    assert.ok(here.events.some(({ type }) => type === 'progress'));
  });
});

describe('the readable export', () => {
  afterEach(closeProjects);

  it('writes a transcript under a safe name, and the JSON files', async () => {
    const here = await Project.open(tree);
    await here.agent(write('b.txt', 'b'));
    await here.flushAll();
    await here.workspace.sessions.rename(here.session, '../CON: a*b?');
    const { path } = await here.workspace.upkeep.exportReadable('job', join(makeFolder(), 'out'));
    const text = (name: string) => fs.readFileSync(join(path, name), 'utf8');
    assert.match(text(`transcripts/con-a-b-${here.session}.md`), /Go on\.[^]*b\.txt[^]*Done\./);
    assert.match(text('artifacts/registry.json'), /"path": "b.txt"/);
    assert.match(text('state/current.json'), /"status": "completed"/);
    assert.deepEqual(['config.json', 'decisions/approvals.json'].map(text), ['{}\n', '[]\n']);
  });
});
