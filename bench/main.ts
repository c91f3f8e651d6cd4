import { spawnSync } from 'node:child_process';
import os from 'node:os';
import path from 'node:path';
import { parseArgs } from 'node:util';
import { messageOf } from '../src/shared/errors';
import { makeFolder } from '../test/support/folders';

/** Each is a file in `rows/`. */
const rows = [
  'append',
  'append-large',
  'save-step',
  'thread-disk',
  'edit-disk',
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
  'editor',
];

const LEAST_SCALE = 0.02;

function main(): void {
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: { scale: { type: 'string', default: '1' }, keep: { type: 'string' } },
  });
  const unknown = positionals.find((name) => !rows.includes(name));
  if (unknown !== undefined) throw new Error(`There is no row "${unknown}". Choose from: ${rows.join(', ')}.`);
  const scale = Number(values.scale);
  if (!(scale >= LEAST_SCALE && scale <= 1)) throw new Error(`--scale takes a number from ${LEAST_SCALE} to 1.`);
  const fixtures = values.keep === undefined ? makeFolder() : path.resolve(values.keep);

  console.log(`${machine()}\nScale ${scale}${scale < 1 ? '; the targets are set for scale 1' : ''}`);
  for (const name of positionals.length > 0 ? positionals : rows) {
    // A process for each row, because a heap that one has grown slows the next one's collections and spawns.
    const args = [...process.execArgv, path.join(__dirname, 'row-process.ts'), name, String(scale), fixtures];
    if (spawnSync(process.execPath, args, { stdio: 'inherit' }).status === 0) continue;
    console.log(`\n${name}: NOT MEASURED, because it failed`);
    process.exitCode = 1;
  }
}

function machine(): string {
  const processors = `${os.availableParallelism()} × ${os.cpus()[0]?.model ?? os.arch()}`;
  const memory = `${Math.round(os.totalmem() / 2 ** 30)} GiB`;
  return `${processors}, ${memory}, ${os.type()} ${os.release()}, Node ${process.versions.node}, in ${os.tmpdir()}`;
}

try {
  main();
} catch (error) {
  console.error(messageOf(error));
  process.exitCode = 1;
}
