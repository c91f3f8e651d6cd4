import assert from 'node:assert/strict';
import { Project, closeProjects, command, edit, lines, move, node, write } from '../../../support/workspace';

const run = (project: Project, script: string) => project.attempt([command(node(script))], { allowedCommands: 'all' });
const byPath = async <Value>(
  project: Project,
  of: (file: Awaited<ReturnType<Project['review']>>['files'][0]) => Value,
) => Object.fromEntries((await project.review()).files.map((file) => [file.path, of(file)]));
const marks = (project: Project) => byPath(project, (file) => file.marks.map(({ text }) => text).join('. '));

/** A GIF's header is all that gives its size. */
const gif = (side: number) => `474946383961${side.toString(16).padStart(2, '0')}000100000000003b`;

describe('what a review must not let pass unseen', () => {
  afterEach(closeProjects);

  it('folds lockfiles and what the user’s own attributes call generated, but nothing that is marked', async () => {
    const project = await Project.open({ '.gitattributes': 'gen/** linguist-generated\ngo.sum -linguist-generated\n' });
    const names = ['web/yarn.lock', 'app.min.js', 'gen/api.ts', 'go.sum', 'src/main.ts', 'gen/.envrc'];
    await project.agent(
      ...names.map((name) => write(name, 'x\n')),
      write('src/.gitattributes', '* linguist-generated\n'),
    );
    assert.deepEqual(await byPath(project, ({ folded }) => folded), {
      'app.min.js': 'generated',
      'gen/.envrc': undefined,
      'gen/api.ts': 'generated',
      'go.sum': undefined,
      'src/.gitattributes': undefined,
      'src/main.ts': undefined,
      'web/yarn.lock': 'lockfile',
    });
  });

  it('decides a folded file as one hunk, and shows its lines on request', async () => {
    const project = await Project.open({ 'yarn.lock': lines(30) });
    const { session, workspace } = project;
    await project.agent(edit('yarn.lock', 'line 5\n', 'five\n'), edit('yarn.lock', 'line 25\n', 'more\n'));
    const [hunk, ...others] = await project.hunks();
    assert.deepEqual([hunk.added, hunk.removed, others], [2, 2, []]);
    assert.deepEqual((await workspace.review.document(session, 'yarn.lock'))!.lines, [
      { kind: 'note', text: 'Changes this lockfile: 2 lines added and 2 removed, folded' },
    ]);
    const opened = (await workspace.review.document(session, 'yarn.lock', { unfold: true }))!;
    assert.deepEqual([opened.lines.length, opened.hunks.map(({ id }) => id)], [32, [hunk.id, hunk.id]]);

    assert.equal(await project.accept(hunk.id), 1);
    assert.equal((await project.review()).pending, 0);
    assert.equal(await project.reject((await project.hunks())[0].id), 1);
    assert.deepEqual(await project.changes(), []);
  });

  it('marks files that run by themselves, wherever they come from, and only the scripts that run unasked', async () => {
    const manifest = (scripts: object) => JSON.stringify({ scripts: { prepare: 'husky', ...scripts } });
    const project = await Project.open({
      'notes.txt': 'x\n',
      'a/package.json': manifest({}),
      'b/package.json': manifest({}),
    });
    const hooks = ['.husky/pre-commit', '.vscode/tasks.json', 'web/.VSCode/settings.json', '.github/workflows/ci.yml'];
    const configs = ['.gitlab-ci.yml', '.claude/settings.json', '.mcp.json', '.greenroom/workflows/a.json'];
    await project.agent(
      ...[...hooks, ...configs, 'docs/tasks.json'].map((name) => write(name, '{}\n')),
      move('notes.txt', '.githooks/pre-push'),
      edit('a/package.json', '"husky"', '"husky","test":"mocha"'),
      edit('b/package.json', '"husky"', '"husky","post\\u0069nstall":"node x"'),
    );
    const found = await marks(project);
    assert.deepEqual(
      Object.keys(found).filter((path) => !found[path]),
      ['a/package.json', 'docs/tasks.json'],
    );
    assert.equal(found['b/package.json'], 'Changes scripts that run unasked: postinstall');
  });

  it('marks invisible characters that a change adds, and says where they are', async () => {
    const project = await Project.open({ old: `a\u200bb\n${lines(3)}` });
    await project.agent(
      edit('old', 'line 3', 'three'),
      write('trojan.js', 'if (admin\u202e) {}\n'),
      write('prose', 'می\u200cخواهم 👩\u200d💻\n'),
    );
    assert.deepEqual(await marks(project), {
      old: '',
      prose: '',
      'trojan.js': 'Invisible characters in its new lines: U+202E',
    });
    const document = await project.workspace.review.document(project.session, 'trojan.js');
    assert.deepEqual(document!.lines[0].invisible, [[9, 10]]);
  });

  if (process.platform !== 'win32') {
    it('marks a new executable bit and a link, and shows and counts only the edits beside a new mode', async () => {
      const project = await Project.open({ tool: lines(9), old: { text: 'x\n', mode: '755' } });
      await project.agent(edit('tool', 'line 5', 'five'), move('old', 'new'));
      await run(project, `fs.chmodSync('tool', 0o755); fs.symlinkSync('tool', 'link')`);
      assert.deepEqual(await marks(project), { link: 'A symbolic link to tool', new: '', tool: 'Becomes executable' });
      const document = await project.workspace.review.document(project.session, 'tool');
      const changed = document!.lines.filter(({ kind }) => kind === 'added' || kind === 'removed');
      assert.deepEqual(
        changed.map(({ text }) => text),
        ['line 5', 'five'],
      );
      const { review, rounds } = project.workspace;
      const counts = async () =>
        [await review.get(project.session), await rounds.get(project.session)].map(({ files }) => files.at(-1)!);
      const pending = await counts();
      await review.accept(project.session, { all: true });
      for (const { added, removed } of [document!.hunks[0]!, ...pending, ...(await counts())])
        assert.deepEqual([added, removed], [1, 1]);
    });
  }

  it('gives an image before and after', async () => {
    const project = await Project.open({ 'logo.gif': { hex: gif(2) } });
    const { session, workspace } = project;
    await run(project, `fs.writeFileSync('logo.gif', Buffer.from('${gif(7)}', 'hex'))`);
    const { images, lines } = (await workspace.review.document(session, 'logo.gif'))!;
    assert.deepEqual(
      lines.map(({ text }) => text),
      ['Removes an image of 2 by 1 pixels, 15 B', 'Adds an image of 7 by 1 pixels, 15 B'],
    );
    const hexOf = async (hash: string) =>
      Buffer.from((await workspace.review.image(session, 'logo.gif', hash))!).toString('hex');
    assert.deepEqual([await hexOf(images!.before!.hash), await hexOf(images!.after!.hash)], [gif(2), gif(7)]);
  });

  it('finds the change in a line too long to compare by word', async () => {
    const project = await Project.open({ data: `${'x,'.repeat(20_000)}old,y\n` });
    await project.agent(edit('data', 'old', 'new'));
    const document = await project.workspace.review.document(project.session, 'data');
    assert.deepEqual(document!.lines[1].words, [[40_000, 40_003]]);
  });
});
