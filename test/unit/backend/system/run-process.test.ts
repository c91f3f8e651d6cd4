import assert from 'node:assert/strict';
import { fork, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { Worker } from 'node:worker_threads';
import { runProcess, type ProcessOptions } from '../../../../src/extension/modules/chat/backend/system/run-process';
import { shellArgv } from '../../../../src/extension/modules/chat/backend/system/shells';
import { makeFolder } from '../../../support/folders';

async function run(
  [file, ...args]: string[],
  options: Partial<Omit<ProcessOptions, 'onOutput'>> & { onOutput?(text: string): void } = {},
  cwd = makeFolder(),
) {
  let output = '';
  const outcome = await runProcess(
    { file: file!, args, cwd, env: { ADDED: 'added' } },
    {
      env: { PATH: process.env.PATH, GIVEN: 'given' },
      timeoutMs: Infinity,
      signal: new AbortController().signal,
      ...options,
      onOutput(bytes) {
        output += bytes.toString();
        options.onOutput?.(output);
      },
    },
  );
  return { ...outcome, output };
}

/** Waits until none of the processes whose ids `output` lists is running. */
async function allEnd(output: string) {
  const ids = output.match(/\d+/g) ?? assert.fail(`No process ids in: ${output}`);
  const states = () => spawnSync('ps', ['-o', 'stat=', '-p', ids.join()], { encoding: 'utf8' }).stdout;
  while (/^\s*[^Z\s]/m.test(states())) await sleep(20);
}

/** Prints the ids of a shell that ignores SIGTERM, of its child, and of one with its own group and no environment. */
const family = `trap '' TERM; sleep 300 & a=$!; set -m; env -i sleep 300 & echo $$ $a $!; wait`;

(process.platform === 'win32' ? describe.skip : describe)('running a process (needs a POSIX shell)', () => {
  it('gives the exit code and both streams in order, with no input and only the given environment', async () => {
    const result = await run(shellArgv('echo $GIVEN; echo $ADDED >/dev/stderr; cat; echo "[$HOME]"; exit 3'));
    assert.deepEqual(result, { exitCode: 3, ended: 'exited', orphans: [], output: 'given\nadded\n[]\n' });
  });

  it('passes arguments as they are', async () => {
    assert.equal((await run(['printf', '%s|', 'a b', '$HOME;', ''])).output, 'a b|$HOME;||');
  });

  it('loses none of a long output', async () => {
    assert.equal((await run(shellArgv('yes e | head -300000'))).output, 'e\n'.repeat(300_000));
  });

  it('ends the whole tree on Stop', async () => {
    const controller = new AbortController();
    const { output, ...outcome } = await run(shellArgv(family), {
      signal: controller.signal,
      onOutput: () => controller.abort(),
    });
    assert.deepEqual(outcome, { exitCode: undefined, ended: 'stopped', orphans: [] });
    await allEnd(output);
  });

  it('ends a command that runs out of time', async () => {
    const result = await run(shellArgv(`trap '' TERM; sleep 300`), { timeoutMs: 50 });
    assert.deepEqual(result, { exitCode: undefined, ended: 'timed-out', orphans: [], output: '' });
  });

  it('does not wait for background children that hold the pipe, and ends them', async () => {
    const daemon = process.platform === 'linux' ? 'set -m; sleep 300 & echo $!' : '';
    const { output, exitCode } = await run(shellArgv(`sleep 300 & echo $!; ${daemon}`));
    assert.equal(exitCode, 0);
    await allEnd(output);
  });

  it('ends the tree, and a daemon that has left it, when its own process is killed', async () => {
    const daemon = process.platform === 'linux' ? '$(setsid sleep 300 >/dev/null 2>&1 & echo $!)' : '';
    const parent = fork(path.join(__dirname, 'process-parent.ts'), [family.replace('echo', () => `echo ${daemon}`)]);
    const [output] = await once(parent, 'message');
    parent.kill('SIGKILL');
    await allEnd(output);
  });

  it('hears Stop through endless output', async () => {
    const controller = new AbortController();
    const { ended } = await run(['yes'], {
      signal: controller.signal,
      onOutput: () => setImmediate(() => controller.abort()),
    });
    assert.equal(ended, 'stopped');
  });

  it("leaves other threads' files open when the thread that ran a command ends", async () => {
    const worker = new Worker(path.join(__dirname, 'process-thread.ts'));
    await once(worker, 'message');
    const descriptors = Array.from({ length: 50 }, () => fs.openSync(__filename, 'r'));
    await worker.terminate();
    for (const descriptor of descriptors) assert.doesNotThrow(() => fs.closeSync(descriptor));
  });

  it('keeps no pipe open for a program that could not be started', async () => {
    const before = fs.readdirSync('/dev/fd').length;
    for (let round = 0; round < 16; round++) await assert.rejects(run(['ls', 'a\0b']));
    assert.ok(fs.readdirSync('/dev/fd').length < before + 16);
  });

  it('starts nothing once stopped', async () => {
    const result = await run(['echo', 'ran'], { signal: AbortSignal.abort() });
    assert.deepEqual(result, { exitCode: undefined, ended: 'stopped', orphans: [], output: '' });
  });

  it('says why a program cannot be started', async () => {
    await assert.rejects(run(['no-such-program']), /Can't start no-such-program: there is no such program/);
    await assert.rejects(run(['./text'], {}, makeFolder({ text: '' })), /may not be run/);
    await assert.rejects(run(['ls'], {}, path.join(makeFolder(), 'gone')), /there is no folder/);
    await assert.rejects(run(['ls', 'a\0b']), /Can't start ls/);
  });
});
