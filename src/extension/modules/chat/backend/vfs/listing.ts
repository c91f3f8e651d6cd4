import { setImmediate as yieldTurn } from 'node:timers/promises';
import { GreenroomError } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { parseGlob } from './globs';
import { IgnoreRules } from './ignore-rules';
import { isWithin } from './paths';
import { missingPath, type StagedTree, type TreeEntry } from './staged-tree';

/** Part of the staged tree. */
export interface Listing {
  readonly entries: readonly TreeEntry[];
  /** There were more than the limit. */
  readonly cut: boolean;
  readonly skippedIgnored: boolean;
}

/** What a folder holds; with a glob, whatever matches it at any depth below. Ignored files are left out, unless named. */
export async function listTree(
  tree: StagedTree,
  folder: string,
  givenGlob: string | undefined,
  signal: AbortSignal,
): Promise<Listing> {
  const kind = tree.kindOf(folder);
  if (!kind) throw missingPath(tree, 'folder', folder);
  if (kind !== 'folder') throw new GreenroomError('invalid', `${folder} is a file, not a folder.`);

  const rules = new IgnoreRules(tree);
  const glob = givenGlob ? parseGlob(givenGlob, tree.disk.roots) : undefined;
  // Whoever asks for an ignored folder by name wants to see what it holds.
  const named = (await rules.ignores({ path: folder, kind })) ? folder : (glob?.namedIn(folder) ?? folder);
  const showsNamed = await rules.ignores({ path: named, kind: tree.kindOf(named) ?? 'folder' });
  let skippedIgnored = false;
  const shown = async (entry: TreeEntry): Promise<boolean> => {
    const isNamed = showsNamed && (isWithin(entry.path, named) || isWithin(named, entry.path));
    const isHidden = !isNamed && (await rules.hides(entry));
    skippedIgnored ||= isHidden;
    return !isHidden;
  };

  const entries: TreeEntry[] = [];
  for await (const entry of glob ? tree.walk(folder, shown) : tree.children(folder)) {
    if (entry.kind === 'folder') await yieldTurn(undefined, { signal });
    if (!(glob ? glob.matches(entry.path, folder) : await shown(entry))) continue;
    if (entries.length === limits.listedPaths) return { entries, cut: true, skippedIgnored };
    entries.push(entry);
  }
  return { entries, cut: false, skippedIgnored };
}
