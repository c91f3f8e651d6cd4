/*
 * A rename puts a new file at a path, and that file has none of the old one's rights. So a flush stores the rights with
 * its steps, and gives them to each file that it makes in another's place. Where it cannot read them or could not give
 * them, it edits the file in place, which keeps them all.
 *
 * The rights include extended attributes, which on Linux hold the ACLs. Node has no call for those, and getfattr is
 * seldom installed. GNU tar is: it carries them as the records of a pax header, and reads any number of files in one run.
 */
import { execFile } from 'node:child_process';
import { basename, dirname } from 'node:path';
import type { AccessRights, Content, FlushStep } from '../../events/files';
import { fileHashOf } from '../contents';
import type { Disk } from '../disk';
import { foldersAround, inverseOf } from './steps';

/** A file's attributes: each name with its value in base64. */
type Attributes = Readonly<AccessRights['attributes']>;

const ACL = 'system.posix_acl_access';
const INHERITED_ACL = 'system.posix_acl_default';
/** An ACL that says no more than a mode of 0700. Setting it removes the entries that a new file inherits. */
const EMPTY_ACL = Buffer.from('02000000' + '01000700ffffffff' + '04000000ffffffff' + '20000000ffffffff', 'hex');

const BLOCK = 512;
const RECORD_PREFIX = 'SCHILY.xattr.';
const EVERY_ATTRIBUTE = ['--xattrs', '--xattrs-include=*'];
/** These depend on a file's bytes, so the system drops or renews them at a write. */
const TIED_TO_CONTENT = ['security.capability', 'security.ima', 'security.evm'];

/** The steps with the rights that each path has and is to have. `earlier` gives the session's past steps, oldest first. */
export async function withAccessRights(
  steps: readonly FlushStep[],
  disk: Disk,
  earlier: () => Promise<FlushStep[]>,
): Promise<FlushStep[]> {
  const present = await readRights(steps, disk);
  const removals = steps.some(isReturn) ? (await earlier()).filter(isRemoval) : [];
  const removed = new Map(removals.map(({ path, rightsBefore }) => [path, rightsBefore]));
  const leaving = new Map(steps.filter(isRemoval).map(({ path, before }) => [fileHashOf(before), present?.get(path)]));

  /** The rights of the first that exists: the file moved here, the present one, an earlier one, or a removed copy. */
  const rightsFor = (step: FlushStep): AccessRights | undefined => {
    const { path, before, after, movedFrom } = step;
    const moved = movedFrom === undefined ? undefined : (present?.get(movedFrom) ?? removed.get(movedFrom));
    if (after?.kind === 'file' && before?.kind === 'file') return moved ?? present?.get(path);
    if (!isReturn(step)) return undefined;
    return moved ?? removed.get(path) ?? (after?.kind === 'file' ? leaving.get(after.hash) : undefined);
  };

  return steps.map((step) => {
    const rightsBefore = present?.get(step.path);
    if (isPlainEdit(step) && !canGive(rightsBefore)) return { ...step, inPlace: true };
    return { ...step, rightsBefore, rightsAfter: rightsFor(step) };
  });
}

/** By path, for every file and folder that the steps replace, remove or move. Undefined if they cannot be read. */
async function readRights(steps: readonly FlushStep[], disk: Disk): Promise<Map<string, AccessRights> | undefined> {
  const named = new Set([
    ...foldersAround(steps),
    ...steps.flatMap(({ path, movedFrom }) => [path, movedFrom ?? path]),
  ]);
  const found = [...named].flatMap((path) => {
    const stats = disk.stat(path);
    return stats?.isFile() || stats?.isDirectory() ? [{ path, stats }] : [];
  });
  const all = await readAttributes(found.map(({ path }) => disk.roots.fileOf(path)));
  if (!all) return undefined;
  const inherits = all.some((attributes) => has(attributes, INHERITED_ACL));
  return new Map(
    found.map(({ path, stats }, index) => {
      const attributes = [...(all[index] ?? [])];
      if (inherits && !has(attributes, ACL)) attributes.push([ACL, EMPTY_ACL.toString('base64')]);
      return [path, { owner: Number(stats.uid), group: Number(stats.gid), attributes }];
    }),
  );
}

/** Only root may give a file away, or to a group that it does not belong to. */
function canGive(rights: AccessRights | undefined): boolean {
  if (!rights) return false;
  const user = process.getuid?.();
  return user === 0 || (rights.owner === user && process.getgroups?.().includes(rights.group) === true);
}

/** A file with other names is written in place already, or is meant to be parted from them. */
function isPlainEdit({ before, after, movedFrom }: FlushStep): boolean {
  if (before?.kind !== 'file' || after?.kind !== 'file') return false;
  return movedFrom === undefined && before.inode === undefined && after.inode === undefined;
}

function isRemoval({ before, after }: FlushStep): boolean {
  return hasMode(before) && before?.kind !== after?.kind;
}

/** Tells whether a step puts at its path a file or folder that has existed before, there or elsewhere. */
function isReturn(step: FlushStep): boolean {
  return isRemoval(inverseOf(step));
}

/** What is new has no mode yet, and no rights to keep. */
function hasMode(content: Content): boolean {
  return content !== null && content.kind !== 'link' && content.mode !== undefined;
}

function has(attributes: Attributes, wanted: string): boolean {
  return attributes.some(([name]) => name === wanted);
}

/** The attributes of each of these files and folders; undefined where this system cannot tell. */
async function readAttributes(files: readonly string[]): Promise<Attributes[] | undefined> {
  if (process.platform !== 'linux') return undefined;
  const options = ['--create', '--format=pax', '--absolute-names', '--no-recursion', '--hard-dereference'];
  const { output } = await tar([...options, '--null', '--files-from=-'], Buffer.from(files.join('\0')));
  const members: Attributes[] = [];
  let attributes: Attributes = [];
  for (let at = 0; output[at];) {
    const size = parseInt(output.toString('latin1', at + 124, at + 136), 8);
    const isPaxHeader = output.toString('latin1', at + 156, at + 157) === 'x';
    if (!isPaxHeader) members.push(attributes);
    attributes = isPaxHeader ? parseRecords(output.subarray(at + BLOCK, at + BLOCK + size)) : [];
    at += BLOCK + padded(size);
  }
  return members.length === files.length ? members : undefined;
}

/** Makes an empty file or folder that has these attributes. It is private unless an ACL among them opens it. */
export async function createWithAttributes(
  file: string,
  kind: 'file' | 'folder',
  attributes: Attributes,
): Promise<void> {
  // An ACL may take away the right to set the others.
  const ordered = attributes.toSorted(([a], [b]) => Number(a.startsWith('system.')) - Number(b.startsWith('system.')));
  const records = Buffer.concat([
    record('path', Buffer.from(basename(file))),
    ...ordered.map(([name, value]) => record(RECORD_PREFIX + name, Buffer.from(value, 'base64'))),
  ]);
  const archive = Buffer.concat([
    header('x', records.length),
    Buffer.concat([records], padded(records.length)),
    header(kind === 'file' ? '0' : '5', 0),
    Buffer.alloc(2 * BLOCK),
  ]);
  const options = ['--extract', '--keep-old-files', '--touch', '--no-same-owner', '--no-same-permissions'];
  const { complaint } = await tar(options, archive, dirname(file));
  if (complaint) throw new Error(`its ACL or extended attributes could not be set (${complaint.split('\n')[0] ?? ''})`);
}

/** tar only warns of an attribute that it cannot set, so anything on its standard error is a complaint. */
function tar(options: readonly string[], input: Buffer, cwd = '/'): Promise<{ output: Buffer; complaint: string }> {
  const settings = { cwd, env: { PATH: process.env.PATH }, encoding: 'buffer', maxBuffer: Infinity } as const;
  return new Promise((resolve) => {
    const child = execFile('tar', [...EVERY_ATTRIBUTE, '--file=-', ...options], settings, (error, output, errors) => {
      resolve({ output, complaint: errors.toString() || (error?.message ?? '') });
    });
    // If tar stops reading, its exit says why.
    child.stdin?.on('error', () => undefined).end(input);
  });
}

/** A record is `LENGTH KEY=VALUE\n`, and its length counts all of it. */
function parseRecords(records: Buffer): Attributes {
  const attributes: [string, string][] = [];
  for (let at = 0; at < records.length;) {
    const [space, equals] = [records.indexOf(' ', at), records.indexOf('=', at)];
    const key = records.toString('latin1', space + 1, equals);
    const name = key.slice(RECORD_PREFIX.length);
    at += Number(records.toString('latin1', at, space));
    if (key.startsWith(RECORD_PREFIX) && !TIED_TO_CONTENT.includes(name)) {
      attributes.push([name, records.toString('base64', equals + 1, at - 1)]);
    }
  }
  return attributes;
}

function record(key: string, value: Buffer): Buffer {
  const rest = key.length + value.length + ' =\n'.length;
  const length = rest + String(rest + String(rest).length).length;
  return Buffer.concat([Buffer.from(`${length} ${key}=`, 'latin1'), value, Buffer.from('\n')]);
}

/** A ustar header. The member's real name is in the pax header before it. */
function header(type: 'x' | '0' | '5', size: number): Buffer {
  const block = Buffer.alloc(BLOCK);
  block.write('member', 0);
  block.write('0000700', 100);
  block.write(size.toString(8).padStart(11, '0'), 124);
  block.write(`${' '.repeat(8)}${type}`, 148);
  block.write('ustar\u000000', 257);
  const checksum = block.reduce((sum, byte) => sum + byte, 0);
  block.write(`${checksum.toString(8).padStart(6, '0')}\0`, 148);
  return block;
}

function padded(size: number): number {
  return Math.ceil(size / BLOCK) * BLOCK;
}
