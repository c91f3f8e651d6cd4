import assert from 'node:assert/strict';
import fs from 'node:fs';
import fc from 'fast-check';
import type { OpenStage } from '.';
import { hasLinks, makeFolder, readTree } from '../../../../support/folders';
import { sized } from '../../../../support/size';

export function harvesting(open: OpenStage) {
  it('stages what a command creates, changes, makes executable, links and deletes, and shows it to the next', async () => {
    const stage = await open({ 'a.txt': 'a\n', 'run.sh': 'echo ran\n', 'gone.txt': '', 'dir/sub/x': '', same: 's' });
    await stage.run(`
      echo b >> a.txt; chmod 755 run.sh; rm -r gone.txt dir; mkdir -p empty new/deep; printf '\\0\\377' > new/deep/bin
      ln -s a.txt link; ln -s "$PWD/a.txt" absolute`);
    const staged = {
      'a.txt': 'a\nb\n',
      absolute: { symlink: stage.file('a.txt') },
      dir: null,
      'dir/sub': null,
      'dir/sub/x': null,
      empty: { folder: true },
      'gone.txt': null,
      link: { symlink: 'a.txt' },
      'new/deep/bin': { hex: '00ff' },
      'run.sh': { text: 'echo ran\n', mode: '755' },
    };
    assert.deepEqual(await stage.staged(), staged);
    assert.equal(await stage.run('./run.sh; cat link absolute'), 'ran\na\nb\na\nb\n');
    assert.deepEqual(await stage.staged(), staged);
  });

  it('stages swaps of files and folders, and a folder that was made anew', async () => {
    const stage = await open({ 'one/x': 'x', two: 'file', 'three/kept': 'k\n', 'three/lost/y': 'y' });
    await stage.run('rm -r one two three; echo 1 > one; mkdir two three; echo 2 > two/y; echo k > three/kept');
    assert.deepEqual(await stage.staged(), {
      one: '1\n',
      'one/x': null,
      two: { folder: true },
      'two/y': '2\n',
      'three/lost': null,
      'three/lost/y': null,
    });
    await stage.reject();
    assert.equal(await stage.run('cat one/x two three/lost/y'), 'xfiley');
  });

  it('stages nothing for a touch, a rewrite of the same bytes, or a folder that was closed', async () => {
    const stage = await open({ a: 'a', b: 'b', 'dir/c': 'c' });
    await stage.run('touch a; cp b t; mv t b; chmod 000 dir .');
    assert.deepEqual(await stage.staged(), {});
  });

  it('notices an edit that keeps the size and the time', async () => {
    const stage = await open({ a: 'a' });
    await stage.run('cp -p a t; printf b > a; touch -r t a; rm t');
    assert.deepEqual(await stage.staged(), { a: 'b' });
  });

  it('unstages what a command puts back, and leaves alone what the agent has seen', async () => {
    const stage = await open({ 'a.txt': 'a\n', 'dir/b.txt': 'b\n' });
    await stage.write('a.txt', 'staged\n');
    await stage.write('new/c.txt', 'c\n');
    await stage.agent((vfs) => vfs.delete('dir'));
    const { seen } = (await stage.staging.log.state(stage.session)).work;
    await stage.run('echo a > a.txt; rm -r new; mkdir dir; echo b > dir/b.txt');
    assert.deepEqual(await stage.staged(), {});
    assert.deepEqual((await stage.staging.log.state(stage.session)).work.seen, seen);
  });

  it('judges by the staged ignore files, and by those that the command writes', async () => {
    const stage = await open({ '.gitignore': '*.old\n' });
    await stage.write('.gitignore', '*.log\n');
    await stage.run(`
      mkdir app app/out logs .venv; echo out > app/.gitignore; echo '*' > .venv/.gitignore
      touch a.old a.log logs/b.log app/out/x .venv/python`);
    assert.deepEqual(await stage.staged(), { '.gitignore': '*.log\n', 'a.old': '', 'app/.gitignore': 'out\n' });
    await stage.run('ls a.log logs/b.log app/out/x .venv/python');
  });

  it('stages a file that git tracks or the session stages, though a rule matches it', async () => {
    const stage = await open({ '.gitignore': 'dist/\n', 'dist/tracked': 't\n', 'dist/built': 'b\n' });
    stage.user('git init -q; git add -f dist/tracked');
    await stage.write('dist/staged', 's\n');
    await stage.run('for f in dist/*; do echo more >> $f; done');
    assert.deepEqual(await stage.staged(), { 'dist/staged': 's\nmore\n', 'dist/tracked': 't\nmore\n' });
    await stage.reject();
    assert.equal(await stage.run('cat dist/*'), 'b\nmore\nt\n');
  });

  it('does not stage the deletion of a folder that holds ignored files', async () => {
    const stage = await open({ '.gitignore': 'log\n', 'app/log': 'line', 'app/a': 'a' });
    assert.match((await stage.attempt('rm -r app')).notes.join(), /the user's app\/log will stay in place/);
    assert.deepEqual(await stage.staged(), { 'app/a': null });
  });

  it('stages moves as moves: of a folder, of a file that is then edited, and of one that was moved before', async () => {
    const stage = await open({ 'src/a': '', 'src/deep/b': '', 'src/c': 'c\n', one: '1\n', two: '2\n' });
    await stage.run('mv src lib; sed s/c/d/ lib/c > t; mv t lib/c; mv one uno; echo more >> uno; mv two dos');
    await stage.run('mv dos zwei');
    assert.deepEqual(await stage.moves(), {
      'lib/a': 'src/a',
      'lib/c': 'src/c',
      'lib/deep/b': 'src/deep/b',
      uno: 'one',
      zwei: 'two',
    });
    await stage.run('mv zwei two');
    assert.equal((await stage.staged()).two, undefined);
  });

  const hidden: Record<string, string[]> = {
    'gzip data.csv': ['data.csv.gz'],
    'mv data.csv .env': ['.env'],
    'tar czf all.gz data.csv; rm data.csv': ['all.gz'],
    'cat data.csv data.csv > all.log; rm data.csv': ['all.log'],
    'mv data.csv dist/kept': ['dist/kept'],
    'rm data.csv; echo built > dist/out; echo ran > run.log': [],
  };
  for (const [command, paths] of Object.entries(hidden)) {
    it(`stages the ignored place that a removed file's content went to, if any, after ${command}`, async () => {
      const stage = await open({ '.gitignore': '*.gz\n.env\n*.log\ndist\n', 'data.csv': 'a,b\n', 'dist/out': '' });
      const { notes } = await stage.attempt(command);
      assert.deepEqual(Object.keys(await stage.staged()).sort(), ['data.csv', ...paths].sort());
      assert.deepEqual(
        notes,
        paths.map((path) => `The content of removed files went to ignored ones, which are staged too: ${path}.`),
      );
      await stage.reject();
      assert.equal(await stage.run(`cat data.csv; for f in ${paths.join(' ')}; do test ! -e $f; done`), 'a,b\n');
    });
  }

  it('warns of a file that is only parked in the temporary folder', async () => {
    const stage = await open({ a: 'a', b: 'b' });
    assert.match(
      (await stage.attempt('mv a $TMPDIR; rm b')).notes.join(),
      /is not kept, so a flush would delete a\. Move back/,
    );
    await stage.run('mv $TMPDIR/a .');
    assert.deepEqual(await stage.staged(), { b: null });
  });

  it('stages nothing of a move of a folder that holds a repository', async () => {
    const stage = await open({ 'lib/a': 'a' });
    stage.user('git init -q lib');
    assert.match((await stage.attempt('mv lib vendor')).notes.join(), /^lib cannot be staged: it holds a repository/);
    assert.deepEqual([await stage.staged(), await stage.run('ls; cd lib; git status -s')], [{}, 'lib\n?? a\n']);
  });

  it('stages each change once, and passes over a pipe', async () => {
    const stage = await open({ a: 'a\n' });
    await stage.run('echo 1 >> a; echo b > b; mkfifo pipe');
    await stage.run('echo 2 >> a; rm b; test -p pipe');
    assert.deepEqual(await stage.staged(), { a: 'a\n1\n2\n' });
    await stage.reject();
    await stage.harvest(await stage.tree());
    assert.deepEqual(await stage.staged(), {});
  });

  const obstacles: [what: string, command: string, note: RegExp][] = [
    ['a huge file', 'dd if=/dev/null of=huge bs=1048576 seek=200', /^huge is over the limit of 128 MB/],
    [
      'a flood of files',
      'mkdir src/flood; cd src/flood; seq 10001 | xargs touch',
      /^One command can change at most 10000 files.* src\/flood\/ \(10002 files\)/,
    ],
  ];
  if (process.platform === 'linux')
    obstacles.push(['a name that is not text', `touch "$(printf 'bad\\377')"`, /not valid Unicode/]);
  for (const [what, command, note] of obstacles) {
    it(`stages nothing of a command that leaves ${what}, and goes on from the files as they were`, async () => {
      const stage = await open({ 'src/a': 'a\n', b: 'b' });
      assert.match((await stage.attempt(`echo b >> src/a; rm b; ${command}`)).notes.join(), note);
      assert.deepEqual(await stage.staged(), {});
      assert.equal(await stage.run('ls -A . src | xargs; cat src/a; echo c > c'), '.: b src src: a\na\n');
      assert.deepEqual(await stage.staged(), { c: 'c\n' });
    });
  }

  it('shows, after any commands, what those would have made of a plain folder', async () => {
    const name = fc.constantFrom('a', 'b', 'a/a', 'a/b', 'b/a', 'a/a/a');
    const step = fc.oneof(
      name.map((path) => `rm -rf ${path}`),
      name.map((path) => `mkdir -p ${path}`),
      name.map((path) => `echo x >> ${path}`),
      name.map((path) => `rm -rf ${path}; echo y > ${path}`),
      name.map((path) => `rm -rf ${path}; mkdir ${path}`),
      ...(hasLinks ? [name.map((path) => `rm -rf ${path}; ln -s nowhere/x ${path}`)] : []),
      name.map((path) => `test -f ${path} && chmod +x ${path}`),
      fc.tuple(name, name).map(([from, to]) => `cp -R ${from} t && rm -rf ${from} ${to} && mv t ${to}; rm -rf t`),
    );
    const command = fc.array(step, { minLength: 1, maxLength: 4 }).map((steps) => `set +e; ${steps.join('; ')}; true`);
    const files = { 'a/a/a': '1\n', 'a/b': '2\n', b: '3\n' };
    await fc.assert(
      fc.asyncProperty(fc.array(command, { minLength: 3, maxLength: 3 }), async (commands) => {
        const [stage, plain] = [await open(files), await open(files)];
        for (const each of commands) {
          await stage.run(each);
          plain.user(each);
        }
        const shown = makeFolder();
        await stage.outside(`cp -R . ${shown}`);
        assert.deepEqual(readTree(shown), plain.disk());
        fs.rmSync(shown, { recursive: true });
      }),
      { seed: 4, numRuns: Number(process.env.RUNS ?? sized({ sample: 3, full: 8 })) },
    );
  });
}
