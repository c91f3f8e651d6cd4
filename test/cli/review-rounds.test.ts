import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import { call, cleanUp, patienceMs, Project } from './project';
import { Reviewer } from './reviewer';

// The pseudo-terminal is made by util-linux's `script`.
(process.platform === 'linux' ? describe : describe.skip)('a whole review in a terminal', function () {
  this.timeout(patienceMs);
  afterEach(cleanUp);

  it('takes five comments on 30 files, shows only the answers after a restart, traces a failure and commits the rest', async () => {
    const numbers = Array.from({ length: 30 }, (_, index) => index + 10);
    const commented = [11, 15, 20, 28, 39];
    const culprit = 23;
    const file = (number: number) => `src/m${number}.txt`;
    const project = new Project({
      ...Object.fromEntries(numbers.map((number) => [file(number), `name ${number}\nold\nend\n`])),
      'notes.txt': 'mine\n',
    });
    const git = (...args: string[]) => execFileSync('git', args, { cwd: project.folder, encoding: 'utf8' });
    git('init', '-q');
    for (const setting of ['user.name=Ada', 'user.email=ada@example.com', 'commit.gpgsign=false'])
      git('config', ...setting.split('='));
    git('add', '.');
    git('commit', '-qm', 'Start');
    project.write({ 'notes.txt': 'mine, not committed\n' });

    const { server, options } = await project.model([
      { calls: numbers.map((number) => call.edit(file(number), 'old', number === culprit ? 'broken' : 'draft')) },
      { text: 'Changed all thirty.' },
      { text: 'Mending those.', calls: commented.map((number) => call.edit(file(number), 'draft', 'final')) },
      {
        text: commented
          .map((number, index) => `**Comment ${index + 1}:** m${number} is final now.`)
          .reverse()
          .join('\n\n'),
      },
    ]);
    await project.run(['run', 'Renew the modules', ...options]);

    const first = new Reviewer(await project.open(['review']));
    await first.sees(/30 files, 30 hunks pending[^]*m10\.txt:2/);
    for (const number of numbers) {
      const isCommented = commented.includes(number);
      if (isCommented) await first.says(`c Make ${number} final`, 'goes out with "send"');
      await first.says(isCommented ? 's' : 'y', number < 39 ? `${file(number + 1)}:2` : 'give the agent 5 comments');
    }
    await first.says('send', 'New since your last review');
    await first.terminal.close();
    const sent = server.requests[2]!.messages.at(-1)!.text;
    for (const number of commented) assert.ok(sent.includes(`${file(number)}:2\n> draft\nMake ${number} final`), sent);
    assert.deepEqual(await project.staged('--stat', '--since-review'), commented.map(file));
    assert.match((await project.run(['diff', '--stat', '--since-review'])).stdout, /5 files changed, 5 insertions/);

    const editor = { VISUAL: 'sed -i 1s/^/Reviewed:\\ /' };
    const second = new Reviewer(await project.open(['review', '--since-review'], { env: editor }));
    let screen = await second.sees(/5 files changed since you sent comments[^]*"Mending those\."/);
    for (const number of commented) {
      assert.match(
        screen,
        RegExp(`m${number}\\.txt:2 .*turn 2\n("Mending those\\."\n)?New since[^]*- draft\n +2 \\+ final`),
      );
      await second.says('y', RegExp(`Agent: +m${number} is final now\\.\nResolve this comment`));
      screen = await second.says('y', 'Resolved comment');
    }
    assert.match(screen, /That is all that is new\. 0 hunks pending, 30 accepted/);
    assert.deepEqual([...new Set(second.terminal.text.match(/src\/m\d+\.txt/g))], commented.map(file));

    await second.says('verify', 'Which command checks the project?');
    await second.says('! grep -rq broken src', /Verification failed[^]*bisect +find the hunk/);
    await second.says('bisect', /passes without this change\.\n.*src\/m23\.txt:2/);
    await second.says('reject', '29 accepted, 1 rejected');
    await second.says('verify', 'Verification passed');
    second.terminal.say('commit');
    assert.equal(await second.terminal.ended, 0);

    assert.match(git('log', '-1', '--format=%an %s'), /^Ada Reviewed: /);
    const committed = git('show', '--name-only', '--format=').trim().split('\n');
    assert.deepEqual(committed, numbers.filter((number) => number !== culprit).map(file));
    assert.equal(git('status', '--porcelain'), ' M notes.txt\n');
    assert.equal(git('show', `HEAD:${file(39)}`), 'name 39\nfinal\nend\n');
    const comments: { state: string }[] = await project.json(['comments']);
    assert.deepEqual(
      comments.map(({ state }) => state),
      commented.map(() => 'resolved'),
    );
  });
});
