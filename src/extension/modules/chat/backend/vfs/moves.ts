import type { Content } from '../model/content';
import type { OverlayEntry } from '../model/overlay-entry';
import { heldIn } from './held';
import { reviseEntry, type FileScope } from './hunks';
import { mergeContents, type MergePreference } from './merge';

/** The two ends of a staged move: a path that is deleted, and the path that its content went to. */
export interface Move {
  readonly source: OverlayEntry;
  readonly destination: OverlayEntry;
}

/** The move that ends at `destination`, if its source is still staged as gone. */
export function moveTo(destination: OverlayEntry, entries: ReadonlyMap<string, OverlayEntry>): Move | undefined {
  const source = destination.movedFrom === undefined ? undefined : entries.get(destination.movedFrom);
  return source?.staged === null && destination.staged !== null ? { source, destination } : undefined;
}

/** The move with what the user has made of its source, `mine`, merged into its destination. Undefined if that collides. */
export async function mergeIntoMove(
  { source, destination }: Move,
  mine: Content,
  scope: FileScope,
  prefer?: MergePreference,
): Promise<Move | undefined> {
  if (mine?.kind !== 'file' || source.base?.kind !== 'file') return undefined;
  const base = source.held?.withoutAny ?? source.base;
  const merge = async (theirs: Content): ReturnType<typeof mergeContents> =>
    theirs === null ? { content: null } : mergeContents({ base, mine, theirs }, scope, prefer);
  const staged = await merge(destination.staged);
  const accepted = source.accepted === null ? await merge(destination.accepted) : { content: destination.accepted };
  if ('conflict' in staged || 'conflict' in accepted) return undefined;
  // An edit at the destination that the user's file has too must outlast that.
  const edit = { ...source, base, accepted: base, staged: destination.staged };
  const held = await heldIn(edit, { ...edit, base: mine, accepted: mine, staged: staged.content }, scope);
  return {
    source: await reviseEntry(
      { ...source, held },
      { base: mine, accepted: source.accepted && mine },
      { ...scope, path: source.path },
    ),
    destination: await reviseEntry(
      destination,
      { accepted: accepted.content, staged: staged.content },
      { ...scope, path: destination.path },
    ),
  };
}
