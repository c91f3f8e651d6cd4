import { isLeaf, sameContent } from '../../model/content';
import type { FlushStep } from '../../model/flush-step';
import type { Disk } from '../disk';
import { ancestorsOf, byPath, childOf } from '../paths';
import { isFolder } from './step-state';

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
