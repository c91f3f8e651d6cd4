import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { makeFolder, type Node } from '../../../support/folders';
import { noGitConfig, TestRepository } from '../../../support/git';
import {
  closeProjects,
  command,
  edit,
  eventually,
  lines,
  move,
  Project,
  read,
  remove,
  serveModel,
  write,
} from '../../../support/workspace';

const onPosix = process.platform === 'win32' ? it.skip : it;

async function open(
  tree: Record<string, Node> = { 'a.txt': lines(30) },
  options?: Parameters<typeof TestRepository.init>[1],
) {
  const project = await Project.open(tree);
  return { project, repo: TestRepository.init(project.folder, options) };
}

const change = (name: string, line: number, text = 'agent') => [read(name), edit(name, `line ${line}\n`, `${text}\n`)];
const commit = (project: Project, message?: string) => project.workspace.commits.commit(project.session, { message });
const text = (project: Project, name: string) => fs.readFileSync(project.file(name), 'utf8');

async function flushAndCommit(project: Project, message = 'Change it') {
  assert.notDeepEqual((await project.flushAll()).written, []);
  return commit(project, message);
}

async function succeeds(outcome: ReturnType<typeof commit>) {
  assert.equal((await outcome).failure, undefined);
  return outcome;
}

describe('Flush and Commit', () => {
  const original = process.env;
  before(() => void (process.env = { ...original, ...noGitConfig }));
  after(() => void (process.env = original));
  afterEach(closeProjects);

  it("commits just the flushed hunks, and leaves the user's own changes staged or unstaged as they were", async () => {
    const { project, repo } = await open({ 'a.txt': lines(30), 'b.txt': 'b\n', 'c.txt': 'c\n' });
    project.save({ 'a.txt': lines(30, { 1: 'staged' }), 'b.txt': 'staged\n', 'soon.txt': 'soon\n' });
    repo.git('add', 'a.txt', 'b.txt');
    repo.git('add', '-N', 'soon.txt');
    project.save({ 'a.txt': lines(30, { 1: 'staged', 11: 'unstaged' }), 'c.txt': 'unstaged\n', 'mine.txt': 'x\n' });
    const status = repo.status();
    await project.agent(...change('a.txt', 10), ...change('a.txt', 25, 'pending'));
    await project.accept((await project.hunks())[0]!.id);
    await project.flush();

    const { commits, notes } = await succeeds(commit(project, 'Subject\n\n#12 is fixed. Größe.\n'));
    assert.deepEqual(commits, [{ commit: repo.git('rev-parse', 'HEAD'), branch: 'main', repository: project.folder }]);
    assert.deepEqual(notes, []);
    assert.equal(repo.git('log', '-1', '--format=%an %ae %B'), 'Ada ada@example.com Subject\n\n#12 is fixed. Größe.');
    assert.deepEqual(repo.committed(), ['M a.txt']);
    assert.equal(repo.show('a.txt'), lines(30, { 10: 'agent' }));
    assert.equal(repo.show('a.txt', ''), lines(30, { 1: 'staged', 10: 'agent' }));
    assert.equal(text(project, 'a.txt'), lines(30, { 1: 'staged', 10: 'agent', 11: 'unstaged' }));
    assert.deepEqual(repo.status(), status);
    assert.deepEqual(
      fs.readdirSync(project.file('.git')).filter((name) => /greenroom|lock/.test(name)),
      [],
    );
    assert.match(JSON.stringify(await project.transcript()), /Committed [\da-f]{7} on main\./);
    assert.deepEqual(await commit(project), { commits: [], notes: [] });

    const { advice } = await project.undo();
    assert.match(advice!, new RegExp(`committed as ${commits[0]!.commit.slice(0, 7)}, which stays`));
    assert.equal(text(project, 'a.txt'), lines(30, { 1: 'staged', 11: 'unstaged' }));
    await project.accept((await project.hunks())[0]!.id);
    await project.flush();
    assert.deepEqual((await succeeds(commit(project))).commits, []);
    assert.deepEqual([repo.status(), repo.subjects()], [status, ['Subject', 'Start']]);
  });

  onPosix('commits moves, deletions, modes, links and odd names, and leaves out what git ignores', async () => {
    const odd = [':(top)x', '-rf', 'a b"c\\d', 'new\nline', 'tab\t*', 'größe'];
    const { project, repo } = await open({
      '.gitignore': '*.log\n',
      'old.txt': lines(30),
      'gone.txt': 'x\n',
      'run.sh': 'echo\n',
      'local.txt': lines(30),
      thing: 'a file\n',
      link: { symlink: 'old.txt' },
    });
    repo.git('update-index', '--skip-worktree', 'local.txt');
    project.save({
      'old.txt': lines(30, { 1: 'staged' }),
      'untracked.txt': 'x\n',
      'local.txt': lines(30, { 1: 'mine' }),
    });
    repo.git('add', 'old.txt');
    project.save({ 'old.txt': lines(30, { 1: 'staged', 30: 'unstaged' }) });
    await project.agent(
      move('old.txt', 'sub/new.txt'),
      ...change('sub/new.txt', 15),
      ...change('local.txt', 15),
      ...['gone.txt', 'untracked.txt', 'thing'].map(remove),
      write('thing/inside', 'x\n'),
      write('out.log', 'x\n'),
    );
    const touch = odd.map((name) => `echo x > './${name}'`).join('; ');
    await project.attempt([command(`chmod +x run.sh; ln -sf run.sh link; ${touch}`)], { allowedCommands: 'all' });

    const { notes } = await succeeds(flushAndCommit(project));
    assert.deepEqual(notes, ['Left out, since git ignores it: out.log.']);
    const others = [
      'D gone.txt',
      'M link',
      'M local.txt',
      'D old.txt',
      'M run.sh',
      'A sub/new.txt',
      'D thing',
      'A thing/inside',
    ];
    assert.deepEqual(repo.committed().sort(), [...odd.map((name) => `A ${name}`), ...others].sort());
    assert.match(repo.git('ls-tree', 'HEAD', 'link', 'run.sh'), /^120000 .*\n100755 /);
    assert.equal(repo.show('link'), 'run.sh');
    assert.equal(repo.show('local.txt'), lines(30, { 15: 'agent' }));
    assert.equal(repo.show('sub/new.txt'), lines(30, { 15: 'agent' }));
    assert.equal(repo.show('sub/new.txt', ''), lines(30, { 1: 'staged', 15: 'agent' }));
    assert.deepEqual(repo.status(), ['MM sub/new.txt']);
  });

  onPosix('stores each file as git add would: line endings, clean filters and encodings', async () => {
    const crlf = (content: string) => content.replaceAll('\n', '\r\n');
    const forms: Record<string, (content: string) => Buffer> = {
      'auto.txt': (content) => Buffer.from(crlf(content)),
      'kept.txt': (content) => Buffer.from(crlf(content)),
      'eol.bat': (content) => Buffer.from(crlf(content)),
      'packed.z': (content) => Buffer.from(content),
      'latin.txt': (content) => Buffer.from(crlf(`${content}Größe und Länge, schön für alle\n`), 'latin1'),
      'wide.u16': (content) => Buffer.from(`\ufeff${content}`, 'utf16le'),
    };
    const files = (prefix: string, content: string) =>
      Object.fromEntries(
        Object.entries(forms).map(([name, form]) => [prefix + name, { hex: form(content).toString('hex') }]),
      );
    const { project, repo } = await open(
      { 'clean-kept.txt': crlf(lines(30)), 'dirty-kept.txt': crlf(lines(30)) },
      { config: { 'filter.zip.clean': 'gzip -n', 'filter.zip.smudge': 'gzip -d' } },
    );
    repo.git('config', 'core.autocrlf', 'true');
    const attributes = '*.bat eol=crlf\n*.z filter=zip -text\n*.u16 working-tree-encoding=UTF-16LE-BOM eol=lf\n';
    project.save({ '.gitattributes': attributes, ...files('clean-', lines(30)), ...files('dirty-', lines(30)) });
    repo.commitAll('More');
    project.save(files('dirty-', lines(30, { 1: 'mine' })));
    const names = Object.keys(forms).flatMap((name) => [`clean-${name}`, `dirty-${name}`]);
    await project.agent(...names.flatMap((name) => [read(name), edit(name, 'line 15', 'agent')]));

    await succeeds(flushAndCommit(project));
    assert.deepEqual(
      repo.status(),
      Object.keys(forms)
        .map((name) => ` M dirty-${name}`)
        .sort(),
    );
    project.save(files('dirty-', lines(30, { 15: 'agent' })));
    repo.git('add', '-A');
    assert.deepEqual(repo.status(), []);
    assert.equal(repo.show('dirty-auto.txt'), lines(30, { 15: 'agent' }));
    assert.equal(repo.show('dirty-kept.txt'), crlf(lines(30, { 15: 'agent' })));
  });

  onPosix("signs with the user's key and runs their hooks, which see only the flushed changes", async () => {
    const key = path.join(makeFolder(), 'key');
    execFileSync('ssh-keygen', ['-q', '-t', 'ed25519', '-N', '', '-f', key]);
    fs.writeFileSync(`${key}.allowed`, `ada@example.com ${fs.readFileSync(`${key}.pub`, 'utf8')}`);
    const config = { 'gpg.format': 'ssh', 'user.signingKey': key, 'gpg.ssh.allowedSignersFile': `${key}.allowed` };
    const { project, repo } = await open(undefined, { config });
    repo.git('config', 'commit.gpgSign', 'true');
    repo.hook('commit-msg', 'printf "\\nSaw: %s\\n" "$(git diff --cached --name-only)" >> "$1"');
    project.save({ 'mine.txt': 'x\n' });
    repo.git('add', 'mine.txt');
    await project.agent(...change('a.txt', 5));
    await succeeds(flushAndCommit(project));
    assert.equal(repo.git('log', '-1', '--format=%G? %B'), 'G Change it\n\nSaw: a.txt');
  });

  it('keeps the flush and the message when a hook fails, and the next try includes a later fix', async () => {
    const { project, repo } = await open();
    repo.hook('pre-commit', 'if git diff --cached | grep -q "^+bad"; then echo "No bad words" >&2; exit 1; fi');
    await project.agent(...change('a.txt', 5, 'bad'), write('b.txt', 'b\n'));
    const { failure, commits } = await flushAndCommit(project, 'My own\n\nwords');
    assert.deepEqual([failure, commits], [{ reason: 'git commit failed.', output: 'No bad words' }, []]);
    assert.deepEqual(repo.status(), [' M a.txt', '?? b.txt']);

    await project.reopen();
    assert.equal((await project.workspace.commits.draft(project.session)).message, 'My own\n\nwords');
    await project.agent(edit('a.txt', 'bad', 'good'));
    await project.flushAll();
    await succeeds(commit(project));
    assert.deepEqual([repo.subjects(), repo.status()], [['My own', 'Start'], []]);
  });

  it("takes a hook's reformatting, whether the hook adds it or fails", async () => {
    const { project, repo } = await open();
    const reformat = 'grep -q ugly a.txt || exit 0; sed s/ugly/neat/ a.txt > .git/t; cat .git/t > a.txt';
    repo.hook('pre-commit', `${reformat}; git add a.txt`);
    await project.agent(...change('a.txt', 5, 'ugly'));
    assert.deepEqual((await succeeds(flushAndCommit(project))).notes, ['A hook changed a.txt in the commit.']);
    assert.deepEqual([repo.show('a.txt'), repo.status()], [lines(30, { 5: 'neat' }), []]);

    repo.hook('pre-commit', `${reformat}; exit 1`);
    project.save({ 'a.txt': lines(30, { 5: 'neat', 30: 'mine' }) });
    await project.agent(...change('a.txt', 15, 'ugly'));
    assert.match((await flushAndCommit(project)).notes.join(), /a.txt changed while the hooks ran/);
    await succeeds(commit(project));
    assert.deepEqual([repo.show('a.txt'), repo.status()], [lines(30, { 5: 'neat', 15: 'neat' }), [' M a.txt']]);
  });

  it("takes back a commit to which a hook has added the user's own work", async () => {
    const { project, repo } = await open();
    repo.hook('pre-commit', 'git add -A');
    project.save({ 'a.txt': lines(30, { 30: 'mine' }), 'notes.txt': 'private\n' });
    await project.agent(...change('a.txt', 5));
    assert.match((await flushAndCommit(project)).failure!.reason, /your own uncommitted work in a.txt, notes.txt/);
    assert.deepEqual([repo.subjects(), repo.status()], [['Start'], [' M a.txt', '?? notes.txt']]);
  });

  onPosix('fails where a hook asks and nobody can answer, and can be stopped while a hook runs', async () => {
    const { project, repo } = await open();
    repo.hook('pre-commit', 'echo "Sure?" > /dev/stderr; read answer < /dev/tty');
    await project.agent(...change('a.txt', 5));
    assert.match((await flushAndCommit(project)).failure!.output, /^Sure\?\n.*\/dev\/tty/);

    repo.hook('pre-commit', 'echo Waiting; sleep 600');
    const committing = commit(project);
    await eventually(() => project.events.some((event) => event.type === 'committing' && /Waiting/.test(event.text)));
    await project.workspace.commits.stop(project.session);
    assert.equal((await committing).failure!.reason, 'The commit was stopped.');
    repo.hook('pre-commit', 'true');
    await succeeds(commit(project));
  });

  it('does not run a hook that this very flush has written until it is asked a second time', async () => {
    const hook = { text: '#!/bin/sh\n# nothing\n', mode: '755' };
    const { project, repo } = await open({ 'hooks/pre-commit': hook }, { config: { 'core.hooksPath': 'hooks' } });
    await project.agent(read('hooks/pre-commit'), edit('hooks/pre-commit', '# nothing', 'touch ran'));
    assert.match(
      (await flushAndCommit(project)).failure!.reason,
      /changed hooks\/pre-commit, which a commit would run/,
    );
    assert.deepEqual(repo.status(), [' M hooks/pre-commit']);
    await succeeds(commit(project));
    assert.deepEqual(repo.status(), ['?? ran']);
  });

  it("commits nothing where a hunk changes the user's uncommitted lines or untracked file, until those are committed", async () => {
    const { project, repo } = await open();
    project.save({ 'a.txt': lines(30, { 5: 'mine' }), 'new.txt': lines(9) });
    await project.agent(read('a.txt'), edit('a.txt', 'mine', 'ours'), ...change('new.txt', 2), write('b.txt', 'b\n'));
    const { reason } = (await flushAndCommit(project, 'Kept')).failure!;
    assert.match(reason, /a.txt \(you had changed the same lines, from line 5\), new.txt \(git does not track/);
    assert.deepEqual(repo.status(), [' M a.txt', '?? b.txt', '?? new.txt']);

    await project.undo();
    repo.commitAll('Mine');
    await project.flushAll();
    await succeeds(commit(project));
    assert.deepEqual([repo.subjects(), repo.status()], [['Kept', 'Mine', 'Start'], []]);
  });

  it('commits an earlier flush, without what the user has typed on top of it or reverted since', async () => {
    const { project, repo } = await open({ 'a.txt': lines(30), 'b.txt': lines(30) });
    await project.agent(...change('a.txt', 5), ...change('b.txt', 5));
    await project.flushAll();
    project.save({ 'a.txt': lines(30, { 5: 'agent and mine' }), 'b.txt': lines(30, { 30: 'mine' }) });
    const { notes } = await succeeds(commit(project));
    assert.deepEqual(notes, ['Left out, since you have taken its flushed changes back: b.txt.']);
    assert.deepEqual([repo.committed(), repo.show('a.txt')], [['M a.txt'], lines(30, { 5: 'agent' })]);
  });

  it('commits the flushes that led up to the last, without what the user has committed or reverted of them', async () => {
    const names = ['again', 'committed', 'once', 'reverted'];
    const { project, repo } = await open(Object.fromEntries([...names, 'back'].map((name) => [name, lines(30)])));
    await project.agent(...names.flatMap((name) => change(name, 5)), read('back'), remove('back'));
    await project.flushAll();
    project.save({ back: 'anew\n', committed: lines(30, { 5: 'mine' }), reverted: lines(30) });
    repo.git('commit', '-qm', 'Mine', 'back', 'committed');
    await project.agent(read('again'), edit('again', 'agent', 'better'), ...change('reverted', 20));

    const { notes } = await succeeds(flushAndCommit(project));

    assert.deepEqual([repo.committed(), repo.status()], [['M again', 'M once', 'M reverted'], []]);
    assert.deepEqual(notes, ['The commit also has what you flushed earlier in again, once.']);
    assert.deepEqual((await project.workspace.commits.draft(project.session)).uncommitted, []);
  });

  it('leaves a merge, a rebase and a held index alone, and commits once they are over', async () => {
    const { project, repo } = await open({ 'a.txt': lines(30), 'b.txt': 'b\n' });
    for (const branch of ['other', 'second']) {
      repo.git('checkout', '-q', '-b', branch, 'main');
      project.save({ 'b.txt': `${branch}\n` });
      repo.commitAll(branch);
    }
    await project.agent(...change('a.txt', 5));
    for (const operation of ['rebase', 'merge']) {
      assert.throws(() => repo.git(operation, 'other'));
      assert.match(
        (await project.workspace.commits.draft(project.session)).obstacle!,
        new RegExp(`A ${operation} is under way`),
      );
      if (operation === 'merge') assert.match((await flushAndCommit(project)).failure!.reason, /A merge is under way/);
      repo.git(operation, '--abort');
    }
    project.save({ '.git/index.lock': '' });
    assert.match((await commit(project)).failure!.reason, /Another git process holds .*index\.lock/);
    fs.rmSync(project.file('.git/index.lock'));

    // Here the lock is taken between the commit and the update of the index.
    repo.hook('post-commit', 'touch .git/index.lock');
    assert.match((await commit(project)).failure!.reason, /Git made the commit \w+, but your index lacks it/);
    fs.rmSync(project.file('.git/index.lock'));
    await succeeds(commit(project));
    assert.deepEqual([repo.subjects(), repo.status()], [['Change it', 'second', 'Start'], []]);
  });

  it('says that there is no repository, and then makes the first commit of an unborn branch', async () => {
    const project = await Project.open({ 'mine.txt': 'x\n' });
    await project.agent(write('a.txt', 'a\n'));
    assert.match((await flushAndCommit(project)).failure!.reason, /in no git repository/);
    const repo = TestRepository.init(project.folder, { unborn: true });
    repo.git('add', 'mine.txt');
    await succeeds(commit(project));
    assert.deepEqual([repo.committed(), repo.status()], [['A a.txt'], ['A  mine.txt']]);
  });

  it("commits in each root's own repository: a subfolder, a detached linked worktree, a submodule, and none", async () => {
    const tree = {
      'mono/app/a.txt': lines(9),
      'lib/a.txt': lines(9),
      'plain/a.txt': lines(9),
      linked: { folder: true },
    } as const;
    const project = await Project.open(tree, ['mono/app', 'linked', 'plain']);
    const [mono, lib] = [TestRepository.init(project.file('mono')), TestRepository.init(project.file('lib'))];
    lib.git('worktree', 'add', '-q', '--detach', project.file('linked'));
    mono.git('-c', 'protocol.file.allow=always', 'submodule', 'add', '-q', lib.folder, 'app/vendor');
    mono.commitAll('Vendor');
    const [linked, vendor] = [
      new TestRepository(project.file('linked')),
      new TestRepository(project.file('mono/app/vendor')),
    ];
    const roots = (await project.workspace.info()).roots.map(({ name }) => name);
    await project.agent(...[...roots, `${roots[0]}/vendor`].flatMap((root) => change(`${root}/a.txt`, 5)));

    vendor.git('config', 'user.useConfigOnly', 'true');
    const first = await flushAndCommit(project);
    assert.match(first.failure!.output, /Please tell me who you are/);
    vendor.git('config', 'user.name', 'Ada');
    vendor.git('config', 'user.email', 'ada@example.com');
    const second = await succeeds(commit(project));
    assert.deepEqual(
      [...first.commits, ...second.commits].map(({ repository, branch }) => [repository, branch]).sort(),
      [
        [linked.folder, undefined],
        [mono.folder, 'main'],
        [vendor.folder, 'main'],
      ],
    );
    assert.match(second.notes.join(' '), /vendor is a submodule.*no git repository: plain\/a.txt/);
    assert.deepEqual(
      [mono, linked, vendor].map((repo) => repo.committed()),
      [['M app/a.txt'], ['M a.txt'], ['M a.txt']],
    );
    assert.deepEqual(
      [mono, linked, vendor, lib].map((repo) => repo.status()),
      [[' M app/vendor'], [], [], []],
    );
  });

  it('ends the subject of a long request after a sentence, or else after a word', async () => {
    const { runs, sessions, commits } = (await open()).project.workspace;
    const model = (await serveModel([])).access();
    const rest = 'add an option to turn number parsing off, with a test and documentation';
    for (const [text, subject] of [
      [`Zip codes lose their zero in index.js. So ${rest}.`, 'Zip codes lose their zero in index.js'],
      [`Please ${rest}`, 'Please add an option to turn number parsing off, with a test and…'],
      [rest, rest],
    ] as const) {
      const session = await sessions.create();
      await runs.send(session, { text }, { model });
      assert.equal((await commits.draft(session)).message, `${subject}\n`);
    }
  });

  it("drafts the message from the user's request and the agent's closing words, anew for each commit", async () => {
    const { project, repo } = await open();
    const words = `> **Warning:** Auto mode is off.\n\n## Summary\n\u001b[31m${'Prices are whole cents now. '.repeat(4)}`;
    const server = await serveModel([
      { calls: [write('b.txt', 'b\n')] },
      { text: words },
      { text: 'Comment 1: that is how it was meant.' },
      { calls: [write('c.txt', 'c\n')] },
      { text: 'Done.' },
    ]);
    for (const prompt of ['Round the prices.\nUse cents.', 'Add a test']) {
      await project.workspace.runs.send(project.session, { text: prompt }, { model: server.access() });
      if (prompt !== 'Add a test') {
        const { comments, runs } = project.workspace;
        await comments.add(project.session, { path: 'b.txt', line: 1 }, 'Why?');
        await runs.send(project.session, await comments.prompt(project.session), { model: server.access() });
      }
      await project.flushAll();
      await succeeds(commit(project));
    }
    assert.equal(repo.git('log', '-1', '--format=%B'), 'Add a test');
    assert.match(
      repo.git('log', '-1', '--format=%B', 'HEAD~'),
      /^Round the prices\n\nSummary\n.{60,72}\n.*cents now\.$/,
    );
    assert.ok(!repo.git('log').includes('\u001b'));
    await assert.rejects(commit(project, ' \n'), /The commit message is empty/);
  });

  it("says when the branch has diverged from the session's, and names the sessions that still wait", async () => {
    const { project, repo } = await open();
    const { flushes, sessions, checkpoints, history } = project.workspace;
    const divergence = async (session = project.session) => (await flushes.destination(session)).divergence;
    repo.git('checkout', '-q', '-b', 'feature');
    repo.commitAll('Feature');
    await project.agent(...change('a.txt', 5));
    assert.deepEqual(await flushes.destination(project.session), {});

    repo.git('checkout', '-q', '-b', 'from-feature');
    repo.commitAll('More');
    assert.equal(await divergence(), undefined);
    repo.git('checkout', '-q', 'feature');
    repo.git('commit', '-q', '--amend', '--allow-empty', '-m', 'Reworded');
    assert.equal(await divergence(), undefined);
    repo.git('checkout', '-q', '--detach', 'main');
    assert.match((await divergence())!, /you are on the commit \w{7}, which/);

    repo.git('checkout', '-q', 'main');
    repo.commitAll('Elsewhere');
    await project.agent(...change('a.txt', 25));
    const fork = await history.fork(await checkpoints.create(project.session), 'Other work');
    await sessions.create('Nothing staged');
    assert.deepEqual(await flushes.destination(project.session), {
      divergence: 'This session worked on feature, but you are on main, which has diverged from it.',
      waiting: `Still waiting with staged changes: “Other work” (${fork}, on feature).`,
    });
    await project.accept((await project.hunks())[1]!.id);
    await project.flush();
    assert.equal(await divergence(), undefined);
    assert.match((await divergence(fork))!, /worked on feature/);
  });

  it('takes any branch for a session that remembers none', async () => {
    const project = await Project.open();
    await project.agent(write('a.txt', 'a\n'));
    TestRepository.init(project.folder);
    assert.deepEqual(await project.workspace.flushes.destination(project.session), {});
  });
});
