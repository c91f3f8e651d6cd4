/*
 * The versions of a channel's value. Each is stored as a delta of an earlier one, mostly the one before. `skipBase`
 * sometimes reaches further back, so that any version is rebuilt from a few dozen events however many there are.
 */
import type { Delta } from '../../model/delta';
import { GreenroomError } from '../../model/errors';
import type { GraphValueEvent } from '../../model/thread-events';
import { applyDelta, deltaBetween, skipBase } from '../saved/delta';
import type { FrameworkSession } from '../saved/saved-session';
import { applyListDelta, listDelta } from './list-delta';

/** A serialized value, or a list of them. */
export type Value = string | readonly string[];

/** A stored version of a value. */
export interface ValueVersion {
  readonly position: number;
  readonly number: number;
  readonly value: Value;
  /** The earlier versions that a later one may be a delta of. */
  readonly bases: readonly Omit<ValueVersion, 'bases'>[];
}

/** Rebuilds the version at `position`. */
export async function readVersion(session: FrameworkSession, position: number): Promise<ValueVersion> {
  const [event] = await session.events({
    after: position - 1,
    through: position,
    types: ['thread-text', 'thread-list'],
  });
  if (!event || (event.base ?? 0) >= position) {
    throw new GreenroomError(
      'damaged',
      'A value of this LangGraph checkpoint was lost to damage. Go back to an earlier checkpoint, or delete the thread.',
    );
  }
  const base = event.base === undefined ? undefined : await readVersion(session, event.base);
  const value =
    event.type === 'thread-list'
      ? applyListDelta(asList(base?.value), event.delta)
      : applyDelta(asText(base?.value), event.delta);
  return versionAfter(base, { position, number: event.version, value });
}

/** The event that stores `value` as the version after `previous`. New items are shown to people if `isShown`. */
export function nextVersion(previous: ValueVersion | undefined, value: Value, isShown: boolean): GraphValueEvent {
  const version = previous ? previous.number + 1 : 0;
  const base = previous && [previous, ...previous.bases].find(({ number }) => number === skipBase(version));
  const place = { version, base: base?.position };
  if (typeof value === 'string') {
    return { type: 'thread-text', ...place, delta: base ? deltaBetween(asText(base.value), value) : [value] };
  }
  const delta = listDelta(asList(base?.value), value);
  const sincePrevious = base === previous ? delta : listDelta(asList(previous?.value), value);
  return { type: 'thread-list', ...place, delta, shown: isShown ? placesOfAdded(sincePrevious, delta) : [] };
}

/** Where the items that `change` adds are in `delta`, which also holds older ones when it skips back. */
function placesOfAdded(change: Delta, delta: Delta): number[] {
  const places: number[] = [];
  let end = delta.length;
  for (const item of change.filter((part) => typeof part === 'string').reverse()) {
    const place = end === 0 ? -1 : delta.lastIndexOf(item, end - 1);
    if (place < 0) continue;
    places.push(place);
    end = place;
  }
  return places.reverse();
}

/** A version, with what it must remember of those up to `earlier`. */
export function versionAfter(earlier: ValueVersion | undefined, version: Omit<ValueVersion, 'bases'>): ValueVersion {
  const candidates = earlier ? [earlier, ...earlier.bases] : [];
  const bases = candidates.filter(({ number }) => isBaseAfter(number, version.number));
  return { ...version, bases: bases.map(({ position, number, value }) => ({ position, number, value })) };
}

/** A version that skips back some way is a base until the one that far ahead of it, and the first is one for ever. */
function isBaseAfter(earlier: number, latest: number): boolean {
  return earlier === 0 || latest - earlier < earlier - skipBase(earlier);
}

/** Whether two values are the same. */
export function isSameValue(a: Value, b: Value): boolean {
  if (typeof a === 'string' || typeof b === 'string') return a === b;
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

function asList(value: Value | undefined): readonly string[] {
  return typeof value === 'object' ? value : [];
}

/** A value that is not a list, or else the empty text. */
export function asText(value: Value | undefined): string {
  return typeof value === 'string' ? value : '';
}
