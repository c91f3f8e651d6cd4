import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { limits } from '../../../../src/shared/limits';
import { hasLinks, makeFolder, readTree } from '../../../support/folders';
import { closeProjects, edit, lines, mkdir, move, Project, read, remove, write } from '../../../support/workspace';

const list = (args: object = {}) => ({ tool: 'list_dir', args });
const search = (pattern: string, glob?: string) => ({ tool: 'search', args: { pattern, glob } });
const NOTHING =
  '[Nothing matches.]\n[Binary files, likely secrets and files over 16 MB are never searched. Set include_ignored to search ignored files too.]';

describe('listing and searching', () => {
  afterEach(closeProjects);

  it('see the staged tree', async () => {
    const project = await Project.open({
      'src/a.ts': 'needle a',
      'src/b.ts': 'needle b',
      'src/c.ts': 'x\nneedle c\n',
      'old/d.md': 'needle d',
    });
    await project.agent(
      remove('src/a.ts'),
      edit('src/b.ts', 'needle', 'hay'),
      write('new/e.ts', 'x\r\nneedle e'),
      move('old', 'docs'),
      mkdir('empty'),
    );
    assert.deepEqual(
      await project.agent(
        list(),
        list({ path: 'src' }),
        list({ glob: '*.ts' }),
        search('ne+dle .$'),
        search('needle', '*.md'),
      ),
      [
        'docs/\nempty/\nnew/\nsrc/',
        'src/b.ts\nsrc/c.ts',
        'new/e.ts\nsrc/b.ts\nsrc/c.ts',
        'docs/d.md:1:needle d\nnew/e.ts:2:needle e\nsrc/c.ts:2:needle c',
        'docs/d.md:1:needle d',
      ],
    );
  });

  (process.platform === 'linux' ? it : it.skip)(
    'honour ignore files, nested and staged ones too, where case matters',
    async () => {
      const files = { 'out/a': 'x', 'a.log': 'x', 'A.LOG': 'x', 'sub/keep.log': 'x', 'sub/b': 'x', '.git/c': 'x' };
      const project = await Project.open({
        ...files,
        '.gitignore': 'out/\n*.log\n',
        'sub/.gitignore': '!keep.log\nb\n',
      });
      const visible = async () => {
        const [listed, found] = await project.agent(list({ glob: '**' }), search('^x'));
        const names = listed!.split('\n').filter((name) => !/(\/|ignore)$/.test(name));
        assert.deepEqual(
          found!.split('\n'),
          names.map((name) => `${name}:1:x`),
        );
        return names;
      };
      assert.deepEqual(await visible(), ['A.LOG', 'sub/keep.log']);
      assert.deepEqual(await project.agent(list({ path: 'out' })), ['out/a']);
      await project.agent(write('.gitignore', 'sub\n*.LOG\n'));
      assert.deepEqual(await visible(), ['a.log', 'out/a']);
    },
  );

  it('say when there is more, and what is wrong with a pattern', async () => {
    const project = await Project.open({ a: lines(5000), b: 'a'.repeat(100_000) });
    const [many, slow] = await project.agent(search('line'), search('(a+)+b'));
    assert.equal(many!.split('\n').length, limits.searchMatches + 1);
    assert.equal(slow, NOTHING);
    assert.match(await project.refusal(search('(')), /unclosed group/);
    assert.match(await project.refusal(list({ glob: '*a*a*a*a*a*a*a*b' })), /too many wildcards/);
  });

  it('cover every root', async () => {
    const project = await Project.open({ 'web/a': 'x', 'api/a': 'x' }, ['web', 'api']);
    assert.deepEqual(await project.agent(list(), search('x')), ['api/\nweb/', 'api/a:1:x\nweb/a:1:x']);
  });
});

describe("the tools' limits", () => {
  afterEach(closeProjects);

  it('keep them inside the workspace, also through symlinks', async () => {
    const outside = makeFolder({ private: 'outside text' });
    const project = await Project.open({
      a: 'x',
      out: { symlink: outside },
      file: { symlink: path.join(outside, 'private') },
    });
    const upwards = path.relative(project.folder, path.join(outside, 'private'));
    for (const given of [upwards, path.join(outside, 'private'), 'out/private', 'file', 'out/new', 'sub/../../x']) {
      for (const call of [read(given), write(given, 'x')])
        assert.match(await project.refusal(call), /outside the workspace/);
    }
    assert.match(await project.refusal(move('a', 'out/a')), /outside the workspace/);
    assert.match(await project.refusal(list({ path: 'out' })), /outside the workspace/);
    assert.match(await project.refusal(remove('.')), /root of the workspace/);
    assert.deepEqual(await project.agent(search('outside'), read(project.file('a'))), [NOTHING, 'x']);
    await project.flushAll();
    assert.deepEqual(readTree(outside), { private: 'outside text' });
  });

  it('keep a flush inside the workspace when a folder has become a symlink', async () => {
    const outside = makeFolder({ a: 'old' });
    const project = await Project.open({ 'd/a': 'old' });
    await project.agent(write('d/a', 'new'));
    fs.rmSync(project.file('d'), { recursive: true });
    project.save({ d: { symlink: outside } });
    assert.deepEqual([(await project.flushAll()).conflicts, readTree(outside)], [['d/a'], { a: 'old' }]);
  });

  it('never stage a .git folder under any of its names', async () => {
    const project = await Project.open({ '.git/hooks/x': 'x', a: 'x' });
    if (hasLinks) project.save({ hooks: { symlink: '.git/hooks' } });
    const linked = hasLinks ? ['hooks/x'] : [];
    for (const given of ['.git/HEAD', '.GIT/HEAD', 'sub/.git', '.git./x', 'GIT~1/x', '.g\u200cit/x', ...linked]) {
      assert.match(await project.refusal(write(given, 'x')), /\.git folder/);
    }
    for (const call of [remove('.git'), move('.git', 'b'), move('a', '.git/a'), mkdir('b/.git')])
      assert.match(await project.refusal(call), /\.git folder/);
    await project.agent(write('.github/x', 'x'), write('.gitignore', 'x'));
  });

  it('keep the backups of secrets, and those of other tools, from the model too', async () => {
    const names = [
      '.env~',
      '.env_local',
      '.env.bak',
      '#.env#',
      '..env.swp',
      '.env copy',
      '.dev.vars',
      'terraform.tfvars',
      'prod.tfstate.backup',
      'tls.pem.orig',
    ];
    const project = await Project.open({
      ...Object.fromEntries(names.map((name) => [name, 'A=hunter2\n'])),
      'environment.ts~': 'hunter\n',
    });
    assert.match((await project.agent(search('hunter')))[0]!, /^environment\.ts~:1:/);
    for (const name of names) await project.refusal(read(name));
    assert.doesNotMatch(JSON.stringify(project.lastRequest.body), /hunter2/);
  });

  it('open the one likely secret that the user allows, and no other', async () => {
    const project = await Project.open({ '.npmrc': 'fund=false', 'api/.npmrc': 'token=hunter2', '.env': 'A=hunter2' });
    for (const allowed of ['.npmrc', project.file('.npmrc')]) {
      const calls = [read('.npmrc'), search('='), read('api/.npmrc'), read('.env')];
      const [text, found] = await project.attempt(calls, { allowSecretFiles: [allowed] });
      assert.equal(text, 'fund=false');
      assert.match(found!, /fund=false/);
    }
    assert.doesNotMatch(JSON.stringify(project.lastRequest.body), /hunter2/);
  });

  it("keep likely secrets from the model without the user's setting", async () => {
    const key = `-----BEGIN OPENSSH PRIVATE KEY-----\n${'hunter2A'.repeat(8)}\n`;
    const secrets = { '.env': 'A=hunter2', 'api/.env.local': 'A=hunter2', 'tls.pem': 'hunter2', deploy: key };
    const project = await Project.open({ ...secrets, alias: { symlink: '.env' }, '.env.example': 'A=' });
    for (const name of [...Object.keys(secrets), 'alias'])
      assert.match(await project.refusal(read(name)), /allowedSecretFiles.*--allow-secret-file/);
    for (const call of [edit('.env', 'A=x', 'y'), move('.env', 'plain'), move('api', 'b'), write('.env', '')])
      await project.refusal(call);
    assert.deepEqual(await project.agent(search('hunter'), read('.env.example')), [NOTHING, 'A=']);
    assert.doesNotMatch(JSON.stringify(project.lastRequest.body), /hunter2/);
    assert.deepEqual(await project.attempt([read('.env')], { allowSecretFiles: true }), ['A=hunter2']);
  });

  it('refuse pipes, huge files and symlink circles at once', async () => {
    const project = await Project.open({ huge: '', large: '', loop: { symlink: 'loop' } });
    fs.truncateSync(project.file('huge'), 2 ** 30);
    fs.truncateSync(project.file('large'), limits.textBytes + 1);
    assert.match(await project.refusal(read('huge')), /1 GB, over the limit of 128 MB/);
    assert.match(await project.refusal(read('large')), /over the limit of 16 MB for text/);
    assert.match(await project.refusal(read('loop')), /circle/);
    if (process.platform === 'win32') return;
    execFileSync('mkfifo', [project.file('pipe')]);
    for (const call of [read('pipe'), write('pipe', 'x'), move('pipe', 'b')])
      assert.match(await project.refusal(call), /pipe, a socket or a device/);
    assert.match((await project.agent(list()))[0]!, /pipe \(not a regular file\)/);
    assert.deepEqual(await project.agent(search('x')), [NOTHING]);
  });

  it('refuse paths that no file system could hold', async () => {
    const project = await Project.open({ a: 'x' });
    assert.match(await project.refusal(write('x'.repeat(256), '')), /longer than 255 bytes/);
    assert.match(await project.refusal(write('a/'.repeat(300) + 'b', '')), /folders deep/);
    assert.match(await project.refusal(write('a\0b', '')), /no file name can/);
    assert.match(await project.refusal(write('a/b', '')), /a is a file, not a folder/);
  });

  it('show a long file in parts and clip a minified line, which can still be edited', async () => {
    const project = await Project.open({ long: lines(20_000), min: `${'a;'.repeat(2_500_000)}old` });
    const [first, part, minified] = await project.agent(
      read('long'),
      { tool: 'read_file', args: { path: 'long', offset: 7, limit: 2 } },
      read('min'),
    );
    assert.match(first!, /\[Lines 1–\d+ of 20000\. Continue with offset \d+\.\]$/);
    assert.equal(part, 'line 7\nline 8\n[Lines 7–8 of 20000. Continue with offset 9.]');
    assert.match(minified!, /… \[\d+ more characters\]\n\[Long lines are cut\. .*\]$/);
    await project.agent(edit('min', 'old', 'new'), write('long', lines(20_000).toUpperCase()));
    assert.deepEqual(
      (await project.review()).files.map(({ added, removed }) => [added, removed]),
      [
        [20_000, 20_000],
        [1, 1],
      ],
    );
  });

  it('make the store grow with the change, not with the project', async () => {
    const project = await Project.open({ untouched: '', small: lines(120) });
    fs.truncateSync(project.file('untouched'), 2 ** 30);
    const { store } = await project.workspace.info();
    const before = fs.statSync(store).size;
    await project.agent(
      ...Array.from({ length: 50 }, (_, index) => edit('small', `line ${index + 1}\n`, `edit ${index}\n`)),
    );
    await project.flushAll();
    assert.ok(fs.statSync(store).size - before < 300 * 1024, `grew by ${fs.statSync(store).size - before} bytes`);
  });
});
