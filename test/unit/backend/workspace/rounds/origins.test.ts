import assert from 'node:assert/strict';
import { locateWorkspace } from '../../../../../src/extension/modules/chat/backend/registry/registry';
import { openSqliteStore } from '../../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import type { StateStore } from '../../../../../src/extension/modules/chat/backend/storage/state-store';
import { assembleWorkspace } from '../../../../../src/extension/modules/chat/backend/workspace/open-workspace';
import { ScriptedAgent } from '../../../../support/hosted-agent';
import { delegate } from '../../../../support/tasks';
import {
  closeProjects,
  command,
  edit,
  lines,
  move,
  node,
  Project,
  read,
  remove,
  write,
} from '../../../../support/workspace';
import { ScriptedTasks } from '../../tasks/scripted-tasks';
import { nextFork, play, turn } from '../history/turns';
import { handEdit, inTerminal } from './by-hand';

describe('who made each hunk', function () {
  this.timeout(30_000);
  afterEach(closeProjects);

  const change = (line: number, text: string, path = 'a.txt') => edit(path, `line ${line}\n`, text && `${text}\n`);

  /** For each hunk of a file, in order. */
  async function originsIn({ workspace, session }: Project, path = 'a.txt') {
    const origins = await workspace.rounds.origins(session, path);
    const { hunks } = (await workspace.review.document(session, path))!;
    return hunks.map(({ id }) => origins.find(({ hunk }) => hunk === id)!);
  }
  const summaries = async (project: Project, path?: string) =>
    (await originsIn(project, path)).map(({ summary }) => summary);

  it('names the turn of an edit, a removal and a moved line, every turn that had a part, and what was said', async () => {
    const project = await Project.open({ 'a.txt': lines(40) });
    await play(project, 'First', [
      { text: 'I will rename it.', calls: [read('a.txt')] },
      { calls: [change(2, 'two'), change(10, 'ten')] },
    ]);
    await play(project, 'Second', [
      { text: 'Dropping <b>it</b>.', calls: [change(20, ''), edit('a.txt', 'ten\n', 'ten\nmore\n')] },
    ]);
    await turn(project, 'Third', change(25, ''), change(30, 'line 30\nline 25'));
    project.save({ 'a.txt': `mine\n${lines(40)}` });
    await project.accept((await project.hunks())[0]!.id);

    assert.deepEqual(await summaries(project), ['turn 1', 'turn 1 and turn 2', 'turn 2', 'turn 3', 'turn 3']);
    const [, both, , silent] = await originsIn(project);
    assert.deepEqual(
      [...both!.steps, ...silent!.steps].map(({ turn, prompt, words, call }) => [turn, prompt, words, call]),
      [
        [1, 'First', 'I will rename it.', { name: 'edit_file', subject: 'a.txt' }],
        [2, 'Second', 'Dropping <b>it</b>.', { name: 'edit_file', subject: 'a.txt' }],
        [3, 'Third', undefined, { name: 'edit_file', subject: 'a.txt' }],
      ],
    );
  });

  it("tells apart a command, a hosted agent, a guest, and the person's edit and terminal", async () => {
    const project = await Project.open({ 'a.txt': lines(40) });
    const replace = (line: number) =>
      `fs.writeFileSync('a.txt', fs.readFileSync('a.txt', 'utf8').replace('line ${line}\\n', 'new ${line}\\n'))`;
    await play(project, 'Run it', [{ calls: [command(node(replace(2)))] }], { allowedCommands: 'all' });
    const agent = new ScriptedAgent({
      turns: [
        [{ read: 'a.txt' }, { say: 'Now the tenth.' }, { write: 'a.txt', text: lines(40, { 2: 'new 2', 10: 'ten' }) }],
      ],
    });
    await project.workspace.runs.send(project.session, { text: 'Host it' }, { agent: agent.choice });
    await handEdit(project, 'a.txt', 'line 20', 'twenty');
    await inTerminal(project, replace(30));
    await project.workspace.guests.call(project.session, {
      guest: 'Ada',
      tool: 'edit_file',
      input: change(35, 'guest').args,
    });

    assert.deepEqual(await summaries(project), [
      'turn 1 (a command)',
      'turn 2 (small)',
      'your edit',
      'your terminal',
      'Ada',
    ]);
    assert.equal((await originsIn(project))[1]!.steps[0]!.words, 'Now the tenth.');
  });

  it('follows a file through its creation, its move and its deletion', async () => {
    const project = await Project.open({ 'a.txt': lines(20), 'gone.txt': lines(3) });
    await turn(
      project,
      'First',
      change(2, 'two'),
      write('new.txt', 'one\ntwo\n'),
      write('empty.txt', ''),
      change(1, '', 'gone.txt'),
    );
    await turn(project, 'Second', move('a.txt', 'b.txt'), edit('new.txt', 'two', 'three'), remove('gone.txt'));
    await turn(project, 'Third', change(10, 'ten', 'b.txt'));

    assert.deepEqual(await summaries(project, 'b.txt'), ['turn 2', 'turn 1', 'turn 3']);
    assert.deepEqual(await summaries(project, 'new.txt'), ['turn 1 and turn 2']);
    assert.deepEqual(await summaries(project, 'empty.txt'), ['turn 1']);
    assert.deepEqual(await summaries(project, 'gone.txt'), ['turn 2']);
  });

  it('keeps the credit through an undone rejection, an undone flush, a restore and a fork', async () => {
    const project = await Project.open({ 'a.txt': lines(20) });
    await turn(project, 'First', change(2, 'two'));
    await turn(project, 'Second', change(10, ''));
    await project.reject();
    await project.workspace.review.undo(project.session);
    await project.flushAll();
    await project.undo();
    const checkpoint = await project.workspace.checkpoints.create(project.session);
    await turn(project, 'Dropped', edit('a.txt', 'two', 'dropped'));
    await project.workspace.checkpoints.restore(checkpoint);
    await nextFork(project);
    await turn(project, 'Third', change(15, 'fifteen'));

    assert.deepEqual(await summaries(project), ['turn 1', 'turn 2', 'turn 3']);
  });

  it('names the step that took a change back since the last review', async () => {
    const project = await Project.open({ 'a.txt': lines(20), 'b.txt': lines(2) });
    await turn(project, 'First', change(2, 'two'), change(10, ''), change(1, 'one', 'b.txt'));
    await project.workspace.review.accept(project.session, { paths: ['b.txt'] });
    await project.flush();
    await turn(project, 'Second', edit('a.txt', 'two', 'line 2'));
    await turn(project, 'Third', change(11, 'line 10\nline 11'));

    const origins = await project.workspace.rounds.origins(project.session, 'a.txt', { sinceReview: true });
    assert.deepEqual(
      origins.map(({ summary }) => summary),
      ['turn 2', 'turn 3'],
    );
  });

  it("names the task, with its worker's words, before and after its merge", async () => {
    const job = await ScriptedTasks.open(
      { 'a.txt': lines(20) },
      {
        architect: [change(2, 'two'), delegate('Mend ten')],
        workers: { 1: [read('a.txt'), { text: 'Mending.', calls: [change(10, 'ten')] }] },
      },
    );
    await job.start();
    const inWorker = await job.workspace.rounds.origins(await job.worker('1'), 'a.txt');
    await job.finish();

    const origins = await originsIn(job.project);
    assert.deepEqual(
      [...inWorker, ...origins].map(({ summary }) => summary),
      ['task 1', 'turn 1', 'task 1 (Mend ten)'],
    );
    assert.deepEqual(
      origins[1]!.steps.map(({ agent, words }) => [agent, words]),
      [['worker-1', 'Mending.']],
    );
  });

  it('reads no more for many hunks than for one, and no more after a long session on other files', async () => {
    const project = await Project.open({ 'one.txt': lines(200), 'many.txt': lines(200) });
    const everyFifth = Object.fromEntries(Array.from({ length: 40 }, (_, at) => [at * 5 + 1, `new ${at}`]));
    await turn(project, 'Read', read('one.txt'), read('many.txt'));
    await play(project, 'Write', [
      { text: 'One.', calls: [write('one.txt', lines(200, { 1: 'new' }))] },
      { text: 'Many.', calls: [write('many.txt', lines(200, everyFifth))] },
    ]);

    const early = await readsFor(project, 'many.txt');
    assert.ok(early <= (await readsFor(project, 'one.txt')) + 2);
    await turn(project, 'More', ...Array.from({ length: 30 }, (_, at) => write(`other-${at}.txt`, 'other\n')));
    assert.ok((await readsFor(project, 'many.txt')) <= early + 2);
  });
});

/** The records and blobs that a new window reads for a file's origins, once it has indexed the session. */
async function readsFor({ query, session }: Project, path: string) {
  const location = await locateWorkspace(query);
  const store = await openSqliteStore(location.store);
  let reads = 0;
  const counting: StateStore = {
    ...store,
    read: async (id, range) => {
      const records = await store.read(id, range);
      reads += records.length;
      return records;
    },
    blob: (hash) => (reads++, store.blob(hash)),
  };
  const window = await assembleWorkspace({ location, store: counting, host: {} });
  try {
    await window.rounds.origins(session, path);
    reads = 0;
    assert.notDeepEqual(await window.rounds.origins(session, path), []);
    return reads;
  } finally {
    await window.close();
  }
}
