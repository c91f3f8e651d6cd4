import assert from 'node:assert/strict';
import { execFile, spawn, spawnSync, type ChildProcessWithoutNullStreams } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import { withStore } from '../unit/backend/storage/sqlite/workload';
import { call, cleanUp, Project } from './project';
import { bundledCli } from './running';

const megabyte = 1024 * 1024;
const canMount = spawnSync('unshare', ['-Urm', 'mount', '-t', 'tmpfs', 'none', __dirname]).status === 0;

// The disk is a small tmpfs that only the test's own processes see.
(canMount ? describe : describe.skip)("the CLI, when the store's disk is full", () => {
  let project: Project;
  let namespace: ChildProcessWithoutNullStreams;
  /** The disk as the test reaches it. */
  let disk: string;
  let large: string;
  let small: string;

  async function greenroom(...args: string[]) {
    const enter = ['-U', '-m', '--preserve-credentials', '-t', String(namespace.pid)];
    const command = [process.execPath, await bundledCli(), '-C', project.folder, '--json', ...args];
    const { stdout } = await promisify(execFile)('nsenter', [...enter, ...command], { env: project.environment() });
    return JSON.parse(stdout);
  }

  async function stage(...calls: { tool: string; args: object }[]): Promise<string> {
    const { options } = await project.model([{ calls }]);
    return (await greenroom('run', 'Make the changes', ...options)).session;
  }

  /** Leaves no room for a byte, nor for a folder, which on most disks needs a block. */
  function fill() {
    const { type, bavail, bsize } = fs.statfsSync(disk);
    assert.ok(type === 0x01021994 && bavail * bsize <= 96 * megabyte, 'This is not the small disk.');
    const add = (size: number) => fs.writeFileSync(path.join(disk, randomBytes(8).toString('hex')), Buffer.alloc(size));
    for (const size of [bavail * bsize + bsize, 0]) {
      assert.throws(() => Array.from({ length: 1000 }, () => add(size)), { code: 'ENOSPC' });
    }
  }

  const free = () => fs.statfsSync(disk).bavail * fs.statfsSync(disk).bsize;
  const sessions = async () => (await greenroom('sessions')).map(({ id }: { id: string }) => id).sort();
  const staged = async () => (await greenroom('--session', small, 'diff')).map((file: { path: string }) => file.path);

  beforeEach(async () => {
    project = new Project();
    const home = project.environment().GREENROOM_HOME;
    fs.mkdirSync(home);
    const script = 'mount -t tmpfs -o size=96m,nr_inodes=500 none "$0" && echo mounted && read line';
    namespace = spawn('unshare', ['-Urm', 'sh', '-c', script, home]);
    await once(namespace.stdout, 'data');
    disk = path.join('/proc', String(namespace.pid), 'root', home);

    // Each is larger than the room that Greenroom keeps back.
    for (const name of ['one.bin', 'two.bin'])
      fs.writeFileSync(path.join(project.folder, name), randomBytes(12 * megabyte));
    large = await stage({ tool: 'delete_file', args: { path: 'one.bin' } });
    await greenroom('flush', '--all');
    small = await stage(call.write('b.txt', 'b\n'), { tool: 'delete_file', args: { path: 'two.bin' } });
    fill();
  });

  afterEach(async () => {
    namespace.stdin.end();
    await cleanUp();
  });

  it('shows what is staged and backs up to another disk, though the disk is filled again each time', async () => {
    assert.deepEqual(await staged(), ['b.txt', 'two.bin']);
    fill();
    const backup = path.join(project.top, 'backup.sqlite');
    await greenroom('backup', backup);
    const copied = await withStore(backup, (store) => store.list('session'));
    assert.deepEqual(copied.map(({ id }) => id).sort(), [large, small].sort());
  });

  for (const args of [() => ['delete', large], () => ['cleanup', '--older-than', '0', '--yes']]) {
    it(`gives a session's room back by ${args()[0]}, and carries on`, async () => {
      await greenroom(...args());
      assert.ok(free() > 12 * megabyte, `${free()} bytes are free`);
      assert.deepEqual(await sessions(), [small]);
      await greenroom('--session', small, 'accept', '--all');
      assert.deepEqual(await staged(), ['b.txt', 'two.bin']);
      assert.deepEqual((await greenroom('doctor')).problems, []);
    });
  }
});
