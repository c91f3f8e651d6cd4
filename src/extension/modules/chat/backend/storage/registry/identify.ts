import path from 'node:path';
import { GreenroomError } from '../../model/errors';
import { findHolder, guessProject, layoutOfFolder, projectFolders, type Identified } from './enclosing';
import { statOf } from './files';
import type { KnownWorkspace, WorkspaceLayout, TrackedRoot } from './known-workspace';
import { trackPath, realPathOf, workspaceFileEnding, type TrackedPath } from './place';
import { recognise } from './recognise';
import { readWorkspaceFile } from './workspace-file';
import type { WorkspaceQuery } from './workspace-query';

type Folders = readonly { readonly name: string; readonly path: string }[];

/** Works out which workspace `query` means. It changes nothing. */
export async function identify(workspaces: readonly KnownWorkspace[], query: WorkspaceQuery): Promise<Identified> {
  const recognised = async (layout: WorkspaceLayout): Promise<Identified> => ({
    layout,
    known: await recognise(workspaces, layout),
  });
  if (query.kind === 'window') return recognised(await layoutOfWindow(query.folders, query.workspaceFile));
  if (query.path.endsWith(workspaceFileEnding) && (await statOf(query.path))?.isFile()) {
    return recognised(await layoutOfFile(query.path, await readWorkspaceFile(query.path)));
  }

  const folder = await existingFolder(query.path);
  const holder = await findHolder(workspaces, query.kind === 'at' ? [folder] : await projectFolders(folder));
  if (holder) return holder;
  return recognised(layoutOfFolder(query.kind === 'around' ? await guessProject(workspaces, folder) : folder));
}

async function layoutOfWindow(folders: Folders, file: string | undefined): Promise<WorkspaceLayout> {
  const [only] = folders;
  if (file === undefined && only && folders.length === 1) return layoutOfFolder(await existingFolder(only.path));
  return layoutOfFile(file ?? `untitled:${folders.map((folder) => folder.path).join()}`, folders);
}

async function layoutOfFile(file: string, folders: Folders): Promise<WorkspaceLayout> {
  const roots = new Map<string, TrackedRoot>();
  for (const { name, path: given } of folders) {
    const place = (await trackPath(given)) ?? { path: await realPathOf(given) };
    if (!roots.has(place.path)) roots.set(place.path, { ...place, name });
  }
  const [first, ...rest] = roots.values();
  if (!first) throw new GreenroomError('invalid', 'This workspace has no folder on this computer. Add or open one.');
  const place = path.isAbsolute(file) ? await trackPath(file) : undefined;
  return { file: place ?? { path: file }, roots: [first, ...rest] };
}

async function existingFolder(given: string): Promise<TrackedPath> {
  const place = await trackPath(given);
  if (!place) throw new GreenroomError('not-found', `There is no folder at ${given}. Check the path.`);
  if ((await statOf(given))?.isDirectory()) return place;
  throw new GreenroomError('invalid', `${given} is not a workspace. Give a folder or a ${workspaceFileEnding} file.`);
}
