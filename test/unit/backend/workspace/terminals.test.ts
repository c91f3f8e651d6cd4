import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import type { TerminalView } from '../../../../src/extension/modules/chat/backend';
import { closeProjects, edit, eventually, lines, Project, read, write } from '../../../support/workspace';

describe("a person's staged terminal", () => {
  let project: Project;
  beforeEach(async () => (project = await Project.open({ 'a.txt': lines(20), 'src/keep.txt': '' })));
  afterEach(closeProjects);

  const open = (folder?: string) =>
    project.workspace.terminals.open(project.session, {
      argv: [process.execPath, '-e', `eval(fs.readFileSync(0, 'utf8'))`],
      folder,
    });
  const collect = ({ id }: TerminalView) => project.workspace.terminals.collect(id);
  const run = ({ launch: { file, args, cwd, env } }: TerminalView, script: string) =>
    execFileSync(file, args, { cwd, env: { ...process.env, ...env }, input: script, encoding: 'utf8' });

  it('starts in the given folder of the staged files, and is marked as such', async () => {
    await project.agent(write('src/b.txt', 'staged'));
    const script = `console.log(fs.readFileSync('b.txt', 'utf8'), process.env.GREENROOM_IN_STAGED_TREE)`;
    assert.equal(run(await open('src'), script), 'staged 1\n');
    await assert.rejects(open('missing'), { code: 'not-found' });
  });

  it('stages each change once, and tells the agent of a file once before its next step', async () => {
    const terminal = await open();
    for (const text of ['one', 'two']) {
      run(terminal, `fs.writeFileSync('b.txt', '${text}')`);
      assert.deepEqual(await collect(terminal), { staged: ['b.txt'], notes: [], outdated: [] });
    }
    assert.deepEqual((await project.workspace.terminals.close(terminal.id)).staged, []);
    await assert.rejects(collect(terminal), { code: 'not-found' });
    assert.deepEqual([await project.staged('b.txt'), project.tree()['b.txt']], ['two', undefined]);
    await project.agent();
    assert.equal(JSON.stringify(project.lastRequest.messages).match(/own commands changed.*?b\.txt/g)?.length, 1);
  });

  it('merges with what the agent staged meanwhile, and says that it shows an older version', async () => {
    const terminal = await open();
    await project.agent(read('a.txt'), edit('a.txt', 'line 2\n', 'agent\n'));
    run(terminal, `fs.writeFileSync('a.txt', fs.readFileSync('a.txt', 'utf8').replace('line 19', 'person'))`);
    assert.deepEqual(await collect(terminal), { staged: ['a.txt'], notes: [], outdated: ['a.txt'] });
    assert.equal(await project.staged('a.txt'), lines(20, { 2: 'agent', 19: 'person' }));
  });

  it('goes on after a flush, and does not bring back what was rejected', async () => {
    const terminal = await open();
    run(terminal, `fs.writeFileSync('b.txt', 'one\\n')`);
    await collect(terminal);
    await project.flushAll();
    run(terminal, `fs.appendFileSync('b.txt', 'two\\n')`);
    assert.deepEqual(await collect(terminal), { staged: ['b.txt'], notes: [], outdated: [] });
    assert.equal(await project.staged('b.txt'), 'one\ntwo\n');
    await project.reject();
    assert.deepEqual(await collect(terminal), { staged: [], notes: [], outdated: ['b.txt'] });
  });

  it('stages changes unasked, and still reports them', async () => {
    const terminal = await open();
    run(terminal, `fs.writeFileSync('b.txt', 'b')`);
    await eventually(() => project.staged('b.txt'));
    assert.deepEqual((await collect(terminal)).staged, ['b.txt']);
  });

  it('is collected when the workspace closes, and is no cause for a warning while it is open', async () => {
    run(await open(), `fs.writeFileSync('b.txt', 'b')`);
    assert.deepEqual((await (await project.secondWindow()).info()).notices, []);
    await project.reopen();
    assert.deepEqual([await project.changes(), (await project.workspace.info()).notices], [['added b.txt'], []]);
  });

  it('keeps its files, and says where, if they cannot be staged', async () => {
    const terminal = await open();
    run(terminal, `fs.writeFileSync('b.txt', 'b')`);
    await project.workspace.sessions.delete(project.session);
    await assert.rejects(project.workspace.terminals.close(terminal.id), { code: 'not-found' });
    await project.reopen();
    assert.match((await project.workspace.info()).notices.join(), /was cut off.* kept under/);
  });

  it('is refused in a workspace that may only be browsed', async () => {
    await project.reopen({ readOnly: true });
    await assert.rejects(open(), { code: 'refused' });
  });
});
