import assert from 'node:assert/strict';
import os from 'node:os';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import {
  closeProjects,
  edit,
  lines,
  mkdir,
  move,
  node,
  Project,
  read,
  remove,
  write,
} from '../../../../support/workspace';
import { restoreEnvironment, setEnvironment } from '../commands/setting';

describe('writing back what was shown', () => {
  afterEach(closeProjects);

  it('is refused for a file or a line that was cut, with or without the notice', async () => {
    const wide = Array.from({ length: 520 }, (_, index) => `${1000 + index},`).join('');
    const project = await Project.open({ long: lines(6000), wide: `top\n${wide}\nend\n` });
    for (const name of ['long', 'wide']) {
      const [shown] = await project.agent(read(name));
      for (const target of [name, 'copy'])
        assert.match(await project.refusal(write(target, shown!)), /Greenroom's note/);
      const stripped = shown!.replace(/(… |\n)\[.*\]/g, '').replace(/^.*/, 'changed');
      assert.match(await project.refusal(write(name, stripped)), /would lose (lines \d+–6000|the end of line 2)/);
    }
    assert.deepEqual(await project.changes(), []);
    await project.agent(write('wide', `changed\n${wide}\n`), write('long', lines(5999)), write('long', 'short\n'));
  });

  it('is refused for our other notices, in an edit too, unless the file has them already', async () => {
    const project = await Project.open({ a: 'one\n', empty: '', log: '[It is empty.]\n' });
    const [shown] = await project.agent(read('empty'));
    await project.refusal(write('empty', shown!));
    for (const notice of [
      '[90 characters are left out.]',
      '[Left out to save room. read_output has it.]',
      '+ [3 more lines]',
    ])
      assert.match(await project.refusal(edit('a', 'one', `two\n${notice}`)), /Greenroom's note/);
    await project.agent(write('log', '[It is empty.]\nmore\n'), write('a', "expect('[It is empty.]');\n"));
  });
});

describe('the result of a change', () => {
  afterEach(closeProjects);

  it('says how many lines went, and warns of a placeholder', async () => {
    const project = await Project.open({ 'm.js': lines(40), 'n.py': lines(3), 'o.js': 'a\n' });
    const [rewritten, edited, plain] = await project.agent(
      write('m.js', 'line 1\n// ... rest of the file unchanged ...\n'),
      edit('n.py', 'line 2\nline 3', '# ... existing code ...'),
      write('o.js', 'f(\n  ...rest,\n);\n// The other case is the same.\n'),
    );
    assert.match(
      rewritten!,
      /^Wrote m\.js\.\nIt had 40 lines and now has 2: 38 fewer\.\nWarning: "\/\/ \.\.\. rest.*placeholder/,
    );
    assert.match(edited!, /placeholder/);
    assert.equal(plain, 'Wrote o.js.');
  });

  it('says that a match was not exact, and shows the lines as written', async () => {
    const project = await Project.open({ 'a.py': 'if x:\n        a()\n    b()\nend\nmore\n' });
    const [inexact, exact] = await project.agent(
      edit('a.py', '        a()\n        b()', '        a()\n        c()'),
      edit('a.py', 'end', 'stop'),
    );
    assert.match(inexact!, /not exact.*blanks.*\n1: if x:\n2: {9}a\(\)\n3: {5}c\(\)\n4: end$/);
    assert.equal(exact, 'Edited a.py at line 4.');
  });

  it('warns when JSON or YAML that parsed no longer does, and only then', async () => {
    const project = await Project.open({
      'n.ipynb': '{\n "source": ["print(1)"]\n}\n',
      'tsconfig.json': '{ // ours\n "a": 1, }',
      'package.json': '{ "a": 1 }',
      'ci.yml': 'a:\n  b: 1\n---\nc: !Ref x\n',
      'broken.json': '{{ a }}',
    });
    const results = await project.agent(
      edit('n.ipynb', 'print(1)', 'print("hi")'),
      write('package.json', '{ "a": 1, }'),
      edit('tsconfig.json', '1', '2'),
      edit('tsconfig.json', '2,', '2 3'),
      edit('ci.yml', '1', '2'),
      edit('ci.yml', '2', 'x: y'),
      edit('broken.json', 'a', 'b'),
    );
    assert.deepEqual(
      results.map((result) => /valid (\w+), and no longer parses: .* at line (\d)/.exec(result)?.slice(1).join()),
      ['JSON,2', 'JSON,1', undefined, 'JSON,2', undefined, 'YAML,2', undefined],
    );
  });
});

describe('a quote that only looks like the file', () => {
  afterEach(closeProjects);

  it("matches curly quotes, dashes and thin spaces, and keeps the file's own", async () => {
    const project = await Project.open({ a: 'It’s “open” – from 9\u202fAM.\n' });
    const [result] = await project.agent(edit('a', `It's "open" - from 9 AM`, `It's "shut" - from 10 AM`));
    assert.match(result!, /not exact.*quotation marks/);
    assert.equal(await project.staged('a'), 'It’s “shut” – from 10\u202fAM.\n');
  });

  it('is refused with the name of any other character that differs', async () => {
    const project = await Project.open({ a: "top\nlet a\u200b = 1;\nsay('cafe\u0301');\n" });
    assert.match(
      await project.refusal(edit('a', 'top\nlet a = 1;', '')),
      /Line 2 has "\u200b" \(U\+200B\) where you quoted " "/,
    );
    assert.match(await project.refusal(edit('a', "say('caf\xe9')", '')), /Line 3 has .*U\+0065 U\+0301.*U\+00E9/);
    assert.match(await project.refusal(edit('a', 'say(‘cafe', '')), /has "'" .* you quoted "‘" \(U\+2018\)/);
    assert.doesNotMatch(await project.refusal(edit('a', 'let b', '')), /U\+/);
  });
});

describe('a path', () => {
  afterEach(closeProjects);
  afterEach(restoreEnvironment);

  it('means the file that has the same name in another Unicode form', async () => {
    const name = 'résumé/résumé.md';
    const project = await Project.open({ [name.normalize('NFD')]: 'old\n' });
    await project.agent(write(name.normalize('NFC'), 'new\n'));
    assert.deepEqual(await project.changes(), [`modified ${name.normalize('NFD')}`]);
  });

  it('that only looks like a name is answered with that name', async () => {
    const project = await Project.open({ 'At 9\u202fAM.txt': '' });
    assert.match(await project.refusal(read('At 9 AM.txt')), /There is "At 9\\u202fAM\.txt"/);
  });

  it('that starts with ~ or file: is resolved', async () => {
    const project = await Project.open();
    setEnvironment({ HOME: path.dirname(project.folder), USERPROFILE: path.dirname(project.folder) });
    const fromHome = `~/${path.relative(os.homedir(), project.folder)}/a`;
    await project.agent(write(fromHome, ''), write(pathToFileURL(project.file('b c')).href, ''));
    assert.deepEqual(await project.changes(), ['added a', 'added b c']);
    for (const given of ['~/bin/notes.txt', '$HOME/a', pathToFileURL(path.join(os.homedir(), 'a')).href])
      assert.match(await project.refusal(write(given, '')), /outside the workspace/);
  });

  it('never makes a folder of a variable, an address or a drive, unless it says that it means to', async () => {
    const project = await Project.open({ a: '', '$OLD/a': '' });
    const ofWindows = process.platform === 'win32' ? [] : ['C:/Users/a', 'src\\a.ts'];
    for (const given of ['$OUT/a', '${out}/a', '%APPDATA%/a', '$TMPDIR/a', '~bob/a', 'ftp://a/b', ...ofWindows])
      for (const result of await project.attempt([write(given, ''), mkdir(given), move('a', given)]))
        assert.match(result, /^Error: Can't use/);
    await project.agent(write('./~/a', ''), write('$id/route.tsx', ''), remove('$OLD/a'));
    assert.deepEqual(await project.changes(), ['deleted $OLD/a', 'added $id/route.tsx', 'added ~/a']);
  });
});

describe("a new file's line endings", () => {
  afterEach(closeProjects);

  async function endingsOf(project: Project, names: string[]) {
    await project.agent(...names.map((name) => write(name, 'a\nb\n')));
    await project.flushAll();
    const tree = project.tree();
    return names.map((name) => (tree[name] === 'a\r\nb\r\n' ? 'crlf' : tree[name] === 'a\nb\n' ? 'lf' : tree[name]));
  }

  it('follow the nearest rule of .gitattributes, and else .editorconfig', async () => {
    const project = await Project.open({
      '.gitattributes':
        '# *.sh eol=crlf\n*.bat text eol=crlf\nraw.bat -text\n/top.txt eol=crlf\n*.cs eol=lf\n"a b" eol=crlf\n',
      'unix/.gitattributes': '*.bat eol=lf\r\n',
      '.editorconfig': '[*.{cs,vb}]\nend_of_line = crlf\n',
    });
    const crlf = ['go.bat', 'in/go.bat', 'top.txt', 'a.vb', 'a b'];
    const lf = ['go.sh', 'raw.bat', 'in/top.txt', 'unix/go.bat', 'a.cs'];
    assert.deepEqual(await endingsOf(project, [...crlf, ...lf]), [...crlf.map(() => 'crlf'), ...lf.map(() => 'lf')]);
  });

  it('follow rules that are only staged, and leave the endings of an existing file alone', async () => {
    const project = await Project.open({ 'old.bat': 'x\n', 'one.bat': 'x' });
    await project.agent(
      write('.gitattributes', '*.bat eol=crlf\n'),
      write('.editorconfig', '[*.vb]\nend_of_line = crlf\n'),
      edit('one.bat', 'x', 'x\ny'),
    );
    assert.deepEqual(await endingsOf(project, ['go.bat', 'a.vb', 'old.bat']), ['crlf', 'crlf', 'lf']);
    assert.equal(project.tree()['one.bat'], 'x\r\ny');
  });
});

describe("the user's check before a flush", () => {
  afterEach(closeProjects);

  it('reaches the model with the next message if it fails, and again once it passes', async () => {
    const project = await Project.open({ a: 'old\n' });
    const { flushes } = project.workspace;
    const told = async () => {
      await project.attempt([]);
      return project.lastRequest.messages.map(({ text }) => text).join('\n');
    };
    await project.agent(write('a', 'new\n'));
    await flushes.verify(project.session, node('0'));
    assert.doesNotMatch(await told(), /user's check/);

    const failing = node(`console.log('x\\n'.repeat(20000) + 'expected 3, got 4'); process.exitCode = 1`);
    assert.ok((await flushes.flush(project.session, { all: true, verify: failing })).unverified);
    assert.match(await told(), /check `.*` failed[^]{0,9000}expected 3, got 4\n\[Exit code 1\.\]/);

    await flushes.verify(project.session, node('0'));
    assert.match(await told(), /now passes/);
    assert.doesNotMatch(await told(), /not accepted yet/);

    await flushes.verify(project.session, failing);
    assert.match(await told(), /It ran without those that they had not accepted yet/);
  });
});
