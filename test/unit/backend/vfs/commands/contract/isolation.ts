/* `Stage.run` also checks that the real folder, with any .git in it, stays the same byte for byte. */
import assert from 'node:assert/strict';
import type { OpenStage } from '.';

const commit = 'git init -q; git add -A; git commit -qm first';
const writeWithGit = 'git add -A; git stash -q; git stash pop -q; git commit -qam second; git branch other; git gc -q';

export function isolation(open: OpenStage) {
  it('keeps writes to ignored places from the real files', async () => {
    const stage = await open({
      '.gitignore': 'dist\nnode_modules/\n.env\n',
      '.env': 'KEY=1\n',
      'dist/out.js': 'built\n',
      'node_modules/.cache/x': 'x\n',
      'node_modules/dep/lib/index.js': 'dep\n',
    });
    await stage.run('for f in .env node_modules/.cache/x node_modules/dep/lib/*; do echo more >> $f; done; rm -r dist');
    assert.deepEqual(await stage.staged(), {});
  });

  it("stages writes through links and through the workspace's absolute path", async () => {
    const stage = await open({ 'app/src/a': '' }, { roots: { '': 'app' } });
    stage.save({
      alias: { symlink: 'app' },
      'app/relative': { symlink: 'src/a' },
      'app/absolute': { symlink: stage.file('app/src/a') },
      'app/around': { symlink: '../app/src/a' },
      'app/aliased': { symlink: stage.file('alias/src/a') },
    });
    await stage.run(`for f in relative absolute around aliased ${stage.file('app/src/a')}; do printf x >> $f; done`);
    assert.deepEqual(await stage.staged(), { 'src/a': 'xxxxx' });
  });

  it('does not write through a link that an earlier command left', async () => {
    const stage = await open(
      { 'app/.gitignore': 'dist\n', 'app/dist/a': 'a', 'out/a': 'out' },
      { roots: { '': 'app' } },
    );
    await stage.run(`rm -r dist; ln -s ${stage.file('out')} dist`);
    stage.save({ 'app/dist/a': 'new' });
    await stage.write('dist/b', 'b');
    assert.equal(await stage.run('cat dist/a dist/b'), 'newb');
  });

  it('lets npm install, and stages its manifest and lock file alone', async () => {
    const stage = await open({
      '.gitignore': 'node_modules\n',
      'package.json': '{"name":"app"}\n',
      'vendor/dep/package.json': '{"name":"dep","version":"2.0.0"}',
      'node_modules/dep/package.json': '{"name":"dep","version":"1.0.0"}',
    });
    await stage.run('npm install --offline --no-audit --no-fund --install-links ./vendor/dep');
    assert.deepEqual(Object.keys(await stage.staged()), ['package-lock.json', 'package.json']);
    assert.match(await stage.run('cat node_modules/dep/package.json'), /2\.0\.0/);
  });

  const repositories: Record<string, { root: string; setUp: string; cd?: string }> = {
    'a repository': { root: 'app', setUp: `cd app; ${commit}` },
    'a subfolder of a repository': { root: 'app', setUp: `echo > beside; ${commit}` },
    'a worktree': { root: 'work', setUp: `cd app; ${commit}; git worktree add -q ../work` },
    'a worktree inside a bare repository': {
      root: 'bare/work',
      setUp: `cd app; ${commit}; git clone -q --bare . ../bare; cd ../bare; git worktree add -q work`,
    },
    'a nested repository': { root: '', cd: 'app', setUp: `git init -q; cd app; ${commit}` },
    'a nested worktree': { root: 'app', cd: 'work', setUp: `cd app; ${commit}; git worktree add -q work` },
    'a submodule': {
      root: 'outer',
      cd: 'app',
      setUp: `cd app; ${commit}; git init -q ../outer; cd ../outer; git -c protocol.file.allow=always submodule add ../app`,
    },
    'a repository that names its working tree': {
      root: 'app',
      setUp: `cd app; ${commit}; git config core.worktree "$PWD"`,
    },
  };
  for (const [what, { root, setUp, cd = '.' }] of Object.entries(repositories)) {
    it(`shows git the staged state and keeps its writes private, in ${what}`, async () => {
      const stage = await open({ 'app/a': 'a\n', 'app/b': 'b\n' }, { roots: { '': root } });
      stage.user(setUp);
      await stage.write(`${cd}/a`, 'staged\n');
      await stage.agent((vfs) => vfs.delete(`${cd}/b`));
      const staged = await stage.staged();
      const read = 'git status -s; git diff a | tail -1; git log --format=%s; git show HEAD:./a';
      assert.equal(await stage.run(`cd ${cd}; ${read}; ${writeWithGit}`), ' M a\n D b\n+staged\nfirst\na\n');
      assert.deepEqual(await stage.staged(), staged);
      await stage.run(`cd ${cd}; git show HEAD~:./b > b`);
      assert.deepEqual(Object.values(await stage.staged()), ['staged\n']);
    });
  }

  it("keeps a stash for the next command, drops a dead git's lock, and follows the user's commits", async () => {
    const stage = await open({ a: 'a\n' });
    stage.user(commit);
    await stage.write('a', 'staged\n');
    await stage.run('git stash -q; touch .git/index.lock');
    await stage.run('git stash pop -q');
    assert.deepEqual(await stage.staged(), { a: 'staged\n' });
    stage.user('echo > b; git add b; git commit -qm second; git gc -q');
    assert.equal(await stage.run('git log --format=%s; git status -s'), 'second\nfirst\n M a\n');
  });

  it('shows the rest of the repository, and forgets changes to it', async () => {
    const stage = await open({ 'app/a': '', 'base.json': 'base\n' }, { roots: { '': 'app' } });
    stage.user('git init -q');
    await stage.run('echo more >> ../base.json');
    assert.equal(await stage.run('cat ../base.json'), 'base\n');
  });
}
