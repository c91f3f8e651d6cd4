import { sameContent, sameData, type Content } from '../../model/content';
import type { FlushStep } from '../../model/flush-step';
import type { Contents } from '../contents';
import type { Disk } from '../disk';
import { ancestorsOf } from '../paths';

/** How far a path has come. `between` is a state that only this step can have left; `other` is somebody else's work. */
export type StepState = 'before' | 'between' | 'after' | 'other';

/** Looks at the disk to see how far a step has come. */
export async function stepStateOf(step: FlushStep, disk: Disk, contents: Contents): Promise<StepState> {
  const reading = disk.read(step.path);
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
