import { setImmediate as yieldTurn } from 'node:timers/promises';
import { GreenroomError } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { parseGlob } from './globs';
import { IgnoreRules } from './ignore-rules';
import { foldName, isWithin, nameOf, parentOf } from './paths';
import { missingPath, type StagedTree, type TreeEntry } from './staged-tree';

/** Part of the staged tree. */
export interface Listing {
  readonly entries: readonly TreeEntry[];
  /** There were more than the limit. */
  readonly cut: boolean;
  /** The ignored files and folders that were passed over. */
  readonly ignored: readonly TreeEntry[];
}

/** A mistaken path is not worth the walk of a huge workspace. */
const ENTRIES_FOR_NAMESAKES = 5000;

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
  const ignored: TreeEntry[] = [];
  const shown = async (entry: TreeEntry): Promise<boolean> => {
    const isNamed = showsNamed && (isWithin(entry.path, named) || isWithin(named, entry.path));
    const isHidden = !isNamed && (await rules.hides(entry));
    if (isHidden) ignored.push(entry);
    return !isHidden;
  };

  const entries: TreeEntry[] = [];
  for await (const entry of glob ? tree.walk(folder, shown) : tree.children(folder)) {
    if (entry.kind === 'folder') await yieldTurn(undefined, { signal });
    if (!(glob ? glob.matches(entry.path, folder) : await shown(entry))) continue;
    if (entries.length === limits.listedPaths) return { entries, cut: true, ignored };
    entries.push(entry);
  }
  return { entries, cut: false, ignored };
}

/** The files that a missing path may have meant: those beside it with another extension, or else those of its name elsewhere. */
export async function namesakesOf(tree: StagedTree, path: string, signal: AbortSignal): Promise<string[]> {
  const stemOf = (each: string): string => foldName(nameOf(each)).replace(/(?<=.)\.[^.]*$/, '');
  const isAlike = (entry: TreeEntry): boolean => entry.kind === 'file' && stemOf(entry.path) === stemOf(path);
  const beside = tree.kindOf(parentOf(path)) === 'folder' ? tree.children(parentOf(path)).filter(isAlike) : [];
  if (beside.length > 0) return beside.map((entry) => entry.path);

  const rules = new IgnoreRules(tree);
  const found: string[] = [];
  let room = ENTRIES_FOR_NAMESAKES;
  for await (const entry of tree.walk('', async (each) => !(await rules.hides(each)))) {
    if (entry.kind === 'folder') await yieldTurn(undefined, { signal });
    if (entry.kind === 'file' && nameOf(entry.path) === nameOf(path)) found.push(entry.path);
    if (--room === 0) break;
  }
  return found;
}
