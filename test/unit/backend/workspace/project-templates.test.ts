import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { makeFolder } from '../../../support/folders';
import { closeProjects, Project, write } from '../../../support/workspace';

const at = (name: string) => `.greenroom/prompts/${name}.md`;

describe("A project's templates", () => {
  afterEach(closeProjects);

  it('are listed and expanded as the files have them now, whatever is staged', async () => {
    const user = await Project.open();
    const { project } = user.workspace;
    await user.agent(write(at('staged'), 'Mine.'));
    user.save({
      [at('Fix')]: '\uFEFF---\r\ndescription: "Fix: a bug"\r\n---\r\nFix {{selection}} in {{file}}: {{input}}',
    });
    const usage = '/Fix selection=… file=… TEXT';
    assert.deepEqual(await project.templates(), [{ name: 'Fix', path: at('Fix'), description: 'Fix: a bug', usage }]);

    const attachments = [{ path: 'a.ts', lines: { from: 2, to: 4 } }];
    assert.deepEqual(await project.expand({ text: '/fix it hangs', attachments }), {
      text: 'Fix lines 2-4 of a.ts in a.ts: it hangs',
      attachments,
    });
    for (const text of ['/fix/a.ts is wrong', '/tmp is full', '/', 'see /fix', '/staged', '/../prompts/fix']) {
      assert.deepEqual(await project.expand({ text }), { text });
    }
  });

  it('pull in no secret and nothing from outside, and a broken one hides no other', async () => {
    const user = await Project.open({
      '.env': 'TOKEN=hunter2',
      'docs/shared.md': 'Shared.',
      [at('linked')]: { symlink: '../../docs/shared.md' },
      [at('secret')]: { symlink: '../../.env' },
      [at('outside')]: { symlink: `${makeFolder({ 'a.md': 'hunter2' })}/a.md` },
      [at('loop')]: { symlink: 'loop.md' },
      [at('dangling')]: { symlink: 'nowhere' },
      [at('binary')]: { hex: '000102030000ff' },
      [at('folder')]: { folder: true },
      [at('huge')]: 'x'.repeat(200_000),
    });
    execFileSync('mkfifo', [at('pipe')], { cwd: user.folder });
    const { project } = user.workspace;
    const templates = await project.templates();
    const broken = templates.filter(({ problem }) => problem);
    assert.deepEqual(
      broken.map(({ name }) => name),
      ['binary', 'dangling', 'folder', 'huge', 'loop', 'outside', 'pipe', 'secret'],
    );
    for (const { name, problem } of broken)
      await assert.rejects(project.expand({ text: `/${name}` }), { message: problem });
    assert.deepEqual(await project.expand({ text: '/linked' }), { text: 'Shared.' });
  });

  it('come from every root, the earlier one first, in a read-only workspace too', async () => {
    const user = await Project.open({ [`web/${at('a')}`]: '1', [`api/${at('a')}`]: '2', [`api/${at('b')}`]: '3' }, [
      'web',
      'api',
    ]);
    await user.reopen({ readOnly: true });
    const templates = await user.workspace.project.templates();
    assert.deepEqual(templates, [
      { name: 'a', path: `web/${at('a')}`, usage: '/a' },
      { name: 'b', path: `api/${at('b')}`, usage: '/b' },
    ]);
  });
});
