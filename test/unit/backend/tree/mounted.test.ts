import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { pathWithOldBubblewrap } from './bubblewrap';
import { treeContract } from './contract';
import { closeStages, heavyFile, Stage } from './stage';

const onLinux = process.platform === 'linux' ? describe : describe.skip;
const installed = { '.gitignore': 'node_modules\n', 'node_modules/big/data': heavyFile };
const kilobytesIn = (folder: string) => parseInt(execFileSync('du', ['-sk', folder], { encoding: 'utf8' }));

onLinux('a tree at the real path (needs Linux)', () => {
  treeContract({ GREENROOM_STAGED_TREE: 'overlay' });

  it('stages a write by the real path, whether a script holds it or a link to the parent leads there', async () => {
    const stage = await Stage.open({}, { 'shop/up': { symlink: '..' } }, { roots: { '': 'shop' } });
    stage.save({ 'shop/script': `echo DATA=${stage.file('shop/data')} > ${stage.file('shop/app.conf')}` });
    await stage.outside(`sh script; cd ${stage.file('shop')}; echo new > b.txt; echo linked > up/shop/c.txt`);
    await stage.harvest(await stage.tree());
    assert.deepEqual(await stage.staged(), {
      'app.conf': `DATA=${stage.file('shop/data')}\n`,
      'b.txt': 'new\n',
      'c.txt': 'linked\n',
    });
    assert.deepEqual(Object.keys(stage.disk()), ['shop/script', 'shop/up']);
  });

  it('stages git mv of a folder as a move', async () => {
    const stage = await Stage.open({}, { 'src/a': 'a' });
    stage.user('git init -q; git add .; git commit -qm first');
    await stage.run('git mv src lib');
    assert.deepEqual(await stage.moves(), { 'lib/a': 'src/a' });
  });

  it('loses no change among more events than the system keeps', async () => {
    const stage = await Stage.open({}, { 'quiet/a': 'a', 'quiet/b': 'b', 'busy/x': '', 'busy/y': '' });
    await stage.run('true');
    const tree = await stage.tree();
    // This thread reads no event until the storm is over.
    const storm = 'for n in $(seq 9000); do : > busy/x; : > busy/y; done';
    execFileSync('sh', ['-c', `${storm}; echo command > quiet/a`], { cwd: tree.layout.locate(stage.folder) });
    stage.user('echo user > quiet/b');
    await stage.harvest(tree);
    assert.deepEqual([await stage.staged(), await stage.run('cat quiet/b')], [{ 'quiet/a': 'command\n' }, 'user\n']);
  });

  it('loses no change that made no event at all', async () => {
    const stage = await Stage.open({}, { a: '1\n2\n3\n4\n5\n' });
    await stage.run('true');
    const tree = await stage.tree();
    fs.linkSync(tree.layout.locate(stage.file('a')), `${stage.home}/other-name`);
    await stage.harvest(tree);
    fs.appendFileSync(`${stage.home}/other-name`, 'command\n');
    await stage.write('a', 'agent\n2\n3\n4\n5\n');
    await tree.update();
    await tree.collect({ maker: 'the command', isThorough: true });
    assert.deepEqual(await stage.staged(), { a: 'agent\n2\n3\n4\n5\ncommand\n' });
  });
});

onLinux('a heavy ignored folder (needs Linux)', () => {
  afterEach(closeStages);

  for (const [which, path] of Object.entries({
    "the system's": () => process.env.PATH,
    'an old': pathWithOldBubblewrap,
  })) {
    it(`is shared and not copied, with ${which} bubblewrap`, async () => {
      const stage = await Stage.open({ PATH: path() }, installed);
      await stage.outside('mkdir node_modules/new; echo new > node_modules/new/index.js');
      assert.equal(
        await stage.run('cat node_modules/new/*; wc -c < node_modules/big/data; id -u'),
        `new\n${heavyFile.length}\n${process.getuid!()}\n`,
      );
      await stage.close();
      assert.ok(kilobytesIn(stage.scratch) < 1024);
    });
  }

  it('is copied if plain copies are asked for', async () => {
    const stage = await Stage.open({ GREENROOM_STAGED_TREE: 'mirror' }, installed);
    assert.equal(
      await stage.run('pwd; rm -r node_modules/big/data; mv node_modules/big node_modules/moved'),
      `${stage.folder}\n`,
    );
    await stage.run('rm -r node_modules');
  });

  it('is copied if it holds a secret, which stays hidden', async () => {
    const stage = await Stage.open({}, { '.gitignore': 'data\n', 'data/big': heavyFile, 'data/prod/.env': 'KEY=1' });
    assert.doesNotMatch(await stage.run('cat data/prod/.env'), /KEY/);
  });
});
