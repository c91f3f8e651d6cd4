import assert from 'node:assert/strict';
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import {
  closeProjects,
  command,
  edit,
  eventually,
  lines,
  move,
  node,
  Project,
  remove,
  serveModel,
  write,
} from '../../../../support/workspace';
import { converse, onLinux } from '../../agents/commands/setting';
import { handEdit, inTerminal } from './by-hand';

describe('what is new since the last review', () => {
  afterEach(closeProjects);

  let project: Project;
  const round = () => project.workspace.rounds.get(project.session);
  const change = (path: string, line: number, text: string) => edit(path, `line ${line}\n`, `${text}\n`);

  /** The patch without its context, and with one line to name each file. */
  async function news(session = project.session) {
    const patch = Buffer.from(await project.workspace.rounds.patch(session)).toString();
    const shown = patch.split('\n').filter((line) => /^(diff |[-+](?![-+]{2}))/.test(line));
    return shown.map((line) =>
      line.replace(/^diff --git a\/(\S+) b\/(\S+)/, (_, a, b) => (a === b ? a : `${a} > ${b}`)),
    );
  }

  async function sendComments() {
    const { comments, runs } = project.workspace;
    await comments.add(project.session, { path: 'a.txt', line: 2 }, 'Why?');
    const model = (await serveModel([{ text: 'Because.' }])).access();
    await runs.send(project.session, await comments.prompt(project.session), { model });
  }

  /** A session whose first round changed lines 2 and 10 of a.txt and line 2 of b.txt. */
  async function reviewedOnce() {
    project = await Project.open({ 'a.txt': lines(40), 'b.txt': lines(10), 'c.txt': lines(10) });
    await project.agent(change('a.txt', 2, 'two'), change('a.txt', 10, 'ten'), change('b.txt', 2, 'bee'));
    await sendComments();
  }

  it('is everything before the first review, and nothing just after it', async () => {
    project = await Project.open({ 'a.txt': lines(5) });
    await project.agent(change('a.txt', 2, 'two'));
    assert.equal((await round()).since, undefined);
    assert.deepEqual(await news(), ['a.txt', '-line 2', '+two']);

    await sendComments();

    const { since, files, olderPending } = await round();
    assert.deepEqual([since?.kind, files, olderPending], ['comments', [], 1]);
  });

  it('is what the agent changed, took back, added and deleted, with the hunks that decide each, also after a restart', async () => {
    await reviewedOnce();
    await project.agent(
      edit('a.txt', 'two\n', 'TWO\n'),
      edit('b.txt', 'bee\n', 'line 2\n'),
      remove('c.txt'),
      write('d.txt', 'new\n'),
    );
    await project.reopen();

    const gone = lines(10).trimEnd().replace(/^/gm, '-').split('\n');
    assert.deepEqual(await news(), [
      'a.txt',
      '-two',
      '+TWO',
      'b.txt',
      '-bee',
      '+line 2',
      'c.txt',
      ...gone,
      'd.txt',
      '+new',
    ]);
    const { files, olderPending } = await round();
    const [two, , deletion, creation] = await project.hunks();
    assert.deepEqual(
      files.map(({ change, hunks }) => [change, hunks.map(({ within }) => within)]),
      [
        ['modified', [[two]]],
        ['modified', [[]]],
        ['deleted', [[deletion]]],
        ['added', [[creation]]],
      ],
    );
    assert.equal(olderPending, 1);

    await project.accept(two!.id);
    const document = (await project.workspace.rounds.document(project.session, 'a.txt'))!;
    const [{ start, end, state }] = document.hunks as [(typeof document.hunks)[number]];
    assert.deepEqual([state, document.lines.slice(start, end).map(({ text }) => text)], ['accepted', ['two', 'TWO']]);
    assert.equal(await project.workspace.rounds.document(project.session, 'other.txt'), undefined);
  });

  it("leaves out the person's saves, unsaved text, decisions and hand edits, before and after the agent's work", async () => {
    await reviewedOnce();
    project.save({ 'a.txt': lines(40, { 30: 'saved' }) });
    await project.reject((await project.hunks())[1]!.id);
    await handEdit(project, 'b.txt', 'bee', 'by hand');
    await project.agent(change('a.txt', 20, 'twenty'), change('c.txt', 5, 'five'));
    await project.accept((await project.hunks())[0]!.id);
    await handEdit(project, 'a.txt', 'line 21', 'next to it');
    project.save({ 'a.txt': `top\n${lines(40, { 30: 'saved' })}` });
    project.type('c.txt', lines(10, { 9: 'typed' }));

    assert.deepEqual(await news(), ['a.txt', '-line 20', '+twenty', 'c.txt', '-line 5', '+five']);
  });

  it("still shows the rest of the agent's new lines when the person edits one of them", async () => {
    await reviewedOnce();
    await project.agent(change('c.txt', 5, 'one\nmiddle\nthree'), write('d.txt', 'first\nsecond\n'));
    await handEdit(project, 'c.txt', 'middle', 'mine');
    await handEdit(project, 'd.txt', 'second', 'mine');

    assert.deepEqual(await news(), ['c.txt', '-line 5', '+one', '+three', 'd.txt', '+first']);
  });

  it('loses a change that is rejected, and has it again when that is undone', async () => {
    await reviewedOnce();
    await project.agent(edit('a.txt', 'two\n', 'TWO\n'), write('d.txt', 'new\n'));
    const before = await news();

    await project.reject();
    assert.deepEqual(await news(), []);
    await project.workspace.review.undo(project.session);
    assert.deepEqual(await news(), before);
  });

  it('shows a move as a move with its edits, and a file that was moved and deleted where it was', async () => {
    await reviewedOnce();
    await project.agent(move('a.txt', 'x.txt'), change('x.txt', 20, 'twenty'), move('b.txt', 'y.txt'), remove('y.txt'));
    project.save({ 'a.txt': lines(40, { 30: 'saved' }) });

    const { files } = await round();
    assert.deepEqual(
      files.map(({ path, change, movedFrom, added, removed }) => [path, change, movedFrom, added, removed]),
      [
        ['b.txt', 'deleted', undefined, 0, 10],
        ['x.txt', 'moved', 'a.txt', 1, 1],
      ],
    );
    assert.deepEqual((await news()).slice(-3), ['a.txt > x.txt', '-line 20', '+twenty']);

    await project.reject(...files[1]!.hunks[0]!.within.map(({ id }) => id));
    assert.deepEqual(
      (await round()).files.map(({ path }) => path),
      ['b.txt'],
    );
  });

  it('starts at a partial flush, and neither its undo nor what it left pending is new', async () => {
    await reviewedOnce();
    await project.agent(change('c.txt', 5, 'five'));
    await project.accept((await project.hunks())[0]!.id);
    await project.flush();
    await project.agent(edit('a.txt', 'two\n', 'TWO\n'));

    const told = project.lastRequest.messages.map(({ text }) => text).join('\n');
    assert.match(told, /The user flushed .* in their files: a\.txt\. Your other changes are still staged/);
    assert.deepEqual([(await round()).since?.kind, (await round()).olderPending], ['flush', 3]);
    assert.deepEqual(await news(), ['a.txt', '-two', '+TWO']);
    await project.undo();
    assert.equal(fs.readFileSync(project.file('a.txt'), 'utf8'), lines(40));
    assert.deepEqual(await news(), ['a.txt', '-two', '+TWO']);
  });

  it("counts an agent's command as news, and not the person's own in a staged terminal", async () => {
    await reviewedOnce();
    const append = (text: string) => `fs.appendFileSync('c.txt', '${text}\\n')`;
    await project.attempt([command(node(append('by the agent')))], { allowedCommands: 'all' });
    await inTerminal(project, append('by the person'));

    assert.deepEqual(await news(), ['c.txt', '+by the agent']);
  });

  onLinux('with a staged terminal open', () => {
    it("hides nothing that the agent's commands write meanwhile", async () => {
      await reviewedOnce();
      const { terminals } = project.workspace;
      const script = 'until [ -e d.txt ]; do sleep 0.02; done; echo person > e.txt; read -r line';
      const { id, launch } = await terminals.open(project.session, { argv: ['sh', '-c', script] });
      const shell = spawn(launch.file, launch.args, { cwd: launch.cwd, env: { ...process.env, ...launch.env } });
      const ended = once(shell, 'close');
      const collected = (path: string, text: string) =>
        eventually(async () => (await terminals.collect(id), (await project.staged(path)) === text));
      try {
        await converse(project, async (call) => {
          const running = call(command('echo agent > d.txt; until [ -s e.txt ]; do sleep 0.02; done'));
          await collected('e.txt', 'person\n');
          await running;
          await call(command('echo later > f.txt; sleep 6002', { background: true }));
          await collected('f.txt', 'later\n');
        });
      } finally {
        shell.stdin.end();
        await ended;
        await terminals.close(id);
      }

      assert.deepEqual(await news(), ['d.txt', '+agent', 'e.txt', '+person', 'f.txt', '+later']);
    });
  });

  it('shows a moved folder as the moves of its files, and a lockfile as one change', async () => {
    await reviewedOnce();
    project.save({ 'old/one.txt': 'one\n', 'old/two.txt': 'two\n', 'yarn.lock': lines(20) });
    await project.agent(move('old', 'new'), change('yarn.lock', 2, 'two'), change('yarn.lock', 12, 'twelve'));

    const { files, olderPending } = await round();
    assert.deepEqual(
      files.map(({ path, change, hunks }) => [path, change, hunks.map(({ within }) => within.length)]),
      [
        ['new/one.txt', 'moved', [1]],
        ['new/two.txt', 'moved', [1]],
        ['yarn.lock', 'modified', [1]],
      ],
    );
    assert.equal(olderPending, 3);
  });

  it('goes with a fork, and back with a restore', async () => {
    await reviewedOnce();
    await project.agent(change('a.txt', 20, 'twenty'));
    const checkpoint = await project.workspace.checkpoints.create(project.session);
    await sendComments();
    await project.agent(change('a.txt', 30, 'thirty'));

    const fork = await project.workspace.history.fork(project.session);
    assert.deepEqual(await news(fork), ['a.txt', '-line 30', '+thirty']);
    await project.workspace.checkpoints.restore(checkpoint);
    assert.deepEqual(await news(), ['a.txt', '-line 20', '+twenty']);
  });
});
