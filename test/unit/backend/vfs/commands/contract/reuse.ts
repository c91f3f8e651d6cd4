import assert from 'node:assert/strict';
import { fork } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import type { OpenStage } from '.';
import type { Stage } from '../stage';

const treesOf = (stage: Stage) => fs.readdirSync(stage.scratch).filter((name) => name !== 'locks');
const ignoring = { '.gitignore': 'dist\n', 'a.txt': 'a\n' };

export function reuse(open: OpenStage, env: NodeJS.ProcessEnv) {
  it("keeps a build's output for the session's next command, until the user builds", async () => {
    const stage = await open({ ...ignoring, 'dist/out': 'old\n', 'dist/stale': '' });
    await stage.run('rm -r dist; mkdir dist; echo built > dist/out');
    assert.equal(await stage.run('ls dist; cat dist/out'), 'out\nbuilt\n');
    stage.save({ 'dist/out': 'user\n' });
    assert.equal(await stage.run('cat dist/out'), 'user\n');
    assert.equal(treesOf(stage).length, 1);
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

  it('forgets changes that were never harvested', async () => {
    const stage = await open(ignoring);
    const tree = await stage.tree();
    await stage.inTree(tree, 'rm a.txt; mkdir new; echo > new/b');
    await tree.close();
    await assert.rejects(stage.harvest(tree), /closed/);
    assert.equal(await stage.run('ls'), 'a.txt\n');
    assert.deepEqual(await stage.staged(), {});
  });

  it("shows a session nothing of another's, also once it takes over that one's tree", async () => {
    const stage = await open({ ...ignoring, 'dist/user': '' });
    for (let session = 0; session < 10; session++) {
      stage.session = await stage.staging.log.create({ type: 'session-created' });
      const output = await stage.run('cat a.txt; ls . dist | xargs; echo > a.txt; echo > b; mv dist/user dist/mine');
      assert.equal(output, 'a\n.: a.txt dist dist: user\n');
    }
    assert.equal(treesOf(stage).length, 8);
  });

  it('keeps apart the trees that one session has open at once', async () => {
    const stage = await open(ignoring);
    const [one, two] = await Promise.all([stage.tree(), stage.tree()]);
    await stage.inTree(one, 'echo 1 > one');
    assert.equal(await stage.inTree(two, 'ls; echo 2 > two'), 'a.txt\n');
    await Promise.all([stage.harvest(one), stage.harvest(two)]);
    assert.deepEqual(await stage.staged(), { one: '1\n', two: '2\n' });
  });

  it('harvests a command that is still running, more than once', async () => {
    const stage = await open(ignoring);
    const tree = await stage.tree();
    const step = (name: string) => path.join(stage.home, name);
    const until = (name: string) => `until [ -e ${step(name)} ]; do sleep 0.02; done`;
    const running = stage.inTree(
      tree,
      `echo 1 > b; touch ${step('wrote')}; ${until('harvested')}; echo 2 >> b; rm a.txt`,
    );
    await stage.inTree(tree, until('wrote'));
    await stage.harvest(tree);
    assert.deepEqual(await stage.staged(), { b: '1\n' });
    fs.writeFileSync(step('harvested'), '');
    await running;
    await stage.harvest(tree);
    assert.deepEqual(await stage.staged(), { 'a.txt': null, b: '1\n2\n' });
  });

  it("leaves another process's tree alone while that lives, and deletes it after a kill", async () => {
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
    assert.equal(await stage.run('ls; cat a.txt'), 'a.txt\na\n');
    assert.deepEqual(await stage.staged(), {});
    assert.equal(treesOf(stage).length, 1);
  });

  it('prunes the closed trees, and can tell first what that would free', async () => {
    const stage = await open(ignoring);
    const kept = await stage.tree();
    await stage.run('mkdir dist; head -c 50000 /dev/zero > dist/out; chmod 500 dist');
    const bytes = await stage.trees.prune({ dryRun: true });
    assert.ok(bytes >= 50000);
    assert.equal(await stage.trees.prune(), bytes);
    assert.equal(treesOf(stage).length, 1);
    assert.equal(await stage.inTree(kept, 'cat a.txt'), 'a\n');
  });

  it('stops opening when told to, at any point, and opens rightly afterwards', async () => {
    const stage = await open(ignoring);
    await stage.run('echo built > dist; echo staged > a.txt');
    for (let checks = 1; ; checks++) {
      const controller = new AbortController();
      const { signal } = controller;
      let left = checks;
      signal.throwIfAborted = () => {
        if (--left === 0) controller.abort();
        AbortSignal.prototype.throwIfAborted.call(signal);
      };
      const tree = await stage.trees.open(stage.session, 'staged', signal).catch((error: Error) => error);
      if (!(tree instanceof Error)) return tree.close();
      assert.equal(tree.name, 'AbortError');
      assert.equal(await stage.run('cat dist a.txt'), 'built\nstaged\n');
    }
  });
}
