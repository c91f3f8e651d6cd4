import assert from 'node:assert/strict';
import { execFileSync } from 'node:child_process';
import fc from 'fast-check';
import { formatPatch, type PatchSide } from '../../../../src/extension/modules/chat/backend/text/patch';
import { makeFolder, readTree, type Node } from '../../../support/folders';
import { BINARY, encoded, files, numbered, raw, seeded, shown } from './samples';

type Entry = [path: string, before: PatchSide | undefined, after: PatchSide | undefined];

const file = (content: string | Buffer): PatchSide => ({
  bytes: typeof content === 'string' ? raw(content) : content,
  mode: '100644',
});
const script = (text: string): PatchSide => ({ bytes: raw(text), mode: '100755' });
const link = (target: string): PatchSide => ({ bytes: raw(target), mode: '120000' });

function folderOf(entries: Entry[], side: 1 | 2) {
  const nodeOf = ({ bytes, mode }: PatchSide): Node =>
    mode === '120000' ? { symlink: shown(bytes) } : { hex: Buffer.from(bytes).toString('hex'), mode: mode.slice(3) };
  return makeFolder(
    Object.fromEntries(entries.flatMap((entry) => (entry[side] ? [[entry[0], nodeOf(entry[side])]] : []))),
  );
}

function assertGitApplies(entries: Entry[]) {
  const cwd = folderOf(entries, 1);
  const input = Buffer.concat(entries.map((entry) => formatPatch(...entry)));
  execFileSync('git', ['-c', 'core.autocrlf=false', 'apply', '--whitespace=nowarn'], { cwd, input });
  assert.deepEqual(readTree(cwd), readTree(folderOf(entries, 2)));
}

describe('formatPatch', () => {
  it('writes a unified diff with three lines of context', () => {
    const patch = shown(formatPatch('f', file('1\n2\n3\n4\n5'), file('1\n2\n3\n4\nx\n')));
    assert.equal(
      patch.replace(/[0-9a-f]{40}/g, 'ID'),
      'diff --git a/f b/f\nindex ID..ID 100644\n--- a/f\n+++ b/f\n' +
        '@@ -2,4 +2,4 @@\n 2\n 3\n 4\n-5\n\\ No newline at end of file\n+x\n',
    );
  });

  it('writes nothing for an unchanged file', () => {
    assert.equal(formatPatch('f', file('a'), file('a')).length, 0);
  });

  it('is applied by git to text of every kind', () => {
    assertGitApplies([
      ['crlf', file('a\r\nb\r\n'), file('a\r\nc\r\n')],
      ['cr', file('a\rb\r'), file('a\rc\r')],
      ['legacy', file('caf\xe9\n1\n'), file('caf\xe9\n\x95\\\n')],
      ['unfinished', file('a\nb'), file('x\nb')],
      ['hunks', file(numbered(99, String)), file(numbered(99, (n) => (n % 30 < 9 && n % 2 ? '-- x' : String(n))))],
      ['in/new', undefined, file('a\n')],
      ['gone', file('a\n'), undefined],
    ]);
  });

  it('is applied by git to empty files', () => {
    assertGitApplies([
      ['new', undefined, file('')],
      ['gone', file(''), undefined],
      ['emptied', file('a\n'), file('')],
      ['filled', file(''), file('a')],
    ]);
  });

  it('is applied by git to modes and links', () => {
    assertGitApplies([
      ['mode', file('a\n'), script('a\n')],
      ['mode and text', script('a\n'), file('b\n')],
      ['new-link', undefined, link('mode')],
      ['moved-link', link('a'), link('b')],
      ['now-link', file('a'), link('a')],
      ['now-file', link('a'), script('b\n')],
    ]);
  });

  it('is applied by git to odd names', () => {
    const names = ['a b', ' edge ', 'say "hi"', 'back\\slash', 'tab\there', 'new\nline', '日本 語', '-dash', 'a b/c d'];
    assertGitApplies(names.map((name) => [`${name}.x`, file('a\n'), file('b\n')]));
    assertGitApplies(names.slice(1).map((name) => [name, undefined, file('')]));
  });

  it('is applied by git to binary and UTF-16 files', () => {
    assertGitApplies([
      ['new', undefined, file(BINARY)],
      ['gone', file(BINARY), undefined],
      ['was-text', file('a\n'), file(Buffer.concat([BINARY, raw(numbered(500, String))]))],
      ['wide', file(encoded('\uFEFFa\n', 'utf16le')), file(encoded('\uFEFFb\n', 'utf16le'))],
    ]);
  });

  it('is applied by git to any bytes', () => {
    const samples = fc.sample(files(2), seeded(200));
    assertGitApplies(samples.map(({ versions }, index) => [`f${index}`, file(versions[0]!), file(versions[1]!)]));
  });
});
