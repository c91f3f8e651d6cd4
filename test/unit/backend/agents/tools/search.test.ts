import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { Ripgrep } from '../../../../../src/extension/modules/chat/backend/vfs/ripgrep';
import { makeFolder, type Node } from '../../../../support/folders';
import { closeProjects, command, lines, node, Project, read, write } from '../../../../support/workspace';
import { git, openRepository } from '../commands/setting';

const search = (pattern: string, more: object = {}) => ({ tool: 'search', args: { pattern, ...more } });
const filesWith = (more: object) => search('needle', { files_only: true, ...more });
const list = (args: object) => ({ tool: 'list_dir', args });

describe('search', () => {
  afterEach(closeProjects);

  for (const where of ['on the disk', 'that are staged']) {
    describe(`in files ${where}`, () => {
      async function open(files: Record<string, string>, others: Record<string, Node> = {}) {
        const project = await Project.open(where === 'on the disk' ? { ...files, ...others } : others);
        if (where !== 'on the disk')
          await project.agent(...Object.entries(files).map(([name, text]) => write(name, text)));
        return project;
      }

      it('takes a folder as its path or its glob, however that is spelled', async () => {
        const project = await open({ 'src/in/a.ts': 'needle', 'b.ts': 'needle' });
        const folder = project.file('src');
        const globs = [
          'src',
          'src/',
          './src',
          '/src',
          'src/**',
          'in',
          folder,
          path.join(folder, '**', '*.ts'),
          '!b.ts',
        ];
        const calls = [
          ...globs.map((glob) => filesWith({ glob })),
          ...['src', 'src/', folder, 'src/in/a.ts'].map((path) => filesWith({ path })),
          filesWith({ path: 'src', glob: 'in/*.ts' }),
        ];
        assert.deepEqual(
          await project.agent(...calls),
          calls.map(() => 'src/in/a.ts'),
        );
        assert.deepEqual(await project.agent(filesWith({ glob: '!src' }), filesWith({ glob: './*.ts' })), [
          'b.ts',
          'b.ts',
        ]);
      });

      it('takes the brackets in the name of a folder as they stand', async () => {
        const project = await open({ 'app/(auth)/[id]/a.ts': 'needle' });
        assert.deepEqual(await project.agent(filesWith({ glob: 'app/(auth)/[id]/*.ts' })), ['app/(auth)/[id]/a.ts']);
      });

      it('shows context, ignores case and names only files when asked', async () => {
        const project = await open({ a: lines(9, { 2: 'Needle', 3: 'needle', 9: 'needle' }), b: 'needle\nlast\n' });
        assert.deepEqual(await project.agent(search('NEEDLE', { context: 1, ignore_case: true }), filesWith({})), [
          'a-1-line 1\na:2:Needle\na:3:needle\na-4-line 4\n--\na-8-line 8\na:9:needle\n--\nb:1:needle\nb-2-last',
          'a\nb',
        ]);
      });

      it('shows the text around a match that is far into a line, as does a read of that one line', async () => {
        const project = await open({ min: `${'é;'.repeat(2500)}needle()${'b;'.repeat(2500)}\n` });
        const [found, whole, one] = await project.agent(search('needle'), read('min'), {
          tool: 'read_file',
          args: { path: 'min', limit: 1 },
        });
        assert.match(found!, /^min:1:….{75}needle\(\).{217}…$/);
        assert.match(whole!, /\[Long lines are cut\. limit: 1 /);
        assert.match(one!, /needle\(\)/);
      });

      it('matches across lines with any ending, but never across files', async () => {
        const project = await open({ a: 'x\r\nif (a)\r\n  go()\r\n', b: 'if (a)\n', c: '  go()\nif (b)\n' });
        const patterns = [
          String.raw`if \(a\)\n\s+go`,
          'if \\(a\\)\n  go',
          String.raw`(?s)if.*?go`,
          String.raw`if[\s\S]*go`,
        ];
        for (const found of await project.agent(...patterns.map((pattern) => search(pattern))))
          assert.equal(found, 'a:2:if (a)\na:3:  go()');
      });

      it('finds text other than ASCII in a legacy encoding', async () => {
        const project = await Project.open({ '.editorconfig': '[*]\ncharset = latin1', a: { hex: '636166e90a' } });
        if (where !== 'on the disk') await project.agent(write('a', 'café\nmore\n'));
        assert.deepEqual(await project.agent(search('café')), ['a:1:café']);
      });
    });
  }

  it('looks in an ignored file or folder that is named, and in all of them when asked', async () => {
    const project = await Project.open({
      '.gitignore': 'out\n*.log\n',
      'out/a.js': 'needle',
      'b.log': 'needle',
      '.git/c': 'needle',
    });
    const asked = [
      { path: 'out' },
      { glob: 'out/a.js' },
      { glob: 'out/**' },
      { glob: 'b.log' },
      { include_ignored: true },
    ];
    assert.deepEqual(await project.agent(...asked.map(filesWith), list({ glob: 'out/*.js' })), [
      ...['out/a.js', 'out/a.js', 'out/a.js', 'b.log', 'b.log\nout/a.js'],
      'out/a.js',
    ]);
    const [none, missed, unlisted] = await project.agent(
      filesWith({}),
      filesWith({ glob: '*.js' }),
      list({ glob: '*.js' }),
    );
    assert.match(none!, /^\[Nothing matches\.\]\n.*Set include_ignored/);
    assert.match(missed!, /^\[No file matches the glob, so nothing was searched\. Set include_ignored/);
    assert.match(unlisted!, /Ignored files were left out/);
    assert.match((await project.agent(filesWith({ glob: '.gitignore' })))[0]!, /^\[Nothing matches/);
  });

  it('finds and lists an ignored file that git tracks, or that is staged', async () => {
    const project = await openRepository({ '.gitignore': 'out\n', 'out/in/kept': 'needle', 'out/other': 'needle' });
    git(project, 'add', '-f', 'out/in/kept');
    const look = () => project.agent(filesWith({}), list({ glob: '**/out/**/*' }));
    assert.deepEqual(await look(), ['out/in/kept', 'out/in/\nout/in/kept']);
    await project.agent(write('out/new', 'needle'), write('.ignore', 'x'));
    assert.deepEqual(await look(), ['out/in/kept\nout/new', 'out/in/\nout/in/kept\nout/new']);
  });

  it('searches a workspace that the repository around it ignores', async () => {
    const project = await Project.open({ '.git/HEAD': '', '.gitignore': '*\n', 'app/a': 'needle', 'web/b': '' }, [
      'app',
      'web',
    ]);
    assert.deepEqual(await project.agent(filesWith({}), filesWith({ path: 'app' })), ['app/a', 'app/a']);
  });

  it('keeps secrets hidden whatever its arguments are', async () => {
    const key = `-----BEGIN OPENSSH PRIVATE KEY-----\n${'hunter2A'.repeat(8)}\n`;
    const project = await Project.open({
      '.gitignore': '.env\nout\n',
      '.env': 'A=hunter2',
      'out/key': key,
      '.git/config': 'A=hunter2',
    });
    const asked = [{ include_ignored: true }, { path: 'out' }, { path: '.git' }, { glob: 'out/*' }, { glob: '../**' }];
    await project.attempt([command(node('0'))], { allowedCommands: 'all' });
    for (const found of await project.agent(...asked.map((more) => search('A', { context: 3, ...more }))))
      assert.match(found, /^\[No/);
    for (const more of [{ path: '.env' }, { glob: '.env' }, { path: 'out/key' }])
      assert.match(await project.refusal(search('A', more)), /likely to hold a secret/);
    assert.doesNotMatch(JSON.stringify(project.lastRequest.body), /hunter2/);
  });

  it('says why a path cannot be searched', async () => {
    const project = await Project.open({ Src: { folder: true }, image: { hex: '89504e470000000d0001' } });
    assert.match(await project.refusal(search('x', { path: 'lib' })), /There is no file or folder lib\./);
    assert.match(await project.refusal(search('x', { path: 'image' })), /binary/);
    assert.match(await project.refusal(search('x', { path: makeFolder() })), /outside the workspace/);
  });

  it('gives advice on a wrong pattern that names no flag', async () => {
    const project = await Project.open({ a: 'x' });
    for (const pattern of ['(?<=a)b', String.raw`a\x0ab`, String.raw`\r`, 'go(', 'a{1000}{1000}{100}']) {
      const refusal = await project.refusal(search(pattern));
      assert.match(refusal, /Can't search for that pattern/);
      assert.doesNotMatch(refusal, /--|-U/);
    }
  });

  it('shows the same first matches every time, within the room that the model has', async () => {
    const files = Array.from({ length: 450 }, (_, index): [string, string] => [
      `f${1000 + index}`,
      `needle\n${'x'.repeat(290)}\n`,
    ]);
    const project = await Project.open(Object.fromEntries(files));
    const [names, wide] = await project.agent(filesWith({}), search('needle', { context: 1 }));
    assert.deepEqual(
      names!.split('\n').slice(0, -1),
      files.slice(0, 200).map(([name]) => name),
    );
    for (const found of [names, wide]) assert.match(found!, /\n\[There are more\. .*\]$/);
  });

  it('has a listing name the ignored entries of a folder, so that an install is seen', async () => {
    const project = await Project.open({ '.gitignore': 'node_modules\n*.log\n', 'node_modules/a': '', 'in/a.log': '' });
    assert.deepEqual(await project.agent(list({}), list({ path: 'in' })), [
      '.gitignore\nin/\n[Ignored: node_modules/]',
      '[Ignored: in/a.log]',
    ]);
  });

  it('has a read of a missing file name the files that may have been meant', async () => {
    const project = await Project.open({ '.gitignore': 'out\n', 'src/cart.ts': '', 'out/cart.ts': '' });
    await project.agent(write('lib/cart.ts', ''));
    assert.deepEqual(
      await project.attempt(['src/cart.js', 'no/cart.ts', 'src/cart.ts:12:3', 'b'].map((name) => read(name))),
      [
        'Error: There is no file src/cart.js. Did you mean src/cart.ts?',
        'Error: There is no file no/cart.ts. Did you mean lib/cart.ts, src/cart.ts?',
        'Error: There is no file src/cart.ts:12:3. Give the path alone, with offset 12.',
        'Error: There is no file b.',
      ],
    );
  });

  it('takes the same arguments from a guest', async () => {
    const project = await Project.open({ 'in/a': 'one\nNeedle\n', b: 'needle' });
    const input = { pattern: 'needle', path: 'in', context: 1, ignore_case: true, include_ignored: true };
    const { output } = await project.workspace.guests.call(project.session, { guest: 'Other', tool: 'search', input });
    assert.equal(output, 'in/a-1-one\nin/a:2:Needle');
  });
});

describe('ripgrep', () => {
  const run = (program?: string, target = './') => {
    const ripgrep = new Ripgrep({ pattern: 'x' }, new AbortController().signal, program);
    return ripgrep.candidates(makeFolder({ a: 'x' }), [target]).then(() => ripgrep.unreadable);
  };

  it('gives an error if it does not start', () =>
    assert.rejects(run(path.join(makeFolder(), 'rg')), { code: 'refused', message: /did not start.*ENOENT/ }));

  it('gives an error if it ends in a way that no search does', () =>
    assert.rejects(run(process.execPath), { code: 'refused', message: /ripgrep ended with 9/ }));

  if (process.platform !== 'win32') {
    it('gives an error if it is killed', async () => {
      const program = path.join(makeFolder(), 'rg');
      fs.writeFileSync(program, '#!/bin/sh\nkill -9 $$\n', { mode: 0o755 });
      await assert.rejects(run(program), { code: 'refused', message: /ended with SIGKILL/ });
    });
  }

  it('names what it could not read', async () =>
    assert.match((await run(undefined, './gone')).join(), /gone.*os error/));
});
