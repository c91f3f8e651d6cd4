/* The versions of a session that a tree can show, each as its differences from the user's saved files. */
import { GreenroomError } from '../../../../../shared/errors';
import type { Content } from '../events/files';
import { planFlush } from '../vfs/flush/flush';
import type { Overlay } from '../vfs/overlay';
import { ancestorsOf, isWithin } from '../vfs/paths';
import { hasSecretName, holdsPrivateKey } from '../vfs/secrets';

/** The paths at which a version differs from the saved files, with what it holds there. */
export type TreeVersion = (overlay: Overlay) => Promise<Map<string, Content>>;

/** The user's saved files, with no change. */
export const savedVersion: TreeVersion = () => Promise.resolve(new Map<string, Content>());

/** What the agent sees: the staged changes, over the user's unsaved text. */
export const stagedVersion: TreeVersion = stagedWithout([]);

/** The same without the changes at and under some paths. */
export function stagedWithout(leftOut: readonly string[]): TreeVersion {
  return async (overlay) => {
    const contents = new Map<string, Content>();
    for (const path of overlay.files.unsavedPaths.filter((each) => !hasSecretName(each))) {
      const reading = await overlay.userContent(path);
      if ('content' in reading && !holdsPrivateKey(await overlay.contents.bytes(reading.content))) {
        contents.set(path, reading.content);
      }
    }
    for (const { entry } of await overlay.all()) {
      const isShown = overlay.files.disk.roots.split(entry.path) && !leftOut.some((path) => isWithin(entry.path, path));
      if (isShown) contents.set(entry.path, entry.staged);
    }
    return contents;
  };
}

/** What a flush would leave. */
export const acceptedVersion: TreeVersion = async (overlay) => {
  const { steps, conflicts, obstacles } = await planFlush(overlay);
  const [obstacle] = [...conflicts, ...obstacles];
  if (!obstacle) return new Map(steps.map(({ path, after }) => [path, after]));
  throw new GreenroomError(
    'refused',
    `Can't run a command on the accepted changes, because ${obstacle.path} can't be flushed: ${obstacle.why}. ` +
      'Resolve that first.',
  );
};

/** A version's differences by file, with the folders that they imply. */
export async function filesOf(version: TreeVersion, overlay: Overlay): Promise<Map<string, Content>> {
  const { roots } = overlay.files.disk;
  const contents = await version(overlay);
  for (const [path, content] of [...contents]) {
    for (const above of content ? ancestorsOf(path) : []) contents.set(above, { kind: 'folder' });
  }
  return new Map([...contents].map(([path, content]) => [roots.fileOf(path), content]));
}
