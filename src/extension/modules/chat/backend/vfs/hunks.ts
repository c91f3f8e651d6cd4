import { hashOf } from '../model/blob';
import { sameContent, sameMode, type Content } from '../model/content';
import { limits } from '../model/limits';
import type { LineChange, LineSpan } from '../model/line-change';
import type { Hunk, OverlayEntry } from '../model/overlay-entry';
import { decodeLines } from '../text/decode';
import { diffLines } from '../text/diff';
import type { Contents } from './contents';

/** What comparing and merging the versions of one path needs. */
export interface FileScope {
  readonly path: string;
  readonly contents: Contents;
  readonly encoding?: string;
}

/** Two versions of a path and the hunks between them. */
interface Comparison {
  readonly before: Content;
  readonly after: Content;
  readonly hunks: readonly Hunk[];
}

/** `entry` with other contents. The hunks that this leaves as they were keep their ids. */
export async function reviseEntry(
  entry: OverlayEntry,
  versions: Partial<Pick<OverlayEntry, 'base' | 'accepted' | 'staged'>>,
  scope: FileScope,
): Promise<OverlayEntry> {
  const { base, accepted, staged } = { ...entry, ...versions };
  const wasAccepted = { before: entry.base, after: entry.accepted, hunks: entry.acceptedHunks };
  const wasPending = { before: entry.accepted, after: entry.staged, hunks: entry.pendingHunks };
  return {
    ...entry,
    ...versions,
    acceptedHunks: await findHunks(base, accepted, wasAccepted, scope),
    pendingHunks: await findHunks(accepted, staged, wasPending, scope),
  };
}

/** Tells whether a content is a file small enough to be handled by line. */
export function fitsText(content: Content): boolean {
  return content?.kind === 'file' && content.size <= limits.textBytes;
}

/** A content's lines, or undefined if it is not text. */
export async function textLinesOf(content: Content, { contents, encoding }: FileScope): Promise<string[] | undefined> {
  return fitsText(content) ? decodeLines(await contents.bytes(content), encoding)?.map(({ text }) => text) : undefined;
}

async function findHunks(before: Content, after: Content, earlier: Comparison, scope: FileScope): Promise<Hunk[]> {
  if (sameContent(before, after)) return [];
  const sameBefore = sameContent(before, earlier.before);
  if (sameBefore && sameContent(after, earlier.after)) return [...earlier.hunks];

  const changes = await changedLines(before, after, scope);
  if (!changes) {
    const spans = { before: await wholeSpan(before, scope), after: await wholeSpan(after, scope) };
    return [{ id: hunkIdOf(scope.path, identityOf(before), identityOf(after), modeOf(after)), whole: true, ...spans }];
  }
  const keptIds = sameBefore ? await idsByEdit(earlier, scope) : undefined;
  const bytes = await scope.contents.bytes(after);
  return changes.map((change) => {
    const edit = editOf(change, bytes);
    return { id: keptIds?.get(edit) ?? hunkIdOf(scope.path, identityOf(before), edit), ...change };
  });
}

async function changedLines(before: Content, after: Content, scope: FileScope): Promise<LineChange[] | undefined> {
  if (before?.kind !== 'file' || after?.kind !== 'file') return undefined;
  if (!fitsText(before) || !fitsText(after) || !sameMode(before, after)) return undefined;
  return diffLines(await scope.contents.bytes(before), await scope.contents.bytes(after), scope.encoding);
}

async function wholeSpan(content: Content, scope: FileScope): Promise<LineSpan> {
  const lines = await textLinesOf(content, scope);
  return { start: 0, end: content?.kind === 'file' ? content.size : 0, line: 0, lines: lines?.length ?? 0 };
}

async function idsByEdit({ after, hunks }: Comparison, { contents }: FileScope): Promise<Map<string, string>> {
  const byLine = hunks.filter((hunk) => !hunk.whole);
  const bytes = await contents.bytes(byLine.length > 0 ? after : null);
  return new Map(byLine.map((hunk) => [editOf(hunk, bytes), hunk.id]));
}

/** Says which bytes a change replaces, and with what. */
function editOf({ before, after }: LineChange, afterBytes: Uint8Array): string {
  return `${before.start}-${before.end}:${hashOf(afterBytes.subarray(after.start, after.end))}`;
}

function modeOf(content: Content): string {
  return content?.kind === 'file' ? String(content.mode) : '';
}

function identityOf(content: Content): string {
  if (content?.kind === 'file') return content.hash;
  return content?.kind === 'link' ? `link:${content.target}` : (content?.kind ?? 'absent');
}

/**
 * Every process derives the same id for the same edit of the same content, and for nothing else. It is a handle for
 * people to type among one session's hunks, not an address: no content is ever looked up by it.
 */
function hunkIdOf(...parts: string[]): string {
  return hashOf(JSON.stringify(parts)).slice(0, 12);
}
