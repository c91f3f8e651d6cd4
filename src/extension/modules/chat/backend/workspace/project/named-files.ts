import { join } from 'node:path';
import { initialState } from '../../model/run-state';
import { listFolder } from '../../storage/registry/files';
import { childOf, foldName } from '../../vfs/paths';
import { VirtualFs } from '../../vfs/virtual-fs';
import type { Services } from '../services';

/** A file that people call by name: a template or a workflow. */
export interface NamedFile {
  readonly name: string;
  /** A workspace path. */
  readonly path: string;
}

/** The files of one root that have the same name. */
export type Namesakes = readonly [NamedFile, ...NamedFile[]];

/** The files in each root's `folder` whose name `pattern` captures, by folded name. An earlier root's hide a later one's. */
export async function findNamedFiles(
  { location }: Services,
  folder: string,
  pattern: RegExp,
): Promise<Map<string, Namesakes>> {
  const found = new Map<string, Namesakes>();
  for (const root of location.roots) {
    const taken = new Set(found.keys());
    for (const entry of (await listFolder(join(root.folder, folder))).sort()) {
      const name = pattern.exec(entry)?.[1];
      if (name === undefined || taken.has(foldName(name))) continue;
      const file = { name, path: childOf(root.name, `${folder}/${entry}`) };
      const namesakes = found.get(foldName(name));
      found.set(foldName(name), namesakes ? [...namesakes, file] : [file]);
    }
  }
  return found;
}

/** Reads text that goes to the model, so it passes the guards of the agent's own reads, with nothing staged. */
export async function readUsersFile({ staging }: Services, path: string): Promise<string> {
  return (await new VirtualFs(await staging.open(initialState)).read(path)).text;
}
