import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { FileLock } from '../../src/extension/modules/chat/backend/system/file-lock';
import { eventually } from '../support/workspace';
import { call, cleanUp, Project } from './project';
import { bundledCli } from './running';

// The state of a process is read from /proc.
(process.platform === 'linux' ? describe : describe.skip)('Ctrl+Z on greenroom run', () => {
  afterEach(cleanUp);

  it("stops it outside the store's lock each time, and the run carries on", async () => {
    const project = new Project();
    const { store } = await project.json(['doctor'], 0, { process: true });
    let [steps, goesOn] = [0, true];
    const { options } = await project.model(() =>
      goesOn ? { calls: [call.write(`${++steps}.txt`, 'text\n')] } : { text: 'Done.' },
    );
    // The signal stops only a job of a shell that could continue it.
    const job = 'set -m; "$@" >/dev/null & echo $!; read line; wait -f $!';
    const command = [process.execPath, await bundledCli(), 'run', 'Write files', ...options];
    const shell = spawn('bash', ['-c', job, 'bash', ...command], { cwd: project.folder, env: project.environment() });
    const pid = Number(await once(shell.stdout, 'data'));
    const isStopped = () => /\) T /.test(fs.readFileSync(`/proc/${pid}/stat`, 'latin1'));
    const lock = new FileLock(`${store}.lock`);
    const seemsHeld = () => fs.existsSync(path.join(`${store}.lock`, 'held'));

    try {
      await eventually(() => steps > 0);
      for (let round = 0; round < 10; round++) {
        while (!seemsHeld()) await new Promise(setImmediate);
        process.kill(pid, 'SIGTSTP');
        await eventually(isStopped);
        assert.equal(await lock.isHeld(), false);
        assert.equal((await project.json(['sessions'])).length, 1);
        const before = steps;
        process.kill(pid, 'SIGCONT');
        await eventually(() => steps > before);
      }
    } finally {
      goesOn = false;
      process.kill(pid, 'SIGCONT');
      shell.stdin.end('\n');
      await Promise.all([once(shell, 'exit'), lock.close()]);
    }
    assert.equal(shell.exitCode, 0);
    assert.equal((await project.staged()).length, steps);
  });
});
