import assert from 'node:assert/strict';
import fs from 'node:fs';
import { openMemoryStore } from '../../../../src/extension/modules/chat/backend/storage/memory-store';
import { examine } from '../../../../src/extension/modules/chat/backend/storage/sqlite/repair';
import { copyHistory } from '../../../../src/extension/modules/chat/backend/workspace/stores/copy-history';
import { closeProjects, command, edit, node, Project } from '../../../support/workspace';
import { noise } from '../storage/appends';
import { withStore } from '../storage/sqlite/workload';
import { elsewhere, exported, importing } from './upkeep/archives';

describe('what is stored of a large file', () => {
  const original = Array.from({ length: 1000 }, (_, n) => `<${n}> ${noise(`${n}`, 1500).toString('base64')}\n`).join(
    '',
  );
  /** Less than two copies, as a copy compresses to three quarters. */
  const oneCopy = original.length * 1.2;
  const storeBytes = async ({ workspace }: Project) => (await workspace.upkeep.previewCleanup({})).storeBytes;
  let project: Project;

  const change = (n: number) => project.agent(edit('big.txt', `<${n}>`, `[${n}]`));
  const changed = (...numbers: number[]) => numbers.reduce((text, n) => text.replace(`<${n}>`, `[${n}]`), original);

  beforeEach(async () => {
    project = await Project.open({ 'big.txt': original });
    await change(1);
  });
  afterEach(closeProjects);

  it("grows by under 2% for an edit, a command's change, a merged save, a flush and another session's edit", async () => {
    const steps: Record<string, () => Promise<unknown>> = {
      edit: () => change(900),
      command: () =>
        project.attempt([command(node("require('fs').appendFileSync('big.txt', 'end')"))], { allowedCommands: 'all' }),
      async save() {
        project.save({ 'big.txt': changed(500) });
        await change(700);
      },
      async flush() {
        await project.accept((await project.hunks())[1].id);
        await project.flush();
      },
      undo: () => project.undo(),
      async session() {
        await project.flushAll();
        project.session = await project.workspace.sessions.create();
        await change(300);
      },
    };
    for (const [name, step] of Object.entries(steps)) {
      const before = await storeBytes(project);
      await step();
      const added = (await storeBytes(project)) - before;
      assert.ok(added < 0.02 * original.length, `${name} added ${added} bytes`);
    }
    assert.ok((await project.staged('big.txt')) === `${changed(1, 900, 500, 700, 300)}end`);
  });

  it('can be undone after the session that stored its base is cleaned up', async () => {
    const { sessions, history, upkeep } = project.workspace;
    const first = project.session;
    await project.flushAll();
    project.session = await sessions.create();
    await change(2);
    project.session = await history.fork(project.session);
    await change(3);
    await project.flushAll();
    await sessions.pin(project.session, true);
    const removed = await upkeep.cleanUp('job', await upkeep.previewCleanup({ olderThanDays: 0 }));
    assert.deepEqual(
      removed.sessions.map(({ id }) => id),
      [first],
    );
    assert.deepEqual(await examine((await project.workspace.info()).store), { problems: [] });
    await project.undo();
    assert.ok(fs.readFileSync(project.file('big.txt'), 'utf8') === changed(1));
  });

  it('stays one copy through an export and an import, and through a move to another store', async () => {
    for (const n of [2, 3, 999]) await change(n);
    const other = await elsewhere(project);
    other.save({ 'big.txt': original });
    await importing(other, await exported(project));
    assert.ok((await other.staged('big.txt')) === changed(1, 2, 3, 999));
    assert.ok((await storeBytes(other)) < oneCopy);

    const [{ store }, target] = [await project.workspace.info(), openMemoryStore()];
    await withStore(store, (source) => copyHistory(source, target, store));
    assert.ok((await target.usage()).bytes < oneCopy);
  });
});
