import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { httpProviders } from '../../../../../src/extension/modules/chat/backend';
import { makeFolder } from '../../../../support/folders';
import { closeProjects, Project, serveModel, write } from '../../../../support/workspace';
import { git, onLinux, openRepository, restoreEnvironment, setEnvironment } from '../commands/setting';
import { promptOf, timesTold } from './told';

const today = () => new Date().toLocaleDateString('sv');

describe('the system prompt', () => {
  afterEach(async () => {
    await closeProjects();
    restoreEnvironment();
  });

  it('states the folder, the system, the shell, the date, the branch and the top-level files', async () => {
    const project = await openRepository({ 'src/a.js': '', 'package.json': '', '.gitignore': 'dist\n', 'dist/b': '' });
    const before = today();
    const prompt = await promptOf(project);
    assert.ok(prompt.includes(`Workspace: ${project.folder}\n`));
    assert.match(
      prompt,
      /System: (Linux|macOS|Windows) \w+\. Shell: (\/bin\/(ba)?sh|Git Bash .*|PowerShell 7|cmd\.exe .*)\n/i,
    );
    assert.match(prompt, new RegExp(`Date: (${before}|${today()})\\. Git: branch main\\.`));
    assert.match(prompt, /Top level: src\/, package\.json, \.gitignore$/m);
  });

  it('names each root with its folder, its branch and its files', async () => {
    const project = await Project.open({ 'api/.git/HEAD': 'ref: refs/heads/fix/tax\n', 'api/a': '', 'web/b': '' }, [
      'web',
      'api',
    ]);
    const prompt = await promptOf(project);
    assert.ok(prompt.includes(`api (${project.file('api')}), web (${project.file('web')}). Start every path`));
    assert.match(prompt, /Git: api: branch fix\/tax; web: no repository\.\nTop level of api: a\nTop level of web: b/);
  });

  it('takes an empty .git folder for no repository, as git does', async () => {
    assert.match(await promptOf(await Project.open({ '.git': { folder: true }, a: '' })), /Git: no repository\./);
  });

  for (const provider of httpProviders) {
    it(`keeps the first request under 14 KB, however many files the top has, over ${provider}`, async () => {
      const names = Array.from({ length: 300 }, (_, index) => [`a-file-with-a-rather-long-name-${index}.txt`, '']);
      const project = await Project.open({ ...Object.fromEntries(names), 'src/a.js': '' });
      const server = await serveModel([]);
      await project.workspace.runs.send(project.session, { text: 'Go.' }, { model: server.access(provider) });
      const { body, system } = server.requests[0]!;
      const size = Buffer.byteLength(JSON.stringify(body));
      assert.ok(size < 14_000, `It has ${size} bytes.`);
      assert.match(system, /Top level: src\/, a-file.* and \d+ more$/m);
    });
  }

  it('stays the same after a new file, a flush, a reload, another day and another branch, and in a fork', async () => {
    setEnvironment({ TZ: 'Etc/GMT+12' });
    const project = await openRepository({ a: '' });
    await project.agent(write('staged.txt', 'x'));
    const first = project.lastRequest;
    await project.flushAll();
    project.save({ 'saved.txt': '' });
    git(project, 'checkout', '-qb', 'next');
    setEnvironment({ TZ: 'Etc/GMT-14' });
    await project.reopen();

    assert.equal(await promptOf(project), first.system);
    assert.deepEqual(project.lastRequest.messages.slice(0, first.messages.length), first.messages);
    project.session = await project.workspace.history.fork(await project.workspace.checkpoints.create(project.session));
    assert.equal(await promptOf(project), first.system);
    assert.equal(timesTold(project, 'Git: branch next.'), 1);
    assert.equal(new Set(JSON.stringify(project.lastRequest.body).match(/Date: [\d-]+/g)).size, 2);

    git(project, 'checkout', '-q', '--detach');
    await project.attempt([]);
    assert.match(project.lastRequest.messages.at(-1)!.text, /Git: detached HEAD/);
  });

  it('promises no sandbox where commands are all allowed, are all asked about, or have none', async () => {
    const project = await Project.open();
    assert.match(await promptOf(project, { allowedCommands: 'all' }), /without approval and without a sandbox/);
    assert.match(await promptOf(project, { askBeforeCommands: true }), /Each waits for the user's approval/);
    setEnvironment({ GREENROOM_SANDBOX: 'off' });
    await project.reopen();
    assert.match(await promptOf(project), /Each waits for the user's approval.*\n.* only relative paths/);
  });

  onLinux('on Linux', () => {
    it('tells of the sandbox where there is one', async () => {
      assert.match(await promptOf(await Project.open()), /They run at once, in a sandbox.*\n- Files/);
    });

    it('does not, where bubblewrap is installed but fails', async () => {
      const bin = makeFolder();
      fs.symlinkSync('/bin/false', path.join(bin, 'bwrap'));
      setEnvironment({ PATH: `${bin}:${process.env.PATH}` });
      assert.match(await promptOf(await Project.open()), /Each waits for the user's approval/);
    });
  });
});
