/* What a version of a session differs in from the user's saved files, and putting that into a tree. */
import fs from 'node:fs';
import { isLeaf, type Content } from '../../model/content';
import { GreenroomError } from '../../model/errors';
import { planFlush } from '../flush/plan';
import type { Overlay } from '../overlay';
import { ancestorsOf, byPath } from '../paths';
import { FolderWriter } from './folder-writer';
import type { KnownFiles } from './known-files';
import { makeLink } from './links';
import type { Pace } from './pace';
import type { View, Way } from './way';

/** `staged` is what the agent sees, and `accepted` is what a flush would leave. */
export type Version = 'staged' | 'accepted';

/** The paths at which `version` differs from the saved files, with what it holds there. */
export async function differencesOf(overlay: Overlay, version: Version): Promise<Map<string, Content>> {
  return version === 'staged' ? stagedDifferences(overlay) : acceptedDifferences(overlay);
}

async function stagedDifferences(overlay: Overlay): Promise<Map<string, Content>> {
  const contents = new Map<string, Content>();
  for (const path of overlay.files.unsavedPaths) {
    const reading = await overlay.userContent(path);
    if ('content' in reading) contents.set(path, reading.content);
  }
  for (const { entry } of await overlay.all()) {
    if (overlay.files.disk.roots.split(entry.path)) contents.set(entry.path, entry.staged);
  }
  for (const [path, content] of contents) {
    for (const above of content ? ancestorsOf(path) : [])
      if (contents.has(above)) contents.set(above, { kind: 'folder' });
  }
  return contents;
}

async function acceptedDifferences(overlay: Overlay): Promise<Map<string, Content>> {
  const { steps, conflicts, obstacles } = await planFlush(overlay);
  const [obstacle] = [...conflicts, ...obstacles];
  if (!obstacle) return new Map(steps.map(({ path, after }) => [path, after]));
  throw new GreenroomError(
    'refused',
    `Can't run a command on the accepted changes, because ${obstacle.path} can't be flushed: ${obstacle.why}. ` +
      'Resolve that first.',
  );
}

/** Writes `contents` into a tree that shows the saved files. Each file gets a new time, so that builds take it up. */
export async function place(
  contents: ReadonlyMap<string, Content>,
  { overlay, way, known, pace }: { overlay: Overlay; way: Way; known: KnownFiles; pace: Pace },
): Promise<void> {
  if (contents.size === 0) return;
  const all = [...contents].map(([path, content]) => ({ path, content })).sort(byPath);
  const { roots } = overlay.files.disk;
  const write = async (view: View): Promise<void> => {
    const writer = new FolderWriter(view.top);
    // Deletions come first, since where case is ignored a new name may be a deleted one's.
    for (const { path, content } of [...all.filter((each) => !each.content), ...all.filter((each) => each.content)]) {
      await pace.rest();
      const file = roots.fileOf(path);
      const copy = view.locate(file);
      known.contents.set(path, content);
      if (!content) await writer.remove(copy);
      else if (content.kind === 'folder') writer.makeFolder(copy);
      else await writer.makeRoom(copy);

      if (content?.kind === 'link') makeLink(copy, way.treeTarget(file, content.target), file);
      if (content?.kind !== 'file') continue;
      fs.writeFileSync(copy, fs.readFileSync(await known.keep(content, overlay.contents)), { flag: 'wx' });
      if (content.mode !== undefined) fs.chmodSync(copy, content.mode);
      known.contents.set(path, { ...content, mode: fs.lstatSync(copy).mode & 0o7777 });
    }
  };
  const files = all.map(({ path }) => roots.fileOf(path));
  await (all.every(({ content }) => isLeaf(content)) ? way.add(files, write) : way.visit('write', write));
}
