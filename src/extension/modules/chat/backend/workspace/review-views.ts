/* Turns entries of the overlay into what a review shows: the list of files, and each file's lines. */
import { sizeInWords } from '../../../../../shared/wording';
import {
  isUnchanged,
  sameData,
  sameMode,
  type Content,
  type Hunk,
  type LineSpan,
  type OverlayEntry,
} from '../events/files';
import type { SessionState } from '../events/session-state';
import { changedWords } from '../text/diff';
import { fitsText, textLinesOf, type FileScope } from '../vfs/hunks';
import type { Overlay, RebasedEntry } from '../vfs/overlay';
import type { HunkView, ReviewDocument, ReviewLine, StagedFileView } from './views';

/** What there is to review in a session. */
export async function changesIn(overlay: Overlay, state: SessionState): Promise<RebasedEntry[]> {
  return (await overlay.all()).flatMap((rebased) => toReview(rebased, state));
}

/** In an agent's session only its own changes are shown, as if what it inherited were on the disk. */
export function toReview({ entry, conflict }: RebasedEntry, { assignment }: SessionState): RebasedEntry[] {
  const shown = assignment ? { ...entry, base: entry.accepted, acceptedHunks: [] } : entry;
  return isUnchanged(shown) ? [] : [{ entry: shown, conflict }];
}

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
function hunkView({ id, before, after }: Hunk, state: HunkView['state']): HunkView {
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

/** Lays a staged file out for inline review. */
export async function reviewDocument({ entry, conflict }: RebasedEntry, scope: FileScope): Promise<ReviewDocument> {
  const [accepted, staged] = [await textLinesOf(entry.accepted, scope), await textLinesOf(entry.staged, scope)];
  const lines: ReviewLine[] = [];
  const hunks: ReviewDocument['hunks'][number][] = [];
  /** Where each line of the accepted text is in `lines`. */
  const rows: number[] = [];
  let newNumber = 0;

  const addOld = (line: Pick<ReviewLine, 'kind' | 'text' | 'words'>): void => {
    const numbers = {
      oldNumber: rows.push(lines.length),
      newNumber: line.kind === 'context' ? ++newNumber : undefined,
    };
    lines.push({ ...line, ...numbers });
  };
  const addContext = (until: number): void => {
    for (const text of accepted?.slice(rows.length, until) ?? []) addOld({ kind: 'context', text });
  };

  for (const hunk of entry.pendingHunks) {
    addContext(hunk.before.line);
    const start = lines.length;
    for (const text of hunk.whole ? notesOn(entry, accepted, staged) : []) lines.push({ kind: 'note', text });
    const [removed, added] =
      hunk.whole && sameData(entry.accepted, entry.staged)
        ? [[], []]
        : [within(accepted, hunk.before), within(staged, hunk.after)];
    const words = changedWords(removed, added);
    removed.forEach((text, index) => addOld({ kind: 'removed', text, words: words.removed[index] }));
    added.forEach((text, index) =>
      lines.push({ kind: 'added', text, newNumber: ++newNumber, words: words.added[index] }),
    );
    hunks.push({ ...hunkView(hunk, 'pending'), start, end: lines.length });
  }
  addContext(Infinity);
  if (lines.length === 0) lines.push({ kind: 'note', text: `Accepted: ${describeOutcome(entry.accepted)}` });

  for (const hunk of entry.acceptedHunks) {
    const rowOf = (line: number): number => rows[line] ?? lines.length;
    const { line, lines: count } = hunk.after;
    hunks.push({
      ...hunkView(hunk, 'accepted'),
      start: rowOf(line),
      end: count === 0 ? rowOf(line) : rowOf(line + count - 1) + 1,
    });
  }
  return { path: entry.path, lines, hunks: hunks.sort((a, b) => a.start - b.start), conflict };
}

function within(lines: readonly string[] | undefined, { line, lines: count }: LineSpan): string[] {
  return lines?.slice(line, line + count) ?? [];
}

/** What the lines of a whole-file change do not show. */
function notesOn(
  { accepted, staged, movedFrom }: OverlayEntry,
  before?: readonly string[],
  after?: readonly string[],
): string[] {
  const notes: string[] = [];
  if (movedFrom !== undefined && accepted === null) notes.push(`Moved from ${movedFrom}`);
  if (accepted?.kind === 'file' && staged?.kind === 'file' && !sameMode(accepted, staged)) {
    notes.push(
      `The mode changes from ${accepted.mode?.toString(8) ?? 'the default'} to ${staged.mode?.toString(8) ?? 'the default'}`,
    );
  }
  if (sameData(accepted, staged)) return notes;
  if (accepted && !before?.length) notes.push(`Removes ${describeContent(accepted)}`);
  if (staged && !after?.length) notes.push(`Adds ${describeContent(staged)}`);
  return notes;
}

function describeOutcome(accepted: Content): string {
  return accepted === null ? 'this is deleted' : describeContent(accepted);
}

/** What to show in place of a content that has no lines. */
export function describeContent(content: NonNullable<Content>): string {
  switch (content.kind) {
    case 'folder':
      return 'a folder';
    case 'link':
      return `a symlink to ${content.target}`;
    case 'file':
      if (content.size === 0) return 'an empty file';
      return `a ${fitsText(content) ? 'binary' : 'large'} file of ${sizeInWords(content.size)}`;
  }
}
