import type { Hunk, OverlayEntry } from '../model/overlay-entry';
import type { RebasedEntry } from '../vfs/overlay';
import type { HunkView, StagedFileView } from './views';

/** An entry as lists show it. */
export function stagedFileView(
  { entry, conflict }: RebasedEntry,
  alsoStagedBy: StagedFileView['alsoStagedBy'],
): StagedFileView {
  const { path, base, accepted, staged, movedFrom } = entry;
  const hunks = [
    ...entry.acceptedHunks.map((hunk) => hunkView(hunk, 'accepted')),
    ...entry.pendingHunks.map((hunk) => hunkView(hunk, 'pending')),
  ];
  const sum = (side: 'added' | 'removed'): number => hunks.reduce((total, hunk) => total + hunk[side], 0);
  return {
    path,
    change: changeOf(entry),
    kind: (staged ?? accepted ?? base)?.kind ?? 'file',
    added: sum('added'),
    removed: sum('removed'),
    hunks: hunks.sort((a, b) => a.line - b.line),
    movedFrom,
    conflict,
    alsoStagedBy,
  };
}

/** A hunk as lists show it. */
export function hunkView({ id, before, after }: Hunk, state: HunkView['state']): HunkView {
  return {
    id,
    state,
    line: (state === 'pending' ? before : after).line + 1,
    added: after.lines,
    removed: before.lines,
  };
}

function changeOf({ base, staged }: OverlayEntry): StagedFileView['change'] {
  if (staged === null) return 'deleted';
  return base === null ? 'added' : 'modified';
}
