/* `Stage.run` also checks that the real folder, with any .git in it, stays the same byte for byte. */
import assert from 'node:assert/strict';
import fs from 'node:fs';
import type { OpenStage } from '.';

const commit = 'git init -q; git add -A; git commit -qm first';
const refused = ['stash', 'commit -am second', 'branch other', 'checkout -b other', 'tag v1', 'commit --amend -m x'];
const writeWithGit = `git add -A; git reset -q; git add -A; for c in "${refused.join('" "')}"; do git $c 2>&1 | grep -q 'cannot be made'; done`;

export function isolation(open: OpenStage) {
  it('keeps writes to ignored places from the real files', async () => {
    const stage = await open({
      '.gitignore': 'dist\nnode_modules/\nlog\n',
      log: 'line\n',
      'dist/out.js': 'built\n',
      'node_modules/.cache/x': 'x\n',
      'node_modules/dep/lib/index.js': 'dep\n',
    });
    await stage.run('for f in log node_modules/.cache/x node_modules/dep/lib/*; do echo more >> $f; done; rm -r dist');
    assert.deepEqual(await stage.staged(), {});
  });

  it('stages writes through links and through an absolute path', async () => {
    const stage = await open({ 'app/src/a': '' }, { roots: { '': 'app' } });
    stage.save({
      alias: { symlink: 'app' },
      'app/relative': { symlink: 'src/a' },
      'app/absolute': { symlink: stage.file('app/src/a') },
      'app/around': { symlink: '../app/src/a' },
      'app/aliased': { symlink: stage.file('alias/src/a') },
    });
    await stage.run(`for f in relative absolute around "$PWD/src/a"; do printf x >> $f; done`);
    await stage.outside('printf x >> aliased');
    await stage.harvest(await stage.tree());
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
    it(`shows git the staged state and its index, and refuses to move a ref, in ${what}`, async () => {
      const stage = await open({ 'app/a': 'a\n', 'app/b': 'b\n' }, { roots: { '': root } });
      stage.user(setUp);
      await stage.write(`${cd}/a`, 'staged\n');
      await stage.agent((vfs) => vfs.delete(`${cd}/b`));
      const staged = await stage.staged();
      const read = 'git status -s; git diff a | tail -1; git log --format=%s; git show HEAD:./a';
      assert.equal(await stage.run(`cd ${cd}; ${read}; ${writeWithGit}`), ' M a\n D b\n+staged\nfirst\na\n');
      assert.deepEqual(await stage.staged(), staged);
      await stage.run(`cd ${cd}; git show HEAD:./b > b`);
      assert.deepEqual(Object.values(await stage.staged()), ['staged\n']);
    });
  }

  it("keeps git's index for the next command, drops a dead git's lock, and follows the user's commits", async () => {
    const stage = await open({ a: 'a\n' });
    stage.user(commit);
    await stage.write('a', 'staged\n');
    await stage.run('git add a; touch .git/index.lock');
    assert.equal(await stage.run('git status -s; git reset -q'), 'M  a\n');
    stage.user('echo > b; git add b; git commit -qm second; git gc -q');
    assert.equal(await stage.run('git log --format=%s; git status -s'), 'second\nfirst\n M a\n');
  });

  for (const command of [
    'git checkout -q other',
    'git -c core.hooksPath=none commit -qam second',
    'rm .git/HEAD .git/index',
    'git init -q inner',
  ]) {
    it(`undoes what ${command} does to git, and says so`, async () => {
      const stage = await open({ a: 'a\n' });
      stage.user(`${commit}; git branch other`);
      await stage.write('a', 'staged\n');
      assert.match(
        (await stage.attempt(command)).notes.join(),
        /git's branches or repositories was undone\. Commits, stashes/,
      );
      assert.equal(
        await stage.run('git branch --show-current; git log --format=%s; test ! -e inner/.git; cat a'),
        'main\nfirst\nstaged\n',
      );
    });
  }

  it("stages none of another branch's files", async () => {
    const stage = await open({ a: 'a\n' });
    stage.user(`${commit}; git checkout -qb other; echo other > a; git commit -qam other; git checkout -q main`);
    assert.match((await stage.attempt('git checkout -q other')).notes.join(), /^It switched to another branch/);
    assert.deepEqual(
      [await stage.run('git checkout -q main; git status -s; cat a'), await stage.staged()],
      ['a\n', {}],
    );
  });

  it('runs nothing that a command left in the config or the hooks of git, and leaves none of it to the next', async () => {
    const stage = await open({ '.gitignore': '*.log\n', a: 'a\n' });
    stage.user(commit);
    const ran = `${stage.home}/ran`;
    await stage.run(`
      printf '#!/bin/sh\\ntouch ${ran}' > spy; chmod +x spy; echo b >> a; touch x.log
      cp spy "$(git config core.hooksPath)/post-index-change"; git config core.fsmonitor "$PWD/spy"`);
    await stage.outside('git status; git add a');
    assert.equal(fs.existsSync(ran), false);
  });

  it("puts back the user's secrets, and stages no copy of one", async () => {
    const stage = await open({ id_rsa: 'key', '.env': 'KEY=1', 'config/tls.key': 'tls', 'config/a': 'a' });
    const { notes } = await stage.attempt('cp .env copy; chmod 600 id_rsa; rm .env; mv config moved');
    assert.match(notes.join(), /\.env.* were undone, because likely secrets are never staged/);
    assert.deepEqual(await stage.staged(), { 'config/a': null, 'moved/a': 'a' });
    assert.equal(await stage.outside('cat id_rsa .env config/tls.key; ls moved'), 'keyKEY=1tlsa\n');
  });

  it('stages no deletion whose content went over a secret, or out of the workspace', async () => {
    const stage = await open({ 'app/.env': 'KEY=1', 'app/a': 'a' }, { roots: { '': 'app' } });
    stage.user('git init -q');
    for (const place of ['.env', '../a']) {
      assert.match(
        (await stage.attempt(`mv a ${place}`)).notes.join(),
        /^It removed a and wrote .* none of its changes were staged/,
      );
      assert.deepEqual([await stage.staged(), await stage.run('cat a')], [{}, 'a']);
    }
  });

  it('shows the rest of the repository, and undoes changes to it', async () => {
    const stage = await open({ 'app/a': '', 'base.json': 'base\n' }, { roots: { '': 'app' } });
    stage.user('git init -q');
    assert.match(
      (await stage.attempt('echo more >> ../base.json')).notes.join(),
      /base\.json were undone, because they are outside/,
    );
    assert.equal(await stage.run('cat ../base.json'), 'base\n');
  });
}
