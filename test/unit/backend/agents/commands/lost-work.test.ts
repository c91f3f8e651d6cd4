import assert from 'node:assert/strict';
import fs from 'node:fs';
import zlib from 'node:zlib';
import { makeFolder } from '../../../../support/folders';
import { closeProjects, command, edit, eventually, lines, Project, write } from '../../../../support/workspace';
import { converse, git, isStored, onLinux, openRepository, restoreEnvironment, setEnvironment } from './setting';

const textOf = (project: Project, name: string) => fs.readFileSync(project.file(name), 'utf8');

onLinux("work that a command could lose (needs Linux's sandbox)", () => {
  afterEach(closeProjects);

  it("survives git stash, with the user's own uncommitted change", async () => {
    const project = await openRepository({ mine: 'committed\n', agents: 'committed\n', other: '' });
    project.save({ mine: 'uncommitted\n' });
    const [, stash] = await project.attempt([write('agents', 'edited\n'), command('git stash')]);
    assert.match(stash!, /cannot be made in the staged files.*\n\[.*without_changes/s);
    project.save({ other: 'saved\n' });
    git(project, 'status');
    await project.attempt([command('git stash pop')]);
    await project.flushAll();
    assert.deepEqual(
      ['mine', 'agents'].map((name) => textOf(project, name)),
      ['uncommitted\n', 'edited\n'],
    );
  });

  it('is never reported as committed, and no editor is waited for', async () => {
    const project = await openRepository({ a: 'a\n' });
    git(project, 'config', 'core.editor', 'sleep 600;');
    git(project, 'config', 'core.pager', 'sleep 600');
    const commands = ['git checkout -b fix && git commit -am x', 'git commit --amend -a', 'git -p log --format=%s'];
    const [, branch, amend, log] = await project.attempt([write('a', 'b\n'), ...commands.map((line) => command(line))]);
    for (const result of [branch, amend])
      assert.match(result!, /the user commits after reviewing them[^]*Exit code 128/);
    assert.equal(log, 'first\n[Exit code 0.]');
  });

  it('survives the move of 5,100 files, which is summed up by folder', async () => {
    const names = Array.from({ length: 5100 }, (_, index) => `d${index % 100}/f${index}`);
    const project = await Project.open(Object.fromEntries(names.map((name) => [`assets/${name}`, name])));
    const [result] = await project.attempt([command('mv assets static')]);
    assert.equal(result, '[Exit code 0. It changed, and so staged: assets/ (5201 files), static/ (5100 files)]');
    await project.flushAll();
    assert.deepEqual(project.tree(), Object.fromEntries(names.map((name) => [`static/${name}`, name])));
  });

  it('reaches the disk when it goes to an ignored name', async () => {
    const project = await Project.open({ '.gitignore': '*.gz\n.env\n', 'data.csv': 'a,b\n', 'settings.txt': 'A=1\n' });
    const [result] = await project.attempt([command('gzip data.csv && mv settings.txt .env')]);
    assert.match(result!, /went to ignored ones, which are staged too: \.env, data\.csv\.gz/);
    const moves = (await project.review()).files.flatMap(({ path, movedFrom }) =>
      movedFrom ? `${movedFrom} ${path}` : [],
    );
    assert.deepEqual(moves, ['settings.txt .env', 'data.csv data.csv.gz']);
    await project.flushAll();
    assert.deepEqual(
      [textOf(project, '.env'), zlib.gunzipSync(fs.readFileSync(project.file('data.csv.gz'))).toString()],
      ['A=1\n', 'a,b\n'],
    );
  });

  it('is in a checkpoint when a command removes or overwrites what was staged', async () => {
    const project = await openRepository({ a: lines(20), b: lines(20) });
    const edits = [edit('a', 'line 2\n', 'agent\n'), edit('b', 'line 2\n', 'agent\n'), write('new', 'new\n')];
    const [, , , harmless, result] = await project.attempt([
      ...edits,
      command('echo more | tee -a b >> new'),
      command('git checkout -q a; rm new'),
    ]);
    assert.doesNotMatch(harmless!, /overwrote/);
    assert.match(
      result!,
      /overwrote staged work in a, new\. The checkpoint "Before “git checkout -q a; rm new”" has it.* No longer staged: a, new\.\]$/,
    );
    const { checkpoints } = project.workspace;
    await checkpoints.restore((await checkpoints.list(project.session)).find(({ reason }) => reason === 'command')!.id);
    assert.deepEqual(
      [await project.staged('a'), await project.staged('new')],
      [lines(20, { 2: 'agent' }), 'new\nmore\n'],
    );
  });

  it("is named when a command reverts the user's uncommitted changes", async () => {
    const project = await openRepository({ changed: lines(20), clean: lines(20) });
    project.save({ changed: lines(20, { 2: 'mine' }), untracked: 'mine\n' });
    const [harmless, result] = await project.attempt([
      command('echo more | tee -a changed >> clean'),
      command('git reset -q --hard; git clean -qfd; rm clean'),
    ]);
    assert.doesNotMatch(harmless!, /reverted/);
    assert.match(result!, /reverted the user's uncommitted work in changed, untracked\./);
  });
});

onLinux('a real file that changes during a command, where there is no sandbox (needs a POSIX shell)', () => {
  const allowed = { allowedCommands: 'all' } as const;
  beforeEach(() => setEnvironment({ GREENROOM_SANDBOX: 'off' }));
  afterEach(closeProjects);
  afterEach(restoreEnvironment);

  it('is named to the model and the user, and is put back in one step', async () => {
    const files = {
      '.gitignore': 'data\n',
      'b.txt': 'old\n',
      gone: 'gone\n',
      'data/rows': 'rows\n',
      '.env': 'KEY=hunter2\n',
    };
    const project = await Project.open(files);
    const harm = `cd ${project.folder} && echo new | tee b.txt made > .env && rm -r gone data`;
    const [result] = await project.attempt([command(harm)], allowed);
    assert.match(
      result!,
      /Commands see the workspace at .*real files changed while a command ran.*: \.env, b\.txt, data\/rows, gone, made\./,
    );
    assert.ok(
      (await project.transcript()).some(
        (item) => item.kind === 'notice' && item.topic === 'real-files' && item.text.includes('b.txt'),
      ),
    );

    await project.workspace.flushes.undoCommand(project.session);
    assert.deepEqual(project.tree(), files);
    assert.equal(await project.staged('b.txt'), 'new\n');
    assert.deepEqual([await isStored(project, 'old\n'), await isStored(project, files['.env'])], [true, false]);
  });

  it('is put back command by command, the last first', async () => {
    const project = await Project.open({ a: '0\n' });
    await project.attempt(
      [1, 2].map((text) => command(`echo ${text} > ${project.file('a')}`)),
      allowed,
    );
    const undo = async () => (await project.workspace.flushes.undoCommand(project.session), textOf(project, 'a'));
    assert.deepEqual([await undo(), await undo()], ['1\n', '0\n']);
    await assert.rejects(undo(), /left to undo/);
  });

  it("is not named if the editor saved it, and the save is merged with the command's change", async () => {
    const project = await Project.open({ a: lines(20) });
    const signals = makeFolder();
    await converse(
      project,
      async (call) => {
        const running = call(
          command(
            `touch ${signals}/started; until [ -e ${signals}/saved ]; do sleep 0.02; done; sed -i 's/line 20/command/' a`,
          ),
        );
        await eventually(() => fs.existsSync(`${signals}/started`));
        project.type('a', lines(20, { 2: 'user' }));
        await project.editors.save([project.file('a')]);
        fs.writeFileSync(`${signals}/saved`, '');
        assert.doesNotMatch(await running, /real files/);
      },
      allowed,
    );
    assert.equal(await project.staged('a'), lines(20, { 2: 'user', 20: 'command' }));
  });
});
