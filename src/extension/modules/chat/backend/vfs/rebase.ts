/*
 * Merging an entry of the overlay with the user's present file.
 *
 * A merge forgets nothing. The user's file may hold some of a session's changes for a while: on another branch, or after
 * a flush that a restore went back past. There is nothing to review in those, but they are still the session's. So the
 * entry records in `held` what the file would be without them, and has them again once the file does not.
 */
import {
  sameContent,
  sameData,
  type Content,
  type FileContent,
  type HeldChanges,
  type OverlayEntry,
} from '../events/files';
import { mergeText, type MergePreference } from '../text/merge';
import { fitsText, reviseEntry, type FileScope } from './hunks';

/** What the user did that cannot be merged, as a clause: "you changed lines 12–14". */
export interface MergeConflict {
  readonly conflict: string;
}

/** The two ends of a staged move: a path that is deleted, and the path that its content went to. */
export interface Move {
  readonly source: OverlayEntry;
  readonly destination: OverlayEntry;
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
  // A file that already holds the staged text needs no change, even if the accepted text differs from it.
  const goal = sameData(base, entry.staged) && !sameData(base, entry.base) ? entry.staged : entry.accepted;
  const accepted = await mergeContents({ base: entry.base, mine: base, theirs: goal }, scope, prefer);
  if ('conflict' in accepted) return accepted;
  const staged = await mergeContents({ base: goal, mine: accepted.content, theirs: entry.staged }, scope, prefer);
  if ('conflict' in staged) return staged;
  const merged = await reviseEntry(entry, { base, accepted: accepted.content, staged: staged.content }, scope);
  const held = isSameFile ? undefined : await heldIn(entry, merged, scope);
  return { entry: held ? { ...merged, held } : merged };
}

/** Tells whether `rebaseEntry` would change nothing: the user's file is the entry's base, and no mode is in play. */
export function isBasedOn({ base, accepted, staged }: OverlayEntry, mine: Content): boolean {
  const [first, ...others] = [mine, base, accepted, staged].filter((content) => content !== null);
  const modesAgree = first?.kind === 'file' && others.every((each) => each.kind === 'file' && each.mode === first.mode);
  const inodeOf = (content: Content): string | undefined => (content?.kind === 'file' ? content.inode : undefined);
  return modesAgree && sameData(mine, base) && inodeOf(mine) === inodeOf(base);
}

/** Merges what the user made of `base` with what Greenroom would make of it. */
export async function mergeContents(
  { base, mine, theirs }: Record<'base' | 'mine' | 'theirs', Content>,
  scope: FileScope,
  prefer?: MergePreference,
): Promise<{ content: Content } | MergeConflict> {
  const merged = await mergeData(base, mine, theirs, scope, prefer);
  if ('conflict' in merged) return prefer === undefined ? merged : { content: prefer === 'mine' ? mine : theirs };
  const { content } = merged;
  if (content?.kind !== 'file' || mine?.kind !== 'file' || theirs?.kind !== 'file') return merged;
  const pick = <Key extends 'mode' | 'inode'>(key: Key): FileContent[Key] =>
    (base?.kind === 'file' ? base[key] : undefined) === theirs[key] ? mine[key] : theirs[key];
  return { content: { ...content, mode: pick('mode') ?? mine.mode, inode: pick('inode') } };
}

async function mergeData(
  base: Content,
  mine: Content,
  theirs: Content,
  { contents, encoding }: FileScope,
  prefer?: MergePreference,
): Promise<{ content: Content } | MergeConflict> {
  if (sameData(base, theirs) || sameData(mine, theirs)) return { content: mine };
  if (sameData(base, mine)) return { content: theirs };
  const conflict = describeChange(base, mine);
  if (!fitsText(mine) || !fitsText(theirs) || (base !== null && !fitsText(base))) return { conflict };

  const merged = mergeText(await contents.bytes(base), await contents.bytes(mine), await contents.bytes(theirs), {
    encoding,
    prefer,
  });
  if ('bytes' in merged) return { content: contents.file(merged.bytes, mine) };
  return { conflict: base === null || merged.conflicts.length === 0 ? conflict : describeLines(merged.conflicts) };
}

function describeChange(base: Content, mine: Content): string {
  if (mine === null) return 'you deleted it';
  if (base === null) return `you created a ${mine.kind} there`;
  return base.kind === mine.kind ? 'you changed it' : `you replaced it with a ${mine.kind}`;
}

function describeLines(ranges: readonly { from: number; to: number }[]): string {
  const named = ranges.slice(0, 3).map(({ from, to }) => (to > from ? `${from}–${to}` : String(from)));
  const single = ranges.length === 1 && !named[0]?.includes('–');
  return `you changed ${single ? 'line' : 'lines'} ${named.join(', ')}${ranges.length > 3 ? ' and more' : ''}`;
}

/** What the user's file holds of `entry`, which became `merged` on top of it. */
async function heldIn(entry: OverlayEntry, merged: OverlayEntry, scope: FileScope): Promise<HeldChanges | undefined> {
  const file = merged.base;
  // The two staged contents differ by just those of the user's changes that the session does not have too.
  const withTheUsers = (content: Content): Promise<Content> =>
    replay(entry.staged, merged.staged, content, 'theirs', scope);
  const withoutAny = await withTheUsers(entry.base);
  if (sameContent(withoutAny, file) && sameContent(entry.base, entry.accepted)) return undefined;
  const withoutPending = await replay(merged.accepted, await withTheUsers(entry.accepted), file, 'mine', scope);
  return unlessEmpty({ file, withoutAny, withoutPending });
}

/** `entry` on a base that lacks the held changes. Lines that have been staged anew since are left as they are. */
async function withHeldChanges(entry: OverlayEntry, scope: FileScope): Promise<OverlayEntry> {
  const { held, staged } = entry;
  if (!held) return entry;
  const takeOut = async (without: Content, from: Content): Promise<Content> =>
    replay(staged, await replay(held.file, without, staged, 'mine', scope), from, 'mine', scope);
  const [base, accepted] = [
    await takeOut(held.withoutAny, entry.base),
    await takeOut(held.withoutPending, entry.accepted),
  ];
  return reviseEntry({ ...entry, held: undefined }, { base, accepted }, scope);
}

/** What is held once the pending part of it is decided. */
export async function heldAfter(
  decision: 'accept' | 'reject',
  held: HeldChanges,
  scope: FileScope,
): Promise<HeldChanges | undefined> {
  const { file, withoutPending } = held;
  const withoutAny =
    decision === 'accept' ? held.withoutAny : await replay(withoutPending, held.withoutAny, file, 'mine', scope);
  return unlessEmpty({ file, withoutAny, withoutPending: file });
}

/** A flush did not write what is held, so that stays, and is pending. What an earlier flush wrote is done with. */
export function heldAfterFlush({ held, flushed }: OverlayEntry): HeldChanges | undefined {
  return held && !flushed ? { ...held, withoutPending: held.withoutAny } : undefined;
}

function unlessEmpty(held: HeldChanges): HeldChanges | undefined {
  return sameContent(held.withoutAny, held.file) && sameContent(held.withoutPending, held.file) ? undefined : held;
}

/** Makes in `target` the change that turns `from` into `to`. Where they collide, `mine` is the target. */
async function replay(
  from: Content,
  to: Content,
  target: Content,
  prefer: 'mine' | 'theirs',
  scope: FileScope,
): Promise<Content> {
  const merged = await mergeContents({ base: from, mine: target, theirs: to }, scope, prefer);
  return 'content' in merged ? merged.content : target;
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
