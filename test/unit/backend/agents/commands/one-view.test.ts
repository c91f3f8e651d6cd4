import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { closeProjects, command, edit, Project, read, remove, serveModel, write } from '../../../../support/workspace';
import { heavyFile } from '../../tree/stage';
import { onLinux, restoreEnvironment, setEnvironment } from './setting';

const allowed = { allowedCommands: 'all' } as const;
const install = 'npm install --offline --no-audit --no-fund --install-links ./vendor/dep';
const use = `node -p 'require("dep")'`;
const app = {
  '.gitignore': 'node_modules\ndist\n',
  'package.json': '{"name":"app"}\n',
  'vendor/dep/package.json': '{"name":"dep","version":"2.0.0"}',
  'vendor/dep/index.js': 'module.exports = "installed";',
};
const treesOf = async (project: Project) => path.join(path.dirname((await project.workspace.info()).store), 'trees');
const sessionsWithTrees = async (project: Project) =>
  fs.readdirSync(await treesOf(project)).filter((name) => /^[0-9a-f]{12}$/.test(name));

const ways = {
  'with copies': { env: {}, more: {}, options: {} },
  'with a shared folder': {
    env: {},
    more: { 'node_modules/.ballast': heavyFile, 'dist/ballast': heavyFile },
    options: {},
  },
  'without a sandbox': { env: { GREENROOM_SANDBOX: 'off' }, more: {}, options: allowed },
};

for (const [way, { env, more, options }] of Object.entries(ways)) {
  onLinux(`the one view of the files, ${way} (needs Linux)`, () => {
    beforeEach(() => setEnvironment(env));
    afterEach(closeProjects);
    afterEach(restoreEnvironment);
    const open = (files = {}) => Project.open({ ...app, ...more, ...files });

    it('gives the file tools what a command wrote in an ignored place, and stages an edit of that', async () => {
      const project = await open({ 'dist/out.js': 'OLD\n', 'dist/gone.js': '' });
      const built = command('echo NEW > dist/out.js; echo made > dist/made.js; rm dist/gone.js');
      const list = { tool: 'list_dir', args: { path: 'dist', glob: '*.js' } };
      const results = await project.attempt(
        [built, read('dist/out.js'), list, read('dist/gone.js'), remove('dist/made.js')],
        options,
      );
      assert.deepEqual(results.slice(1, 4), [
        'NEW\n',
        'dist/made.js\ndist/out.js',
        'Error: There is no file dist/gone.js.',
      ]);
      assert.match(results[4]!, /made by a command.*run_command/);

      const edits = [
        edit('dist/out.js', 'NEW', 'EDITED'),
        edit('dist/made.js', 'made', 'edited'),
        command('cat dist/*.js'),
      ];
      assert.match((await project.attempt(edits, options))[2]!, /^edited\nEDITED\n/);
      assert.deepEqual(await project.changes(), ['added dist/made.js', 'modified dist/out.js']);
    });

    it('lets search find what a command wrote in an ignored place, and in the temporary folder', async () => {
      const project = await open({ 'dist/out.js': 'needle\n' });
      const built = command('echo NEW > dist/out.js; echo needle | tee dist/made.js > $TMPDIR/log');
      const searches = [{ path: 'dist' }, { glob: 'dist/*.js' }, { include_ignored: true }, { path: '$TMPDIR' }].map(
        (more) => ({ tool: 'search', args: { pattern: 'needle', files_only: true, ...more } }),
      );
      const [, ...found] = await project.attempt([built, ...searches], options);
      assert.deepEqual(found, ['dist/made.js', 'dist/made.js', 'dist/made.js', '$TMPDIR/log']);
    });

    it("lets the agent rewrite or delete an ignored file that it has read, after the user's write and a command's", async () => {
      const project = await open({ 'dist/a': '', 'dist/b': '' });
      await project.attempt([command('true')], options);
      project.save({ 'dist/a': 'user\n' });
      await project.attempt([command('echo patched | tee dist/a > dist/b'), read('dist/a'), read('dist/b')], options);
      await project.agent(write('dist/a', 'agent\n'), remove('dist/b'));
      assert.deepEqual(await project.changes(), ['modified dist/a', 'deleted dist/b']);
    });

    it('lets the file tools read the temporary folder of commands, and no other file outside', async () => {
      const project = await open();
      const [printed] = await project.attempt(
        [command('echo logged > $TMPDIR/run.log; ln -s /etc/passwd $TMPDIR/link; echo $TMPDIR')],
        options,
      );
      const temp = printed!.split('\n')[0]!;
      const results = await project.attempt([
        read(`${temp}/run.log`),
        read('$TMPDIR/run.log'),
        read(`${temp}/link`),
        write(`${temp}/x`, ''),
      ]);
      assert.deepEqual(results.slice(0, 2), ['logged\n', 'logged\n']);
      assert.match(results[2]!, /leads outside/);
      assert.match(results[3]!, /temporary folder/);
    });

    it("keeps an installed package for the tools, through the user's writes, and for verify; then asks for an install", async () => {
      const project = await open();
      const results = await project.attempt([command(install), read('node_modules/dep/index.js')], options);
      assert.match(results[0]!, /staged: package-lock\.json, package\.json\]$/);
      assert.equal(results[1], app['vendor/dep/index.js']);

      project.save({ 'node_modules/.cache/run': 'cache\n' });
      await project.reopen();
      assert.match(
        (await project.attempt([command(`${use}; cat node_modules/.cache/run`)], options))[0]!,
        /^installed\ncache\n/,
      );

      const { written, advice } = await project.workspace.flushes.flush(project.session, { all: true, verify: use });
      assert.deepEqual(written, ['package-lock.json', 'package.json']);
      assert.match(advice!, /^An install is due: package-lock\.json, package\.json changed/);
      assert.deepEqual(
        [fs.existsSync(project.file('node_modules/dep')), await sessionsWithTrees(project)],
        [false, []],
      );
    });

    it('gives a worker and its check the package that its supervisor installed', async () => {
      const project = await open();
      let seen = '';
      const server = await serveModel(({ tools, messages }) => {
        const [has, step] = [
          (name: string) => tools.includes(name),
          messages.filter(({ role }) => role === 'tool').length,
        ];
        if (has('submit_review'))
          return { calls: [{ tool: 'submit_review', args: { verdict: 'approve', comments: 'Good.' } }] };
        if (has('submit_report') && step === 0) return { calls: [command(`${use} | tee result`)] };
        if (has('submit_report'))
          return (
            (seen = messages.at(-1)!.text),
            { calls: [{ tool: 'submit_report', args: { changes: 'Used it.' } }] }
          );
        const delegate = { tool: 'delegate', args: { tasks: [{ goal: 'Use the package.' }] } };
        return step === 0 ? { calls: [command(install), delegate] } : { text: 'Done.' };
      });
      await project.workspace.runs.send(
        project.session,
        { text: 'Go.' },
        { model: server.access(), verify: use, ...options },
      );
      assert.match(seen, /^installed\n/);
      const { tasks } = await project.workspace.tasks.monitor(project.session);
      assert.match(await project.workspace.tasks.card(project.session, tasks[0]!.id), /passed/i);
    });

    it('runs a command without the changes that it names, and keeps them staged', async () => {
      const project = await open({ 'src/a': 'old\n' });
      const without = (...paths: string[]) =>
        command(`cat src/a new dist/built; echo litter > src/a`, { without_changes: paths });
      const changes = [
        write('src/a', 'new\n'),
        write('new', 'test\n'),
        command('mkdir -p dist; echo built > dist/built'),
      ];
      const [, , , some, all] = await project.attempt([...changes, without('src'), without('.')], options);
      assert.match(some!, /^old\ntest\nbuilt\n\[Exit code 0\. It ran on a copy without those changes/);
      assert.match(await project.refusal(without('scr')), /Nothing is staged at scr/);
      assert.match(all!, /^old\ncat: new: No such file/);
      assert.deepEqual([await project.staged('src/a'), await project.staged('new')], ['new\n', 'test\n']);
    });

    it('leaves no copy behind a session that is deleted', async () => {
      const project = await open({ '.env': 'KEY=1' });
      const [printed] = await project.attempt([command('echo $TMPDIR; touch new')], options);
      await project.workspace.sessions.delete(project.session);
      assert.deepEqual([await sessionsWithTrees(project), fs.existsSync(printed!.split('\n')[0]!)], [[], false]);
      assert.equal(
        execFileSync('find', [await treesOf(project), '-type', 'f', '-size', '+0'], { encoding: 'utf8' }),
        '',
      );
    });
  });
}
