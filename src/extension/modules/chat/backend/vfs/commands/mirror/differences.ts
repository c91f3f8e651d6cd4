import type { Stats } from 'node:fs';
import { sep } from 'node:path';
import { namesIn, statsOf, unlock } from '../folders';
import type { Pace } from '../pace';
import { hasStamp } from '../stamps';
import type { Spot, SpotFilter } from '../way';
import { Inventory, isStamped, type Item } from './inventory';
import type { Places } from './places';
import type { Survey } from './survey';

/** A spot where a mirror is not as its inventory says. */
export interface Difference extends Spot {
  /** The inventory of its folder, unless that folder is new, and its name there. */
  readonly inventory?: Inventory;
  readonly name: string;
}

/** Finds what was done to a mirror, each folder before what it holds, leaving out the spots to `skip`. */
export async function findDifferences(
  places: Places,
  top: Inventory,
  survey: Survey,
  skip: SpotFilter,
  pace: Pace,
): Promise<Difference[]> {
  const found: Difference[] = [];

  const look = async (at: Omit<Difference, 'isFolder'>, stats: Stats | undefined): Promise<void> => {
    const item = at.inventory?.get(at.name);
    const inventory = item instanceof Inventory ? item : undefined;
    const isFolder = stats?.isDirectory() === true;
    const spot = { ...at, isFolder: stats ? isFolder : inventory !== undefined };
    if (await skip(spot)) return;
    if (!isFolder || !inventory) found.push(spot);
    if (isFolder) unlock(at.copy, stats);
    const unsure = isFolder && inventory ? survey.get(inventory) : undefined;
    const present = new Set(unsure ?? (isFolder ? namesIn(at.copy) : []));
    for (const name of unsure ?? new Set([...present, ...(inventory?.names() ?? [])])) {
      if (pace.isDue) await pace.rest();
      const copy = at.copy + sep + name;
      const inner = present.has(name) ? statsOf(copy) : undefined;
      if (!isUntouched(inventory?.get(name), inner))
        await look({ file: at.file + sep + name, copy, inventory, name }, inner);
    }
  };

  for (const area of places.areas.folders) {
    const copy = places.locate(area);
    await look({ file: area, copy, inventory: top, name: area }, statsOf(copy));
  }
  return found;
}

function isUntouched(item: Item | undefined, stats: Stats | undefined): boolean {
  if (!isStamped(item)) return false;
  return stats && item.copy ? hasStamp(stats, item.copy) : !stats && !item.copy;
}
