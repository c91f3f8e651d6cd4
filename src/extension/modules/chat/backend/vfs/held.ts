/*
 * The user's file may hold some of a session's changes for a while: on another branch, or after a flush that a restore
 * went back past. There is then nothing to review in those, but they are still the session's. So an entry that is merged
 * with such a file says what the file would be without them, and has them again once the file no longer does.
 */
import { sameContent, type Content } from '../model/content';
import type { HeldChanges, OverlayEntry } from '../model/overlay-entry';
import { reviseEntry, type FileScope } from './hunks';
import { mergeContents } from './merge';
import type { HunkDecision } from './ties';

/** What the user's file holds of `entry`, which became `merged` on top of it. */
export async function heldIn(
  entry: OverlayEntry,
  merged: OverlayEntry,
  scope: FileScope,
): Promise<HeldChanges | undefined> {
  const file = merged.base;
  // From the one staged content to the other lie the user's own changes, and none that the session has too.
  const withTheUsers = (content: Content): Promise<Content> =>
    apply(entry.staged, merged.staged, content, 'theirs', scope);
  const withoutAny = await withTheUsers(entry.base);
  if (sameContent(withoutAny, file) && sameContent(entry.base, entry.accepted)) return undefined;
  const withoutPending = await apply(merged.accepted, await withTheUsers(entry.accepted), file, 'mine', scope);
  return unlessEmpty({ file, withoutAny, withoutPending });
}

/** `entry` on a base that lacks the held changes. Lines that have been staged anew since are left as they are. */
export async function withHeldChanges(entry: OverlayEntry, scope: FileScope): Promise<OverlayEntry> {
  const { held, staged } = entry;
  if (!held) return entry;
  const takeOut = async (without: Content, from: Content): Promise<Content> =>
    apply(staged, await apply(held.file, without, staged, 'mine', scope), from, 'mine', scope);
  const [base, accepted] = [
    await takeOut(held.withoutAny, entry.base),
    await takeOut(held.withoutPending, entry.accepted),
  ];
  return reviseEntry({ ...entry, held: undefined }, { base, accepted }, scope);
}

/** What is held once the pending part of it is decided. */
export async function heldAfter(
  decision: HunkDecision,
  held: HeldChanges,
  scope: FileScope,
): Promise<HeldChanges | undefined> {
  const { file, withoutPending } = held;
  const withoutAny =
    decision === 'accept' ? held.withoutAny : await apply(withoutPending, held.withoutAny, file, 'mine', scope);
  return unlessEmpty({ file, withoutAny, withoutPending: file });
}

/** A flush did not write what is held, so that stays, and is pending. What an earlier flush wrote is done with. */
export function heldAfterFlush({ held, flushed }: OverlayEntry): HeldChanges | undefined {
  return held && !flushed ? { ...held, withoutPending: held.withoutAny } : undefined;
}

function unlessEmpty(held: HeldChanges): HeldChanges | undefined {
  return sameContent(held.withoutAny, held.file) && sameContent(held.withoutPending, held.file) ? undefined : held;
}

/** Makes in `target` the change that leads `from` one content `to` another. Where they collide, `mine` is the target. */
async function apply(
  from: Content,
  to: Content,
  target: Content,
  prefer: 'mine' | 'theirs',
  scope: FileScope,
): Promise<Content> {
  const merged = await mergeContents({ base: from, mine: target, theirs: to }, scope, prefer);
  return 'content' in merged ? merged.content : target;
}
