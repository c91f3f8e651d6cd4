import { spawnSync } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { ensureSandbox } from '../scripts/debian-packages.mjs';
import { findNode22 } from '../scripts/services/find-services.mjs';
import { offline } from '../scripts/test/run-part.mjs';
import { messageOf } from '../src/shared/errors';
import { installAgents } from '../test/servers/install.mjs';
import { makeFolder } from '../test/support/folders';
import { report, reportRanges, type Result } from './report';

/** Each is a file in `rows/`. */
const rows = [
  'append',
  'append-large',
  'save-step',
  'thread-disk',
  'edit-disk',
  'edit-memory',
  'cleanup',
  'open',
  'long-run',
  'checkpoint',
  'command',
  'search',
  'decide-hunk',
  'accept-file',
  'flush',
  'history-search',
  'why',
  'agents',
  'editor',
  'sessions',
];

const LEAST_SCALE = 0.02;

async function main(): Promise<void> {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      scale: { type: 'string', default: '1' },
      runs: { type: 'string', default: '1' },
      keep: { type: 'string' },
    },
  });
  const unknown = positionals.find((name) => !rows.includes(name));
  if (unknown !== undefined) throw new Error(`There is no row "${unknown}". Choose from: ${rows.join(', ')}.`);
  const [scale, runs] = [Number(values.scale), Number(values.runs)];
  if (!(scale >= LEAST_SCALE && scale <= 1)) throw new Error(`--scale takes a number from ${LEAST_SCALE} to 1.`);
  if (!(Number.isInteger(runs) && runs >= 1)) throw new Error('--runs takes a whole number, from 1 up.');
  const fixtures = values.keep === undefined ? makeFolder() : path.resolve(values.keep);

  console.log(`${machine()}\nScale ${scale}${scale < 1 ? '; the targets are set for scale 1' : ''}`);
  const results = new Map((positionals.length > 0 ? positionals : rows).map((name) => [name, [] as Result[]]));
  // A row's runs lie as far apart as they can, so that its range shows how the machine drifts.
  for (let run = 0; run < runs; run++) {
    for (const [name, earlier] of results) {
      try {
        const result = await measure(name, scale, fixtures);
        earlier.push(result);
        console.log(report(name, result));
      } catch (error) {
        console.log(`\n${name}: NOT MEASURED. ${messageOf(error)}`);
        process.exitCode = 1;
      }
    }
  }
  for (const [name, all] of results) if (all.length > 1) console.log(reportRanges(name, all));
}

/** A process for each row, because a heap that one has grown slows the next one's collections and spawns. */
async function measure(name: string, scale: number, fixtures: string): Promise<Result> {
  const row = [process.execPath, ...process.execArgv, path.join(__dirname, 'row-process.ts'), name];
  const wrapper = name === 'agents' ? await loopbackOnly() : [];
  const [program = '', ...args] = [...wrapper, ...row, String(scale), fixtures];
  const { status, error, output } = spawnSync(program, args, { stdio: ['ignore', 'inherit', 'inherit', 'pipe'] });
  if (status !== 0) throw error ?? new Error('It failed.');
  return JSON.parse(String(output[3])) as Result;
}

/** Installs the other agents, and gives the start of a command line whose network has nothing but loopback. */
async function loopbackOnly(): Promise<string[]> {
  if (process.platform !== 'linux') throw new Error('It needs Linux.');
  if (!(await findNode22())) throw new Error('It needs Node 22.13 or later, or micromamba to fetch that.');
  const missing = await ensureSandbox();
  if (missing) throw new Error(missing);
  await installAgents();
  return offline(makeFolder());
}

function machine(): string {
  const processors = `${os.availableParallelism()} × ${os.cpus()[0]?.model ?? os.arch()}`;
  const memory = `${Math.round(os.totalmem() / 2 ** 30)} GiB`;
  return `${processors}, ${memory}, ${os.type()} ${os.release()}, Node ${process.versions.node}, in ${os.tmpdir()}`;
}

main().catch((error: unknown) => {
  console.error(messageOf(error));
  process.exitCode = 1;
});
