import assert from 'node:assert/strict';
import path from 'node:path';
import type { CommentTarget, RunOptions } from '../../../../src/extension/modules/chat/backend';
import { SessionLog } from '../../../../src/extension/modules/chat/backend/storage/session-log';
import { openSqliteStore } from '../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { linesInWords } from '../../../../src/shared/wording';
import { makeFolder } from '../../../support/folders';
import { ScriptedAgent } from '../../../support/hosted-agent';
import type { Step } from '../../../support/model-server';
import { closeProjects, edit, lines, move, Project, read, remove, serveModel, write } from '../../../support/workspace';

describe('comments on a review', () => {
  let project: Project;

  const comment = (line: number, text: string, more: Partial<CommentTarget> = {}) =>
    project.workspace.comments.add(project.session, { path: 'a.txt', line, ...more }, text);
  const list = (session = project.session) => project.workspace.comments.list(session);
  const states = async (session?: string) => (await list(session)).map(({ state }) => state);
  const answers = async () => (await list()).map(({ remarks }) => remarks.at(-1)?.answer?.text);
  const places = async () =>
    (await list()).map((each) => linesInWords(each) + (each.removed ? ' removed' : each.outdated ? ' outdated' : ''));
  const prompt = () => project.workspace.comments.prompt(project.session);
  const sendWith = async (options: RunOptions) => project.workspace.runs.send(project.session, await prompt(), options);

  const play = (...steps: Step[]) => serveModel(() => steps.shift() ?? { text: 'Done.' });

  async function send(...steps: Step[]) {
    const server = await play(...steps);
    await sendWith({ model: server.access() });
    return server.requests[0]!.messages.at(-1)!.text;
  }

  beforeEach(async () => {
    project = await Project.open({ 'a.txt': lines(30), 'b.txt': lines(3) });
    await project.agent(read('a.txt'), edit('a.txt', 'line 10\n', 'ten\n'), edit('a.txt', 'line 20\n', 'twenty\n'));
  });
  afterEach(closeProjects);

  it('are drafts that outlive the process, and can be edited, resolved, reopened and deleted', async () => {
    const [first, second, third] = [
      await comment(10, 'One'),
      await comment(9, 'Two', { endLine: 11 }),
      await comment(1, 'x'),
    ];
    const { comments } = project.workspace;
    await comments.edit(project.session, first, 'One, better');
    await comments.resolve(project.session, first);
    await comments.reopen(project.session, first);
    await comments.resolve(project.session, second);
    await comments.delete(project.session, third);

    await project.reopen();

    assert.deepEqual(
      (await list()).map(({ id, text, state, quote }) => [id, text, state, quote]),
      [
        ['1', 'One, better', 'draft', 'ten'],
        ['2', 'Two', 'resolved', 'line 9\nten\nline 11'],
      ],
    );
    assert.doesNotMatch((await prompt()).text, /Two/);
    assert.equal(await comment(1, 'A number is not used again'), '4');
  });

  it('are refused where there is no line, no staged file or no text', async () => {
    await assert.rejects(comment(31, 'x'), /has 30 lines as it is staged/);
    await assert.rejects(comment(0, 'x'), /count from 1/);
    await assert.rejects(comment(5, 'x', { endLine: 4 }), /count from 1/);
    await assert.rejects(comment(1, 'x', { path: 'b.txt' }), /Nothing is staged in b.txt/);
    await assert.rejects(comment(1, 'x', { path: '../b.txt', seen: [] }));
    await assert.rejects(comment(1, ' '), /empty/);
    await assert.rejects(comment(1, 'x'.repeat(10_001)), /over 10000 characters/);
    await assert.rejects(prompt(), /no unsent comments/);
    assert.deepEqual(await list(), []);
  });

  it("follow their lines through the agent's edits, the user's, a move and a flush", async () => {
    await comment(20, 'Here', { endLine: 21 });

    await project.agent(edit('a.txt', 'line 3\n', 'line 3\nnew\nnew\n'));
    assert.deepEqual(await places(), ['a.txt:22-23']);
    project.save({ 'a.txt': `mine\n${lines(30)}` });
    assert.deepEqual(await places(), ['a.txt:23-24']);
    const { review } = project.workspace;
    const staged = (await review.read(project.session, 'a.txt', 'staged'))!;
    await review.edit(project.session, 'a.txt', staged.text.replace('line 15\n', ''), staged.revision);
    assert.deepEqual(await places(), ['a.txt:22-23']);
    await project.reject((await project.hunks())[0]!.id);
    assert.deepEqual(await places(), ['a.txt:20-21']);
    await project.agent(move('a.txt', 'c.txt'));
    assert.deepEqual(await places(), ['c.txt:20-21']);
    await project.flushAll();
    project.type('c.txt', `unsaved\n${await project.staged('c.txt')}`);
    assert.deepEqual(await places(), ['c.txt:21-22']);

    assert.match(await send({ text: 'Fine.' }), /Comment 1, on c.txt:21-22\n> twenty\n> line 21\nHere/);
  });

  it('follow lines that move within their file, and go back with a move that is rejected', async () => {
    await comment(10, 'On a line that moves');
    await project.agent(
      edit('a.txt', 'ten\n', ''),
      edit('a.txt', 'line 28\n', 'line 28\n  ten\n'),
      move('a.txt', 'c.txt'),
    );
    await comment(2, 'On the moved file', { path: 'c.txt' });
    assert.deepEqual(await places(), ['c.txt:28', 'c.txt:2']);

    await project.reject();

    assert.deepEqual(await places(), ['a.txt:10 outdated', 'a.txt:2']);
  });

  it('keep their quoted text when the lines or the file are gone, and return with them', async () => {
    await project.agent(write('new.txt', 'fresh\n'));
    await comment(10, 'Rejected');
    await comment(1, 'File rejected', { path: 'new.txt' });

    await project.reject();
    assert.deepEqual(await places(), ['a.txt:10 outdated', 'new.txt:1 outdated']);
    assert.match((await prompt()).text, /a.txt:10 \(as the lines were then\)\n> ten\n[^]*> fresh\n/);

    await project.workspace.review.undo(project.session);
    assert.deepEqual(await places(), ['a.txt:10', 'new.txt:1']);
  });

  it('can be on removed lines, on a deleted file and on a file without lines', async () => {
    await project.agent(read('b.txt'), remove('b.txt'), write('empty.txt', ''));
    await comment(10, 'Keep this', { removed: true });
    await comment(20, 'And this', { removed: true });
    await comment(2, 'Why delete it?', { path: 'b.txt' });
    await comment(1, 'Why empty?', { path: 'empty.txt' });
    assert.deepEqual(await places(), ['a.txt:10 removed', 'a.txt:20 removed', 'b.txt:2 removed', 'empty.txt']);
    assert.match((await prompt()).text, /a.txt:10 \(lines that you removed\)\n> line 10\n/);

    const [first, second] = await project.hunks();
    await project.reject(first!.id);
    await project.accept(second!.id);

    assert.deepEqual((await places()).slice(0, 2), ['a.txt:10', 'a.txt:20 outdated']);
  });

  it('can be on the lines that the edits of a moved file remove', async () => {
    await project.agent(move('a.txt', 'c.txt'));
    await comment(10, 'Keep this', { path: 'c.txt', removed: true });

    assert.deepEqual(await places(), ['c.txt:10 removed']);
  });

  it('find a moved file that was moved on while the person typed', async () => {
    await project.agent(move('a.txt', 'c.txt'));
    await project.agent(move('c.txt', 'd.txt'));
    await comment(10, 'Late', { path: 'c.txt', movedFrom: 'a.txt', seen: ['ten'] });

    assert.deepEqual(await places(), ['d.txt:10']);
  });

  it('land on the lines that the person saw, even if the file changed while they typed', async () => {
    await project.agent(edit('a.txt', 'line 3\n', 'line 3\nnew\n'));
    await comment(10, 'Shifted', { seen: ['ten'] });
    await project.reject();
    await comment(20, 'Gone', { seen: ['twenty'] });

    assert.deepEqual(await places(), ['a.txt:10 outdated', 'a.txt:20 outdated']);
    assert.deepEqual(
      (await list()).map(({ quote }) => quote),
      ['ten', 'twenty'],
    );
  });

  it('reach the agent as one message, and get its answers in their threads', async () => {
    await comment(10, 'Use a digit');
    await comment(19, 'Why?', { endLine: 20 });
    await comment(30, 'Forgotten');
    const reply = '**Comment 2**: It reads better. Comment 1: Changed.';

    const message = await send({ text: '1. Edit\n2. Answer', calls: [edit('a.txt', 'ten', '10')] }, { text: reply });

    assert.match(message, /^I have 3 comments on your changes.\n\nComment 1, on a.txt:10\n> ten\nUse a digit\n\n/);
    assert.match(message, /Comment 2, on a.txt:19-20\n> line 19\n> twenty\nWhy\?\n\n[^]*such as "Comment 1:"/);
    assert.deepEqual(await answers(), ['Changed.', 'It reads better.', reply]);
    assert.deepEqual(await states(), ['answered', 'answered', 'sent']);
    await project.agent();
    assert.deepEqual(await answers(), ['Changed.', 'It reads better.', reply]);
  });

  it('take a reply, which is sent alone with what it follows', async () => {
    await comment(10, 'Use a digit');
    await comment(20, 'Here too');
    await send({ text: 'Comment 1: No.\nComment 2: Yes.' });
    await assert.rejects(project.workspace.comments.edit(project.session, '1', 'Other'), /has been sent. Reply/);

    await project.workspace.comments.reply(project.session, '1', 'Please do');
    const message = await send({ text: 'All right.' });

    assert.match(message, /> ten\n\(I wrote: "Use a digit" You answered: "No."\)\nPlease do\n/);
    assert.doesNotMatch(message, /Here too/);
    assert.deepEqual(await answers(), ['All right.', 'Yes.']);
  });

  it('reach a hosted agent in the same way', async () => {
    await comment(10, 'Use a digit');
    await comment(20, 'Here too');
    const agent = new ScriptedAgent({
      turns: [
        [{ say: 'Comment 2: Not needed.' }, { write: 'c.txt', text: 'c\n' }, { say: 'Comment 1' }, { say: ': Done.' }],
      ],
    });

    assert.equal((await sendWith({ agent: agent.choice })).status, 'completed');

    assert.deepEqual(await answers(), ['Done.', 'Not needed.']);
  });

  it('wait for the next step of a run that is under way, whose reply so far is no answer', async () => {
    await comment(10, 'Use a digit');
    const { runs } = project.workspace;
    const server = await serveModel(async ({ messages }) => {
      if (messages.at(-1)!.text.includes('Use a digit')) return { text: 'Used one.' };
      assert.ok(await runs.steer(project.session, await prompt()));
      return { text: 'Comment 1: I have not seen it.' };
    });

    await runs.send(project.session, { text: 'Go on.' }, { model: server.access() });

    assert.deepEqual(await answers(), ['Used one.']);
  });

  it('stay drafts if the run cannot start, and are answered after a resume if its request fails', async () => {
    await comment(10, 'Use a digit');
    await assert.rejects(sendWith({}), /needs a model/);
    assert.deepEqual(await states(), ['draft']);

    const server = await play({ error: { status: 401, message: 'No.' } }, { text: 'Used one.' });
    assert.equal((await sendWith({ model: server.access() })).status, 'failed');
    await project.reopen();
    await project.workspace.runs.resume(project.session, { model: server.access() });

    assert.deepEqual(await answers(), ['Used one.']);
  });

  it('are sent once when two windows send them, and never with a text that was replaced', async () => {
    await comment(10, 'Old text');
    const model = (await serveModel(() => ({ text: 'Done.' }))).access();
    const { runs, comments } = project.workspace;
    const [before, again] = [await prompt(), await comments.edit(project.session, '1', 'New text').then(prompt)];

    await assert.rejects(runs.send(project.session, before, { model }), { code: 'stale' });
    await runs.send(project.session, again, { model });
    await assert.rejects(runs.send(project.session, again, { model }), { code: 'stale' });
  });

  it("are not taken for the answer to the agent's question", async () => {
    const server = await play({ calls: [{ tool: 'ask_user', args: { question: 'Tea?' } }] });
    await project.workspace.runs.send(project.session, { text: 'Ask.' }, { model: server.access() });
    await comment(10, 'Use a digit');

    await sendWith({ model: server.access() });

    assert.equal(server.requests[1]!.messages.at(-1)!.role, 'user');
    assert.deepEqual(await states(), ['answered']);
  });

  it('outlive a restore, which only takes back that they were sent, and go into a fork', async () => {
    const { checkpoints, history } = project.workspace;
    const early = await checkpoints.create(project.session, 'Early');
    await comment(10, 'Use a digit');
    await send({ text: 'Done.' });
    const late = await checkpoints.create(project.session, 'Late');
    await comment(20, 'Draft');

    await checkpoints.restore(early);
    assert.deepEqual(await states(), ['draft', 'draft']);
    await checkpoints.restore(late);
    assert.deepEqual(await states(), ['answered', 'draft']);

    const fork = await history.fork(project.session);
    await project.workspace.comments.delete(fork, '1');
    assert.deepEqual([await states(fork), await states()], [['draft'], ['answered', 'draft']]);
  });

  it('travel in an archive with their lines', async () => {
    project.save({ 'a.txt': `mine\n${lines(30)}` });
    await comment(11, 'On a version that only this comment names');
    const [file, before] = [path.join(makeFolder(), 'one.greenroom'), await list()];
    await project.workspace.upkeep.exportArchive('job', file);

    const other = await Project.open({ 'a.txt': lines(30) });
    await other.workspace.upkeep.importArchive('job', file);

    assert.deepEqual(await other.workspace.comments.list(project.session), [{ ...before[0], line: 10, endLine: 10 }]);
  });

  it('are refused in an archive if they name a path outside the workspace', async () => {
    const store = await openSqliteStore((await project.workspace.info()).store);
    const anchor = { path: 'a.txt', otherPaths: ['../outside.txt'], quote: '' };
    await new SessionLog(store).append(project.session, { type: 'comment-added', id: 1, anchor, text: 'x' });
    await store.close();
    const file = path.join(makeFolder(), 'one.greenroom');
    await project.workspace.upkeep.exportArchive('job', file);

    await assert.rejects((await Project.open()).workspace.upkeep.importArchive('job', file), /outside\.txt/);
  });

  it('are found by a search once they are sent, and keep their session from a cleanup until then', async () => {
    await comment(10, 'Zanzibar');
    await project.flushAll();
    const hits = async () => (await project.workspace.history.search('Zanzibar')).length;
    const spared = async () =>
      (await project.workspace.upkeep.previewCleanup({ maxBytes: 1 })).spared.map(({ why }) => why);
    assert.deepEqual([await hits(), await spared()], [0, ['it has comments that are not sent']]);

    await send({ text: 'Done.' });

    assert.deepEqual([await hits(), await spared()], [1, []]);
  });
});
