import assert from 'node:assert/strict';
import { closeProjects, Project, write } from '../../../../support/workspace';
import { byHand } from '../../storage/sqlite/outsider';
import { checkpoint, decide, nextFork, nextSession, play, turn } from './turns';

describe('searching the history', () => {
  let project: Project;
  const search = (words: string, limit?: number) => project.workspace.history.search(words, { limit });
  beforeEach(async () => (project = await Project.open()));
  afterEach(closeProjects);

  it('finds prompts, responses, file names and decisions, at places where the transcript ends with them', async () => {
    const calls = [write('src/walrus.ts', ''), decide('Narwhal')];
    await play(project, 'Feed the otter', [{ text: 'A penguin!' }]);
    for (const call of calls) await turn(project, 'Next', call);
    const expected = { otter: 'prompt', penguin: 'response', walrus: 'files', narwhal: 'decision' };
    for (const [word, kind] of Object.entries(expected)) {
      const [hit, ...more] = await search(word);
      assert.deepEqual([hit!.kind, hit!.title, hit!.inConversation, more], [kind, 'Feed the otter', true, []]);
      const last = (await project.workspace.sessions.transcript(hit!.session, { before: hit!.place })).items.at(-1);
      assert.match(JSON.stringify(last), new RegExp(word, 'i'));
      assert.doesNotMatch(JSON.stringify(last), /pending/);
    }
    await assert.rejects(search('otter', 0), { code: 'invalid' });
  });

  it('marks what a restore took out, which a fork from there shows again', async () => {
    const start = await checkpoint(project);
    await turn(project, 'Feed the otter');
    await project.workspace.checkpoints.restore(start);
    const [hit] = await search('otter');
    assert.equal(hit!.inConversation, false);
    await nextFork(project, hit!.place);
    assert.deepEqual(await search('otter'), [
      { ...hit, session: project.session, title: 'Feed the otter (fork)', inConversation: true },
    ]);
  });

  it('finds under a fork what it inherited from a deleted session, and nothing else of that', async () => {
    await turn(project, 'An otter was shared');
    const point = await checkpoint(project);
    for (let count = 0; count < 3; count++) await turn(project, 'otter');
    await project.workspace.sessions.delete(await nextFork(project, point));
    for (const limit of [1, 50]) {
      assert.deepEqual(
        (await search('otter', limit)).map(({ session, snippet }) => [session, snippet]),
        [[project.session, 'An otter was shared']],
      );
    }
    await project.workspace.sessions.delete(project.session);
    assert.deepEqual(await search('otter'), []);
  });

  it('goes on without a damaged session, as the other views do', async () => {
    const fragile = project.session;
    await turn(project, 'An otter', decide('Fragile'), write('fragile.txt', 'x\n'));
    await project.flushAll();
    await nextSession(project);
    await turn(project, 'Another otter', decide('Sound'), write('sound.txt', 'x\n'));
    await project.flushAll();
    const { store } = await project.workspace.info();
    await project.workspace.close();
    await byHand(store, (db) => db.run(`UPDATE records SET data = '0' WHERE stream = ? AND position > 1`, fragile));
    await project.reopen();

    const { history } = project.workspace;
    const views = [await search('otter'), await history.decisions(), await history.artifacts()];
    assert.deepEqual(
      views.map((view) => view.map(({ title }) => title)),
      [['Another otter'], ['Another otter'], ['Another otter']],
    );
    assert.equal((await history.why('sound.txt', 1)).author, 'agent');
  });
});
