import assert from 'node:assert/strict';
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

  it('stages a write to a real path that the command works out for itself', async () => {
    const stage = await Stage.open(env);
    stage.save({ script: `echo x > ${stage.file('a')}` });
    await stage.run('sh script');
    assert.deepEqual(await stage.staged(), { a: 'x\n' });
  });
});
