import { sameContent } from '../model/content';
import { FOLDER, isClosed, stampOf, statsOf, walk, type Pace } from './folders';
import { contentOf } from './manifest';
import type { TreeParts } from './parts';
import { Roles } from './roles';
import { isTiedToItsPath } from './toolchains';
import { copyLeaf, type UpdateGoal } from './update';

/**
 * Gives a new tree the ignored files of another: what commands have installed and built there. It answers with the
 * times that those builds know the sources by.
 */
export async function inherit(heir: TreeParts, from: TreeParts, pace: Pace): Promise<UpdateGoal['builtAt']> {
  for await (const top of (await Roles.ofCopies(from)).ignored(pace)) {
    const [item, place] = [from.manifest.get(top), from.layout.locate(top)];
    if (item?.role === 'shared' || (statsOf(place)?.isDirectory() && (await heir.shares.suits(place, pace)))) {
      const lowers = item?.role === 'shared' ? from.shares.layersOf(top) : [place];
      heir.copies.makeFolder(heir.layout.locate(top));
      heir.manifest.set(top, { role: 'shared', real: item?.real, copy: FOLDER, lowers });
    } else if (heir.layout.isMounted || !isTiedToItsPath(place)) await copyAll(heir, from, top, pace);
  }
  return (file, content) => {
    const [item, stats] = [from.manifest.get(file), statsOf(from.layout.locate(file))];
    return item?.copy === stampOf(stats) && sameContent(contentOf(item?.given), content) ? stats?.mtimeMs : undefined;
  };
}

async function copyAll(heir: TreeParts, from: TreeParts, top: string, pace: Pace): Promise<void> {
  const start = from.layout.locate(top);
  for await (const { file: place, stats } of walk(start, pace)) {
    const file = top + place.slice(start.length);
    const item = from.manifest.get(file);
    if (item?.role === 'secret' || stampOf(stats) === undefined) continue;
    try {
      if (stats.isDirectory()) heir.copies.makeFolder(heir.layout.locate(file));
      else await copyLeaf(heir, file, place, stats, (text) => from.layout.toReal(text));
    } catch (error) {
      if (!isClosed(error)) throw error;
    }
    // With the record, the user's file takes over only if it has changed since the other tree was given it.
    if (item?.role === 'ignored')
      heir.manifest.set(file, { ...item, copy: stampOf(statsOf(heir.layout.locate(file))) });
  }
}
