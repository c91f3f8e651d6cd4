import assert from 'node:assert/strict';
import path from 'node:path';
import {
  closeProjects,
  command,
  node,
  edit,
  eventually,
  lines,
  Project,
  read,
  write,
} from '../../../../support/workspace';

/** The editor is asked for the encoding of each file that is read. This has it wait, for one file, until it is released. */
function holdUp(project: Project, name: string) {
  const asked = new Set<string>();
  let release = () => {};
  const released = new Promise<void>((resolve) => (release = resolve));
  Object.assign(project.editors, {
    async encoding(file: string) {
      asked.add(path.basename(file));
      if (file === project.file(name)) await released;
    },
  });
  return { asked, release };
}

describe('the reads of one response', () => {
  afterEach(closeProjects);

  it('run side by side, and are stored in order, each as soon as those before it are', async () => {
    const project = await Project.open({ a: 'A', b: 'B', c: 'C' });
    const other = await project.secondWindow();
    const stored = async () =>
      (await other.sessions.transcript(project.session, { limit: Infinity })).items.flatMap((item) =>
        item.kind === 'tool' && item.state === 'done' ? item.output : [],
      );
    const { asked, release } = holdUp(project, 'b');
    const results = project.agent(read('a'), read('b'), read('c'));
    await eventually(async () => asked.has('c') && (await stored()).length > 0);
    assert.deepEqual(await stored(), ['A']);
    release();
    assert.deepEqual(await results, ['A', 'B', 'C']);
  });

  it('see the changes that come before them, and outlast one that fails', async () => {
    const project = await Project.open({ a: 'old' });
    const wrong = { tool: 'read_file', args: {} };
    const results = await project.attempt([
      read('a'),
      read('gone'),
      wrong,
      read('a'),
      edit('a', 'old', 'new'),
      read('a'),
      read('a'),
    ]);
    assert.deepEqual(
      results.map((result) => result.slice(0, 5)),
      ['old', 'Error', 'Error', 'old', 'Edite', 'new', 'new'],
    );
  });

  it('are run again if the user changes the review meanwhile', async () => {
    const project = await Project.open({ a: 'A', b: 'old' });
    await project.agent(write('b', 'new'));
    const { asked, release } = holdUp(project, 'a');
    const results = project.agent(read('a'), read('b'));
    await eventually(() => asked.has('a') && asked.has('b'));
    await project.reject();
    release();
    await results;
    const given = project.lastRequest.messages.filter(({ role }) => role === 'tool');
    assert.deepEqual(
      given.slice(-2).map(({ text }) => text),
      ['A', 'old'],
    );
  });

  it('share the tree that an earlier run left', async () => {
    const project = await Project.open({ '.gitignore': 'out\n', 'out/a': 'old' });
    const build = node(`fs.writeFileSync('out/a', 'A'); fs.writeFileSync('out/b', 'B')`);
    await project.attempt([command(build)], { allowedCommands: 'all' });
    const search = { tool: 'search', args: { pattern: '^[AB]', include_ignored: true } };
    assert.deepEqual(await project.agent(read('out/a'), search, read('out/b')), ['A', 'out/a:1:A\nout/b:1:B', 'B']);
  });

  it('all count as seen, though they are parts of one file', async () => {
    const project = await Project.open({ a: lines(20) });
    const part = (offset: number) => ({ tool: 'read_file', args: { path: 'a', offset, limit: 5 } });
    await project.agent(read('a'));
    project.save({ a: lines(20, { 2: 'mine', 18: 'mine too' }) });
    await project.agent(part(1), part(16));
    assert.deepEqual(await project.agent(write('a', lines(20))), ['Wrote a.']);
  });
});
