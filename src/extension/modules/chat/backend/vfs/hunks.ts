/* The hunks between the versions of a path, and their ids. */
import { limits } from '../../../../../shared/limits';
import { hashOf } from '../events/blob';
import {
  isExecutable,
  sameContent,
  sameMode,
  type Content,
  type Hunk,
  type LineChange,
  type LineSpan,
  type OverlayEntry,
} from '../events/files';
import { diffLines } from '../text/diff';
import { formatPatch, type PatchSide } from '../text/patch';
import { decodeLines } from '../text/text-file';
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

/** An entry's accepted hunks, then its pending ones. */
export function allHunks({ acceptedHunks, pendingHunks }: OverlayEntry): Hunk[] {
  return acceptedHunks.concat(pendingHunks);
}

/** Tells whether an entry has lost hunks in a repair of its log. `reviseEntry` finds them again. */
export function lacksHunks({ base, accepted, staged, acceptedHunks, pendingHunks }: OverlayEntry): boolean {
  return (
    (acceptedHunks.length === 0 && !sameContent(base, accepted)) ||
    (pendingHunks.length === 0 && !sameContent(accepted, staged))
  );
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
  if (sameBefore && sameContent(after, earlier.after) && earlier.hunks.length > 0) return [...earlier.hunks];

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
export function hunkIdOf(...parts: string[]): string {
  return hashOf(JSON.stringify(parts)).slice(0, 12);
}

/** The id of these hunks as one. */
export function groupIdOf(hunks: readonly Hunk[]): string {
  const ids = hunks.map(({ id }) => id);
  return (ids.length === 1 ? ids[0] : undefined) ?? hunkIdOf('group', ids.join());
}

/** `target` with each change's `before` span replaced by its `after` span of `source`. */
export function applyChanges(target: Uint8Array, changes: readonly LineChange[], source: Uint8Array): Uint8Array {
  const pieces = changes.flatMap(({ before, after }, index) => [
    target.subarray(changes[index - 1]?.before.end ?? 0, before.start),
    source.subarray(after.start, after.end),
  ]);
  return Buffer.concat([...pieces, target.subarray(changes.at(-1)?.before.end)]);
}

/** One path's part of a patch for `git apply`, which knows files and links, but no folders. */
export async function patchBetween(
  path: string,
  before: Content,
  after: Content,
  contents: Contents,
  movedFrom?: string,
): Promise<Uint8Array> {
  const sides = [await sideOf(before, contents), await sideOf(after, contents)] as const;
  return sides.some(Boolean) ? formatPatch(path, ...sides, movedFrom) : new Uint8Array();
}

async function sideOf(content: Content, contents: Contents): Promise<PatchSide | undefined> {
  if (content?.kind === 'link') return { bytes: Buffer.from(content.target), mode: '120000' };
  if (content?.kind !== 'file') return undefined;
  return { bytes: await contents.bytes(content), mode: isExecutable(content) ? '100755' : '100644' };
}
