import assert from 'node:assert/strict';
import fs from 'node:fs';
import type { OpenStage } from '.';
import type { Tree } from '../../../../../src/extension/modules/chat/backend/tree/tree';
import { acceptedVersion } from '../../../../../src/extension/modules/chat/backend/tree/version';
import type { Stage } from '../stage';

const list = 'find . -mindepth 1 | sort | xargs';

const accepted = <Result>(stage: Stage, use: (tree: Tree) => Promise<Result>) =>
  stage.trees.withCopy(stage.session, acceptedVersion, new AbortController().signal, use);

export function seeing(open: OpenStage) {
  it('shows staged writes, deletions, moves and new folders', async () => {
    const stage = await open({ 'a.txt': 'a\n', 'gone/x': 'x', 'old/run.sh': { text: 'echo ran\n', mode: '755' } });
    await stage.agent(async (vfs) => {
      await vfs.write('a.txt', 'staged\n');
      await vfs.write('deep/er/b.txt', 'b\n');
      await vfs.delete('gone');
      await vfs.move('old', 'new');
      await vfs.createFolder('empty');
    });
    const staged = await stage.staged();
    assert.equal(
      await stage.run(`cat a.txt deep/er/b.txt; new/run.sh; ${list}`),
      'staged\nb\nran\n./a.txt ./deep ./deep/er ./deep/er/b.txt ./empty ./new ./new/run.sh\n',
    );
    assert.deepEqual(await stage.staged(), staged);
  });

  it('shows a file in place of a folder, and a folder in place of a file or a link', async () => {
    const stage = await open({ 'one/x': 'x', two: 'file', three: { symlink: 'kept' }, 'kept/k': 'k' });
    await stage.agent(async (vfs) => {
      for (const name of ['one', 'two', 'three']) await vfs.delete(name);
      for (const name of ['one', 'two/y', 'three/z']) await vfs.write(name, 'new\n');
    });
    const staged = await stage.staged();
    assert.equal(await stage.run(list), './kept ./kept/k ./one ./three ./three/z ./two ./two/y\n');
    assert.deepEqual(await stage.staged(), staged);
  });

  it('shows unsaved text without staging it', async () => {
    const stage = await open({ 'a.txt': 'saved\n' });
    stage.unsaved.set('a.txt', 'typed\n');
    assert.equal(await stage.run('cat a.txt'), 'typed\n');
    assert.deepEqual(await stage.staged(), {});
    stage.unsaved.clear();
    assert.equal(await stage.run('cat a.txt'), 'saved\n');
  });

  it("follows the user's files from one command to the next, through edits that keep size and time", async () => {
    const stage = await open({ 'a.txt': '0', 'gone.txt': '', 'swap/x': '' });
    for (const text of '12345') {
      fs.writeFileSync(stage.file('a.txt'), text);
      fs.utimesSync(stage.file('a.txt'), 1000, 1000);
      assert.equal(await stage.run('cat a.txt'), text);
    }
    stage.user('rm -r gone.txt swap; echo > swap; mkdir new; echo > new/b');
    assert.equal(await stage.run(list), './a.txt ./new ./new/b ./swap\n');
  });

  it('shows exactly what a flush would leave as the accepted version, with what commands built', async () => {
    const stage = await open({ '.gitignore': 'dist\n', 'a.txt': 'a\n', 'b.txt': 'b\n', 'c.txt': 'c\n' });
    for (const name of ['a.txt', 'b.txt', 'new.txt']) await stage.write(name, 'staged\n');
    await stage.run('mkdir dist; cp b.txt dist');
    await stage.accept('a.txt');
    stage.unsaved.set('c.txt', 'typed\n');
    for (let round = 0; round < 2; round++) {
      const check = 'cat *.txt; ls . dist | xargs; touch dist/check; echo check > b.txt';
      const output = await accepted(stage, (tree) => stage.inTree(tree, check));
      assert.equal(output, 'staged\nb\nc\n.: a.txt b.txt c.txt dist dist: b.txt\n');
    }
  });

  it('refuses an accepted version that could not be flushed', async () => {
    const stage = await open({ 'a.txt': 'a\n' });
    await stage.write('a.txt', 'agent\n');
    await stage.accept('a.txt');
    stage.save({ 'a.txt': 'user\n' });
    await assert.rejects(
      accepted(stage, () => assert.fail()),
      /a\.txt can't be flushed: you changed line 1/,
    );
  });

  it("resolves a monorepo's linked packages to staged code, from other dependencies too", async () => {
    const stage = await open({
      '.gitignore': 'node_modules/\n.env\n',
      '.env': 'KEY=1\n',
      'packages/lib/index.js': 'module.exports = "saved";\n',
      'node_modules/@app/lib': { symlink: '../../packages/lib' },
      'node_modules/plugin/index.js': 'module.exports = require("@app/lib");\n',
    });
    stage.save({ 'node_modules/absolute': { symlink: stage.file('packages/lib') } });
    await stage.write('packages/lib/index.js', 'module.exports = "staged";\n');
    const output = await stage.outside(`cat .env; node -p '["@app/lib", "plugin", "absolute"].map(require).join()'`);
    assert.equal(output, 'KEY=1\nstaged,staged,staged\n');
  });

  it("leads a Python environment's scripts and editable packages to staged code", async () => {
    const stage = await open({ '.gitignore': '.venv\n', '.venv/pyvenv.cfg': '', 'src/m': 'saved\n' });
    const packages = '.venv/lib/python3.12/site-packages';
    stage.save({
      [`${packages}/app.pth`]: stage.file('src'),
      [`${packages}/__editable___app_finder.py`]: `MAPPING = {'m': '${stage.file('src/m')}'}`,
      '.venv/bin/activate': `VIRTUAL_ENV="${stage.file('.venv')}"`,
      '.venv/bin/tool': { text: `#!/bin/sh\ncat ${stage.file('src/m')}`, mode: '755' },
    });
    await stage.write('src/m', 'staged\n');
    const output = await stage.run(
      `cat "$(cat ${packages}/app.pth)/m" "$(cut -d "'" -f 4 ${packages}/*.py)"; .venv/bin/tool; ` +
        '. .venv/bin/activate; touch "$VIRTUAL_ENV/installed"',
    );
    assert.equal(output, 'staged\n'.repeat(3));
    assert.deepEqual(await stage.staged(), { 'src/m': 'staged\n' });
  });

  it('keeps several roots in their places, and starts in the first or in a given folder', async () => {
    const files = { 'apps/web/src/a': 'a\n', 'libs/core/b': 'b\n' };
    const stage = await open(files, { roots: { web: 'apps/web', core: 'libs/core' } });
    await stage.write('core/b', 'staged\n');
    await stage.run('cp ../../libs/core/b copy; echo more >> ../../libs/core/b');
    assert.deepEqual(await stage.staged(), { 'core/b': 'staged\nmore\n', 'web/copy': 'staged\n' });
    await stage.write('web/new/c', 'c\n');
    assert.equal(
      await stage.inTree(await stage.tree(), 'pwd; cat c', { cwd: 'web/new' }),
      `${stage.file('apps/web/new')}\nc\n`,
    );
  });

  it('reaches what a link leads to outside the workspace', async () => {
    const stage = await open({ 'app/shared': { symlink: '../shared' }, 'shared/x': 'x\n' }, { roots: { '': 'app' } });
    assert.equal(await stage.outside('cat shared/x; touch -h shared'), 'x\n');
    assert.deepEqual(await stage.harvest(await stage.tree()), []);
    assert.deepEqual(await stage.staged(), {});
  });
}
