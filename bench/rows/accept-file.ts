import assert from 'node:assert/strict';
import { makeFolder } from '../../test/support/folders';
import { openStaged } from '../../test/support/staged-session';
import { cpuTimes, type Contender } from '../measure';
import { ratio, shown, type Result } from '../report';
import type { Setup } from '../setup';
import { fileName } from '../work/project';

const ROUNDS = 10;

/** Accepts one new file among many that are staged, by its path and by its hunk, beside a tenth as many. */
export async function measure(setup: Setup): Promise<Result> {
  const files = setup.scaled(20_000);
  const each = Math.floor(files / 400);
  const open = async (count: number) => {
    const texts = Array.from({ length: count }, (_, number) => [fileName(number), `File ${number}\n`] as const);
    const { workspace, session } = await openStaged(makeFolder(), texts);
    const staged = (await workspace.review.get(session)).files;
    const accept = (by: 'path' | 'hunk'): Contender => ({
      name: `by ${by} among ${shown(count)}`,
      syncs: 'yes',
      async run(at) {
        const { path, hunks } = staged[2 * at + Number(by === 'hunk')]!;
        const selection = by === 'path' ? { paths: [path] } : { hunks: hunks.map(({ id }) => id) };
        assert.equal(await workspace.review.accept(session, selection), 1);
      },
    });
    return { workspace, accept };
  };
  const [many, few] = [await open(files), await open(Math.round(files / 10))];

  const contenders = [many.accept('path'), few.accept('path'), many.accept('hunk'), few.accept('hunk')] as const;
  const figures = await cpuTimes({ rounds: ROUNDS, each }, contenders);
  await Promise.all([many.workspace.close(), few.workspace.close()]);

  return {
    work: `Processor time to accept one of ${shown(files)} staged files`,
    figures,
    findings: [ratio(figures[0], figures[1], { atMost: 2 }), ratio(figures[2], figures[3], { atMost: 2 })],
  };
}
