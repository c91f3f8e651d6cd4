import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { reviewOfDemo } from '../../scripts/start.mjs';
import { makeFolder, readTree } from '../support/folders';
import { call, cleanUp, lines, never, Project } from './project';

describe('the CLI, on the main job', () => {
  afterEach(cleanUp);

  it('runs, is killed, resumes, and flushes exactly what was accepted, which undo takes back', async () => {
    const before = { 'a.txt': lines, 'old.txt': 'old\n' };
    const project = new Project(before);
    const steps = [
      { text: 'Reading.', calls: [call.read('a.txt'), call.read('old.txt')] },
      { calls: [call.edit('a.txt', 'line 2\n', 'line 2\ntwo\n'), call.edit('a.txt', 'line 19', 'nineteen')] },
      { text: 'Thinking hard.', hold: never },
      { calls: [call.write('new/b.txt', 'b\n'), { tool: 'delete_file', args: { path: 'old.txt' } }] },
    ];
    const { server, options } = await project.model((_, index) => steps[index] ?? { text: 'All done.' });

    const killed = await project.spawn(['run', 'Change three files', ...options]);
    await killed.printed('Thinking hard.');
    killed.child.kill('SIGKILL');
    assert.match((await killed.ended).stdout, /^Reading\.\n.*read_file a\.txt\n(.*\n){3}Thinking hard\.$/);
    const [listed] = await project.json(['sessions']);
    assert.deepEqual([listed.title, listed.status, listed.stagedFiles], ['Change three files', 'interrupted', 1]);

    const resumed = await project.run(['resume'], 0, { process: true });
    assert.match(resumed.stdout, /All done\.\n[^]*3 files staged[^]*A new\/b\.txt[^]*greenroom diff/);
    assert.doesNotMatch(resumed.stdout, /Reading/);
    assert.deepEqual(project.tree(), before);

    const copy = makeFolder(before);
    execFileSync('git', ['-c', 'core.autocrlf=false', 'apply'], {
      cwd: copy,
      input: (await project.run(['diff'])).bytes,
    });
    const withTwo = lines.replace('line 2\n', 'line 2\ntwo\n');
    assert.deepEqual(readTree(copy), { 'a.txt': withTwo.replace('line 19', 'nineteen'), 'new/b.txt': 'b\n' });

    const [first, second] = (await project.json(['diff']))[0].hunks;
    await project.run(['accept', '--hunk', first.id]);
    assert.match((await project.run(['status'])).stdout, RegExp(`${first.id} +accepted[^]*${second.id} +pending`));
    await project.run(['reject', '--all']);
    assert.match((await project.run(['reject', 'a.txt'])).stderr, /accepted hunk is rejected only by --hunk ID/);
    assert.match((await project.json(['undo', '--review'])).undone, /^rejecting 3 changes in 3 files$/);
    await project.run(['reject', '--hunk', second.id, '--reason', 'Keep the digits']);
    await project.run(['accept', 'new']);
    const flushed = await project.json(['flush'], 0, { process: true });
    assert.deepEqual(
      [flushed.written.filter((path: string) => path !== 'new'), flushed.conflicts],
      [['a.txt', 'new/b.txt'], []],
    );
    assert.deepEqual(project.tree(), { ...before, 'a.txt': withTwo, 'new/b.txt': 'b\n' });

    assert.equal((await project.json(['run', 'Go on', '--session', listed.id])).status, 'completed');
    assert.match(JSON.stringify(server.requests.at(-1)?.messages), /Keep the digits/);
    assert.deepEqual((await project.json(['undo'])).conflicts, []);
    assert.deepEqual(project.tree(), before);
  });

  it('restores a checkpoint without writing any file', async () => {
    const project = new Project();
    const session = await project.stage(call.write('b.txt', 'b\n'));
    const { id } = await project.json(['checkpoint', 'With b']);
    await project.run(['reject', '--all']);
    assert.deepEqual(await project.staged(), []);
    const made = (await project.json(['checkpoints'])).find((checkpoint: { id: string }) => checkpoint.id === id);
    assert.deepEqual([made.label, made.reason], ['With b', 'manual']);
    assert.deepEqual(await project.json(['restore', id]), { session, flushes: [] });
    assert.deepEqual(await project.staged(), ['b.txt']);
    assert.deepEqual(project.tree(), { 'a.txt': lines });
  });

  it('plays the demo and its review on a sample of its own, even without a sandbox', async () => {
    const project = new Project();
    const temporary = makeFolder();
    const env = { TMPDIR: temporary, TEMP: temporary, GREENROOM_SANDBOX: 'off' };
    const { stdout, stderr } = await project.run(['demo', '--json'], 0, { process: true, env });
    const { folder } = JSON.parse(stdout);
    assert.ok(folder.startsWith(temporary));
    assert.match(stderr, /the model is a script[^]*The tests pass[^]*diff --git[^]*review[^]*flush --all[^]*undo/);

    for (const args of reviewOfDemo) await project.run(args, 0, { cwd: folder, env });

    assert.equal(readTree(folder)['TODO.md'], '# To do\n\n- src/tax.js:1: We ship to Spain too\n');
    assert.equal((await project.json(['-C', folder, 'comments']))[0].state, 'answered');
    assert.deepEqual(project.tree(), { 'a.txt': lines });
  });
});
