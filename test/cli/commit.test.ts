import assert from 'node:assert/strict';
import { noGitConfig, TestRepository } from '../support/git';
import { call, cleanUp, Project } from './project';

const onLinux = process.platform === 'linux' ? it : it.skip;
const launch = { env: noGitConfig };

describe('greenroom flush --commit', () => {
  afterEach(cleanUp);

  it('says why a commit failed, tries it again with the same message, and gives the commit', async () => {
    const project = new Project();
    const repo = TestRepository.init(project.folder);
    await project.stage(call.write('b.txt', 'b\n'));
    await project.run(['flush', '--all', '--message', 'Text'], 2, launch);
    await project.run(['flush', '--all', '--commit', '--message', ' '], 2, launch);
    assert.deepEqual(repo.status(), []);

    repo.hook('pre-commit', 'echo "Lint failed"; exit 1');
    assert.deepEqual(
      await project.json(['flush', '--all', '--commit', '--message', 'Add b\n\nIt is needed.'], 1, launch),
      {
        ...{ written: ['b.txt'], conflicts: [], commit: null, commits: [] },
        commitError: 'git commit failed.\nLint failed',
      },
    );
    const { stderr } = await project.run(['flush', '--commit'], 1, launch);
    assert.match(stderr, /^Lint failed\nThe flush stands, but it is not committed\.[^]*greenroom flush --commit\n/);

    repo.hook('pre-commit', 'true');
    const { commit } = await project.json(['flush', '--commit'], 0, launch);
    assert.equal(repo.git('log', '-1', '--format=%H %B'), `${commit} Add b\n\nIt is needed.`);
    assert.match((await project.run(['undo'], 0, launch)).stderr, /That flush was committed as/);
  });

  onLinux(
    'asks at a terminal before it flushes onto a diverged branch, opens the draft, and lets a hook ask',
    async () => {
      const project = new Project();
      const repo = TestRepository.init(project.folder);
      repo.git('checkout', '-q', '-b', 'feature');
      repo.commitAll('Feature');
      await project.stage(call.write('c.txt', 'c\n'));
      await project.stage(call.write('b.txt', 'b\n'));
      repo.git('checkout', '-q', 'main');
      repo.hook('pre-commit', 'printf "Sure? "; read answer < /dev/tty; test "$answer" = sure');

      const declined = project.start(['flush', '--all'], { ...launch, terminal: true, input: 'n\n' });
      assert.equal((await declined.ended).code, 3);
      assert.deepEqual(repo.status(), []);

      const env = { ...noGitConfig, VISUAL: 'printf "\\nMy own line\\n" >>' };
      const terminal = await project.open(['flush', '--all', '--commit'], { env });
      await terminal.shows(/worked on feature, but you are on main[^]*Still waiting[^]*Flush here all the same\?/);
      terminal.say('y');
      await terminal.shows('Sure?');
      terminal.say('sure');
      await terminal.shows(/Committed \w{7} on main\./);
      assert.equal(await terminal.ended, 0);
      assert.equal(repo.git('log', '-1', '--format=%B'), 'Make the changes\n\nMy own line');

      const [{ id }] = (await project.json(['sessions'])).filter(
        (each: { stagedFiles: number }) => each.stagedFiles > 0,
      );
      assert.match((await project.run(['--session', id, 'flush', '--all'], 0, launch)).stderr, /which has diverged/);
      assert.deepEqual(repo.status(), ['?? c.txt']);
    },
  );
});
