import assert from 'node:assert/strict';
import fs from 'node:fs';
import { agentsScript, delegate } from '../../../support/tasks';
import {
  closeProjects,
  edit,
  lines,
  Project,
  read,
  remove,
  serveModel,
  write,
  type Call,
} from '../../../support/workspace';

const decide: Call = { tool: 'record_decision', args: { title: 'Rounding', choice: 'Half even', reasoning: 'Audits' } };

/** A project whose session is a guest's. */
async function visit(tree: Record<string, string> = { 'a.txt': lines(20) }) {
  const project = await Project.open(tree);
  const { guests } = project.workspace;
  project.session = await guests.open('Ada');
  const call = ({ tool, args }: Call, ticket?: string) =>
    guests.call(project.session, { guest: 'Ada', tool, input: args, ticket });
  return { project, guests, call };
}

describe('a guest', () => {
  afterEach(closeProjects);

  it("can't undo the user's save with a rewrite, after an edit or a partial read of a file that it never read", async () => {
    const { project, call } = await visit();
    await call(decide);
    project.save({ 'a.txt': lines(20, { 15: 'mine' }) });
    fs.utimesSync(project.file('a.txt'), new Date(), new Date(Date.now() + 1000));
    await call(edit('a.txt', 'line 2\n', 'two\n'));
    await call({ tool: 'read_file', args: { path: 'a.txt', limit: 3 } });
    assert.match((await call(write('a.txt', lines(20)))).output, /Read all of it first/);
    await call(read('a.txt'));
    assert.equal((await call(write('a.txt', lines(20, { 15: 'mine' })))).failed, false);
  });

  it('hears that its new file was rejected before it can write it again', async () => {
    const { project, call } = await visit();
    await call(write('new.txt', 'one'));
    await project.reject();
    const { failed, notes } = await call(write('new.txt', 'two'));
    assert.deepEqual([failed, notes.length, await project.changes()], [true, 1, []]);
    assert.equal((await call(write('new.txt', 'three'))).failed, false);
  });

  it('stages under its name, and leaves nothing to resume', async () => {
    const { project, call } = await visit();
    const before = project.tree();
    const result = await call(edit(project.file('a.txt'), 'line 2\n', 'two\n'));
    assert.deepEqual(result, { output: 'Edited a.txt at line 2.', failed: false, changed: ['a.txt'], notes: [] });
    await call(read('missing.txt'));
    assert.deepEqual(project.tree(), before);
    const { title, status, resumable, stagedFiles } = await project.view();
    assert.deepEqual([title, status, resumable, stagedFiles], ['Ada', 'idle', false, 1]);
    assert.deepEqual(
      (await project.transcript()).map((item) => item.kind === 'tool' && [item.agent, item.name, item.state]),
      [
        ['Ada', 'edit_file', 'done'],
        ['Ada', 'read_file', 'failed'],
      ],
    );
    const page = await project.workspace.sessions.transcript(project.session, { limit: 1 });
    assert.deepEqual([page.items.length, typeof page.earlier], [1, 'string']);
  });

  it('is named by why, artifacts and decisions, beside our own agent', async () => {
    const { project, call } = await visit();
    const { history } = project.workspace;
    await project.agent(write('ours.txt', 'ours\n'));
    await call(decide);
    await call(write('theirs.txt', 'theirs\n'));
    await project.flushAll();
    const origin = await history.why('theirs.txt', 1);
    assert.ok(origin.author === 'agent');
    assert.deepEqual([origin.agent, origin.prompt, origin.decisions.map(({ by }) => by)], ['Ada', '', ['Ada']]);
    const authors = (await history.artifacts()).map(({ path, agent }) => `${path} ${agent}`);
    assert.deepEqual(authors.sort(), ['ours.txt agent', 'theirs.txt Ada']);
    assert.equal((await history.decisions({ path: 'theirs.txt' })).length, 1);
    assert.match((await call({ tool: 'recall', args: { query: 'rounding' } })).output, /Half even/);
  });

  it('meets the same guards as our own agent, and has no other tools', async () => {
    const { project, call } = await visit({ '.env': 'KEY=1\n' });
    const refusals: [Call, RegExp][] = [
      [read('.env'), /secret/],
      [write('../outside.txt', 'x'), /outside the workspace/],
      [write('.git/config', 'x'), /\.git/],
      [{ tool: 'write_file', args: { path: 7 } }, /arguments of write_file are wrong/],
      [{ tool: 'run_command', args: { command: 'echo' } }, /There is no tool run_command/],
      [delegate('Anything'), /There is no tool delegate/],
    ];
    for (const [attempt, why] of refusals) {
      const { failed, output } = await call(attempt);
      assert.ok(failed);
      assert.match(output, why);
    }
    assert.deepEqual(await project.changes(), []);
  });

  it('loses none of its parallel edits, even from two windows', async () => {
    const { project, call } = await visit();
    const other = (await project.secondWindow()).guests;
    const numbers = [1, 2, 3, 4, 5, 6];
    await Promise.all(
      numbers.map((number) => {
        const change = edit('a.txt', `line ${number}\n`, `new ${number}\n`);
        if (number % 2 === 0) return call(change);
        return other.call(project.session, { guest: 'Bob', tool: change.tool, input: change.args });
      }),
    );
    const replaced = Object.fromEntries(numbers.map((number) => [number, `new ${number}`]));
    assert.equal(await project.staged('a.txt'), lines(20, replaced));
    assert.equal((await project.transcript()).length, numbers.length);
  });

  it('hears of a rejection once, with its next result', async () => {
    const { project, call } = await visit();
    await call(write('b.txt', 'b\n'));
    await project.workspace.review.reject(project.session, { all: true }, 'Not in this folder');
    assert.match((await call(read('a.txt'))).notes.join(), /rejected[^]*Not in this folder[^]*b\.txt/);
    assert.deepEqual((await call(read('a.txt'))).notes, []);
  });

  it('keeps what the user edited in review, though it rewrites the file before it hears of that', async () => {
    const { project, call } = await visit();
    const { review } = project.workspace;
    await call(write('a.txt', lines(20, { 1: 'guest' })));
    const { revision } = (await review.read(project.session, 'a.txt', 'staged'))!;
    await review.edit(project.session, 'a.txt', lines(20, { 1: 'user' }), revision);
    const { notes } = await call(write('a.txt', lines(20, { 1: 'guest', 20: 'more' })));
    assert.match(notes.join(), /edited your staged changes/);
    assert.equal(await project.staged('a.txt'), lines(20, { 1: 'user', 20: 'more' }));
  });

  it('may rewrite rejected lines once it has heard of the rejection', async () => {
    const { project, call } = await visit();
    await call(write('a.txt', lines(20, { 1: 'first' })));
    await project.reject();
    const second = write('a.txt', lines(20, { 1: 'second' }));
    const unaware = await call(second);
    assert.deepEqual([unaware.failed, unaware.notes.length], [true, 1]);
    assert.equal((await call(second)).failed, false);
  });

  it('keeps what the user changed since its read, unless it has had the result of another', async () => {
    const { project, call } = await visit();
    await call(read('a.txt'));
    project.save({ 'a.txt': lines(20, { 10: 'user' }) });
    assert.ok((await call(remove('a.txt'))).failed);
    await Promise.all([call(read('a.txt')), call(write('a.txt', lines(20, { 1: 'guest' })))]);
    assert.equal(await project.staged('a.txt'), lines(20, { 1: 'guest', 10: 'user' }));
    await call(read('a.txt'));
    await call(write('a.txt', lines(20, { 1: 'guest', 10: 'better' })));
    assert.equal(await project.staged('a.txt'), lines(20, { 1: 'guest', 10: 'better' }));
  });

  it('must read a file that changed lately before it rewrites it, as its own tools may have shown it an older one', async () => {
    const { project, call } = await visit();
    await call(decide);
    const later = new Date(Date.now() + 60_000);
    fs.utimesSync(project.file('a.txt'), later, later);
    assert.match((await call(write('a.txt', 'all new\n'))).output, /Read all of it first/);
  });

  it('leaves a session in which our own agent can go on, and learns what happened', async () => {
    const { project, call } = await visit();
    await project.agent(write('ours.txt', 'ours\n'));
    await project.workspace.review.reject(project.session, { all: true }, 'Too plain');
    await call(write('theirs.txt', 'theirs\n'));
    assert.deepEqual(await project.agent(read('theirs.txt')), ['theirs\n']);
    const request = project.lastRequest.messages.map(({ text }) => text).join('\n');
    assert.match(request, /Too plain[^]*"Ada", staged changes to theirs\.txt/);
  });

  it('stores nothing of a call that is cancelled', async () => {
    const { project, guests, call } = await visit();
    const [first, second] = [call(write('b.txt', 'b\n')), call(write('c.txt', 'c\n'), 'ticket')];
    await guests.cancel('ticket');
    await Promise.all([first, assert.rejects(second, /cancelled/)]);
    assert.deepEqual(
      (await project.review()).files.map(({ path }) => path),
      ['b.txt'],
    );
  });

  it('is refused in a run, in a stopped one, and in a session that is gone', async () => {
    const { project, call } = await visit();
    const { runs, sessions } = project.workspace;
    const model = await serveModel([{ text: 'Thinking', hold: new Promise(() => undefined) }]);
    const run = runs.send(project.session, { text: 'Go' }, { model: model.access() });
    await model.received(1);
    await assert.rejects(call(read('a.txt')), { code: 'busy' });
    await Promise.all([runs.stop(project.session), run]);
    await assert.rejects(call(read('a.txt')), { code: 'busy' });
    await sessions.delete(project.session);
    await assert.rejects(call(read('a.txt')), { code: 'not-found' });
  });

  it('is refused in the session of a worker', async () => {
    const { project, guests } = await visit();
    const { runs, gates } = project.workspace;
    const model = await serveModel(
      agentsScript({ architect: [delegate('B')], workers: { 1: [write('b.txt', 'b\n')] } }),
    );
    await runs.send(project.session, { text: 'Go' }, { model: model.access() });
    const [gate] = await gates.list();
    const call = guests.call(gate!.task!.worker, { guest: 'Ada', tool: 'list_dir', input: {} });
    await assert.rejects(call, { code: 'refused', message: /worker-1/ });
  });

  it('finds its session again for as long as there is something in it to go on with', async () => {
    const { project, guests, call } = await visit();
    const { now } = Date;
    const foundNextDay = async () => {
      Date.now = () => now() + 24 * 3600_000;
      return guests.find('Ada').finally(() => (Date.now = now));
    };
    await call(read('a.txt'));
    assert.deepEqual([await guests.find('Ada'), await guests.find('Bob')], [project.session, undefined]);
    assert.equal(await foundNextDay(), undefined);
    await call(write('b.txt', 'b\n'));
    assert.equal(await foundNextDay(), project.session);
    await project.reject();
    assert.equal(await foundNextDay(), project.session);
    await project.agent(write('c.txt', 'c\n'));
    assert.equal(await guests.find('Ada'), undefined);
  });
});
