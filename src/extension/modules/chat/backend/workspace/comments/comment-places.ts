/* Ties a comment to lines of a file, and finds those lines again however the file has changed. */
import { GreenroomError } from '../../../../../../shared/errors';
import { RecentMap } from '../../../../../../shared/maps';
import { counted } from '../../../../../../shared/wording';
import { clip } from '../../agents/excerpt';
import { pathsOfAnchor, type CommentAnchor } from '../../events/comments';
import { isUnchanged, type Content, type OverlayEntry } from '../../events/files';
import { followLines, shiftRange, startsOf, type FollowedLines } from '../../text/follow-lines';
import { diffSequences, sizeOf, type IndexRange, type SequenceChange } from '../../text/sequence-diff';
import { decodeLines } from '../../text/text-file';
import { fitsText, textLinesOf } from '../../vfs/hunks';
import type { Overlay } from '../../vfs/overlay';

const QUOTED = { lines: 20, characters: 200 };
const KEPT = { places: 2000, comparisons: 4 };

/** What a new comment is on. */
export interface CommentTarget {
  readonly path: string;
  /** From 1, in the staged text. Without it, the comment is on the whole file. */
  readonly line?: number;
  readonly endLine?: number;
  /** The lines count in the accepted text, as a review's `oldNumber` does. Those of a deleted file always do. */
  readonly removed?: boolean;
  /** The lines as the person saw them. With these, a comment is taken even if the file has changed since. */
  readonly seen?: readonly string[];
  /** Where the file had come from as they saw it. With this, it is found even if it has been moved on since. */
  readonly movedFrom?: string;
}

/** Where a comment is now. */
export interface CommentPlace {
  readonly path: string;
  /** From 1 and inclusive, in the staged text. Lines that are not in it have the line that follows them. */
  readonly line: number;
  readonly endLine: number;
  /** The comment is on the file, and not on any of its lines. */
  readonly wholeFile?: true;
  /** Set while a pending hunk removes its lines: their numbers in the accepted text. */
  readonly removed?: { readonly line: number; readonly endLine: number };
  /** Its lines have changed or are gone, so only its quote shows them. */
  readonly outdated: boolean;
}

/** The anchor of a new comment. The blob that it names is among the overlay's contents. */
export async function anchorAt(overlay: Overlay, target: CommentTarget): Promise<CommentAnchor> {
  const { line, endLine = line, seen } = target;
  const path = pathNow(overlay, target);
  const entry = overlay.entries.has(path) || seen ? (await overlay.get(path)).entry : undefined;
  if (!entry || (isUnchanged(entry) && !seen))
    throw new GreenroomError('not-found', `Nothing is staged in ${path}. Comment on a file of the review.`);
  const file = { path, otherPaths: [...(entry.movedFrom === undefined ? [] : [entry.movedFrom])] };
  file.otherPaths.push(...overlay.pathsBy('origin', [path]));
  if (line === undefined || endLine === undefined) return { ...file, quote: '' };
  if (!Number.isInteger(line) || !Number.isInteger(endLine) || line < 1 || endLine < line)
    throw new GreenroomError('invalid', 'Lines count from 1, and a range ends at or after its start.');

  const removed = target.removed === true || entry.staged === null;
  const content = removed ? await acceptedOf(overlay, entry) : entry.staged;
  const lines = (await textLinesOf(content, await overlay.scopeOf(path))) ?? [];
  if (content?.kind !== 'file' || lines.length === 0) return { ...file, quote: quoteOf(seen ?? []) };
  if (!seen && endLine > lines.length) {
    const has = `${path} has ${counted(lines.length, 'line')}${removed ? '' : ' as it is staged'}`;
    throw new GreenroomError('invalid', `${has}, so there is no line ${endLine} to comment on.`);
  }
  const shown = seen ?? lines.slice(line - 1, endLine);
  const distance = (start: number): number => Math.abs(start + 1 - line);
  const [start] = seen ? startsOf(seen, lines).sort((a, b) => distance(a) - distance(b)) : [line - 1];
  // Lines that are gone already leave an empty range, which is outdated from the start.
  const from = start === undefined ? Math.min(line, lines.length) : start + 1;
  const to = from - 1 + (start === undefined ? 0 : shown.length);
  return { ...file, lines: { hash: content.hash, from, to }, ...(removed && { removed }), quote: quoteOf(shown) };
}

/** A path that a file has only passed through is no longer in the overlay. */
function pathNow(overlay: Overlay, { path, movedFrom }: CommentTarget): string {
  if (movedFrom === undefined || overlay.entries.has(path)) return path;
  return overlay.pathsBy('origin', [movedFrom]).find((other) => overlay.entries.get(other)?.staged) ?? path;
}

function quoteOf(lines: readonly string[]): string {
  const more = lines.length > QUOTED.lines ? [`[${counted(lines.length - QUOTED.lines, 'more line')}]`] : [];
  return [...lines.slice(0, QUOTED.lines).map((line) => clip(line, QUOTED.characters)), ...more].join('\n');
}

/** The text from which an entry's pending hunks remove lines. For a moved file, that is at an earlier path. */
async function acceptedOf(overlay: Overlay, { accepted, movedFrom }: OverlayEntry): Promise<Content> {
  if (accepted !== null || movedFrom === undefined) return accepted;
  const ends = await overlay.all([movedFrom, ...overlay.pathsBy('origin', [movedFrom])]);
  return ends.find(({ entry }) => entry.accepted !== null)?.entry.accepted ?? null;
}

interface Comparison {
  readonly before: readonly string[];
  readonly after: readonly string[];
  readonly changes: readonly SequenceChange[];
}

/** Some lines in a text that has `length` lines. */
interface Found extends FollowedLines {
  readonly length: number;
}

const NOWHERE: Found = { start: 0, end: 0, intact: false, length: 0 };

/** Finds comments' lines. It compares a file again only when that has changed. */
export class CommentPlaces {
  private readonly found = new RecentMap<Found>(KEPT.places);
  private readonly comparisons = new RecentMap<Comparison>(KEPT.comparisons);

  /** Of the names that the file has had, the one that holds the lines wins, and then one that exists. */
  async of(overlay: Overlay, anchor: CommentAnchor): Promise<CommentPlace> {
    const entries: OverlayEntry[] = [];
    for (const path of pathsOfAnchor(anchor)) {
      if (overlay.entries.has(path) || 'content' in (await overlay.userContent(path)))
        entries.push((await overlay.get(path)).entry);
    }
    const existing = entries.filter(({ staged }) => staged !== null);
    const places: CommentPlace[] = [];
    for (const entry of existing.length > 0 ? existing : entries) places.push(await this.in(overlay, entry, anchor));
    const gone = { path: anchor.path, line: 1, endLine: 1, outdated: true };
    return places.find(({ outdated }) => !outdated) ?? places[0] ?? gone;
  }

  private async in(overlay: Overlay, entry: OverlayEntry, anchor: CommentAnchor): Promise<CommentPlace> {
    const { path, staged } = entry;
    if (!anchor.lines) {
      const outdated = anchor.quote !== '' || (staged === null && isUnchanged(entry));
      return { path, line: 1, endLine: 1, wholeFile: true, outdated };
    }
    const { hash, from, to } = anchor.lines;
    const range = { start: from - 1, end: to };
    const inStaged = await this.follow(overlay, path, { hash, range }, staged);
    const place = { path, ...numbered(inStaged), outdated: !inStaged.intact };
    if (inStaged.intact || !anchor.removed) return place;
    const inAccepted = await this.follow(overlay, path, { hash, range }, await acceptedOf(overlay, entry));
    return inAccepted.intact ? { ...place, removed: numbered(inAccepted), outdated: false } : place;
  }

  private async follow(
    overlay: Overlay,
    path: string,
    { hash, range }: { readonly hash: string; readonly range: IndexRange },
    content: Content,
  ): Promise<Found> {
    if (content?.kind !== 'file' || !fitsText(content)) return NOWHERE;
    const key = `${hash} ${content.hash} ${range.start} ${range.end}`;
    let found = this.found.get(key);
    if (!found) {
      const texts = await this.compare(overlay, path, hash, content.hash);
      const lines =
        sizeOf(range) > 0
          ? followLines(range, texts, texts.changes)
          : { ...shiftRange(range, texts.changes), intact: false };
      found = { ...lines, length: texts.after.length };
    }
    this.found.set(key, found);
    return found;
  }

  private async compare(overlay: Overlay, path: string, old: string, now: string): Promise<Comparison> {
    const known = this.comparisons.get(`${old} ${now}`);
    if (known) return known;
    const { contents, encoding } = await overlay.scopeOf(path);
    const linesOf = async (hash: string): Promise<string[]> =>
      decodeLines(await contents.blob(hash), encoding)?.map(({ text }) => text) ?? [];
    const [before, after] = [await linesOf(old), await linesOf(now)];
    const comparison = { before, after, changes: diffSequences(before, after) };
    this.comparisons.set(`${old} ${now}`, comparison);
    return comparison;
  }
}

function numbered({ start, end, length }: Found): { line: number; endLine: number } {
  const line = Math.max(1, Math.min(start + 1, length));
  return { line, endLine: Math.max(line, end) };
}
