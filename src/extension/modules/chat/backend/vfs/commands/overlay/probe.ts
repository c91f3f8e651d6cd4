import fs from 'node:fs';
import { join } from 'node:path';
import { messageOf } from '../../../model/errors';
import type { Areas } from '../areas';
import { findProgram } from '../find-program';
import { namesIn } from '../folders';
import { Pace } from '../pace';
import { OverlayMount } from './overlay-mount';

/** The bubblewrap that can mount the areas, or why there is none. */
export type Probed = { readonly bwrap: string } | { readonly problem: string };

/** Tries all that a tree needs of the system, on the real areas, with its layers in the empty `folder`. */
export async function probeOverlay(folder: string, areas: Areas, env: NodeJS.ProcessEnv): Promise<Probed> {
  if (process.platform !== 'linux') return { problem: 'It works only on Linux.' };
  const bwrap = findProgram('bwrap', env, '/');
  if (bwrap === undefined) return { problem: 'There is no bwrap on the PATH.' };
  const mount = new OverlayMount(folder, areas, bwrap);
  try {
    await mount.reset(() => Promise.resolve(false), new Pace());
    const made = await mount.visit('write', (view) =>
      Promise.resolve(areas.folders.map((area) => tryWriting(view.locate(area)))),
    );
    const shown = await mount.visit('read', (view) => mount.changes(view, () => Promise.resolve(false)));
    return shown.length === made.flat().length ? { bwrap } : { problem: 'A trial mount lost what was written to it.' };
  } catch (error) {
    return { problem: messageOf(error) };
  }
}

/** Writes at the top and in a folder, which fails if that belongs to a user or a group that the mount cannot map. */
function tryWriting(mounted: string): string[] {
  const folder = namesIn(mounted).find((name) => fs.lstatSync(join(mounted, name)).isDirectory());
  const places = [mounted, ...(folder === undefined ? [] : [join(mounted, folder)])];
  return places.map((place) => fs.mkdtempSync(join(place, 'greenroom-probe-')));
}
