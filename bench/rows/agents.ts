import assert from 'node:assert/strict';
import { execFile } from 'node:child_process';
import path from 'node:path';
import { promisify } from 'node:util';
import { settle } from '../../test/agents/agent-project';
import { claude, codex, KEY, type Call, type RealAgent } from '../../test/agents/agents';
import { bundledCli } from '../../test/cli/running';
import { makeFolder, writeTree } from '../../test/support/folders';
import { startModelServer, type SeenRequest, type Step } from '../../test/support/model-server';
import { median, type Figure } from '../measure';
import { commitAll } from '../peers/git';
import { ratio, type Result } from '../report';
import { rareWord, text } from '../work/text';

const FILES = 15;
const ROUNDS = 9;
const PROMPT = 'Edit the files.';

/** An agent's CLI, as it runs without a terminal. */
interface Cli extends Pick<RealAgent, 'signedIn' | 'read' | 'edit'>, Pick<Figure, 'name' | 'syncs'> {
  command(origin: string): [program: string, ...args: string[]];
  /** Prints what a run has changed. */
  readonly diff: [program: string, ...args: string[]];
}

/** What one run took. */
interface Times {
  readonly start: number;
  readonly step: number;
}

/** Has Greenroom's CLI, Claude Code and Codex read and edit the same files, in turns, as one scripted model tells them. */
export async function measure(): Promise<Result> {
  const script = await bundledCli();
  const ours = [greenroom(script, 'openai-compatible'), greenroom(script, 'anthropic')];
  const model = new TimingModel();
  const server = await startModelServer((request) => model.answer(request));
  const contenders: { cli: Cli; run: () => Promise<Times>; runs: Times[] }[] = [];
  for (const cli of [...ours, ...peers]) {
    contenders.push({ cli, run: await setUp(cli, model, new URL(server.url).origin), runs: [] });
  }
  for (let round = 0; round <= ROUNDS; round++) {
    const first = round % contenders.length;
    for (const { run, runs } of [...contenders.slice(first), ...contenders.slice(0, first)]) runs.push(await run());
  }
  await server.close();

  const figuresOf = (label: string, samples: (runs: Times[]) => number[]): Figure[] =>
    contenders.map(({ cli: { name, syncs }, runs }) => ({
      name: `${label}: ${name}`,
      syncs,
      unit: 'ms',
      samples: samples(runs),
    }));
  const firstStarts = figuresOf('very first start', (runs) => runs.slice(0, 1).map(({ start }) => start));
  const starts = figuresOf('start', (runs) => runs.slice(1).map(({ start }) => start));
  const steps = figuresOf('step', (runs) => runs.slice(1).map(({ step }) => step));
  const againstFasterPeer = (figures: Figure[], atMost: number): Result['findings'] => {
    const [faster] = figures.slice(ours.length).sort((a, b) => median(a) - median(b)) as [Figure];
    return figures.slice(0, ours.length).map((own) => ratio(own, { ...faster, name: 'the faster peer' }, { atMost }));
  };
  return {
    work: `${FILES} reads and ${FILES} edits in each agent's CLI`,
    figures: [...starts, ...steps, ...firstStarts],
    findings: [...againstFasterPeer(starts, 1), ...againstFasterPeer(steps, 0.5)],
  };
}

/** Each provider has its own client, and so its own cost. */
function greenroom(script: string, provider: 'openai-compatible' | 'anthropic'): Cli {
  return {
    name: `Greenroom, ${provider}`,
    syncs: 'yes',
    signedIn: () => ({ env: { ANTHROPIC_API_KEY: KEY } }),
    command: (origin) => [
      process.execPath,
      ...[script, 'run', PROMPT, '--provider', provider, '--model', 'scripted', '--base-url', `${origin}/v1`],
    ],
    diff: [process.execPath, script, 'diff'],
    read: (path) => ({ tool: 'read_file', args: { path } }),
    edit: (path, old_text, new_text) => ({ tool: 'edit_file', args: { path, old_text, new_text } }),
  };
}

/** Each may edit the project without asking, and has its other settings as they come. */
const peers: Cli[] = [
  {
    ...claude,
    name: 'Claude Code',
    syncs: '',
    command: () => ['claude', '--print', PROMPT, '--permission-mode', 'acceptEdits'],
    diff: ['git', 'diff'],
  },
  {
    ...codex,
    name: 'Codex',
    syncs: '',
    command: () => ['codex', 'exec', '--sandbox', 'workspace-write', PROMPT],
    diff: ['git', 'diff'],
  },
];

/** Gives an agent a new home and a repository, which all its runs share as a user's do. Returns what times one run. */
async function setUp(cli: Cli, model: TimingModel, origin: string): Promise<() => Promise<Times>> {
  const names = Array.from({ length: FILES }, (_, number) => `src/file${number}.txt`);
  const files = Object.fromEntries(names.map((name, number) => [name, text(number, rareWord(number))]));
  const cwd = makeFolder(files);
  commitAll(cwd);
  const env = await settle(makeFolder(), cli.signedIn(origin));
  const run = async ([program, ...args]: Cli['diff']): Promise<string> => {
    const running = promisify(execFile)(program, args, { cwd, env });
    // Each of them would wait for more of its prompt.
    running.child.stdin?.end();
    return (await running).stdout;
  };
  const calls = names.flatMap((name, number) => {
    const file = path.join(cwd, name);
    return [cli.read(file), cli.edit(file, rareWord(number), 'edited')];
  });

  return async () => {
    writeTree(cwd, files);
    const arrivals = model.will(calls);
    const started = performance.now();
    await run(cli.command(origin));
    assert.equal(arrivals.length, calls.length + 1, `${cli.name} did not take one request for each step.`);
    assert.equal((await run(cli.diff)).match(/^\+edited$/gm)?.length, FILES, `${cli.name} did not make every edit.`);
    const [first = NaN, last = NaN] = [arrivals[0], arrivals.at(-1)];
    return { start: first - started, step: (last - first) / calls.length };
  };
}

/** A model that makes one call for each request, at once, and notes when each request came. */
class TimingModel {
  private calls: readonly Call[] = [];
  private arrivals: number[] = [];

  /** Starts a conversation. Returns the list that the times of its requests are added to. */
  will(calls: readonly Call[]): readonly number[] {
    this.calls = calls;
    return (this.arrivals = []);
  }

  answer({ tools, body }: SeenRequest): Step {
    if (tools.length === 0 || body.text?.format) return { text: 'A title' };
    const call = this.calls[this.arrivals.push(performance.now()) - 1];
    return call ? { calls: [call] } : { text: 'Done.' };
  }
}
