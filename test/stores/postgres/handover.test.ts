import assert from 'node:assert/strict';
import { openWorkspace } from '../../../src/extension/modules/chat/backend/workspace/open-workspace';
import { call, cleanUp, lines, never, Project } from '../../cli/project';
import { makeFolder } from '../../support/folders';
import { eventually } from '../../support/workspace';
import { useDatabase } from './database';

describe('two machines with one PostgreSQL store', () => {
  const database = useDatabase();
  afterEach(cleanUp);

  it('hand a half-reviewed session over, and leave an interrupted flush to the one that began it', async () => {
    const before = { 'a.txt': lines };
    const [first, second] = [new Project(before), new Project(before)];
    const steps = [
      { calls: [call.read('a.txt')] },
      { calls: [call.edit('a.txt', 'line 2\n', 'two\n'), call.edit('a.txt', 'line 19', 'nineteen')] },
      { text: 'Thinking hard.', hold: never },
      { calls: [call.write('b.txt', 'b\n')] },
    ];
    const { server, options } = await first.model((_, index) => steps[index] ?? { text: 'All done.' });
    const model = { model: server.access() };
    // The first machine is the CLI, in processes of its own. The second is this process.
    const proxy = await database.proxy();
    const onFirst = { process: true, env: { GREENROOM_STORE: proxy.route(database.url()) } };
    const query = { kind: 'at', path: second.folder, home: makeFolder() } as const;
    const { sessions, runs, review, flushes } = database.keep(await openWorkspace({ query, store: database.url() }));

    const running = await first.spawn(['run', 'Change things', ...options], onFirst);
    await running.printed('Thinking hard.');
    const session = await sessions.find();
    const hunks = async () => (await review.get(session)).files[0].hunks;
    await first.run(['accept', '--hunk', (await hunks())[0].id], 0, onFirst);
    assert.equal((await sessions.get(session)).status, 'running');
    await assert.rejects(runs.resume(session, model), { code: 'busy' });

    running.child.kill('SIGKILL');
    await eventually(async () => (await sessions.get(session)).status === 'interrupted');
    const mine = lines.replace('line 10', 'my own line');
    second.write({ 'a.txt': mine });
    assert.equal((await runs.resume(session, model)).status, 'completed');
    const [two, nineteen] = await hunks();
    assert.deepEqual([two.state, nineteen.state], ['accepted', 'pending']);
    await review.reject(session, { hunks: [nineteen.id] });
    await flushes.flush(session);
    const flushed = { 'a.txt': mine.replace('line 2\n', 'two\n') };
    assert.deepEqual([first.tree(), second.tree()], [before, flushed]);

    const written = proxy.failAt('flush-committed', 'before', { stayDown: true });
    const flushing = await first.spawn(['flush', '--all'], onFirst);
    await written;
    flushing.child.kill('SIGKILL');
    await flushing.ended;
    proxy.isDown = false;
    await assert.rejects(flushes.flush(session), { code: 'busy', message: /Another checkout began a flush/ });
    assert.match((await first.run(['status'], 0, onFirst)).stderr, /An interrupted flush was finished/);
    await assert.rejects(flushes.undo(session), { code: 'refused', message: /another checkout's files/ });
    assert.deepEqual([first.tree(), second.tree()], [{ ...before, 'b.txt': 'b\n' }, flushed]);
  });
});
