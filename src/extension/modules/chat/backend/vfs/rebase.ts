import { sameContent, sameData, type Content } from '../model/content';
import type { OverlayEntry } from '../model/overlay-entry';
import { heldIn, withHeldChanges } from './held';
import { reviseEntry, type FileScope } from './hunks';
import { mergeContents, type MergeConflict, type MergePreference } from './merge';

/** Tells whether `rebaseEntry` would change nothing: the user's file is the entry's base, and no mode is in play. */
export function isBasedOn({ base, accepted, staged }: OverlayEntry, mine: Content): boolean {
  const [first, ...others] = [mine, base, accepted, staged].filter((content) => content !== null);
  const modesAgree = first?.kind === 'file' && others.every((each) => each.kind === 'file' && each.mode === first.mode);
  const inodeOf = (content: Content): string | undefined => (content?.kind === 'file' ? content.inode : undefined);
  return modesAgree && sameData(mine, base) && inodeOf(mine) === inodeOf(base);
}

/** `entry` on top of what the user's file holds now. */
export async function rebaseEntry(
  given: OverlayEntry,
  base: Content,
  scope: FileScope,
  prefer?: MergePreference,
): Promise<{ entry: OverlayEntry } | MergeConflict> {
  const isSameFile = sameContent(base, given.base);
  const entry = isSameFile ? given : await withHeldChanges(given, scope);
  // A file that already holds the staged text is done with, even if the accepted text lies to one side of it.
  const goal = sameData(base, entry.staged) && !sameData(base, entry.base) ? entry.staged : entry.accepted;
  const accepted = await mergeContents({ base: entry.base, mine: base, theirs: goal }, scope, prefer);
  if ('conflict' in accepted) return accepted;
  const staged = await mergeContents({ base: goal, mine: accepted.content, theirs: entry.staged }, scope, prefer);
  if ('conflict' in staged) return staged;
  const merged = await reviseEntry(entry, { base, accepted: accepted.content, staged: staged.content }, scope);
  const held = isSameFile ? undefined : await heldIn(entry, merged, scope);
  return { entry: held ? { ...merged, held } : merged };
}
