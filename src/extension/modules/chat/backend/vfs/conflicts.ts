import type { Content } from '../model/content';
import { GreenroomError } from '../model/errors';
import { unchangedEntry, type OverlayEntry } from '../model/overlay-entry';
import { decodeText } from '../text/decode';
import { hasConflictMarkers } from '../text/merge';
import { rewriteText } from '../text/rewrite';
import { fitsText, reviseEntry } from './hunks';
import { mergeContents, rebaseEntry } from './merge';
import type { Overlay } from './overlay';

/** How to end a conflict: keep one side's lines where they collide, or use text merged by hand. */
export type Resolution = { readonly keep: 'mine' | 'agent' } | { readonly text: string };

/** The user's and the agent's versions of a file in one, with markers around what collides. */
export async function markedMerge(overlay: Overlay, path: string): Promise<Content> {
  const { entry } = await overlay.get(path);
  const sides = { base: entry.base, mine: await overlay.requireUserContent(path), theirs: entry.staged };
  const merged = await mergeContents(sides, await overlay.scopeOf(path), 'markers');
  // Where one side deleted the file, the other side's text is all that there is to work from.
  return ('content' in merged ? merged.content : null) ?? sides.mine;
}

/** Ends a conflict in the draft by putting the entry on top of the user's file. */
export async function resolveConflict(overlay: Overlay, path: string, resolution: Resolution): Promise<void> {
  const { entry, conflict } = await overlay.get(path);
  if (conflict === undefined)
    throw new GreenroomError('stale', `${path} is not in conflict. There is nothing to resolve.`);
  const followed = 'keep' in resolution && resolution.keep === 'agent' && (await overlay.followMove(path, 'theirs'));
  if (followed) return;
  overlay.put(
    'text' in resolution
      ? await mergedByHand(overlay, entry, resolution.text)
      : await keeping(overlay, entry, resolution.keep),
  );
}

async function keeping(overlay: Overlay, entry: OverlayEntry, side: 'mine' | 'agent'): Promise<OverlayEntry> {
  const { path } = entry;
  const mine = await overlay.baseFor(path);
  if ('unreadable' in mine) {
    if (side === 'mine') return unchangedEntry(path, null);
    throw new GreenroomError(
      'refused',
      `Can't keep the agent's ${path}: it ${mine.unreadable}. Put that right, or keep yours.`,
    );
  }
  const rebased = await rebaseEntry(
    entry,
    mine.content,
    await overlay.scopeOf(path),
    side === 'mine' ? 'mine' : 'theirs',
  );
  return 'entry' in rebased ? rebased.entry : entry;
}

/** The text may be older than the user's file, so every way in which it differs from that is left pending. */
async function mergedByHand(overlay: Overlay, entry: OverlayEntry, text: string): Promise<OverlayEntry> {
  const { path } = entry;
  const { contents } = overlay;
  if (hasConflictMarkers(text))
    throw new GreenroomError('invalid', `${path} still has conflict markers. Remove them, and try again.`);
  const mine = await overlay.requireUserContent(path);
  const marked = await markedMerge(overlay, path);
  const scope = await overlay.scopeOf(path);
  const markedBytes = await contents.bytes(marked);
  if (!fitsText(marked) || decodeText(markedBytes, scope.encoding) === undefined) {
    throw new GreenroomError('invalid', `${path} is not text, so it cannot be merged by hand. Keep one side.`);
  }
  const staged = contents.file(rewriteText(markedBytes, text, await overlay.files.rulesOf(path)), marked);
  return reviseEntry(entry, { base: mine, accepted: mine, staged }, scope);
}
