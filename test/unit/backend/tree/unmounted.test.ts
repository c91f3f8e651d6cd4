import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { makeFolder } from '../../../support/folders';
import { treeContract } from './contract';
import { hasPosixShell } from './posix-shell';
import { Stage } from './stage';

(hasPosixShell ? describe : describe.skip)('a tree at a path of its own (needs a POSIX shell)', () => {
  const env = { GREENROOM_SANDBOX: 'off' };
  treeContract(env);

  it('leaves out an ignored folder that is too large to copy, or that is tied to its path, and says so', async () => {
    const stage = await Stage.open(env, {
      '.gitignore': 'target\nbuild\n',
      'target/huge': '',
      'build/CMakeCache.txt': '',
      a: '',
    });
    fs.truncateSync(stage.file('target/huge'), 5 * 1024 ** 3);
    const tree = await stage.tree();
    assert.equal(await stage.inTree(tree, 'ls; mkdir build; touch build/own'), 'a\n');
    assert.match(
      (await stage.harvest(tree)).join('\n'),
      /^Commands do not see the user's build: .*\n.* target: it holds more than/,
    );
    assert.deepEqual([await stage.inTree(await stage.tree(), 'ls build'), await stage.staged()], ['own\n', {}]);
  });

  it('keeps a real path in a file as it was written, and warns of its own', async () => {
    const home = path.join(makeFolder({ 'Application Support': { folder: true } }), 'Application Support');
    const stage = await Stage.open(env, {}, { home });
    await stage.run(`echo DATA=${stage.file('data')} > app.conf`);
    assert.deepEqual(await stage.staged(), { 'app.conf': `DATA=${stage.file('data')}\n` });
    assert.match((await stage.attempt('pwd > here')).notes.join(), /wrote the path of the staged files into here/);
  });

  it('finds the staged program where the PATH names a folder of the workspace', async () => {
    const folder = makeFolder({ 'bin/tool': { text: 'echo saved\n', mode: '755' } });
    const stage = await Stage.open({ ...env, PATH: `${folder}/bin:${process.env.PATH!}` }, {}, { folder });
    await stage.write('bin/tool', 'echo staged\n');
    assert.equal(await stage.run('tool'), 'staged\n');
  });

  it('cuts off a nested worktree from a repository that is not copied', async () => {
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
