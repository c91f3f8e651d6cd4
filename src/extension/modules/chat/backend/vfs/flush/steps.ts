/* The steps of a flush, one for each path: which are needed, and how far each has come on the disk. */
import { isLeaf, sameContent, sameData, type Content, type FlushStep } from '../../events/files';
import { patiently } from '../../system/files';
import type { Contents } from '../contents';
import type { Disk, DiskReading } from '../disk';
import { ancestorsOf, byPath, childOf } from '../paths';

/** A path that cannot be written, and why, as a clause. */
export interface Obstacle {
  readonly path: string;
  readonly why: string;
}

/** Completes the wanted changes with the folders that they need, and finds what stands in their way. */
export function planSteps(wanted: readonly FlushStep[], disk: Disk): { steps: FlushStep[]; obstacles: Obstacle[] } {
  const steps = new Map(wanted.map((step) => [step.path, step]));
  const obstacles: Obstacle[] = [];

  for (const { path } of wanted.filter((step) => step.after !== null)) {
    for (const above of ancestorsOf(path)) {
      const step = steps.get(above);
      const kind = step ? step.after?.kind : disk.kindOf(above);
      if (kind === 'folder') break;
      if (kind) obstacles.push({ path, why: `${above} is no longer a folder` });
      else if (!disk.roots.split(above)?.inner) obstacles.push({ path, why: `the root ${above} is missing` });
      else steps.set(above, { path: above, before: step?.before ?? null, after: { kind: 'folder' }, implied: true });
    }
  }

  // Deepest first, since a folder that stays keeps the one above it too.
  for (const step of [...steps.values()].sort(byPath).reverse()) {
    const { path, before, after } = step;
    if (sameContent(before, after)) steps.delete(path);
    else if (isFolder(before)) {
      const kept = [...disk.children(path).keys()].find((name) => steps.get(childOf(path, name))?.after !== null);
      if (kept === undefined) continue;
      if (isLeaf(after)) obstacles.push({ path, why: `that folder holds ${kept}, which is not staged for deletion` });
      else steps.delete(path);
    } else if (before?.kind === 'file' && after?.kind === 'file' && disk.isReadOnly(path)) {
      // A rename could replace it all the same, but somebody marked it so on purpose.
      obstacles.push({ path, why: 'it is read-only' });
    }
  }
  return { steps: [...steps.values()].sort(byPath), obstacles };
}

/** How far a path has come. `between` is a state that only this step can have left; `other` is somebody else's work. */
export type StepState = 'before' | 'between' | 'after' | 'other';

/** Looks at the disk to see how far a step has come. */
export async function stepStateOf(step: FlushStep, disk: Disk, contents: Contents): Promise<StepState> {
  const reading = await patiently(() => readUnlessOpen(disk, step.path));
  if ('unreadable' in reading) return 'other';
  const { content, bytes } = reading;
  // Some file systems do not keep modes, so a mode counts only where it is all that the step changes.
  const same = sameData(step.before, step.after) ? sameContent : sameData;
  if (same(content, step.before)) return 'before';
  if (same(content, step.after)) return 'after';
  if (content === null) return isReshaped(step) ? 'between' : 'other';
  if (!bytes || !isInPlace(step)) return 'other';
  return isTorn(bytes, await contents.bytes(step.before), await contents.bytes(step.after)) ? 'between' : 'other';
}

/** A file that another program has open may hold anything, so it must not pass for somebody else's work. */
function readUnlessOpen(disk: Disk, path: string): DiskReading {
  const reading = disk.read(path);
  if (!('isOpenElsewhere' in reading)) return reading;
  throw Object.assign(new Error(`${path} ${reading.unreadable}`), { code: 'EBUSY' });
}

/** The step that takes `step` back. */
export function inverseOf({ path, before, after, rightsBefore, rightsAfter, inPlace }: FlushStep): FlushStep {
  return { path, before: after, after: before, rightsBefore: rightsAfter, rightsAfter: rightsBefore, inPlace };
}

/** Tells whether a step writes into the existing file, because a new one would lack its other names or its rights. */
export function isInPlace({ before, after, inPlace }: FlushStep): boolean {
  if (before?.kind !== 'file' || after?.kind !== 'file') return false;
  return inPlace === true || (before.inode !== undefined && before.inode === after.inode);
}

/** Tells whether a step must empty its path first, because no rename turns a file into a folder or back. */
export function isReshaped({ before, after }: FlushStep): boolean {
  return before !== null && after !== null && isFolder(before) !== isFolder(after);
}

/** Every folder in which the steps change a name or may put a temporary file. */
export function foldersAround(steps: readonly FlushStep[]): string[] {
  return [...new Set(['', ...steps.flatMap(({ path }) => ancestorsOf(path))])];
}

/** Tells whether a content is a folder. */
export function isFolder(content: Content): boolean {
  return content?.kind === 'folder';
}

/** A write in place that was cut short leaves each byte old or new, or zero where the file had grown without it. */
function isTorn(found: Uint8Array, one: Uint8Array, other: Uint8Array): boolean {
  const [shorter, longer] = [Math.min(one.length, other.length), Math.max(one.length, other.length)];
  if (found.length < shorter || found.length > longer) return false;
  return found.every((byte, at) => byte === one[at] || byte === other[at] || (byte === 0 && at >= shorter));
}
