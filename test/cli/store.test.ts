import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { call, cleanUp, Project } from './project';

describe('the CLI, on a workspace and its store', () => {
  let project: Project;
  let session: string;
  beforeEach(async () => {
    project = new Project({ 'src/a.txt': 'a\n' });
    session = await project.stage(call.write('b.txt', 'b\n'));
  });
  afterEach(cleanUp);

  const sessions = async () => (await project.json(['sessions'])).map(({ id }: { id: string }) => id);

  it('follows a renamed folder, from a subfolder too, and flushes under the new name', async () => {
    fs.renameSync(project.folder, (project.folder = path.join(project.top, 'store')));
    await project.run(['flush', '--all'], 0, { cwd: 'src' });
    assert.deepEqual(project.tree(), { 'src/a.txt': 'a\n', 'b.txt': 'b\n' });
  });

  it('gives a copy the history only when it is relinked', async () => {
    const old = project.folder;
    fs.cpSync(old, (project.folder = path.join(project.top, 'copy')), { recursive: true });
    fs.rmSync(old, { recursive: true });
    assert.deepEqual(await sessions(), []);
    assert.deepEqual(
      (await project.json(['relink'])).map(({ was }: { was: string }) => was),
      [old],
    );
    await project.run(['relink', '../shop']);
    assert.deepEqual(await sessions(), [session]);
  });

  it('keeps a damaged store aside, and comes back from a backup', async () => {
    const backup = path.join(project.top, 'backup.sqlite');
    assert.deepEqual(await project.json(['backup', backup]), { file: backup });
    const { ok, store, problems } = await project.json(['doctor'], 0, { process: true });
    assert.deepEqual({ ok, problems }, { ok: true, problems: [] });

    const damaged = fs.readFileSync(store).fill(0xff, 0, 200);
    fs.writeFileSync(store, damaged);
    assert.match((await project.json(['sessions'], 1)).error.message, /doctor/);
    assert.deepEqual(fs.readFileSync(store), damaged);
    const report = await project.json(['doctor'], 1, { process: true });
    assert.ok(!report.ok && report.problems.length > 0);
    assert.deepEqual(fs.readFileSync(report.keptAside), damaged);

    await project.run(['relink', backup]);
    assert.deepEqual(await sessions(), [session]);
    assert.deepEqual(await project.staged(), ['b.txt']);
  });

  it('warns on standard error when the store has vanished', async () => {
    fs.rmSync((await project.json(['doctor'], 0, { process: true })).store);
    const { stdout, stderr } = await project.run(['sessions', '--json']);
    assert.deepEqual(JSON.parse(stdout), []);
    assert.match(stderr, /which is gone/);
  });

  it('keeps the sessions of several processes that open a new workspace at once', async () => {
    project = new Project();
    const { options } = await project.model([]);
    const made = await Promise.all(
      ['A', 'B', 'C'].map((text) => project.json(['run', text, ...options], 0, { process: true })),
    );
    assert.deepEqual((await sessions()).sort(), made.map(({ session }) => session).sort());
  });
});
