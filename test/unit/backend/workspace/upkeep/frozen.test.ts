import assert from 'node:assert/strict';
import fs from 'node:fs';
import { join } from 'node:path';
import { eventSchema } from '../../../../../src/extension/modules/chat/backend/events/events';
import { eventVersion } from '../../../../../src/extension/modules/chat/backend/events/versions';
import { examine } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/repair';
import { makeFolder } from '../../../../support/folders';
import { contentsOf, frozen, frozenVersions } from '../../../../support/frozen';
import { projectWith } from '../../../../support/shown-history';
import { closeProjects, Project } from '../../../../support/workspace';
import { withStore } from '../../storage/sqlite/workload';

async function checkIsWhole(project: Project) {
  const { sessions, history, checkpoints, upkeep, tasks } = project.workspace;
  const listed = (await sessions.list()).filter(({ title }) => ['Fork', 'Hive', 'Sample'].includes(title));
  assert.deepEqual(listed.map(({ title, status }) => `${title}: ${status}`).sort(), [
    'Fork: idle',
    'Hive: waiting',
    'Sample: waiting',
  ]);
  project.session = listed.find(({ title }) => title === 'Sample')!.id;
  assert.deepEqual(
    (await project.hunks()).map(({ state }) => state),
    ['accepted', 'pending'],
  );
  assert.equal(await project.staged('pending.txt'), 'pending\n');
  assert.ok((await checkpoints.list(project.session)).some(({ label }) => label === 'Flushed'));
  const flushed = (await history.artifacts()).find(({ path }) => path === 'flushed.txt')!;
  assert.equal(Buffer.from(await history.artifactBytes(flushed.id)).toString(), 'flushed\n');
  assert.notDeepEqual(await history.search('lighthouse'), []);
  const job = listed.find(({ title }) => title === 'Hive')!.id;
  assert.deepEqual(
    (await tasks.list(job)).map(({ status }) => status),
    ['completed', 'in-progress'],
  );
  assert.deepEqual(
    (await tasks.locks(job)).map(({ path }) => path),
    ['task-2.txt'],
  );
  assert.match(await tasks.card(job, '2'), /Plain text[^]*\+task 2/);
  // An export reads every record and every blob.
  await upkeep.exportArchive('job', join(makeFolder(), 'again.greenroom'));
}

describe('the frozen fixtures', () => {
  afterEach(closeProjects);

  // The other stores' samples are compared with the SQLite one, record by record.
  for (const source of ['store.sqlite', 'archive.greenroom']) {
    it(`hold every type of event in the present version's ${source}`, async () => {
      const { workspace } = await projectWith(join(frozen, `v${eventVersion}`, source), {});
      const { store } = await workspace.info();
      const streams = await withStore(store, contentsOf);
      const stored = new Set(streams.flatMap(({ records }) => records.map(({ type }) => type)));
      const missing = eventSchema.options.map(({ shape }) => shape.type.value).filter((type) => !stored.has(type));
      assert.deepEqual(missing, [], `No frozen sample has ${missing.join(', ')}. See "An event" in CONTRIBUTING.md.`);
    });
  }

  it('are whole, and can be searched, after a repair', async () => {
    const project = await Project.open();
    const { store } = await project.workspace.info();
    await project.workspace.close();
    fs.writeFileSync(store, fs.readFileSync(join(frozen, 'v1', 'store.sqlite')).fill(0, 0, 100));
    assert.equal((await examine(store)).problems.length, 1);
    await project.reopen();
    await checkIsWhole(project);
  });

  for (const version of frozenVersions()) {
    it(`open as a store of ${version}`, async () => {
      const project = await Project.open();
      const { store } = await project.workspace.info();
      await project.workspace.close();
      fs.rmSync(`${store}.redo`, { force: true });
      fs.copyFileSync(join(frozen, version, 'store.sqlite'), store);
      await project.reopen();
      await checkIsWhole(project);
      assert.deepEqual(await examine(store), { problems: [] });
    });

    it(`recover the commit in a redo log of ${version}`, async () => {
      const store = join(makeFolder(), 'store.sqlite');
      fs.copyFileSync(join(frozen, version, 'store.sqlite'), store);
      fs.copyFileSync(join(frozen, version, 'last-commit.redo'), `${store}.redo`);
      assert.equal((await withStore(store, (opened) => opened.read('logged'))).length, 1);
    });

    it(`import as an archive of ${version}`, async () => {
      const project = await Project.open();
      await project.workspace.sessions.delete(project.session);
      await project.workspace.upkeep.importArchive('job', join(frozen, version, 'archive.greenroom'));
      await checkIsWhole(project);
    });
  }
});
