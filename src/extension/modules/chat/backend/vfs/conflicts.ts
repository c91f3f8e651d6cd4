import { deflateSync, inflateSync } from 'node:zlib';
import { GreenroomError } from '../../../../../shared/errors';
import { unchangedEntry, type Content, type OverlayEntry } from '../events/files';
import { hasConflictMarkers } from '../text/merge';
import { rewriteText } from '../text/rewrite';
import { decodeText } from '../text/text-file';
import { fitsText, reviseEntry } from './hunks';
import type { Overlay } from './overlay';
import { mergeContents, rebaseEntry } from './rebase';

/** How to end a conflict: keep one side's lines where they collide, or use text merged by hand from a `revision`. */
export type Resolution = { readonly keep: 'mine' | 'agent' } | { readonly text: string; readonly revision?: string };

/** The user's and the agent's versions of a file in one, with markers around what collides. */
export async function markedMerge(overlay: Overlay, path: string): Promise<Content> {
  const { entry } = await overlay.get(path);
  const sides = { base: entry.base, mine: await overlay.requireUserContent(path), theirs: entry.staged };
  const merged = await mergeContents(sides, await overlay.scopeOf(path), 'markers');
  // Where one side deleted the file, the other side's text is all that there is to work from.
  return ('content' in merged ? merged.content : null) ?? sides.mine;
}

/** Names a marked merge. It holds all of it, since no store does, and a merge by hand may outlast this process. */
export function revisionOfMerge(marked: Uint8Array): string {
  return deflateSync(marked).toString('base64');
}

function bytesOfRevision(revision: string): Uint8Array {
  try {
    return inflateSync(Buffer.from(revision, 'base64'));
  } catch (cause) {
    throw new GreenroomError('invalid', 'That is no revision of a conflict. Open the merge again.', { cause });
  }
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
      ? await mergedByHand(overlay, entry, resolution)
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

/** What the user has typed in their file since the `revision` is kept. Every way in which the result differs from that file is pending. */
async function mergedByHand(
  overlay: Overlay,
  entry: OverlayEntry,
  { text, revision }: { readonly text: string; readonly revision?: string },
): Promise<OverlayEntry> {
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
  const opened = revision === undefined ? markedBytes : bytesOfRevision(revision);
  const typed = contents.file(rewriteText(opened, text, await overlay.files.rulesOf(path)), marked);
  const merged = await mergeContents({ base: contents.file(opened, marked), mine: marked, theirs: typed }, scope);
  if ('conflict' in merged) {
    throw new GreenroomError(
      'stale',
      `The lines of ${path} that you merged have changed again meanwhile. Nothing was resolved. Copy your text, and merge anew.`,
    );
  }
  return reviseEntry(entry, { base: mine, accepted: mine, staged: merged.content }, scope);
}
