import assert from 'node:assert/strict';
import fs from 'node:fs';
import type { OpenStage } from '.';

const text = (first: string, middle: string, last: string) => `${first}\n2\n3\n${middle}\n5\n6\n${last}\n`;
const editLast = `sed 's/^7$/command/' a > t; mv t a`;

export function meanwhile(open: OpenStage) {
  it("merges a command's change with what the user saved meanwhile in a file that was not staged", async () => {
    const stage = await open({ a: text('1', '4', '7') });
    await stage.run(editLast, () => stage.save({ a: text('user', '4', '7') }));
    assert.deepEqual(await stage.staged(), { a: text('user', '4', 'command') });
    assert.equal(await stage.run('cat a'), text('user', '4', 'command'));
  });

  it("merges a command's change with what the user saved meanwhile in a staged file", async () => {
    const stage = await open({ a: text('1', '4', '7') });
    await stage.write('a', text('1', 'agent', '7'));
    await stage.run(editLast, () => stage.save({ a: text('user', '4', '7') }));
    assert.deepEqual(await stage.staged(), { a: text('user', 'agent', 'command') });
  });

  it('merges with what the user typed or the agent staged meanwhile', async () => {
    const stage = await open({ a: text('1', '4', '7') });
    await stage.run(editLast, async () => {
      stage.unsaved.set('a', text('user', '4', '7'));
      await stage.write('a', text('user', 'agent', '7'));
    });
    assert.deepEqual(await stage.staged(), { a: text('user', 'agent', 'command') });
  });

  it('does not bring back a hunk that was rejected meanwhile', async () => {
    const stage = await open({ a: text('1', '4', '7') });
    await stage.write('a', text('agent', '4', '7'));
    await stage.write('new/b', 'b\n');
    await stage.run(editLast, () => stage.reject());
    assert.deepEqual(await stage.staged(), { a: text('1', '4', 'command') });
  });

  it("stages none of its changes if one collides with the agent's, and says where they are", async () => {
    const stage = await open({ a: text('1', '4', '7'), b: 'b' });
    const { notes } = await stage.attempt(`${editLast}; rm b`, () => stage.write('a', text('1', '4', 'agent')));
    const kept = /^a cannot be staged: it was changed in the same place .* versions are in (.*)\.$/.exec(
      notes.join(),
    )?.[1];
    assert.equal(fs.readFileSync(`${kept!}/a`, 'utf8'), text('1', '4', 'command'));
    assert.deepEqual(await stage.staged(), { a: text('1', '4', 'agent') });
    assert.equal(await stage.run('cat a b'), `${text('1', '4', 'agent')}b`);
  });

  it('stages a conflict where the user saved the same lines a second time', async () => {
    const stage = await open({ a: text('1', '4', '7') });
    await stage.write('a', text('1', 'agent', '7'));
    stage.save({ a: text('user', '4', '7') });
    await stage.attempt(editLast, () => stage.save({ a: text('user', '4', 'user') }));
    assert.deepEqual([await stage.conflicts(), await stage.staged()], [['a'], { a: text('user', 'agent', 'command') }]);
  });

  it("carries the user's save along with a move", async () => {
    const stage = await open({ a: text('1', '4', '7') });
    await stage.run('mv a b', () => stage.save({ a: text('user', '4', '7') }));
    assert.deepEqual(await stage.staged(), { a: null, b: text('user', '4', '7') });
  });

  const collisions: Record<string, [command: string, user: string]> = {
    'saved a file that the command changed': [editLast, `sed s/7/user/ a > t; mv t a`],
    'saved a file that the command deleted': ['rm a', 'echo user >> a'],
    'deleted a tracked file that the command replaced': [editLast, 'rm a'],
    'deleted an untracked file that the command changed': ['echo more >> untracked', 'rm untracked'],
    'created a file that the command created too': ['echo command > new', 'echo user > new'],
  };
  for (const [what, [command, user]] of Object.entries(collisions)) {
    it(`stages a conflict, and says so, where the user ${what}`, async () => {
      const stage = await open({ a: text('1', '4', '7'), untracked: 'u\n' });
      stage.user('git init -q; git add a');
      const { notes } = await stage.attempt(command, () => stage.user(user));
      assert.match(notes.join(), /The user saved the same lines of \w+ meanwhile/);
      assert.equal((await stage.conflicts()).length, 1);
    });
  }

  it("takes none of the user's other changes for the command's", async () => {
    const stage = await open({ a: 'a', b: 'b', 'dir/c': 'c', 'dir/d': 'd' });
    await stage.run('echo new > new; rm dir/c', () => stage.user('echo user > a; rm b; echo > dir/e; echo > f'));
    assert.deepEqual(await stage.staged(), { 'dir/c': null, new: 'new\n' });
  });

  it('keeps a file that the user added to a folder that the command deleted', async () => {
    const stage = await open({ 'dir/a': 'a' });
    await stage.attempt('rm -r dir', () => stage.save({ 'dir/mine': 'mine' }));
    assert.deepEqual(await stage.staged(), { 'dir/a': null });
  });
}
