import assert from 'node:assert/strict';
import fs from 'node:fs';
import { hashOf } from '../../../../../src/extension/modules/chat/backend/events/blob';
import { closeProjects, edit, Project, write } from '../../../../support/workspace';
import { nextFork, nextSession } from './turns';

describe('artifact versions', () => {
  let project: Project;
  let first: string;
  const history = () => project.workspace.history;
  beforeEach(async () => {
    project = await Project.open();
    await project.agent(write('src/a.txt', 'one\n'), write('b.txt', 'b\n'));
    await project.flushAll();
    first = await nextSession(project);
    await project.agent(edit('src/a.txt', 'one', 'two'));
    await project.flushAll();
  });
  afterEach(closeProjects);

  it('are numbered by path across sessions, and say which were undone', async () => {
    await project.undo();
    const versions = await history().artifacts('src');
    assert.deepEqual(
      versions.map(({ path, version, hash, session, undone }) => [path, version, hash, session, undone]),
      [
        ['src/a.txt', 2, hashOf('two\n'), project.session, true],
        ['src/a.txt', 1, hashOf('one\n'), first, false],
      ],
    );
    assert.equal((await history().artifacts()).length, 3);
  });

  it('can be read and compared', async () => {
    const [two, one] = (await history().artifacts('src/a.txt')).map(({ id }) => id) as [string, string];
    assert.equal(Buffer.from(await history().artifactBytes(one)).toString(), 'one\n');
    assert.deepEqual(await history().artifactTexts(one), { path: 'src/a.txt', before: undefined, after: 'one\n' });
    assert.match(Buffer.from(await history().artifactPatch(one, two)).toString(), /^-two\n\+one\n/m);
    for (const id of ['', first, `${one}9`]) await assert.rejects(history().artifactBytes(id), { code: 'not-found' });
  });

  it('can be staged again, and then outlive the sessions that flushed them', async () => {
    const { id } = (await history().artifacts('src/a.txt'))[1]!;
    const second = await nextSession(project);
    assert.deepEqual(
      [await history().restage(id, project.session), await history().restage(id, project.session)],
      [true, false],
    );
    assert.equal(fs.readFileSync(project.file('src/a.txt'), 'utf8'), 'two\n');
    for (const session of [first, second]) await project.workspace.sessions.delete(session);
    assert.deepEqual(await history().artifacts(), []);
    await project.flushAll();
    assert.equal(fs.readFileSync(project.file('src/a.txt'), 'utf8'), 'one\n');
  });

  it('are not staged under what has become a file', async () => {
    fs.rmSync(project.file('src'), { recursive: true });
    project.save({ src: 'a file\n' });
    const { id } = (await history().artifacts('src'))[0]!;
    await assert.rejects(history().restage(id, project.session), /src is no longer a folder/);
  });

  it('of a deleted session show under the fork that inherited them, and only those', async () => {
    const parent = project.session;
    const fork = await history().fork(parent);
    await project.agent(edit('src/a.txt', 'two', 'three'));
    await project.flushAll();
    const { id: gone } = (await history().artifacts())[0]!;
    await nextFork(project, fork);
    await project.workspace.sessions.delete(parent);
    assert.deepEqual(
      (await history().artifacts('src')).map(({ session }) => session),
      [fork, first],
    );
    await assert.rejects(history().artifactBytes(gone), { code: 'not-found' });
  });
});
