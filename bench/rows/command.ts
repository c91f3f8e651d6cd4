import { execSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { ensureSandbox } from '../../scripts/debian-packages.mjs';
import { Shell } from '../../src/extension/modules/chat/backend/agents/commands/shell';
import { Tree } from '../../src/extension/modules/chat/backend/tree/tree';
import { interleave, type Contender, type Figure } from '../measure';
import { shadowGit } from '../peers/git';
import { ratio, shown, type Result } from '../report';
import type { Setup } from '../setup';
import { Agent } from '../work/agent';
import { largeProject } from '../work/project';

const plan = { rounds: 15, warmUp: 3 };

/** Has an agent run a command that writes one file of a large project, and stage what it changed. */
export async function measure(setup: Setup): Promise<Result> {
  const files = setup.scaled(50_000);
  const folder = await largeProject(setup, files);
  const commit = shadowGit(folder);
  const missing = await ensureSandbox();
  if (missing) throw new Error(missing);
  const agents: Agent[] = [];
  const lastCommand = timeCommands();

  /** The first command, in which the tree is laid out, settles the way. */
  async function treeOf(
    name: string,
    env: NodeJS.ProcessEnv,
  ): Promise<{ step: Contender; figure: Figure; first: Figure }> {
    Object.assign(process.env, env);
    const agent = await Agent.start(folder, env.GREENROOM_SANDBOX ? 'all' : []);
    agents.push(agent);
    const run = async (round: number): Promise<number> => {
      await agent.call('run_command', { command: `echo step ${round} >> staged.txt` }, /staged: staged\.txt/);
      return lastCommand();
    };
    const first: Figure = { name: `first command, ${name}`, syncs: 'yes', unit: 'ms', samples: [await run(0)] };
    for (const variable of Object.keys(env)) Reflect.deleteProperty(process.env, variable);
    const samples: number[] = [];
    const step: Contender = {
      name: `whole step, ${name}`,
      syncs: 'yes',
      run: async (round) => samples.push(await run(round)),
    };
    return { step, first, figure: { name, syncs: 'yes', unit: 'ms', samples } };
  }

  const trees = [await treeOf('default tree', {}), await treeOf('plain copies', { GREENROOM_SANDBOX: 'off' })] as const;
  const [shadow, ...steps] = await interleave(plan, [
    {
      name: 'shadow git',
      syncs: 'no',
      run(round) {
        execSync(`echo step ${round} > written.txt`, { cwd: folder });
        commit();
      },
    },
    ...trees.map(({ step }) => step),
  ]);
  for (const agent of agents) await agent.finish();
  fs.rmSync(path.join(folder, 'written.txt'));

  const warm = ({ figure }: { figure: Figure }): Figure => ({ ...figure, samples: figure.samples.slice(plan.warmUp) });
  const [usual, copies] = [warm(trees[0]), warm(trees[1])];
  return {
    work: `Starting and harvesting a command in ${shown(files)} files, warm`,
    figures: [shadow, usual, copies, ...steps, ...trees.map(({ first }) => first)],
    findings: [ratio(shadow, usual, { atLeast: 5 }), ratio(copies, shadow, { atMost: 1 })],
  };
}

/** From now on, times each command from the request for its tree until its result is stored with its changes. */
function timeCommands(): () => number {
  let [start, took] = [0, 0];
  const [{ open }, { asCommand }] = [Shell.prototype, Tree.prototype];
  Shell.prototype.open = function () {
    start = performance.now();
    return open.call(this);
  };
  Tree.prototype.asCommand = function <Result>(work: () => Promise<Result>) {
    return (asCommand<Result>).call(this, work).finally(() => (took = performance.now() - start));
  };
  return () => took;
}
