import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { CommandTrees } from '../../src/extension/modules/chat/backend/vfs/commands/command-trees';
import { pathWithBubblewrap } from '../../test/unit/backend/vfs/commands/bubblewrap';
import { interleave, type Contender, type Figure } from '../measure';
import { shadowGit } from '../peers/git';
import { ratio, shown, type Result } from '../report';
import type { Setup } from '../setup';
import { Agent } from '../work/agent';
import { largeProject } from '../work/project';

const hasOverlays = process.platform === 'linux';
const plan = { rounds: 15, warmUp: 3 };

type Way = 'mirror' | 'overlay';

/** Has an agent run a command that writes one file of a large project, and stage what it changed. */
export async function measure(setup: Setup): Promise<Result> {
  const files = setup.scaled(50_000);
  const folder = await largeProject(setup, files);
  const commit = shadowGit(folder);
  if (hasOverlays) process.env.PATH = await pathWithBubblewrap();
  const agents: Agent[] = [];
  const lifetimes = timeTrees();

  async function stepIn(way: Way): Promise<Contender> {
    const agent = await Agent.start(folder);
    agents.push(agent);
    return {
      name: `whole step, ${way}`,
      syncs: 'yes',
      prepare: () => (process.env.GREENROOM_STAGED_TREE = way),
      run: (round) => agent.call('run_command', { command: `echo step ${round} > staged.txt` }, /staged: staged\.txt/),
    };
  }

  const [shadow, ...steps] = await interleave(plan, [
    {
      name: 'shadow git',
      syncs: 'no',
      run(round) {
        execSync(`echo step ${round} > written.txt`, { cwd: folder });
        commit();
      },
    },
    await stepIn('mirror'),
    ...(hasOverlays ? [await stepIn('overlay')] : []),
  ]);
  for (const agent of agents) await agent.finish();
  fs.rmSync(path.join(folder, 'written.txt'));

  const figureOf = (way: Way): Figure => ({
    name: way,
    syncs: 'yes',
    unit: 'ms',
    samples: lifetimes[way].slice(plan.warmUp),
  });
  const [mirror, overlay] = [figureOf('mirror'), figureOf('overlay')];
  return {
    work: `Starting and harvesting a command in ${shown(files)} files, warm`,
    figures: [shadow, mirror, ...(hasOverlays ? [overlay] : []), ...steps],
    findings: [
      ratio(mirror, shadow, { atMost: 1 }),
      hasOverlays ? ratio(shadow, overlay, { atLeast: 10 }) : { text: 'overlay: NOT MEASURED, because it needs Linux' },
    ],
  };
}

/**
 * From now on, times each tree from the request for it until it is closed. In between, `run_command` stores that the
 * command starts, runs it, harvests it, and stores its result with the staged changes.
 */
function timeTrees(): Record<Way, number[]> {
  const lifetimes: Record<Way, number[]> = { mirror: [], overlay: [] };
  const { open } = CommandTrees.prototype;
  CommandTrees.prototype.open = async function (...args) {
    const start = performance.now();
    const tree = await open.apply(this, args);
    const close = tree.close.bind(tree);
    tree.close = async (condition) => {
      await close(condition);
      lifetimes[tree.way].push(performance.now() - start);
    };
    return tree;
  };
  return lifetimes;
}
