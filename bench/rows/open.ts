import { execFileSync } from 'node:child_process';
import path from 'node:path';
import { bundle } from '../../test/support/bundle';
import { percentile, size, type Figure } from '../measure';
import { ratio, shown, type Result } from '../report';
import type { Setup } from '../setup';
import { largeHistory, LATEST_SESSION, queryOf, smallHistory } from '../work/history';

const ROUNDS = 9;
const MOST_RESIDENT_MB = 150;

interface Cost {
  readonly ms: number;
  readonly resident: number;
}

/** Opens a large history and a small one, each time in a new process, which times itself. */
export async function measure(setup: Setup): Promise<Result> {
  const messages = setup.scaled(500_000);
  const [largeFolder, smallFolder] = [await largeHistory(setup, messages), await smallHistory()];
  // Bundled as the product is, so that the time and the memory are not a TypeScript compiler's.
  const script = await bundle(path.join(__dirname, '../work/open-once.ts'));
  const open = (folder: string): Cost => {
    const args = [script, JSON.stringify(queryOf(folder)), LATEST_SESSION];
    return JSON.parse(execFileSync(process.execPath, args, { encoding: 'utf8' })) as Cost;
  };
  const [, ...rounds] = Array.from({ length: 1 + ROUNDS }, () => ({
    large: open(largeFolder),
    small: open(smallFolder),
  }));

  const figuresOf = (name: string, costs: readonly Cost[]): [Figure, Figure] => [
    { name, syncs: '', unit: 'ms', samples: costs.map(({ ms }) => ms) },
    size(`resident ${name}`, '', ...costs.map(({ resident }) => resident)),
  ];
  const [largeCosts, smallCosts] = [rounds.map(({ large }) => large), rounds.map(({ small }) => small)];
  const [atLarge, largeResident] = figuresOf(`at ${shown(messages)}`, largeCosts);
  const [atSmall, smallResident] = figuresOf('at 1,000', smallCosts);
  const most = percentile(largeResident, 100);
  return {
    work: `Open, list 50 sessions and show the last 50 messages, in a store of ${shown(messages)}`,
    figures: [atLarge, atSmall, largeResident, smallResident],
    findings: [
      ratio(atLarge, atSmall, { atMost: 1.5 }),
      {
        text: `at most ${shown(most)} MB resident`,
        target: { text: `< ${MOST_RESIDENT_MB} MB`, met: most < MOST_RESIDENT_MB },
      },
    ],
  };
}
