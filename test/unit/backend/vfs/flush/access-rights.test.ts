import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { makeFolder } from '../../../../support/folders';
import { skipSyncs } from '../../../../support/without-syncs';
import { closeProjects, command, edit, move, Project, remove, write } from '../../../../support/workspace';
import { faultyOperations } from './faults';

const { PATH } = process.env;
const run = (program: string, ...args: string[]) => execFileSync(program, args, { encoding: 'utf8', env: { PATH } });

function rightsOf(file: string) {
  const { mode, uid, gid } = fs.statSync(file);
  const attributes = run('getfattr', '--absolute-names', '--dump', '--match=-', '--encoding=hex', file);
  return { mode, uid, gid, attributes: attributes.split('\n').slice(1).sort() };
}

/** Closes a path to its group, opens it to one other user, and gives it an attribute with awkward bytes. */
function restrict(file: string) {
  fs.chmodSync(file, fs.statSync(file).isDirectory() ? 0o700 : 0o600);
  run('setfacl', '--modify=user:12345:rw', file);
  run('setfattr', '--name=user.origin=é', '--value=0x000a3dff', file);
  if (process.getuid?.() === 0) fs.chownSync(file, 2345, 3456);
  return rightsOf(file);
}

(process.platform === 'linux' ? describe : describe.skip)('access rights in a flush', () => {
  skipSyncs();
  afterEach(async () => {
    process.env.PATH = PATH;
    await closeProjects();
  });

  for (const hasTar of [true, false]) {
    it(`keeps an edited file's ACL and attributes, after an undo too, ${hasTar ? 'with' : 'without'} GNU tar`, async () => {
      const project = await Project.open({ key: 'old\n' });
      const rights = restrict(project.file('key'));
      const { ino } = fs.statSync(project.file('key'));
      await project.agent(edit('key', 'old', 'newer'));
      if (!hasTar) process.env.PATH = makeFolder();
      const seen = () => [fs.readFileSync(project.file('key'), 'utf8'), rightsOf(project.file('key'))];
      await project.flushAll();
      assert.deepEqual(seen(), ['newer\n', rights]);
      assert.equal(fs.statSync(project.file('key')).ino !== ino, hasTar, 'whether it was replaced by a rename');
      await project.undo();
      assert.deepEqual(seen(), ['old\n', rights]);
    });
  }

  it('takes them along with a moved file, and back', async () => {
    const project = await Project.open({ key: 'old\n' });
    const rights = restrict(project.file('key'));
    await project.agent(move('key', 'keys/main'));
    await project.flushAll();
    assert.deepEqual(rightsOf(project.file('keys/main')), rights);
    await project.undo();
    assert.deepEqual(rightsOf(project.file('key')), rights);
  });

  it('takes them along with a file that a command moved', async () => {
    const project = await Project.open({ key: 'old\n' });
    const rights = restrict(project.file('key'));
    await project.agent(command('mv key main'));
    await project.flushAll();
    assert.deepEqual(rightsOf(project.file('main')), rights);
  });

  it('keeps a folder private that commands move or make', async () => {
    const project = await Project.open({ 'keys/a': 'old\n' });
    const rights = restrict(project.file('keys'));
    await project.agent(command('mv keys parked; mkdir -m 700 made; echo new > made/b'), command('mv parked moved'));
    await project.flushAll();
    assert.deepEqual(
      [rightsOf(project.file('moved')), fs.statSync(project.file('made')).mode & 0o777],
      [rights, 0o700],
    );
  });

  it('gives them back to a deleted folder and its files at the undo, after a reload', async () => {
    const names = ['clés', `clés/${'long'.repeat(40)}`];
    const project = await Project.open({ [names[1]!]: 'old\n' });
    const rights = names.map(project.file).map(restrict);
    await project.agent(remove('clés'));
    await project.flushAll();
    await project.reopen();
    await project.undo();
    assert.deepEqual(names.map(project.file).map(rightsOf), rights);
  });

  it("lets only a new file inherit its folder's default ACL", async () => {
    const project = await Project.open({ key: { text: 'old\n', mode: '640' } });
    run('setfacl', '--default', '--modify=user:12345:rw', project.folder);
    const rights = rightsOf(project.file('key'));
    await project.agent(edit('key', 'old', 'new'), write('fresh', 'new\n'));
    await project.flushAll();
    assert.deepEqual(rightsOf(project.file('key')), rights);
    assert.match(run('getfacl', '--absolute-names', project.file('fresh')), /user:12345:rw/);
  });

  it('does not widen the mode of a file that was deleted and written again, or closed since it was staged', async () => {
    const project = await Project.open({ again: { text: 'old\n', mode: '600' }, closed: 'old\n' });
    await project.agent(remove('again'), write('again', 'new\n'), edit('closed', 'old', 'new'));
    fs.chmodSync(project.file('closed'), 0o600);
    await project.flushAll();
    assert.deepEqual(project.tree(), { again: 'new\n', closed: 'new\n' });
    for (const name of ['again', 'closed']) assert.equal(fs.statSync(project.file(name)).mode & 0o777, 0o600, name);
  });

  for (const hasTar of [true, false]) {
    it(`keeps them through a crash at any call, ${hasTar ? 'with' : 'without'} GNU tar`, async () => {
      const project = await Project.open({ edited: 'old\n', ...(hasTar && { gone: 'old\n' }), last: 'old\n' });
      const names = hasTar ? ['edited', 'gone'] : ['edited'];
      const rights = names.map(project.file).map(restrict);
      const old = project.tree();
      await project.agent(write('edited', 'newer\n'), ...names.slice(1).map(remove), write('last', 'new\n'));
      if (!hasTar) process.env.PATH = makeFolder();
      for (let at = 0, struck = true; struck; at++) {
        const { operations, seen } = faultyOperations('crash', at);
        await project.reopen({ operations });
        await project.flushAll().catch((error: Error) => assert.match(error.message, /^Can't flush: /));
        struck = seen.struck;
        await project.reopen();
        if ((await project.view()).undoable) await project.undo();
        assert.deepEqual([project.tree(), names.map(project.file).map(rightsOf)], [old, rights], `at call ${at}`);
      }
    });
  }
});
