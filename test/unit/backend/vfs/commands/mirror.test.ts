import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { makeFolder } from '../../../../support/folders';
import { treeContract } from './contract';
import { Stage } from './stage';

(process.platform === 'win32' ? describe.skip : describe)('commands in a mirror (needs a POSIX shell)', () => {
  const env = { PATH: process.env.PATH, GREENROOM_STAGED_TREE: 'mirror' };
  treeContract(env);

  it('copies again only what changed, and shares no file with the user', async () => {
    const stage = await Stage.open(env, { same: 's', changed: 'c' });
    const tree = await stage.tree();
    const copyOf = (name: string) => fs.statSync(path.join(cwd, name));
    const { cwd } = tree.launch(['true']);
    const before = copyOf('same');
    await tree.close();
    stage.save({ changed: 'new' });
    assert.equal(await stage.run('cat changed'), 'new');
    assert.equal(copyOf('same').ctimeMs, before.ctimeMs);
    assert.equal(before.nlink, 1);
  });

  it('puts back a copy that was deleted between two commands, or written after a harvest', async () => {
    const stage = await Stage.open(env, { 'one/a': 'a', 'two/b': 'b' });
    const tree = await stage.tree();
    const { cwd } = tree.launch(['true']);
    await tree.close();
    await stage.run('sleep 0.03');
    await stage.run('true');
    fs.rmSync(path.join(cwd, 'one/a'));
    const used = await stage.tree();
    assert.equal(await stage.inTree(used, 'cat one/a'), 'a');
    await stage.harvest(used);
    await stage.inTree(used, 'printf x > two/b');
    await used.close();
    assert.equal(await stage.run('cat two/b'), 'b');
    assert.deepEqual(await stage.staged(), {});
  });

  it('finds what the user and a command changed among enough files to be checked in threads', async () => {
    const names = Array.from({ length: 5000 }, (_, index) => `d${index % 50}/f${index}`);
    const stage = await Stage.open(env, Object.fromEntries(names.map((name) => [name, 'a'])));
    await (await stage.tree()).close();
    stage.save({ 'd1/f1': 'b', 'd2/new': 'c' });
    const tree = await stage.tree();
    assert.equal(await stage.inTree(tree, 'cat d1/f1 d2/new; printf d > d3/f3; rm d4/f4'), 'bc');
    await stage.harvest(tree);
    assert.deepEqual(await stage.staged(), { 'd3/f3': 'd', 'd4/f4': null });
  });

  it('leaves out an ignored folder that is too large to copy, and says so', async () => {
    const stage = await Stage.open(env, { '.gitignore': 'target\n', 'target/huge': '', a: '' });
    fs.truncateSync(stage.file('target/huge'), 5 * 1024 ** 3);
    for (let round = 0; round < 2; round++) {
      const tree = await stage.tree();
      assert.equal(await stage.inTree(tree, 'ls'), 'a\n');
      assert.match((await stage.harvest(tree)).join(), /^Commands do not see .*target: it holds more than/);
      await tree.close();
    }
  });

  it("refuses the workspace's absolute path where its own would need quoting", async () => {
    const home = path.join(makeFolder({ 'Application Support': { folder: true } }), 'Application Support');
    const stage = await Stage.open(env, { a: 'a' }, { home });
    assert.equal(await stage.run('cat a; pwd'), `a${stage.folder}\n`);
    await assert.rejects(stage.run(`cat ${stage.file('a')}`), /Use relative paths/);
  });

  it('finds the staged program where the PATH names a folder of the workspace', async () => {
    const folder = makeFolder({ 'bin/tool': { text: 'echo saved\n', mode: '755' } });
    const stage = await Stage.open({ ...env, PATH: `${folder}/bin:${env.PATH}` }, {}, { folder });
    await stage.write('bin/tool', 'echo staged\n');
    assert.equal(await stage.run('tool'), 'staged\n');
  });

  it('cuts off a nested worktree from a repository that is not mirrored', async () => {
    const stage = await Stage.open(env, { 'other/a': '', 'app/b': '' }, { roots: { '': 'app' } });
    stage.user('cd other; git init -q; git add a; git commit -qm first; git worktree add -q ../app/work');
    assert.match(await stage.run('cd work; git commit --allow-empty -m second || true'), /not a git repository/);
  });

  it('stages nothing when a command removes the whole workspace, and recovers', async () => {
    const stage = await Stage.open(env, { a: 'a' });
    assert.match((await stage.attempt('rm -r "$PWD"')).notes.join(), /removed a root folder/);
    assert.equal(await stage.run('cat a'), 'a');
  });
});
