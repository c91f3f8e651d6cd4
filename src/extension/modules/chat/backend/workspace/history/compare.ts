/*
 * Comparing two points. A point stands for the files as its own line of sessions left them, so neither side depends on
 * today's disk. At a path, a side holds the first of these that there is:
 *
 * 1. what it has staged;
 * 2. what it last flushed, since the two lines parted;
 * 3. what the other side started from: the original of its first such flush, or the base of what it has staged.
 */
import { GreenroomError } from '../../../../../../shared/errors';
import { sameContent, type Content } from '../../events/files';
import type { EventRange, Place } from '../../events/place';
import { initialState } from '../../events/session-state';
import type { WorkingState } from '../../events/working-state';
import { subtractRanges } from '../../storage/event-ranges';
import type { SessionLog } from '../../storage/session-log';
import { decodeText } from '../../text/text-file';
import { Contents } from '../../vfs/contents';
import { fitsText, patchBetween } from '../../vfs/hunks';
import { describeContent } from '../review/review-document';
import type { Services } from '../services';
import { flushesIn } from './flush-records';
import { findPoint } from './points';
import type { ComparedFile, ComparedTexts } from './views';

/** Two stored contents of a path. */
export interface Difference {
  readonly path: string;
  readonly before: Content;
  readonly after: Content;
}

interface Side {
  readonly overlay: WorkingState['overlay'];
  /** By path, from before the first flush that only this side has to after the last. */
  readonly flushed: ReadonlyMap<string, Difference>;
}

/** The files and links that differ between two points, sorted by path. */
export async function differencesBetween(log: SessionLog, from: string, to: string): Promise<Difference[]> {
  const [start, end] = [await findPoint(log, from), await findPoint(log, to)];
  const [startLine, endLine] = [await lineageOf(log, start), await lineageOf(log, end)];
  const left = await sideAt(log, start, subtractRanges(startLine, endLine));
  const right = await sideAt(log, end, subtractRanges(endLine, startLine));
  const paths = new Set([left, right].flatMap(({ overlay, flushed }) => [...overlay.keys(), ...flushed.keys()]));
  return [...paths]
    .sort()
    .map((path) => ({ path, before: heldBy(left, right, path), after: heldBy(right, left, path) }))
    .filter(({ before, after }) => !sameContent(before, after));
}

/** The difference at one path. */
export async function differenceAt(log: SessionLog, from: string, to: string, path: string): Promise<Difference> {
  const found = (await differencesBetween(log, from, to)).find((difference) => difference.path === path);
  if (found) return found;
  throw new GreenroomError('not-found', `${path} does not differ between ${from} and ${to}. Compare them again.`);
}

/** A difference as lists show it. */
export function comparedFile({ path, before, after }: Difference): ComparedFile {
  if (before === null) return { path, change: 'added' };
  return { path, change: after === null ? 'deleted' : 'modified' };
}

/** All the log that led to a place, oldest first. Unlike a conversation it skips nothing, as a restore undoes no flush. */
async function lineageOf(log: SessionLog, { session, position }: Place): Promise<EventRange[]> {
  const forked = await log.eventAt({ session, position: 1 }, 'session-forked');
  return [...(forked ? await lineageOf(log, forked.from) : []), { session, after: 0, through: position }];
}

async function sideAt(log: SessionLog, { session, position }: Place, own: readonly EventRange[]): Promise<Side> {
  const flushed = new Map<string, Difference>();
  for (const range of own) {
    for (const step of (await flushesIn(log, range)).flatMap(({ steps }) => steps)) {
      flushed.set(step.path, { ...(flushed.get(step.path) ?? step), after: step.after });
    }
  }
  return { overlay: (await log.stateAt(session, position)).work.overlay, flushed };
}

function heldBy(side: Side, other: Side, path: string): Content {
  const [content] = [
    side.overlay.get(path)?.staged,
    side.flushed.get(path)?.after,
    other.flushed.get(path)?.before,
    other.overlay.get(path)?.base,
  ].filter((candidate) => candidate !== undefined);
  return content === undefined || content?.kind === 'folder' ? null : content;
}

/** Both sides of a difference, to be shown. */
export async function textsOf({ staging }: Services, { path, before, after }: Difference): Promise<ComparedTexts> {
  const { contents, encoding } = await (await staging.open(initialState)).scopeOf(path);
  const textOf = async (content: Content): Promise<string | undefined> => {
    if (content === null) return undefined;
    const text = fitsText(content) ? decodeText(await contents.bytes(content), encoding) : undefined;
    return text ?? `This is ${describeContent(content)}.`;
  };
  return { path, before: await textOf(before), after: await textOf(after) };
}

/** Differences as a patch for `git apply`. */
export async function patchOf({ log }: Services, differences: readonly Difference[]): Promise<Uint8Array> {
  const parts: Uint8Array[] = [];
  for (const { path, before, after } of differences) {
    parts.push(await patchBetween(path, before, after, new Contents(log.store)));
  }
  return Buffer.concat(parts);
}
