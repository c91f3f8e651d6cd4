import assert from 'node:assert/strict';
import { bundle } from '../../../../support/bundle';
import { closeProjects } from '../../../../support/workspace';
import { Simulation } from './simulation';

const [firstSeed = 1, lastSeed = firstSeed] = (process.env.GREENROOM_HIVE_SEEDS ?? '1-2').split('-').map(Number);

describe('a simulated job of 8 workers on overlapping files', () => {
  afterEach(closeProjects);

  for (let seed = firstSeed; seed <= lastSeed; seed++) {
    it(`ends with exactly the approved edits and an untouched disk, with seed ${seed}`, async () => {
      const simulation = await Simulation.start(seed);
      await simulation.finish();
      await simulation.check();
      assert.ok(simulation.ledger.counts.kills > 0);
      if (process.env.GREENROOM_HIVE_SEEDS) console.log(JSON.stringify(simulation.ledger.counts));
    });
  }

  it('ends so after kill -9 too; and the check fails for a lost, a doubled or an unapproved edit, or a flush', async () => {
    const simulation = await Simulation.start(0);
    const program = await bundle(require.resolve('../../agents/resuming-process'));
    for (let round = 0; round < 4; round++) await simulation.killProcess(program);
    assert.ok(simulation.ledger.counts.kills > 0);
    await simulation.finish();
    await simulation.check();

    const { project } = simulation;
    const { review } = project.workspace;
    const { path } = (await project.review()).files[0]!;
    const text = (await project.staged(path))!;
    for (const [replacement, complaint] of [
      ['', /is lost/],
      ['$&$&', /is doubled/],
      ['$&edit 99/1\n', /is unapproved/],
    ] as const) {
      const { revision } = (await review.read(project.session, path, 'staged'))!;
      await review.edit(project.session, path, text.replace(/^edit .*\n/m, replacement), revision);
      await assert.rejects(simulation.check(), complaint);
    }
    await project.flushAll();
    await assert.rejects(simulation.check(), /disk was touched/);
  });
});
