/*
 * A rename puts a new file at a path, and that file has none of the old one's rights. So a flush stores the rights with
 * its steps, and gives them to each file that it makes in another's place. Where it cannot read them or could not give
 * them, it edits the file in place, which keeps them all.
 */
import type { Content } from '../../model/content';
import type { AccessRights, FlushStep } from '../../model/flush-step';
import type { Disk } from '../disk';
import { readAttributes, type Attributes } from './extended-attributes';
import { foldersAround, inverseOf } from './step-state';

const ACL = 'system.posix_acl_access';
const INHERITED_ACL = 'system.posix_acl_default';
/** An ACL that says no more than a mode of 0700. Setting it removes the entries that a new file inherits. */
const EMPTY_ACL = Buffer.from('02000000' + '01000700ffffffff' + '04000000ffffffff' + '20000000ffffffff', 'hex');

/** The steps with the rights that each path has and is to have. `earlier` gives the session's past steps, oldest first. */
export async function withAccessRights(
  steps: readonly FlushStep[],
  disk: Disk,
  earlier: () => Promise<FlushStep[]>,
): Promise<FlushStep[]> {
  const present = await readRights(steps, disk);
  const removals = steps.some(isReturn) ? (await earlier()).filter(isRemoval) : [];
  const removed = new Map(removals.map(({ path, rightsBefore }) => [path, rightsBefore]));
  const leaving = new Map(steps.filter(isRemoval).map(({ path, before }) => [hashOf(before), present?.get(path)]));

  /** Those of the file that was moved here, that is here, that was here, or that leaves with the same bytes. */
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

function hashOf(content: Content): string | undefined {
  return content?.kind === 'file' ? content.hash : undefined;
}

/** What is new has no mode yet, and no rights to keep. */
function hasMode(content: Content): boolean {
  return content !== null && content.kind !== 'link' && content.mode !== undefined;
}

function has(attributes: Attributes, wanted: string): boolean {
  return attributes.some(([name]) => name === wanted);
}
