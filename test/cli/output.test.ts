import assert from 'node:assert/strict';
import { once } from 'node:events';
import { call, cleanUp, Project } from './project';

describe("the CLI's output", () => {
  afterEach(cleanUp);

  it('has colour only on a terminal, and not with NO_COLOR', async () => {
    const project = new Project();
    await project.stage(call.write('b.txt', 'b\n'));
    assert.ok((await project.run(['diff'], 0, { terminal: true })).stdout.includes('\x1b[32m+b'));
    for (const launch of [{ terminal: true, env: { NO_COLOR: '1' } }, { env: { CI: 'true' } }]) {
      assert.ok(!(await project.run(['status'], 0, launch)).stdout.includes('\x1b'));
    }
  });

  it('spells out control characters in model text, titles, file names and file contents', async () => {
    const project = new Project();
    const odd = '\x1b[2J\x07\x9b\u202e';
    const { options } = await project.model([
      { text: `Say${odd}`, calls: [call.write('b\x9b\u202e.txt', `b${odd}\n`), call.read(`missing${odd}`)] },
    ]);
    const launch = { terminal: true, env: { NO_COLOR: '1' } };
    for (const args of [
      ['run', `Title${odd}`, ...options],
      ['sessions'],
      ['show'],
      ['show', '--json'],
      ['status'],
      ['diff'],
    ]) {
      const { stdout, stderr } = await project.run(args, 0, launch);
      assert.match(stdout, /\\u202e/);
      assert.deepEqual(
        [...odd.replace('[2J', '')].filter((control) => (stdout + stderr).replaceAll('\r\x1b[K', '').includes(control)),
        [],
      );
    }
    assert.ok((await project.run(['diff'])).stdout.includes(`+b${odd}\n`));
  });

  it('shows moves, folds lockfiles on a terminal, and names marked files beside a patch and when all is accepted', async () => {
    const project = new Project({ 'a.txt': 'a\n' });
    const move = { tool: 'move_file', args: { from: 'a.txt', to: 'b.txt' } };
    await project.stage(move, call.write('yarn.lock', 'locked\n'), call.write('.husky/pre-push', 'ex\u200bit\n'));
    const mark = /! \.husky\/pre-push: Git runs this as a hook\. Invisible characters in its new lines: U\+200B/;
    const terminal = { terminal: true, env: { NO_COLOR: '1' } };

    const piped = await project.run(['diff']);
    assert.match(piped.stdout, /^diff --git.*\+ex\u200bit.*rename from a\.txt\nrename to b\.txt\n.*\+locked\n$/s);
    assert.match(piped.stderr, mark);
    const shown = await project.run(['diff'], 0, terminal);
    assert.match(shown.stdout, /\+ex\\u200bit.*rename to b\.txt\n$/s);
    assert.match(shown.stderr, /yarn\.lock: added lockfile, \+1 -0\. For its lines: greenroom diff yarn\.lock/);
    assert.match((await project.run(['diff', 'yarn.lock'], 0, terminal)).stdout, /\+locked/);

    assert.match((await project.run(['status'])).stdout, /! Git runs this as a hook.*R b\.txt \(moved from a\.txt\)/s);
    const [from, to] = await project.json(['diff', 'a.txt']);
    assert.deepEqual([from.change, from.movedTo, to.change, to.movedFrom], ['deleted', 'b.txt', 'added', 'a.txt']);
    assert.match((await project.run(['accept', '--all'])).stderr, mark);
    await project.run(['undo', '--review']);
    assert.match((await project.run(['flush', '--all'])).stderr, mark);
  });

  it('keeps the bytes of a patch that is not UTF-8', async () => {
    const before = Buffer.from('caf\xe9\r\nold\r\n', 'latin1');
    const project = new Project({ 'a.txt': { hex: before.toString('hex') } });
    await project.stage(call.read('a.txt'), call.edit('a.txt', 'old', 'new'));
    assert.ok((await project.run(['diff'])).bytes.includes(Buffer.from(' caf\xe9\r\n-old\r\n+new\r\n', 'latin1')));
  });

  it('reaches a pipe whole however large, and is quiet when the reader leaves', async () => {
    const project = new Project();
    const content = `${'x'.repeat(99)}\n`.repeat(10_000);
    const { options } = await project.model([{ calls: [call.write('big.txt', content)] }]);
    await project.run(['run', 'Go', ...options, '--context-tokens', '2000000']);
    assert.ok((await project.run(['diff'], 0, { process: true })).stdout.endsWith(content.replace(/^x/gm, '+x')));

    const running = await project.spawn(['diff']);
    await once(running.child.stdout, 'data');
    running.child.stdout.destroy();
    const { code, stderr } = await running.ended;
    assert.deepEqual({ code, stderr }, { code: 0, stderr: '' });
  });
});
