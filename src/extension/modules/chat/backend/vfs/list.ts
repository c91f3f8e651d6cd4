import { setImmediate as yieldTurn } from 'node:timers/promises';
import { GreenroomError } from '../model/errors';
import { limits } from '../model/limits';
import { globMatcher } from './glob';
import { IgnoreRules } from './ignore-rules';
import { resolvePath } from './resolve-path';
import type { StagedTree, TreeEntry } from './staged-tree';

/** Part of the staged tree. */
export interface Listing {
  readonly entries: readonly TreeEntry[];
  /** There were more than the limit. */
  readonly cut: boolean;
}

/** What a folder holds; with a glob, whatever matches it at any depth below. Ignored files are left out. */
export async function listTree(
  tree: StagedTree,
  given: string,
  glob: string | undefined,
  signal: AbortSignal,
): Promise<Listing> {
  const folder = await resolvePath(tree, given, { follow: true, write: false });
  const kind = tree.kindOf(folder);
  if (!kind) throw new GreenroomError('not-found', `There is no folder ${folder}.`);
  if (kind !== 'folder') throw new GreenroomError('invalid', `${folder} is a file, not a folder.`);

  const rules = new IgnoreRules(tree);
  // Whoever asks for an ignored folder by name wants to see what it holds.
  const showAll = await rules.ignores({ path: folder, kind });
  const shown = async (entry: TreeEntry): Promise<boolean> =>
    showAll || tree.overlay.entries.has(entry.path) || !(await rules.matches(entry));
  const matches = glob ? globMatcher(glob) : undefined;

  const entries: TreeEntry[] = [];
  for await (const entry of matches ? tree.walk(folder, shown) : tree.children(folder)) {
    if (entry.kind === 'folder') await yieldTurn(undefined, { signal });
    const inner = entry.path.slice(folder ? folder.length + 1 : 0);
    if (matches ? !matches(inner) && !matches(entry.path) : !(await shown(entry))) continue;
    if (entries.length === limits.listedPaths) return { entries, cut: true };
    entries.push(entry);
  }
  return { entries, cut: false };
}
