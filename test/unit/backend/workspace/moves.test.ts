import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import fc from 'fast-check';
import { makeFolder, readTree } from '../../../support/folders';
import { Project, closeProjects, command, edit, lines, move, node, write } from '../../../support/workspace';

type Step = 'move' | 'edit' | 'accept' | 'reject' | 'flush';

const original = lines(30);
const edits = (file: string) => [edit(file, 'line 5\n', 'five\n'), edit(file, 'line 25\n', 'twenty-five\n')];
const edited = lines(30, { 5: 'five', 25: 'twenty-five' });

/** Each file as "moved b: move +1-1", with a tick before each accepted hunk. */
async function shown(project: Project) {
  return (await project.review()).files.map(({ change, path, hunks }) => {
    const names = hunks.map(
      (hunk) => (hunk.state === 'accepted' ? '✓' : '') + (hunk.move ? 'move' : `+${hunk.added}-${hunk.removed}`),
    );
    return `${change} ${path}: ${names.join(' ')}`;
  });
}

async function movedAndEdited() {
  const project = await Project.open({ a: original });
  await project.agent(move('a', 'b'), ...edits('b'));
  const [name, first, second] = (await project.hunks()).map(({ id }) => id);
  return { project, name, first, second };
}

describe('a move in the review', () => {
  afterEach(closeProjects);

  it('is one file at its new path, with only its edits, under either name', async () => {
    const { project } = await movedAndEdited();
    const { files, pending } = await project.review();
    assert.deepEqual(await shown(project), ['moved b: move +1-1 +1-1']);
    assert.deepEqual([files[0].movedFrom, files[0].added, files[0].removed, pending], ['a', 2, 2, 3]);
    assert.equal((await project.view()).stagedFiles, 1);

    const document = (await project.workspace.review.document(project.session, 'b'))!;
    assert.deepEqual(
      document.hunks.map(({ start, end }) => document.lines.slice(start, end).map(({ text }) => text)),
      [['Moved from a'], ['line 5', 'five'], ['line 25', 'twenty-five']],
    );
    assert.deepEqual(await project.workspace.review.document(project.session, 'a'), document);
  });

  it('leaves its edits pending, with their ids, when its name is accepted', async () => {
    const { project, name, first, second } = await movedAndEdited();
    assert.equal(await project.accept(name), 1);
    assert.deepEqual(await shown(project), ['moved b: ✓move +1-1 +1-1']);
    assert.equal(await project.accept(second), 1);
    assert.equal(await project.reject(first), 1);
    await project.flush();
    assert.deepEqual(project.tree(), { b: lines(30, { 25: 'twenty-five' }) });
  });

  it('is accepted with any of its edits, and stays when one is rejected or taken back', async () => {
    const { project, first, second } = await movedAndEdited();
    await project.reject(first);
    assert.deepEqual(await shown(project), ['moved b: move +1-1']);
    await project.agent(write('c', 'c\n'));
    assert.match(project.lastRequest.messages.map(({ text }) => text).join(), /The user rejected.*five/s);
    assert.equal(await project.accept(second), 2);
    await project.reject(second);
    assert.deepEqual(await shown(project), ['moved b: ✓move', 'added c: +1-0']);
    await project.flush();
    assert.deepEqual(project.tree(), { b: original });
  });

  it('takes its edits along when it is rejected, even once accepted, and an undo brings them back', async () => {
    const { project, name } = await movedAndEdited();
    await project.accept(name);
    assert.equal(await project.reject(name), 3);
    assert.deepEqual(await shown(project), []);
    await project.workspace.review.undo(project.session);
    assert.equal(await project.staged('b'), edited);
  });

  it('leaves accepted what was accepted before it, when it is rejected', async () => {
    const project = await Project.open({ a: original });
    await project.agent(...edits('a'));
    await project.accept();
    await project.agent(move('a', 'b'));
    assert.deepEqual(await shown(project), ['moved b: move ✓+1-1 ✓+1-1']);
    await project.reject();
    assert.deepEqual(await shown(project), ['modified a: ✓+1-1 ✓+1-1']);
  });

  it('refuses a decision on a name that the agent has changed since', async () => {
    const { project, name } = await movedAndEdited();
    await project.agent(move('b', 'c'));
    await assert.rejects(project.accept(name), { code: 'stale' });
  });

  it('stays one move when an accepted one goes on, over a flush too', async () => {
    const project = await Project.open({ a: original });
    await project.agent(move('a', 'b'));
    await project.accept();
    await project.agent(move('b', 'c'));
    assert.deepEqual(await shown(project), ['moved c: ✓move move']);
    await project.flush();
    assert.deepEqual(project.tree(), { b: original });
    assert.deepEqual(await shown(project), ['moved c: move']);
  });

  it('shows a folder that a command moved as its files, and removes the folder with the last of them', async () => {
    const project = await Project.open({ 'src/a': 'a\n', 'src/deep/b': 'b\n' });
    await project.attempt([command(node(`fs.renameSync('src', 'lib')`))], { allowedCommands: 'all' });
    assert.deepEqual(await shown(project), ['moved lib/a: move', 'moved lib/deep/b: move']);
    for (const { id } of await project.hunks()) assert.equal(await project.accept(id), 1);
    await project.flush();
    assert.deepEqual(fs.readdirSync(project.folder), ['lib']);
  });

  it('is known by its lines when one command renames and rewrites the file, and takes its comment along', async () => {
    const project = await Project.open({ a: original, gone: 'one\ntwo\nthree\n' });
    const { session, workspace } = project;
    await project.agent(move('a', 'b'));
    await workspace.comments.add(session, { path: 'b', line: 9 }, 'Rename this');
    const script = `fs.writeFileSync('c', fs.readFileSync('b', 'utf8').replace('line 5', 'five'));
      fs.writeFileSync('fresh', 'one'); fs.rmSync('b'); fs.rmSync('gone')`;

    await project.attempt([command(node(script.replace('\n', '')))], { allowedCommands: 'all' });

    assert.deepEqual(await shown(project), ['moved c: move +1-1', 'added fresh: +1-0', 'deleted gone: +0-3']);
    const [{ path, line, outdated }] = await workspace.comments.list(session);
    assert.deepEqual([path, line, outdated], ['c', 9, false]);
  });

  it('onto another file is two files, and does not leave its deletion behind when the other is rejected', async () => {
    const project = await Project.open({ a: original, b: edited });
    await project.attempt([command(node(`fs.renameSync('a', 'b')`))], { allowedCommands: 'all' });
    assert.deepEqual(await shown(project), ['deleted a: +0-30', 'modified b: +1-1 +1-1']);
    const document = await project.workspace.review.document(project.session, 'a');
    assert.equal(document!.lines[0].text, 'Moved to b, in place of what is there');
    await project.workspace.review.reject(project.session, { paths: ['b'] });
    assert.deepEqual(await shown(project), []);
  });

  it('is a rename in a patch that git applies, with its edits and its mode', async () => {
    const tree = { a: original, 'dé p/x y': 'x\n', empty: '', image: { hex: '000102' }, tool: original + 'x\n' };
    const project = await Project.open(tree);
    const script = `fs.renameSync('tool', 'run'); fs.chmodSync('run', 0o755); fs.renameSync('image', 'picture'); fs.appendFileSync('picture', '3')`;
    await project.agent(move('a', 'b'), ...edits('b'), move('dé p', 'new q'), move('empty', 'void'));
    await project.attempt([command(node(script))], { allowedCommands: 'all' });
    const { review } = project.workspace;
    const patch = Buffer.from(await review.patch(project.session));
    assert.equal(patch.toString().match(/^rename from .*\nrename to /gm)?.length, 5);
    assert.doesNotMatch(patch.toString(), /line 15|deleted file|new file/);
    assert.deepEqual(await review.patch(project.session, ['a']), await review.patch(project.session, ['b']));

    const copy = makeFolder(tree);
    execFileSync('git', ['-c', 'core.autocrlf=false', 'apply'], { cwd: copy, input: patch });
    await project.flushAll();
    assert.deepEqual(readTree(copy), project.tree());
    const isExecutable = (folder: string) => (fs.statSync(path.join(folder, 'run')).mode & 0o100) !== 0;
    assert.equal(isExecutable(copy), isExecutable(project.folder));
  });

  it('leaves the content in exactly one place, whatever is moved, decided and flushed in any order', async () => {
    const step = fc.tuple(
      fc.constantFrom<Step>('move', 'move', 'edit', 'accept', 'accept', 'reject', 'flush'),
      fc.nat(5),
    );
    const backHome = (...rest: [Step, number][]): [[Step, number][]] => [
      [['move', 1], ['accept', 0], ['move', 0], ...rest],
    ];
    const examples = [
      backHome(['accept', 3], ['flush', 0]),
      backHome(['reject', 3], ['reject', 0]),
      backHome(['flush', 0], ['accept', 0]),
    ];
    const property = fc.asyncProperty(fc.array(step, { minLength: 8, maxLength: 12 }), async (steps) => {
      const project = await Project.open({ 'd0/file': original });
      const places = ['d0/file', 'd0/other', 'd1/file', 'd1/deep/file', 'top', 'last'];
      const holding = async (version: 'accepted' | 'staged') => {
        const texts = places.map((place) => project.workspace.review.read(project.session, place, version));
        return (await Promise.all(texts)).flatMap((file, index) =>
          file?.text.includes('line 30') ? places[index] : [],
        );
      };
      for (const [index, [kind, choice]] of steps.entries()) {
        const [[place], hunks] = [await holding('staged'), await project.hunks()];
        const id = hunks[choice % hunks.length]?.id;
        if (kind === 'move' && places[choice] !== place) await project.agent(move(place, places[choice]));
        if (kind === 'edit') await project.agent(edit(place, `line ${2 * index + 1}\n`, 'edited\n'));
        if (kind === 'accept' && id) await project.accept(id);
        if (kind === 'reject' && id) await project.reject(id).catch((error) => assert.equal(error.code, 'refused'));
        if (kind === 'flush') await project.flush();
        assert.deepEqual([(await holding('accepted')).length, (await holding('staged')).length], [1, 1]);
      }
      await closeProjects();
    });
    await fc.assert(property, { numRuns: 6, examples });
  });
});
