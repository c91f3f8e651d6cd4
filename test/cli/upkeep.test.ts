import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { call, cleanUp, Project } from './project';

describe('the CLI, on moving and removing history', () => {
  afterEach(cleanUp);

  const ids = (sessions: { id: string }[]) => sessions.map(({ id }) => id);

  it('carries one session, with its staged files, to another workspace', async () => {
    const [from, to] = [new Project(), new Project()];
    const session = await from.stage(call.write('b.txt', 'b\n'));
    await from.stage(call.write('c.txt', 'c\n'));
    const file = path.join(from.top, 'one.greenroom');
    const { stdout, stderr } = await from.run(['export', file, '--session', session]);
    assert.deepEqual([/Exported 1 session/.test(stdout), stderr], [true, '']);
    assert.notEqual((await from.start(['export', file]).ended).code, 0);

    assert.deepEqual(ids((await to.json(['import', file])).sessions), [session]);
    assert.deepEqual(await to.staged(), ['b.txt']);
    assert.match((await to.run(['import', file])).stdout, /unchanged/);
  });

  it('writes a readable export, with progress on a terminal', async () => {
    const project = new Project();
    await project.stage(call.write('b.txt', 'b\n'));
    const { stderr } = await project.run(['export', '../readable', '--readable'], 0, { terminal: true });
    assert.ok(stderr.endsWith('100% Done\r\x1b[K'), stderr);
    assert.ok(fs.existsSync(path.join(project.top, 'readable/decisions/decision-log.json')));
  });

  it('cancels an export on Ctrl+C, and leaves no file', async () => {
    const project = new Project();
    await project.stage(call.write('b.txt', 'b\n'));
    const others = process.listeners('SIGINT');
    const running = project.start(['export', 'all.greenroom'], { terminal: true });
    await running.printed('%');
    // A real signal would reach the test runner too.
    process.listeners('SIGINT').find((listener) => !others.includes(listener))!('SIGINT');
    const { code, stderr } = await running.ended;
    assert.deepEqual([code, /cancelled/.test(stderr), Object.keys(project.tree())], [1, true, ['a.txt']]);
  });

  it('cleans up only with a limit and --yes, and spares pinned and unflushed sessions', async () => {
    const project = new Project();
    const plain = await project.stage(call.read('a.txt'));
    const unflushed = await project.stage(call.write('b.txt', 'b\n'));
    const pinned = await project.stage(call.read('a.txt'));
    assert.deepEqual(await project.json(['pin']), { session: pinned, pinned: true });

    assert.deepEqual((await project.json(['cleanup', '--yes'])).sessions, []);
    assert.deepEqual((await project.json(['cleanup', '--older-than', '30d', '--yes'])).sessions, []);
    const { stdout } = await project.run(['cleanup', '--max-size', '1KB']);
    assert.match(stdout, RegExp(`Would remove 1 session\n +${plain}[^]*pinned[^]*--yes`));
    assert.equal((await project.json(['sessions'])).length, 3);

    assert.deepEqual(ids((await project.json(['cleanup', '--older-than', '0', '--yes'])).sessions), [plain]);
    await project.run(['unpin', '--session', pinned]);
    await project.run(['cleanup', '--max-size', '1KB', '--yes']);
    assert.deepEqual(ids(await project.json(['sessions'])), [unflushed]);
  });
});
