import assert from 'node:assert/strict';
import fs from 'node:fs';
import cases from '../../../fixtures/file-cases.json';
import { makeFolder, readTree, type Node } from '../../../support/folders';
import { closeProjects, edit, mkdir, move, Project, read, remove, write, type Call } from '../../../support/workspace';

interface Case {
  name: string;
  before: Record<string, Node>;
  calls: Call[];
  after: Record<string, Node>;
}

const oddNames = [
  'a b.txt',
  '#1?.txt',
  '100%.txt',
  '__proto__',
  '-rf',
  'é漢🙂.txt',
  '[a]*.txt',
  'a\\b',
  'line\nbreak',
  ' x ',
  'x'.repeat(255),
];
const legalNames =
  process.platform === 'win32' ? oddNames.filter((name) => !/[?*\\\n]| $|x{200}/.test(name)) : oddNames;
const script = { text: '#!/bin/sh\n', mode: '755' };

const moreCases: Case[] = [
  {
    name: 'two files swap',
    before: { a: 'A\n', b: script },
    calls: [move('a', 't'), move('b', 'a'), move('t', 'b')],
    after: { a: script, b: 'A\n' },
  },
  {
    name: 'a rename changes only case',
    before: { 'read.md': 'x' },
    calls: [move('read.md', 'READ.md')],
    after: { 'READ.md': 'x' },
  },
  {
    name: 'a folder is renamed by case',
    before: { 'src/a': 'x' },
    calls: [move('src', 'Src')],
    after: { 'Src/a': 'x' },
  },
  {
    name: 'a file becomes a folder',
    before: { a: 'x' },
    calls: [remove('a'), write('a/b/c', 'y')],
    after: { 'a/b/c': 'y' },
  },
  {
    name: 'a file moves into a folder of its own name',
    before: { a: 'x' },
    calls: [move('a', 't'), move('t', 'a/index')],
    after: { 'a/index': 'x' },
  },
  {
    name: 'a folder becomes a file',
    before: { 'a/b/c': 'x', 'a/d': 'y' },
    calls: [remove('a'), write('a', 'z')],
    after: { a: 'z' },
  },
  {
    name: 'a folder moves with its links, modes and empty folders',
    before: { 'a/go': script, 'a/l': { symlink: 'go' }, 'a/e': { folder: true } },
    calls: [move('a', 'b/c')],
    after: { 'b/c/go': script, 'b/c/l': { symlink: 'go' }, 'b/c/e': { folder: true } },
  },
  {
    name: 'deleting a symlink spares its target',
    before: { 'd/t': 'x', l: { symlink: 'd' } },
    calls: [remove('l')],
    after: { 'd/t': 'x' },
  },
  {
    name: 'a write through a dangling symlink makes its target',
    before: { l: { symlink: 't' } },
    calls: [write('l', 'x')],
    after: { l: { symlink: 't' }, t: 'x' },
  },
  {
    name: 'a symlink becomes a folder',
    before: { 'd/t': 'x', l: { symlink: 'd' } },
    calls: [remove('l'), write('l/t', 'y')],
    after: { 'd/t': 'x', 'l/t': 'y' },
  },
  {
    name: 'edits through two names of one file add up',
    before: { 'd/t': 'a\nb\n', l: { symlink: 'd' } },
    calls: [edit('d/t', 'a', 'A'), edit('l/t', 'b', 'B')],
    after: { 'd/t': 'A\nB\n', l: { symlink: 'd' } },
  },
  {
    name: 'an empty folder and an empty file are made',
    before: {},
    calls: [mkdir('a/b'), write('e', '')],
    after: { 'a/b': { folder: true }, e: '' },
  },
  {
    name: "deleting a folder's last file keeps the folder",
    before: { 'a/b': 'x' },
    calls: [remove('a/b')],
    after: { a: { folder: true } },
  },
  {
    name: 'a deleted folder is written into again',
    before: { 'a/b': 'x' },
    calls: [remove('a'), write('a/c', 'y')],
    after: { 'a/c': 'y' },
  },
  { name: 'a binary file is deleted', before: { a: { hex: '00ff00' }, b: '' }, calls: [remove('a')], after: { b: '' } },
  {
    name: 'a script that is deleted and written again keeps its mode',
    before: { s: script },
    calls: [remove('s'), write('s', 'new')],
    after: { s: { text: 'new', mode: '755' } },
  },
  {
    name: 'a moved file is edited',
    before: { a: 'x\r\n' },
    calls: [move('a', 'b'), edit('b', 'x\n', 'x\ny\n')],
    after: { b: 'x\r\ny\r\n' },
  },
  {
    name: 'a move never replaces a file',
    before: { a: 'A', b: 'B' },
    calls: [move('a', 'b')],
    after: { a: 'A', b: 'B' },
  },
  {
    name: 'a folder that holds a repository is not deleted',
    before: { 'a/.git/HEAD': 'x' },
    calls: [remove('a')],
    after: { 'a/.git/HEAD': 'x' },
  },
  {
    name: '.editorconfig beats a guess at the encoding',
    before: { '.editorconfig': '[*]\ncharset = latin1\n', a: 'n=1\n' },
    calls: [edit('a', 'n=1', 'é')],
    after: { '.editorconfig': '[*]\ncharset = latin1\n', a: { hex: 'e90a' } },
  },
  {
    name: 'any legal name works',
    before: Object.fromEntries(legalNames.map((name) => [name, 'old\n'])),
    calls: legalNames.flatMap((name) => [edit(name, 'old', 'new'), move(name, `to/${name}`)]),
    after: Object.fromEntries(legalNames.map((name) => [`to/${name}`, 'new\n'])),
  },
];

describe('what the agent does to files, flushed and undone', () => {
  afterEach(closeProjects);

  for (const { name, before, calls, after } of [...(cases as Case[]), ...moreCases]) {
    it(name, async () => {
      const project = await Project.open(before);
      const [original, expected] = [project.tree(), readTree(makeFolder(after))];
      await project.attempt(Object.keys(before).map(read));
      const results = await project.attempt(calls);
      assert.deepEqual(project.tree(), original);

      await project.reopen();
      const { written, conflicts } = await project.flushAll();
      assert.deepEqual([project.tree(), conflicts, await project.changes()], [expected, [], []]);
      if (written.length === 0) {
        if (calls.length === 1) assert.match(results[0]!, /^Error: \S+ \S+ .{20}/);
        return;
      }
      await project.undo();
      assert.deepEqual(project.tree(), original);
      await project.flushAll();
      assert.deepEqual([project.tree(), await project.changes()], [expected, []]);
    });
  }

  it("writes new text in the editor's configured encoding", async () => {
    const project = await Project.open({ a: 'n=1\n' });
    project.editors.fileEncoding = 'windows1251';
    await project.agent(edit('a', 'n=1', 'да'));
    await project.flushAll();
    assert.deepEqual(project.tree(), { a: { hex: 'e4e00a' } });
  });

  it('keeps a private file private and a moved private folder too', async () => {
    const project = await Project.open({ 'd/a': { text: 'x', mode: '600' } });
    fs.chmodSync(project.file('d'), 0o700);
    const modes = (folder: string) => [folder, `${folder}/a`].map((name) => fs.statSync(project.file(name)).mode);
    const before = modes('d');
    await project.agent(edit('d/a', 'x', 'y'), move('d', 'e'));
    await project.flushAll();
    assert.deepEqual(modes('e'), before);
    await project.undo();
    assert.deepEqual(modes('d'), before);
  });

  describe('hard links', () => {
    async function linked() {
      const project = await Project.open({ a: 'one\ntwo\n', 'sub/keep': '' });
      fs.linkSync(project.file('a'), project.file('sub/b'));
      const areOneFile = (name: string) =>
        fs.statSync(project.file(name)).ino === fs.statSync(project.file('sub/b')).ino;
      return { project, areOneFile };
    }

    it('are one file to the agent, and stay one through flush and undo', async () => {
      const { project, areOneFile } = await linked();
      const results = await project.agent(edit('a', 'one', '1'), edit('sub/b', 'two', '2'), read('sub/b'));
      assert.equal(results[2], '1\n2\n');
      await project.flushAll();
      assert.deepEqual([project.tree()['sub/b'], areOneFile('a')], ['1\n2\n', true]);
      await project.undo();
      assert.deepEqual([project.tree()['sub/b'], areOneFile('a')], ['one\ntwo\n', true]);
    });

    it('stay one file when a name is moved, and when that is undone', async () => {
      const { project, areOneFile } = await linked();
      await project.agent(move('a', 'c'));
      assert.match(await project.refusal(edit('c', 'one', '1')), /hard links/);
      await project.flushAll();
      assert.ok(areOneFile('c'));
      await project.undo();
      assert.ok(areOneFile('a'));
    });

    it('are one file again when the deletion of a name is undone', async () => {
      const { project, areOneFile } = await linked();
      await project.agent(remove('a'));
      await project.flushAll();
      assert.deepEqual(Object.keys(project.tree()), ['sub/b', 'sub/keep']);
      await project.undo();
      assert.ok(areOneFile('a'));
    });

    it('survive when the link is made after the edit was staged', async () => {
      const project = await Project.open({ a: 'one\n' });
      await project.agent(edit('a', 'one', '1'));
      fs.linkSync(project.file('a'), project.file('b'));
      await project.flushAll();
      assert.deepEqual(project.tree(), { a: '1\n', b: '1\n' });
    });
  });
});
