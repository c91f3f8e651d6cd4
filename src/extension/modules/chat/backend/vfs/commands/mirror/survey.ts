/* A quick look at all folders side by side, which only ever spares a walk the ones that are as their inventory says. */
import { sep } from 'node:path';
import type { Pace } from '../pace';
import type { SpotFilter } from '../way';
import { checkFolders } from './check-threads';
import type { FolderCheck } from './folder-check';
import type { Inventory, Packed } from './inventory';
import type { Places } from './places';

/** The folders whose names and files are unchanged, each with those of its subfolders that a walk still has to enter. */
export type Survey = ReadonlyMap<Inventory, readonly string[]>;

/** A folder of the user's, its copy, and what is recorded of both. */
interface Folder {
  readonly file: string;
  readonly copy: string;
  readonly inventory: Inventory;
}

/** Surveys the user's files. Each folder is listed, since some network and cloud drives never change a folder's times. */
export async function surveyUserFiles(places: Places, top: Inventory, pace: Pace): Promise<Survey> {
  const folders = await foldersIn(places, top);
  const checks = folders.map(({ file, inventory, packed }) => checkOf(file, inventory, packed.names, packed.real));
  const verdicts = await checkFolders(checks, pace);
  return surveyOf(folders.filter((_, index) => verdicts[index]));
}

/** Surveys the copies, and names the user's folders whose copies are unchanged. Of `trusted` ones, only names are checked. */
export async function surveyCopies(
  places: Places,
  top: Inventory,
  { skip, trusted, pace }: { skip: SpotFilter; trusted?: ReadonlySet<string>; pace: Pace },
): Promise<{ survey: Survey; unchanged: string[] }> {
  const folders = await foldersIn(places, top, skip);
  const checks = folders.map(({ file, copy, inventory, packed }) => ({
    ...checkOf(copy, inventory, packed.names, trusted?.has(file) ? undefined : packed.copy),
    listed: inventory.listed,
  }));
  const verdicts = await checkFolders(checks, pace);
  for (const [index, { inventory }] of folders.entries()) {
    const verdict = verdicts[index];
    if (typeof verdict === 'object') inventory.listed = verdict;
  }
  const unchanged = folders.filter((_, index) => verdicts[index]);
  return { survey: surveyOf(unchanged), unchanged: unchanged.map(({ file }) => file) };
}

/** The folders that can be checked, each before those inside it. Asking `skip` about every one would cost more than that. */
async function foldersIn(places: Places, top: Inventory, skip?: SpotFilter): Promise<(Folder & { packed: Packed })[]> {
  const found: (Folder & { packed: Packed })[] = [];
  const waiting: Folder[] = [...top.folders].map(([file, inventory]) => ({
    file,
    copy: places.locate(file),
    inventory,
  }));
  for (const { file, copy, inventory } of waiting) {
    if (inventory.isOptional && (await skip?.({ file, copy, isFolder: true }))) continue;
    const packed = inventory.packed();
    if (packed) found.push({ file, copy, inventory, packed });
    for (const [name, inner] of inventory.folders) {
      waiting.push({ file: file + sep + name, copy: copy + sep + name, inventory: inner });
    }
  }
  return found;
}

function checkOf(folder: string, inventory: Inventory, names: string, stamps?: Float64Array): FolderCheck {
  return { folder, subfolders: [...inventory.folders.keys()], names, stamps };
}

function surveyOf(unchanged: readonly Folder[]): Survey {
  const survey = new Map<Inventory, string[]>();
  for (const { inventory } of unchanged.toReversed()) {
    const unsure = [...inventory.folders].filter(([, inner]) => survey.get(inner)?.length !== 0);
    survey.set(
      inventory,
      unsure.map(([name]) => name),
    );
  }
  return survey;
}
