import assert from 'node:assert/strict';
import fs from 'node:fs';
import { closeProjects, edit, lines, move, Project, write } from '../../../../support/workspace';
import { checkpoint, decide, nextFork, nextSession, turn } from './turns';

describe('why a line is here', () => {
  let project: Project;
  const why = (line: number, path = 'a.txt') => project.workspace.history.why(path, line);
  const prompt = async (line: number, path?: string) => {
    const origin = await why(line, path);
    return origin.author === 'agent' ? origin.prompt : undefined;
  };
  const change = (line: number, to: string) => turn(project, `Say ${to}`, edit('a.txt', `line ${line}\n`, `${to}\n`));
  beforeEach(async () => (project = await Project.open({ 'a.txt': lines(20) })));
  afterEach(closeProjects);

  it('gives the session, and the prompt and decisions of the turn that staged it', async () => {
    await turn(project, 'Plan', decide('Earlier'));
    await turn(project, 'Second', decide('Before'), edit('a.txt', 'line 2\n', 'two\n'), decide('After'));
    await turn(project, 'Third', decide('Later'), edit('a.txt', 'line 3\n', 'three\n'));
    await project.flushAll();
    const origin = await why(2);
    assert.ok(origin.author === 'agent');
    const { session, title, text, decisions, earlierDecisions, place, artifact } = origin;
    assert.deepEqual([session, title, text, origin.prompt], [project.session, 'Plan', 'two', 'Second']);
    assert.deepEqual(
      [decisions, earlierDecisions].map((list) => list.map(({ subject }) => subject)),
      [['Before', 'After'], ['Earlier']],
    );
    assert.equal(artifact, (await project.workspace.history.artifacts())[0]!.id);
    assert.ok((await project.workspace.sessions.transcript(session, { before: place })).items.length > 0);
    assert.deepEqual([await prompt(1), await prompt(3), await prompt(21)], [undefined, 'Third', undefined]);
  });

  it('follows it through unsaved edits, a cut and paste, and new line endings, but not into a copy', async () => {
    await change(2, 'two');
    await project.flushAll();
    project.type('a.txt', `new\n${lines(20, { 2: 'two' })}two\n`);
    assert.deepEqual([await prompt(1), await prompt(3), await prompt(22)], [undefined, 'Say two', undefined]);
    project.editors.documents.clear();
    project.save({ 'a.txt': `${lines(20).replace('line 2\n', '')}two\n`.replaceAll('\n', '\r\n') });
    assert.equal(await prompt(20), 'Say two');
    project.save({ 'a.txt': lines(20, { 2: 'two!' }) });
    assert.equal(await prompt(2), undefined);
  });

  it("follows it through other sessions' flushes and renames, before a flush and after", async () => {
    await change(5, 'five');
    await turn(project, 'Rename', move('a.txt', 'b.txt'), write('new.txt', 'new\n'));
    await turn(project, 'Rename again', move('b.txt', 'c.txt'), move('new.txt', 'newer.txt'));
    await project.flushAll();
    await nextSession(project);
    await turn(project, 'Head', move('c.txt', 'd/e.txt'), edit('d/e.txt', 'line 1\n', 'head\nline 1\n'));
    await project.flushAll();
    const prompts = [1, 2, 6].map((line) => prompt(line, 'd/e.txt'));
    assert.deepEqual(await Promise.all(prompts), ['Head', undefined, 'Say five']);
    assert.equal(await prompt(1, 'newer.txt'), 'Rename');
  });

  it('keeps the right turn where hunks were flushed apart, or a change on top was rejected', async () => {
    await change(2, 'two');
    await change(12, 'twelve');
    await project.accept((await project.hunks())[0]!.id);
    await project.flush();
    await project.accept();
    await turn(project, 'Redo', edit('a.txt', 'twelve', 'douze'));
    await project.reject();
    await project.flush();
    assert.deepEqual([await prompt(2), await prompt(12)], ['Say two', 'Say twelve']);
  });

  it('credits no agent with what the user typed into staged text, or saved under it', async () => {
    const { review } = project.workspace;
    await change(2, 'two');
    const { revision } = (await review.read(project.session, 'a.txt', 'staged'))!;
    await review.edit(project.session, 'a.txt', lines(20, { 2: 'two', 8: 'typed' }), revision);
    project.save({ 'a.txt': lines(20, { 18: 'saved' }) });
    await change(12, 'twelve');
    await project.flushAll();
    assert.deepEqual(await Promise.all([2, 8, 12, 18].map((line) => prompt(line))), [
      'Say two',
      undefined,
      'Say twelve',
      undefined,
    ]);
    assert.match(JSON.stringify(await why(8)), /a person put it into the staged file/);
  });

  it('does not count an undone flush, until it is flushed again', async () => {
    await change(2, 'two');
    await project.flushAll();
    await project.undo();
    project.type('a.txt', lines(20, { 2: 'two' }));
    assert.equal(await prompt(2), undefined);
    project.editors.documents.clear();
    await project.flushAll();
    assert.equal(await prompt(2), 'Say two');
  });

  it('credits a version that was staged again to the turn that first wrote it', async () => {
    await change(2, 'two');
    await project.flushAll();
    await turn(project, 'French', edit('a.txt', 'two', 'deux'));
    await project.flushAll();
    await nextSession(project);
    const { history } = project.workspace;
    await history.restage((await history.artifacts())[1]!.id, project.session);
    await project.flushAll();
    assert.equal(await prompt(2), 'Say two');
  });

  it('answers under the fork of a deleted session, and after a restore', async () => {
    const start = await checkpoint(project);
    await change(2, 'two');
    const staged = await checkpoint(project);
    await project.flushAll();
    const where = async () => {
      const origin = await why(2);
      return origin.author === 'agent' && [origin.session, origin.inConversation, origin.prompt];
    };
    await project.workspace.checkpoints.restore(start);
    assert.deepEqual(await where(), [project.session, false, 'Say two']);

    project.save({ 'a.txt': lines(20) });
    const parent = await nextFork(project, staged);
    await project.flushAll();
    await project.workspace.sessions.delete(parent);
    assert.deepEqual(await where(), [project.session, true, 'Say two']);
  });

  it('does not rule out an agent whose session was deleted', async () => {
    await change(2, 'two');
    await project.flushAll();
    await project.workspace.sessions.delete(project.session);
    const origin = await why(2);
    assert.ok(origin.author === 'none');
    assert.match(origin.explanation, /its session was deleted/);
  });

  it('refuses what has no such line', async () => {
    fs.writeFileSync(project.file('image.bin'), Buffer.from([0, 1, 2]));
    for (const line of [0, -1, 1.5, 22, NaN]) await assert.rejects(why(line), /a\.txt has no line/);
    await assert.rejects(why(1, 'image.bin'), /not a text file/);
    await assert.rejects(why(1, 'missing.txt'), { code: 'not-found' });
    await assert.rejects(why(1, '../a.txt'), { code: 'invalid' });
  });
});
