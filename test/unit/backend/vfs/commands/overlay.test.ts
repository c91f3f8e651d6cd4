import assert from 'node:assert/strict';
import fs from 'node:fs';
import { bubblewrapAdvice, pathWithBubblewrap } from './bubblewrap';
import { treeContract } from './contract';
import { closeStages, Stage } from './stage';

(process.platform === 'linux' ? describe : describe.skip)('commands in an overlay (needs Linux)', () => {
  const env: NodeJS.ProcessEnv = { GREENROOM_STAGED_TREE: 'overlay' };

  before(async function () {
    this.timeout('300s');
    try {
      env.PATH = await pathWithBubblewrap();
      await (await Stage.open(env)).tree();
    } catch (error) {
      if (process.env.CI === 'true') throw error;
      console.log(`    NOT RUN: ${(error as Error).message} ${bubblewrapAdvice}`);
      this.skip();
    } finally {
      await closeStages();
    }
  });

  treeContract(env);

  it('is chosen where it works', async () => {
    assert.equal((await (await Stage.open({ PATH: env.PATH })).tree()).way, 'overlay');
  });

  it('shows the modes and the other files of the folders that staged files lie in', async () => {
    const stage = await Stage.open(env, { 'one/two/a': 'saved', 'one/two/b': 'b' });
    stage.user('chmod 750 one; chmod 711 one/two');
    await stage.write('one/two/a', 'staged');
    assert.equal(await stage.run('stat -c %a one one/two; cat one/two/*'), '750\n711\nstagedb');
  });

  it('notices a save that comes the moment a tree is open, and none from just before', async () => {
    const stage = await Stage.open(env);
    for (let round = 0; round < 5; round++) {
      fs.writeFileSync(stage.file(`before${round}`), 'user');
      const tree = await stage.tree();
      fs.writeFileSync(stage.file(`after${round}`), 'user');
      await stage.inTree(tree, `echo command | tee before${round} after${round}`);
      assert.match((await stage.harvest(tree)).join('\n'), /^after\d was not staged: the user changed it.*$/);
      await tree.close();
    }
  });

  it('stages a write to a real path that the command works out for itself', async () => {
    const stage = await Stage.open(env);
    stage.save({ script: `echo x > ${stage.file('a')}` });
    await stage.run('sh script');
    assert.deepEqual(await stage.staged(), { a: 'x\n' });
  });
});
