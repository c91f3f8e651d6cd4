import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import type { OpenStage } from '.';
import { heavyFile, type Stage } from '../stage';

const treesOf = (stage: Stage) => fs.readdirSync(stage.scratch).filter((name) => /^[0-9a-f]{12}$/.test(name));
const ignoring = { '.gitignore': 'dist\n', 'a.txt': 'a\n' };

export function reuse(open: OpenStage, env: NodeJS.ProcessEnv) {
  for (const [weight, more] of Object.entries({ light: {}, heavy: { 'dist/ballast': heavyFile } })) {
    it(`keeps what commands wrote in a ${weight} ignored folder, and a write of the user's takes over only that file`, async () => {
      const stage = await open({ ...ignoring, ...more, 'dist/app/out': 'old\n', 'dist/app/stale': '' });
      await stage.run('rm -r dist/app; mkdir dist/app; echo built > dist/app/out; echo made > dist/app/made');
      await stage.close();
      stage.save({ 'dist/cache': 'cache\n' });
      assert.equal(await stage.run('ls dist/app | xargs; cat dist/app/* dist/cache'), 'made out\nmade\nbuilt\ncache\n');
      stage.save({ 'dist/app/out': 'user\n' });
      assert.equal(await stage.run('cat dist/app/*'), 'made\nuser\n');
    });

    it(`takes a ${weight} ignored folder along with the folder around it, and has it back after a rejection`, async () => {
      const inWeb = Object.entries({ ...more, 'dist/out': 'built\n', a: '' }).map(([name, text]) => [
        `web/${name}`,
        text,
      ]);
      const stage = await open({ ...ignoring, ...Object.fromEntries(inWeb) });
      assert.match(
        (await stage.attempt('echo made > web/dist/made; mv web front')).notes.join(),
        /the user's web\/dist will stay in place/,
      );
      assert.equal(await stage.run('cat front/dist/out front/dist/made'), 'built\nmade\n');
      await stage.reject();
      assert.equal(await stage.run('cat web/a web/dist/out'), 'built\n');
    });

    it(`shows and follows a staged change in a ${weight} ignored folder`, async () => {
      const stage = await open({ ...ignoring, ...more, 'dist/out': 'old\n', 'dist/gone': '', moved: 'm\n' });
      await stage.run('echo made > dist/made');
      await stage.attempt('mv moved dist/');
      await stage.write('dist/out', 'staged\n');
      await stage.agent((vfs) => vfs.delete('dist/gone'));
      assert.equal(
        await stage.run('test ! -e dist/gone; cat dist/made dist/moved dist/out; echo more >> dist/out'),
        'made\nm\nstaged\n',
      );
      assert.deepEqual(await stage.staged(), {
        'dist/gone': null,
        'dist/moved': 'm\n',
        'dist/out': 'staged\nmore\n',
        moved: null,
      });
    });
  }

  it('keeps the time of a file that has not changed, also through a flush of it and a new run', async () => {
    const stage = await open({ ...ignoring, 'b.txt': 'b' });
    await stage.write('a.txt', 'staged\n');
    const times = `node -p '["a.txt", "b.txt"].map((name) => fs.statSync(name).mtimeMs).join()'`;
    const before = await stage.run(times);
    await stage.close();
    stage.save({ 'a.txt': 'staged\n', 'b.txt': 'b' });
    assert.equal(await stage.run(times), before);
  });

  it('makes a source newer than what was built from its rejected change', async () => {
    const stage = await open(ignoring);
    const build = 'if [ ! -e dist ] || [ a.txt -nt dist ]; then cp a.txt dist; fi; cat dist';
    await stage.write('a.txt', 'staged\n');
    assert.equal(await stage.run(build), 'staged\n');
    await stage.reject();
    await stage.run('true');
    assert.equal(await stage.run(build), 'a\n');
    assert.deepEqual(await stage.staged(), {});
  });

  it('gives each version of a Python source its own whole second, by which Python tells them apart', async () => {
    const stage = await open({ 'm.py': 'v = 1' });
    const seconds = new Set<string>();
    for (const change of [() => stage.write('m.py', 'v = 2'), () => stage.write('m.py', 'v = 3'), stage.reject]) {
      await change();
      seconds.add(await stage.run('date -r m.py +%s'));
    }
    assert.equal(seconds.size, 3);
  });

  it('takes out the changes of a command that was cut off, and says where they are', async () => {
    const stage = await open(ignoring);
    await stage.inTree(await stage.tree(), 'rm a.txt; mkdir new; echo b > new/b');
    await stage.close();
    const { output, notes } = await stage.attempt('ls');
    const aside = /^An earlier command was cut off\..* versions are in (.*)\.$/.exec(notes.join())?.[1];
    assert.deepEqual(
      [output, await stage.staged(), fs.readFileSync(`${aside!}/new/b`, 'utf8')],
      ['a.txt\n', {}, 'b\n'],
    );
  });

  it("shows a session nothing of another's", async () => {
    const stage = await open({ ...ignoring, 'dist/user': '' });
    for (let session = 0; session < 2; session++) {
      await stage.close();
      stage.session = await stage.staging.log.create({ type: 'session-created' });
      const output = await stage.run('cat a.txt; ls . dist | xargs; echo > a.txt; echo > b; mv dist/user dist/mine');
      assert.equal(output, 'a\n.: a.txt dist dist: user\n');
    }
  });

  it('is one tree for all who have it open', async () => {
    const stage = await open(ignoring);
    const [one, two] = await Promise.all([stage.tree(), stage.trees.open(stage.session, 'terminal')]);
    await stage.inTree(one, 'echo 1 > one; echo built > dist');
    assert.equal(await stage.inTree(two, 'cat one dist; echo 2 > two'), '1\nbuilt\n');
    await Promise.all([stage.harvest(one), stage.harvest(two)]);
    assert.deepEqual(await stage.staged(), { one: '1\n', two: '2\n' });
    await stage.reject();
    await two.update();
    await two.close();
    assert.equal(await stage.run('ls | xargs'), 'a.txt dist\n');
    assert.deepEqual(await stage.staged(), {});
  });

  it('harvests a command that is still running, and shows it a save and a staged change as they come', async () => {
    const stage = await open({ ...ignoring, saved: '' });
    const tree = await stage.tree();
    const until = (name: string) => `until [ -s ${name} ]; do sleep 0.02; done`;
    const running = stage.inTree(tree, `echo 1 > b; ${until('saved')}; ${until('staged')}; echo 2 >> b; rm a.txt`);
    await stage.inTree(tree, until('b'));
    await stage.harvest(tree);
    assert.deepEqual(await stage.staged(), { b: '1\n' });
    stage.save({ saved: 'yes' });
    await stage.write('staged', 'yes');
    await tree.update();
    await running;
    await stage.harvest(tree);
    assert.deepEqual(await stage.staged(), { 'a.txt': null, b: '1\n2\n', staged: 'yes' });
  });

  it("leaves another process's tree alone while that lives, and stages nothing of its command after a kill", async () => {
    const stage = await open(ignoring);
    const args = [stage.folder, stage.home, stage.session];
    const holder = fork(path.join(__dirname, '../holder.ts'), args, { env: { ...process.env, ...env } });
    const exited = once(holder, 'exit');
    try {
      await Promise.race([once(holder, 'message'), exited]);
      assert.equal(await stage.trees.prune(), 0);
      assert.equal(treesOf(stage).length, 1);
    } finally {
      holder.kill('SIGKILL');
    }
    await exited;
    assert.equal((await stage.attempt('ls; cat a.txt')).output, 'a.txt\ndist\na\n');
    assert.deepEqual(await stage.staged(), {});
  });

  it('prunes a tree once its session has no unflushed work, and can tell first what that would free', async () => {
    const stage = await open(ignoring);
    await stage.run('mkdir dist; head -c 50000 /dev/zero > dist/out; chmod 500 dist; echo > b');
    const { temp } = await stage.tree();
    await stage.close();
    assert.equal(await stage.trees.prune(), 0);
    await stage.reject();
    const bytes = await stage.trees.prune({ dryRun: true });
    assert.ok(bytes >= 50000);
    assert.deepEqual([await stage.trees.prune(), treesOf(stage), fs.existsSync(temp)], [bytes, [], false]);
  });

  it('stops opening when told to, at any point, and opens rightly afterwards', async () => {
    const stage = await open(ignoring);
    await stage.run('echo built > dist; echo staged > a.txt');
    for (let checks = 1; ; checks++) {
      await stage.close();
      stage.save({ [`saved/${checks}`]: '' });
      await stage.write('a.txt', `staged ${checks}\n`);
      const controller = new AbortController();
      const { signal } = controller;
      let left = checks;
      signal.throwIfAborted = () => {
        if (--left === 0) controller.abort();
        AbortSignal.prototype.throwIfAborted.call(signal);
      };
      const tree = await stage.trees.open(stage.session, 'run', signal).catch((error: Error) => error);
      if (!(tree instanceof Error)) return tree.close();
      assert.equal(tree.name, 'AbortError');
      assert.equal(await stage.run('cat dist a.txt'), `built\nstaged ${checks}\n`);
      fs.rmSync(stage.file('saved'), { recursive: true });
    }
  });
}
