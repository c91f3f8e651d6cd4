import assert from 'node:assert/strict';
import { execFileSync, spawnSync } from 'node:child_process';
import fs from 'node:fs';
import { useStore, type TerminalView } from '../../../../src/extension/modules/chat/backend';
import { makeFolder } from '../../../support/folders';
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
      assert.deepEqual(await collect(terminal), { staged: ['b.txt'], notes: [] });
    }
    assert.deepEqual((await project.workspace.terminals.close(terminal.id)).staged, []);
    await assert.rejects(collect(terminal), { code: 'not-found' });
    assert.deepEqual([await project.staged('b.txt'), project.tree()['b.txt']], ['two', undefined]);
    await project.agent();
    assert.equal(JSON.stringify(project.lastRequest.messages).match(/own commands changed.*?b\.txt/g)?.length, 1);
  });

  it('merges with what the agent staged a moment before', async () => {
    const terminal = await open();
    await project.agent(read('a.txt'), edit('a.txt', 'line 2\n', 'agent\n'));
    run(terminal, `fs.writeFileSync('a.txt', fs.readFileSync('a.txt', 'utf8').replace('line 19', 'person'))`);
    assert.deepEqual(await collect(terminal), { staged: ['a.txt'], notes: [] });
    assert.equal(await project.staged('a.txt'), lines(20, { 2: 'agent', 19: 'person' }));
  });

  it('shows what the agent stages, what a review rejects and what the user saves, and stages a change to that', async () => {
    const terminal = await open();
    const shows = (text: string) =>
      eventually(() => run(terminal, `process.stdout.write(fs.readFileSync('a.txt'))`) === text);
    await project.agent(write('a.txt', 'agent\n'));
    await shows('agent\n');
    await project.reject();
    await shows(lines(20));
    project.save({ 'a.txt': 'saved  text\n' });
    await shows('saved  text\n');
    run(terminal, `fs.writeFileSync('a.txt', 'saved text\\n')`);
    await eventually(async () => (await project.staged('a.txt')) === 'saved text\n');
  });

  it('marks the prompt of their shell, after their own start-up file has set it', async () => {
    const { file, args, cwd, env } = (await project.workspace.terminals.open(project.session, { shell: '/bin/bash' }))
      .launch;
    const HOME = makeFolder({ '.bashrc': `PROMPT_COMMAND='PS1="mine> "'` });
    const { stderr } = spawnSync(file, [...args, '-i'], {
      cwd,
      env: { ...process.env, ...env, HOME },
      input: 'true\n',
      encoding: 'utf8',
    });
    assert.match(stderr, /^\(staged\) mine> true\n\(staged\) mine> /m);
  });

  it('goes on after a flush, and does not bring back what was rejected', async () => {
    const terminal = await open();
    run(terminal, `fs.writeFileSync('b.txt', 'one\\n')`);
    await collect(terminal);
    await project.flushAll();
    run(terminal, `fs.appendFileSync('b.txt', 'two\\n')`);
    assert.deepEqual(await collect(terminal), { staged: ['b.txt'], notes: [] });
    assert.equal(await project.staged('b.txt'), 'one\ntwo\n');
    await project.reject();
    assert.deepEqual(await collect(terminal), { staged: [], notes: [] });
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

  it('keeps its session from a deletion and a cleanup, and its store from a change', async () => {
    const terminal = await open();
    const { sessions, upkeep, terminals } = project.workspace;
    await assert.rejects(sessions.delete(project.session), /staged terminal open/);
    await assert.rejects(
      useStore({ query: project.query, store: 'json', folder: project.folder }),
      /staged terminal open/,
    );
    const preview = await upkeep.previewCleanup({ olderThanDays: 0 });
    assert.deepEqual([preview.sessions, preview.spared[0]?.why], [[], 'it has a staged terminal open']);
    await upkeep.cleanUp('job', preview);
    run(terminal, `fs.writeFileSync('b.txt', 'b')`);
    assert.deepEqual((await terminals.close(terminal.id)).staged, ['b.txt']);
  });

  it('never has work that could not be staged taken for unused space', async () => {
    const terminal = await open();
    run(terminal, `fs.writeFileSync('b.txt', 'b'); fs.writeFileSync('huge', ''); fs.truncateSync('huge', 2 ** 28)`);
    const { notes } = await project.workspace.terminals.close(terminal.id);
    const { upkeep } = project.workspace;
    await upkeep.cleanUp('job', await upkeep.previewCleanup({ olderThanDays: 0 }));
    assert.equal(fs.readFileSync(`${/versions are in (.*)\.$/.exec(notes[0]!)![1]!}/b.txt`, 'utf8'), 'b');
  });

  it('is refused in a workspace that may only be browsed', async () => {
    await project.reopen({ readOnly: true });
    await assert.rejects(open(), { code: 'refused' });
  });
});
