import { createHash } from 'node:crypto';
import { deflateSync } from 'node:zlib';
import { asBuffer } from '../events/blob';
import { diffSequences, itemsIn, sizeOf, type IndexRange, type SequenceChange } from './sequence-diff';
import { splitAfterLf } from './text-file';

/** One version of a file as git sees it. A symlink's bytes are its target. */
export interface PatchSide {
  readonly bytes: Uint8Array;
  readonly mode: '100644' | '100755' | '120000';
}

const CONTEXT_LINES = 3;
const BINARY_LINE_BYTES = 52;
const BASE_85 = '0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz!#$%&()*+-;<=>?@^_`{|}~';

/**
 * One file's part of a patch for `git apply`; empty if nothing changed. An absent side is undefined.
 * With `oldPath`, it is a rename, whose sides must both be files or both be links.
 */
export function formatPatch(
  path: string,
  before: PatchSide | undefined,
  after: PatchSide | undefined,
  oldPath = path,
): Uint8Array {
  // Git writes a change of type as a deletion and a creation.
  const changesType = before && after && (before.mode === '120000') !== (after.mode === '120000');
  const patch = changesType
    ? section(path, before, undefined) + section(path, undefined, after)
    : section(path, before, after, oldPath);
  // Latin-1 strings carry every byte through unchanged.
  return Buffer.from(patch, 'latin1');
}

function section(path: string, before: PatchSide | undefined, after: PatchSide | undefined, oldPath = path): string {
  const old = asBuffer(before?.bytes ?? new Uint8Array());
  const now = asBuffer(after?.bytes ?? new Uint8Array());
  const sameMode = before?.mode === after?.mode;
  if (sameMode && old.equals(now) && oldPath === path) return '';

  const [from, to] = [quote(`a/${oldPath}`), quote(`b/${path}`)];
  const rename = oldPath === path ? '' : `rename from ${quote(oldPath)}\nrename to ${quote(path)}\n`;
  const header = `diff --git ${from} ${to}\n${modeLines(before, after)}${rename}`;
  if (before && after && old.equals(now)) return header;
  const index = `index ${objectId(before)}..${objectId(after)}${before && sameMode ? ` ${before.mode}` : ''}\n`;
  if (old.equals(now)) return header + index;
  if (isBinary(old) || isBinary(now)) return `${header}${index}GIT binary patch\n${literal(now)}${literal(old)}`;

  const label = (name: string): string => (name.includes(' ') ? `${name}\t` : name);
  const names = `--- ${before ? label(from) : '/dev/null'}\n+++ ${after ? label(to) : '/dev/null'}\n`;
  return header + index + names + hunks(splitAfterLf(old.toString('latin1')), splitAfterLf(now.toString('latin1')));
}

function modeLines(before: PatchSide | undefined, after: PatchSide | undefined): string {
  if (before && after) return before.mode === after.mode ? '' : `old mode ${before.mode}\nnew mode ${after.mode}\n`;
  if (before) return `deleted file mode ${before.mode}\n`;
  return after ? `new file mode ${after.mode}\n` : '';
}

function quote(name: string): string {
  const raw = Buffer.from(name).toString('latin1');
  const escaped = raw
    .replace(/["\\]/g, '\\$&')
    .replace(/[^ -~]/g, (byte) => `\\${byte.charCodeAt(0).toString(8).padStart(3, '0')}`);
  return escaped === raw ? raw : `"${escaped}"`;
}

function objectId(side: PatchSide | undefined): string {
  if (!side) return '0'.repeat(40);
  return createHash('sha1').update(`blob ${side.bytes.length}\0`).update(side.bytes).digest('hex');
}

function isBinary(bytes: Buffer): boolean {
  return bytes.includes(0) || ['fffe', 'feff'].includes(bytes.toString('hex', 0, 2));
}

function hunks(before: readonly string[], after: readonly string[]): string {
  const groups: [SequenceChange, ...SequenceChange[]][] = [];
  for (const change of diffSequences(before, after)) {
    const group = groups.at(-1);
    if (group && change.before.start - (group.at(-1)?.before.end ?? 0) <= 2 * CONTEXT_LINES) group.push(change);
    else groups.push([change]);
  }
  return groups.map((group) => hunk(before, after, group)).join('');
}

function hunk(
  before: readonly string[],
  after: readonly string[],
  changes: readonly [SequenceChange, ...SequenceChange[]],
): string {
  const [first] = changes;
  const last = changes.at(-1) ?? first;
  const lead = Math.min(CONTEXT_LINES, first.before.start);
  const trail = Math.min(CONTEXT_LINES, before.length - last.before.end);
  const old = { start: first.before.start - lead, end: last.before.end + trail };
  const now = { start: first.after.start - lead, end: last.after.end + trail };

  let text = `@@ -${position(old)} +${position(now)} @@\n`;
  let at = old.start;
  for (const change of changes) {
    text += marked(' ', before.slice(at, change.before.start));
    text += marked('-', itemsIn(before, change.before)) + marked('+', itemsIn(after, change.after));
    at = change.before.end;
  }
  return text + marked(' ', before.slice(at, old.end));
}

function position(range: IndexRange): string {
  return `${sizeOf(range) === 0 ? range.start : range.start + 1},${sizeOf(range)}`;
}

function marked(mark: string, lines: readonly string[]): string {
  return lines.map((line) => mark + line + (line.endsWith('\n') ? '' : '\n\\ No newline at end of file\n')).join('');
}

function literal(bytes: Buffer): string {
  const packed = deflateSync(bytes);
  let text = `literal ${bytes.length}\n`;
  for (let at = 0; at < packed.length; at += BINARY_LINE_BYTES) {
    const line = packed.subarray(at, at + BINARY_LINE_BYTES);
    // A line starts with its length: A to Z for 1 to 26 bytes, a to z for 27 to 52.
    text += `${BASE_85.charAt(9 + line.length)}${base85(line)}\n`;
  }
  return `${text}\n`;
}

function base85(bytes: Buffer): string {
  const padded = Buffer.concat([bytes], Math.ceil(bytes.length / 4) * 4);
  const digits = Buffer.allocUnsafe((padded.length / 4) * 5);
  for (let group = 0; group < padded.length / 4; group++) {
    let value = padded.readUInt32BE(group * 4);
    for (let digit = 4; digit >= 0; digit--, value = Math.floor(value / 85)) {
      digits[group * 5 + digit] = BASE_85.charCodeAt(value % 85);
    }
  }
  return digits.toString('latin1');
}
