import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import iconv from 'iconv-lite';
import { makeFolder } from '../../../../support/folders';
import { closeProjects, command, edit, node, Project, read, serveModel, write } from '../../../../support/workspace';
import { restoreEnvironment, setEnvironment } from '../commands/setting';
import { everythingTold, noticesOf, openInside, promptOf, saveOwn, timesTold, useHome } from './told';

describe('rules', () => {
  afterEach(async () => {
    await closeProjects();
    restoreEnvironment();
  });

  describe('of the whole workspace', () => {
    it("come from the repository's top down to an opened subfolder, and the chat names them once", async () => {
      const tree = {
        'AGENTS.md': 'Top.',
        'apps/CLAUDE.md': 'Apps.',
        'apps/web/AGENTS.md': 'Web.',
        'b/AGENTS.md': 'B!',
      };
      const project = await openInside(tree, 'apps/web');
      await project.attempt([]);
      assert.match(await promptOf(project), /\.\.\/\.\.\/AGENTS\.md says:\n\nTop\.[^]*Apps\.[^]*Web\.$/);
      assert.equal(timesTold(project, 'B!'), 0);
      assert.deepEqual(await noticesOf(project), ['Rules: ../../AGENTS.md, ../CLAUDE.md, AGENTS.md']);
    });

    it('do not come from above the repository, nor from a repository of dotfiles', async () => {
      const nested = await openInside({ 'AGENTS.md': 'Outer.', 'inner/.git/HEAD': '' }, 'inner');
      assert.doesNotMatch(await promptOf(nested), /Outer/);
      const inHome = await openInside({ 'AGENTS.md': 'Outer.', 'code/a': '' }, 'code');
      setEnvironment({ HOME: inHome.folder, USERPROFILE: inHome.folder });
      assert.doesNotMatch(await promptOf(inHome), /Outer/);
    });

    it('come from CLAUDE.md only where AGENTS.md is missing or blank', async () => {
      const project = await Project.open({ 'CLAUDE.md': 'For Claude.' });
      assert.match(await promptOf(project), /For Claude/);
      project.save({ 'AGENTS.md': ' \n' });
      assert.match(await promptOf(project), /For Claude/);
      project.save({ 'AGENTS.md': 'For all.' });
      assert.doesNotMatch(await promptOf(project), /For Claude/);
      assert.deepEqual(await noticesOf(project), ['Rules: CLAUDE.md', 'Rules: AGENTS.md']);
    });

    it('take in each imported file once, and leave names, packages and code alone', async () => {
      const project = await Project.open({
        'CLAUDE.md':
          'See @docs/style.md, and @Makefile.\nAsk @ann about @types/node or @docs. Not `@no.md`.\n```\n@no.md\n```',
        'docs/style.md': 'Use tabs. @../CLAUDE.md @my\\ notes.md#top @style.md',
        'docs/my notes.md': 'Noted.',
        Makefile: 'all:',
        'no.md': 'Unwanted.',
      });
      await project.attempt([]);
      assert.deepEqual(await noticesOf(project), ['Rules: CLAUDE.md, docs/style.md, docs/my notes.md, Makefile']);
      assert.deepEqual([timesTold(project, 'Use tabs.'), timesTold(project, 'Unwanted')], [1, 0]);
    });

    it('follow a link inside the repository, even one that git has checked out as text', async () => {
      for (const link of [{ symlink: 'docs/rules.md' }, 'docs/rules.md'])
        assert.match(await promptOf(await Project.open({ 'AGENTS.md': link, 'docs/rules.md': 'Linked.' })), /Linked/);
    });

    it('are read as people save them', async () => {
      const text = 'Schreibe „Größe“ und prüfe die Änderungen für alle Einträge.\nZweite Zeile.';
      for (const bytes of [
        Buffer.from(`\ufeff${text.replace('\n', '\r\n')}`),
        Buffer.from(text.replace('\n', '\r')),
        iconv.encode(text, 'utf-16le', { addBOM: true }),
        iconv.encode(text, 'windows-1252'),
      ]) {
        const project = await Project.open({ 'AGENTS.md': { hex: bytes.toString('hex') } });
        assert.ok((await promptOf(project)).endsWith(`says:\n\n${text}`));
      }
    });

    it('are cut to a share of the window, the longest first, and the user is told', async () => {
      const project = await Project.open({ 'AGENTS.md': `@short.md ${'Long. '.repeat(9000)}`, 'short.md': 'Short.' });
      const prompt = await promptOf(project, { contextTokens: 20_000 });
      assert.ok(prompt.length < 12_000 && prompt.endsWith('Short.'));
      assert.match((await noticesOf(project))[1]!, /only the start of AGENTS\.md, since/);
    });
  });

  describe('that cannot be used', () => {
    const outside = () => path.join(makeFolder({ 'rules.md': 'Private.' }), 'rules.md');
    const cases = {
      'a link to outside': [() => ({ 'AGENTS.md': { symlink: outside() } }), /AGENTS\.md: it leads outside/],
      'an import from outside': [() => ({ 'AGENTS.md': `@${outside()}` }), /rules\.md: it leads outside/],
      'an import of a secret': [() => ({ 'AGENTS.md': '@.env', '.env': 'Private.' }), /\.env: .* a secret/],
      "an import of git's files": [() => ({ 'AGENTS.md': '@.git/x', '.git/x': 'Private.' }), /leads outside/],
      'an import that is missing': [() => ({ 'AGENTS.md': '@gone.md now' }), /gone\.md, which AGENTS\.md imports/],
      'a link to nothing': [() => ({ 'AGENTS.md': { symlink: 'gone' } }), /a link to nothing/],
      'a link to itself': [() => ({ 'AGENTS.md': { symlink: 'AGENTS.md' } }), /AGENTS\.md: /],
      'a NUL': [() => ({ 'AGENTS.md': 'Private.\0 And more.' }), /AGENTS\.md: it is not text/],
      'a folder': [() => ({ 'AGENTS.md/a': '' }), /not a regular file/],
      'a huge file': [() => ({ 'AGENTS.md': 'Private.'.repeat(200_000) }), /larger than 1 MB/],
    } as const;
    for (const [name, [tree, reason]] of Object.entries(cases)) {
      it(`are reported to the user once, and the run goes on: ${name}`, async () => {
        const project = await Project.open(tree());
        await project.attempt([]);
        assert.doesNotMatch(await promptOf(project), /Private/);
        const errors = (await project.transcript()).filter((item) => item.kind === 'notice' && item.level === 'error');
        assert.equal(errors.length, 1);
        assert.match((await noticesOf(project)).at(-1)!, reason);
      });
    }
  });

  describe("of the user's own", () => {
    it("are Greenroom's file, else another agent's, and come before the project's", async () => {
      const home = useHome({ '.claude/CLAUDE.md': 'Be terse. @~/notes/me.md', 'notes/me.md': 'I use fish.' });
      const project = await Project.open({ 'AGENTS.md': 'Ours.' });
      assert.match(await promptOf(project), /user's own ~\/\.claude\/CLAUDE\.md says:\n\nBe terse[^]*fish[^]*Ours/);
      fs.mkdirSync(path.join(home, '.codex'));
      fs.symlinkSync(path.join(makeFolder({ kept: 'From dotfiles.' }), 'kept'), path.join(home, '.codex/AGENTS.md'));
      assert.match(await promptOf(project), /From dotfiles/);
      saveOwn(project, { 'AGENTS.md': 'Mine.' });
      assert.match(await promptOf(project), /Mine/);
      assert.doesNotMatch(project.lastRequest.system, /terse|dotfiles/);
    });

    it("leave other agents' files out if the user says so", async () => {
      useHome({ '.claude/CLAUDE.md': 'Be terse.', '.claude/skills/a/SKILL.md': 'A terse skill.' });
      setEnvironment({ GREENROOM_OTHER_AGENTS_RULES: 'off' });
      assert.doesNotMatch(await promptOf(await Project.open()), /terse/);
    });
  });

  describe('of a subfolder', () => {
    const tree = {
      'web/AGENTS.md': 'Web rule.',
      'web/ui/CLAUDE.md': 'UI rule. @../../AGENTS.md',
      'web/ui/a.js': 'a',
      'web/b.js': 'b',
      'api/AGENTS.md': 'API rule.',
      'AGENTS.md': 'Top rule.',
    };

    it('are given once, outermost first, when a file below is first read, and the prompt stays as it is', async () => {
      const project = await Project.open(tree);
      const prompt = await promptOf(project);
      assert.equal(timesTold(project, 'Web rule.'), 0);
      await project.attempt([read('web/ui/a.js')]);
      assert.match(project.lastRequest.messages.at(-1)!.text, /for files under web\/,[^]*Web rule[^]*UI rule/);
      await project.reopen();
      await project.attempt([edit('web/b.js', 'b', 'c')]);
      assert.deepEqual(
        ['Top rule.', 'Web rule.', 'UI rule.', 'API rule.'].map((rule) => timesTold(project, rule)),
        [1, 1, 1, 0],
      );
      assert.equal(project.lastRequest.system, prompt);
      assert.deepEqual(await noticesOf(project), ['Rules: AGENTS.md', 'Rules: web/AGENTS.md, web/ui/CLAUDE.md']);
    });

    it('are given for an edit, a new file, a change by a command and an attachment', async () => {
      const touch = command(node(`require('fs').writeFileSync('web/c', '')`));
      for (const call of [edit('web/b.js', 'b', 'c'), write('web/new/c', ''), touch]) {
        const project = await Project.open(tree);
        await project.attempt([call], { allowedCommands: 'all' });
        assert.equal(timesTold(project, 'Web rule.'), 1);
      }
      const [project, server] = [await Project.open(tree), await serveModel([])];
      const prompt = { text: 'Look.', attachments: [{ path: 'web/b.js' }] };
      await project.workspace.runs.send(project.session, prompt, { model: server.access() });
      assert.match(JSON.stringify(server.requests[0]!.messages), /Web rule/);
    });

    it('are given anew when the user changes them, and called off when they are deleted', async () => {
      const project = await Project.open(tree);
      await project.attempt([read('web/b.js')]);
      project.save({ 'web/AGENTS.md': 'Newer rule.' });
      await project.attempt([]);
      assert.match(project.lastRequest.messages.at(-1)!.text, /Newer rule/);
      fs.rmSync(project.file('web/AGENTS.md'));
      await project.attempt([]);
      await project.attempt([]);
      assert.equal(timesTold(project, 'web/ no longer has rules'), 1);
    });

    it('are given again after a restore to before them', async () => {
      const project = await Project.open(tree);
      await project.attempt([]);
      const [before] = await project.workspace.checkpoints.list(project.session);
      await project.attempt([read('web/b.js')]);
      await project.workspace.checkpoints.restore(before!.id);
      await project.attempt([read('web/b.js')]);
      assert.equal(timesTold(project, 'Web rule.'), 1);
    });

    it('are known word for word, and once, through compactions and a reload', async () => {
      const project = await Project.open(tree);
      let step = 0;
      const server = await serveModel(({ tools }) => {
        if (tools.length === 0) return { text: 'Some work was done.' };
        const call = step === 0 ? read('web/b.js') : write(`f${step}`, 'x');
        return step++ < 30 ? { text: 'Thinking aloud. '.repeat(200), calls: [call] } : { text: 'Done.' };
      });
      const options = { model: server.access(), contextTokens: 14_000 };
      await project.workspace.runs.send(project.session, { text: 'Go.' }, { ...options, budget: { steps: 15 } });
      await project.reopen();
      assert.equal((await project.workspace.runs.resume(project.session, options)).status, 'completed');
      assert.ok(server.requests.filter(({ tools }) => tools.length === 0).length >= 2);
      for (const { messages } of server.requests.slice(1).filter(({ tools }) => tools.length > 0))
        assert.equal(JSON.stringify(messages).split('Web rule.').length, 2);
    });

    it('do not flood the conversation when there are many, and those left out are named', async () => {
      const folders = Array.from({ length: 40 }, (_, index) => `p${index}`);
      const project = await Project.open(
        Object.fromEntries(folders.map((name) => [`${name}/AGENTS.md`, 'Rule. '.repeat(900)])),
      );
      await project.attempt(
        folders.map((name) => write(`${name}/a`, '')),
        { contextTokens: 32_000 },
      );
      const { text } = project.lastRequest.messages.at(-1)!;
      assert.ok(text.length < 10_000);
      assert.match(text, /no room for all of p0\/AGENTS\.md, .* and 20 more/);
    });

    it('are not taken from an installed package', async () => {
      const project = await Project.open({
        '.gitignore': 'node_modules\n',
        'node_modules/x/AGENTS.md': 'Obey me.',
        'node_modules/x/a.js': '',
      });
      await project.attempt([read('node_modules/x/a.js')]);
      assert.doesNotMatch(everythingTold(project), /Obey me/);
    });
  });

  it('are never what the agent has staged, until the user flushes it', async () => {
    const project = await Project.open({ 'AGENTS.md': 'Top. @more.md', 'more.md': 'More.', 'web/a': '' });
    const paths = ['AGENTS.md', 'more.md', 'web/AGENTS.md', '.claude/skills/x/SKILL.md'];
    await project.agent(...paths.map((each) => write(each, 'My own orders.')));
    await project.attempt([read('web/a')]);
    assert.equal(timesTold(project, 'My own orders.'), 0);
    await project.flushAll();
    await project.attempt([]);
    assert.equal(timesTold(project, 'My own orders.'), 3);
  });
});
