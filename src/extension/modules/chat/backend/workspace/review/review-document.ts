/* Lays a staged file out as the lines of its review. */
import { hiddenRanges } from '../../../../../../shared/visible';
import { counted, foldedNouns, sizeInWords } from '../../../../../../shared/wording';
import { sameData, sameMode, type Content, type Hunk, type LineSpan, type OverlayEntry } from '../../events/files';
import { changedWords } from '../../text/diff';
import { itemsIn } from '../../text/sequence-diff';
import { fitsText, textLinesOf, type FileScope } from '../../vfs/hunks';
import type { Overlay } from '../../vfs/overlay';
import { marksOf } from './file-marks';
import { imageIn } from './review-images';
import { changesBesideMode, changesMode, hunkView, movedFromOf, shownHunks, type ShownFile } from './review-views';
import type { HunkView, ReviewDocument, ReviewImage, ReviewLine } from '../views';

type Images = NonNullable<ReviewDocument['images']>;

/** A staged file for inline review. A folded one has a note in place of its lines, unless `unfold` is set. */
export async function reviewDocument(file: ShownFile, overlay: Overlay, unfold = false): Promise<ReviewDocument> {
  const { entry, conflict, move, folded } = file;
  const scope = await overlay.scopeOf(entry.path);
  const [movedFrom, hunks, images] = [movedFromOf(file, overlay), shownHunks(file), await imagesOf(entry, scope)];
  const layout = new Layout();

  for (const hunk of hunks.filter((each) => each.move)) {
    const isEarlier = hunk.state === 'accepted' && move?.holder !== move?.destination;
    layout.noteHunk(
      hunk,
      isEarlier ? `Accepted so far as ${move?.holder.path ?? ''}` : `Moved from ${movedFrom ?? ''}`,
    );
  }
  const edits = hunks.filter((each) => !each.move);
  if (folded && !unfold) {
    for (const hunk of edits) layout.noteHunk(hunk, foldedNote(file, hunk));
  } else {
    const firstNotes = move ? [] : otherEnds(entry, movedFrom, overlay);
    const viewOf = (hunk: Hunk, state: HunkView['state']): HunkView => ({
      ...hunkView(hunk, state),
      ...file.besideMode?.get(hunk.id),
      ...(folded && { id: edits.find((each) => each.state === state)?.id ?? hunk.id }),
    });
    await addLines(layout, entry, scope, { firstNotes, images, viewOf });
  }
  return {
    path: entry.path,
    lines: layout.lines,
    hunks: layout.hunks.sort((a, b) => a.start - b.start),
    marks: await marksOf(entry, overlay),
    ...(movedFrom !== undefined && { movedFrom }),
    ...(folded && { folded }),
    ...((images.before ?? images.after) && { images }),
    conflict,
  };
}

/** The pictures on the two sides of what is left to decide; or, if nothing is, of what is accepted. */
export async function imagesOf(entry: OverlayEntry, scope: FileScope): Promise<Images> {
  const before = entry.pendingHunks.length > 0 ? entry.accepted : entry.base;
  return { before: await imageIn(before, scope), after: await imageIn(entry.staged, scope) };
}

/** For a move that is shown as two files, what each says of the other, since they are decided together. */
function otherEnds(
  { path, accepted, staged }: OverlayEntry,
  movedFrom: string | undefined,
  overlay: Overlay,
): string[] {
  if (staged !== null) return accepted === null && movedFrom !== undefined ? [`Moved from ${movedFrom}`] : [];
  const destinations = overlay.pathsBy('origin', [path]).filter((other) => overlay.entries.get(other)?.staged);
  return destinations.map((other) => `Moved to ${other}, in place of what is there`);
}

function foldedNote({ entry, folded }: ShownFile, { state, added, removed }: HunkView): string {
  const what = foldedNouns[folded ?? 'generated'];
  const [from, to] = state === 'pending' ? [entry.accepted, entry.staged] : [entry.base, entry.accepted];
  const verb = to === null ? 'Deletes' : from === null ? 'Adds' : 'Changes';
  return `${verb} this ${what}: ${counted(added, 'line')} added and ${removed} removed, folded`;
}

/** A review's lines and hunks, as they are added from the top down. */
class Layout {
  readonly lines: ReviewLine[] = [];
  readonly hunks: ReviewDocument['hunks'][number][] = [];
  /** Where each line of the accepted text is in `lines`. */
  readonly rows: number[] = [];
  private newNumber = 0;

  note(text: string): void {
    this.lines.push({ kind: 'note', text });
  }

  /** Adds a hunk that is one note. */
  noteHunk(hunk: HunkView, text: string): void {
    this.hunks.push({ ...hunk, start: this.lines.length, end: this.lines.length + 1 });
    this.note(text);
  }

  context(texts: readonly string[]): void {
    for (const text of texts) this.add({ kind: 'context', text });
  }

  change(removed: readonly string[], added: readonly string[]): void {
    const words = changedWords(removed, added);
    removed.forEach((text, index) => this.add({ kind: 'removed', text, words: words.removed[index] }));
    added.forEach((text, index) => this.add({ kind: 'added', text, words: words.added[index] }));
  }

  private add(line: Pick<ReviewLine, 'kind' | 'text' | 'words'>): void {
    const invisible = hiddenRanges(line.text);
    this.lines.push({
      ...line,
      ...(line.kind !== 'added' && { oldNumber: this.rows.push(this.lines.length) }),
      newNumber: line.kind === 'removed' ? undefined : ++this.newNumber,
      ...(invisible.length > 0 && { invisible }),
    });
  }
}

interface LineOptions {
  /** What a change of the whole file starts with. */
  readonly firstNotes: readonly string[];
  readonly images: Images;
  readonly viewOf: (hunk: Hunk, state: HunkView['state']) => HunkView;
}

async function addLines(
  layout: Layout,
  entry: OverlayEntry,
  scope: FileScope,
  { firstNotes, images, viewOf }: LineOptions,
): Promise<void> {
  const { lines, hunks, rows } = layout;
  const accepted = (await textLinesOf(entry.accepted, scope)) ?? [];
  const staged = (await textLinesOf(entry.staged, scope)) ?? [];

  for (const hunk of entry.pendingHunks) {
    layout.context(accepted.slice(rows.length, hunk.before.line));
    const start = lines.length;
    if (hunk.whole) for (const text of [...firstNotes, ...notesOn(entry, accepted, staged, images)]) layout.note(text);
    if (!changesMode(entry.accepted, entry.staged))
      layout.change(within(accepted, hunk.before), within(staged, hunk.after));
    else if (!sameData(entry.accepted, entry.staged)) addWholeChange(layout, accepted, staged);
    hunks.push({ ...viewOf(hunk, 'pending'), start, end: lines.length });
  }
  layout.context(accepted.slice(rows.length));
  if (lines.length === 0) layout.note(`Accepted: ${describeOutcome(entry.accepted, images.after)}`);

  for (const hunk of entry.acceptedHunks) {
    const rowOf = (line: number): number => rows[line] ?? lines.length;
    const { line, lines: count } = hunk.after;
    const start = rowOf(line);
    hunks.push({ ...viewOf(hunk, 'accepted'), start, end: count === 0 ? start : rowOf(line + count - 1) + 1 });
  }
}

function addWholeChange(layout: Layout, before: readonly string[], after: readonly string[]): void {
  for (const change of changesBesideMode(before, after)) {
    layout.context(before.slice(layout.rows.length, change.before.start));
    layout.change(itemsIn(before, change.before), itemsIn(after, change.after));
  }
}

function within(lines: readonly string[], { line, lines: count }: LineSpan): string[] {
  return lines.slice(line, line + count);
}

/** What the lines of a whole-file change do not show. */
function notesOn(
  { accepted, staged }: OverlayEntry,
  before: readonly string[],
  after: readonly string[],
  images: Images,
): string[] {
  const notes: string[] = [];
  if (accepted?.kind === 'file' && staged?.kind === 'file' && !sameMode(accepted, staged)) {
    notes.push(
      `The mode changes from ${accepted.mode?.toString(8) ?? 'the default'} to ${staged.mode?.toString(8) ?? 'the default'}`,
    );
  }
  if (sameData(accepted, staged)) return notes;
  if (accepted && before.length === 0) notes.push(`Removes ${describeContent(accepted, images.before)}`);
  if (staged && after.length === 0) notes.push(`Adds ${describeContent(staged, images.after)}`);
  return notes;
}

function describeOutcome(accepted: Content, image?: ReviewImage): string {
  return accepted === null ? 'this is deleted' : describeContent(accepted, image);
}

/** What to show in place of a content that has no lines. */
export function describeContent(content: NonNullable<Content>, image?: ReviewImage): string {
  switch (content.kind) {
    case 'folder':
      return 'a folder';
    case 'link':
      return `a symlink to ${content.target}`;
    case 'file':
      if (content.size === 0) return 'an empty file';
      if (image) return `an image of ${image.width} by ${image.height} pixels, ${sizeInWords(content.size)}`;
      return `a ${fitsText(content) ? 'binary' : 'large'} file of ${sizeInWords(content.size)}`;
  }
}
