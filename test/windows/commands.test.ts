import assert from 'node:assert/strict';
import { fork, spawn } from 'node:child_process';
import { once } from 'node:events';
import path from 'node:path';
import { describeMachine } from '../../src/extension/modules/chat/backend/agents/guidance/surroundings';
import { findProgram } from '../../src/extension/modules/chat/backend/system/programs';
import { runProcess } from '../../src/extension/modules/chat/backend/system/run-process';
import { commandLineOf, shellArgv } from '../../src/extension/modules/chat/backend/system/shells';
import { JobKeeper } from '../../src/extension/modules/chat/backend/system/windows-jobs';
import { startThread } from '../../src/extension/modules/chat/backend/system/worker-thread';
import { Roots } from '../../src/extension/modules/chat/backend/vfs/paths';
import { makeFolder } from '../support/folders';
import { isAlive } from '../support/processes';
import { until } from '../unit/backend/system/lock/processes';
import { gitFolder, pathWith, powershellFolder, withPath } from './support';

const cwd = makeFolder({
  'args.js': 'console.log(JSON.stringify(process.argv.slice(2))); process.exitCode = 3;',
  'wait.js': 'setTimeout(() => {}, 600_000);',
  // Node ends its own children as it exits, unless they are detached.
  'daemon.js': `
    const child = require('child_process').spawn(process.execPath, ['wait.js'], { detached: true, stdio: 'ignore' });
    child.unref();
    console.log('ids', child.pid, process.pid);
    if (process.argv[2] === 'stay') require('./wait.js');`,
});

/** Runs a line in the shell. With `stopAt`, it is stopped once it has printed that. */
async function run(line: string, { stopAt = undefined as RegExp | undefined, timeoutMs = Infinity } = {}) {
  const [file = '', ...args] = shellArgv(line);
  const [stop, chunks] = [new AbortController(), [] as Buffer[]];
  // Under Wine, Bash starts with a warning about the system's version.
  const printed = () =>
    String(Buffer.concat(chunks))
      .replaceAll('\r', '')
      .replace(/^Cygwin WARNING:[^]*?\n\n/, '');
  const onOutput = (bytes: Buffer) => void (chunks.push(bytes), stopAt?.test(printed()) && stop.abort());
  const outcome = await runProcess(
    { file, args, cwd, env: {} },
    { env: process.env, timeoutMs, signal: stop.signal, onOutput },
  );
  return { ...outcome, output: printed() };
}

const idsIn = (output: string) => (/ids (\d+) (\d+)/.exec(output) ?? assert.fail(output)).slice(1).map(Number);

const shells = {
  'Git Bash': () => pathWith(gitFolder(), powershellFolder),
  'PowerShell 7': () => pathWith(powershellFolder),
  'cmd.exe': () => pathWith(),
};

describe('commands on Windows', () => {
  // The first command starts the keeper of the jobs, which under Wine needs PowerShell 7 on the PATH.
  before(() => JobKeeper.ready());

  for (const [shell, folders] of Object.entries(shells)) {
    describe(`in ${shell}`, () => {
      const test = (name: string, work: () => Promise<void>) => it(name, () => withPath(folders(), work));
      // Under Wine, Bash cannot fork, but it can give its place to one program.
      const start = shell === 'Git Bash' && process.env.TEST_BASH ? 'exec ' : '';

      test('tells the model which shell it is', async () => {
        assert.ok(describeMachine(new Roots([{ name: '', folder: cwd }])).includes(`Shell: ${shell}`));
      });

      test("passes a program's arguments and exit code unchanged", async () => {
        const words = ['a b', 'x\\\\y', 'C:\\two words\\', "it's", '$HOME;', 'say "é"', '-Dname.part=1', '1.10', 'a&b'];
        const { output, exitCode, orphans } = await run(start + commandLineOf([process.execPath, 'args.js', ...words]));
        assert.deepEqual([output, exitCode, orphans], [`${JSON.stringify(words)}\n`, 3, []]);
      });

      test('reads && and gives 0 for success', async () => {
        const { output, exitCode } = await run('echo one&& echo two');
        assert.deepEqual([output, exitCode], ['one\ntwo\n', 0]);
      });

      if (shell === 'cmd.exe')
        test('refuses several lines', () => assert.rejects(run('echo one\necho two'), /only the first line\. Join/));
      else
        test('runs a long script of several lines, and prints UTF-8', async () => {
          const long = 'x'.repeat(10_000);
          assert.equal((await run(`echo '${long}'\necho "日本語" # done`)).output, `${long}\n日本語\n`);
        });

      test('ends a daemon whose parent has gone, and names it', async () => {
        const { output, exitCode, orphans } = await run(`${start}node daemon.js`);
        assert.deepEqual([exitCode, orphans, idsIn(output).filter(isAlive)], [0, ['node.exe'], []]);
      });

      test('ends all that a command started on Stop', async () => {
        const { output, ended } = await run(`${start}node daemon.js stay`, { stopAt: /ids .*\n/ });
        assert.deepEqual([ended, idsIn(output).filter(isAlive)], ['stopped', []]);
      });
    });
  }

  it('ends what a program had started before it joined its job', async () => {
    const [keeper, since] = [await JobKeeper.ready(), Date.now() - 100];
    const parent = spawn(process.execPath, ['daemon.js', 'stay'], { cwd });
    const ids = idsIn(String((await once(parent.stdout, 'data'))[0]));
    assert.deepEqual(await keeper.hold(parent.pid!, since).end(), ['node.exe', 'node.exe']);
    assert.deepEqual(ids.filter(isAlive), []);
  });

  it('ends a command that runs out of time', async () => {
    assert.equal((await run('node wait.js', { timeoutMs: 1 })).ended, 'timed-out');
  });

  it('ends all that a command started when Greenroom is killed', async () => {
    const script = path.join(__dirname, '../unit/backend/system/process-parent.ts');
    const line = `cd '${cwd}'; node daemon.js stay`;
    const parent = fork(script, [line], { env: { ...process.env, PATH: pathWith(powershellFolder) } });
    const [output] = await once(parent, 'message');
    parent.kill('SIGKILL');
    await until(() => !idsIn(output).some(isAlive));
  });

  it('ends the shell of a command that runs out of time where neither PowerShell nor taskkill works', async () => {
    const child = fork(path.join(__dirname, 'without-tools.ts'), { env: { ...process.env, PATH: pathWith() } });
    const [[ended]] = await Promise.all([once(child, 'message'), once(child, 'exit')]);
    assert.equal(ended, 'timed-out');
  });

  it("finds programs by Windows' spelling of PATH, in a worker too, and never in the current folder", async () => {
    const folder = makeFolder({ 'tool.cmd': '', 'git.exe': '' });
    assert.match(findProgram('tool', { Path: `"${folder}"` }) ?? '', /\\tool\.cmd$/i);
    assert.equal(findProgram('git', { Path: ';.' }, folder), undefined);
    process.env.Mixed_Case = 'found';
    const thread = startThread<{ read(name: string): Promise<string> }>(__dirname, 'environment-thread', {});
    assert.equal(await thread.remote.read('MIXED_CASE').finally(() => thread.stop()), 'found');
  });
});
