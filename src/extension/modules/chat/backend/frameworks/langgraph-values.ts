/*
 * The versions of a LangGraph channel's value. Each is stored as a delta of an earlier one, usually the one before.
 * `skipBase` sometimes reaches further back, so that any version is rebuilt from a few dozen events.
 */
import { GreenroomError } from '../../../../../shared/errors';
import type { Delta, GraphValueEvent, ValueRef } from '../events/framework-events';
import { applyDelta, deltaBetween, skipBase } from '../text/text-delta';
import type { FrameworkSession } from './sessions';

/** A serialized value, or a list of them. */
export type ChannelValue = string | readonly string[];

/** A stored version of a value. */
export interface ValueVersion {
  readonly position: number;
  readonly number: number;
  readonly value: ChannelValue;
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
function nextVersion(previous: ValueVersion | undefined, value: ChannelValue, isShown: boolean): GraphValueEvent {
  const version = previous ? previous.number + 1 : 0;
  const base = previous && [previous, ...previous.bases].find(({ number }) => number === skipBase(version));
  const header = { version, base: base?.position };
  if (typeof value === 'string') {
    return { type: 'thread-text', ...header, delta: base ? deltaBetween(asText(base.value), value) : [value] };
  }
  const delta = listDelta(asList(base?.value), value);
  const sincePrevious = base === previous ? delta : listDelta(asList(previous?.value), value);
  return { type: 'thread-list', ...header, delta, shown: isShown ? indicesOfAdded(sincePrevious, delta) : [] };
}

/** Where the items that `change` adds are in `delta`, which also holds older ones when it skips back. */
function indicesOfAdded(change: Delta, delta: Delta): number[] {
  const indices: number[] = [];
  let end = delta.length;
  for (const item of change.filter((part) => typeof part === 'string').reverse()) {
    const index = end === 0 ? -1 : delta.lastIndexOf(item, end - 1);
    if (index < 0) continue;
    indices.push(index);
    end = index;
  }
  return indices.reverse();
}

/** `version` with its `bases`, which are picked from `earlier` and the bases of that. */
function versionAfter(earlier: ValueVersion | undefined, version: Omit<ValueVersion, 'bases'>): ValueVersion {
  const candidates = earlier ? [earlier, ...earlier.bases] : [];
  const bases = candidates.filter(({ number }) => isBaseAfter(number, version.number));
  return { ...version, bases: bases.map(({ position, number, value }) => ({ position, number, value })) };
}

/** A version whose own base is N back can be the base of the next N versions. Version 0 can always be one. */
function isBaseAfter(earlier: number, latest: number): boolean {
  return earlier === 0 || latest - earlier < earlier - skipBase(earlier);
}

function isSameValue(a: ChannelValue, b: ChannelValue): boolean {
  if (typeof a === 'string' || typeof b === 'string') return a === b;
  return a.length === b.length && a.every((item, index) => item === b[index]);
}

function asList(value: ChannelValue | undefined): readonly string[] {
  return typeof value === 'object' ? value : [];
}

/** A value that is not a list, or else the empty text. */
export function asText(value: ChannelValue | undefined): string {
  return typeof value === 'string' ? value : '';
}

/** A longer value gets an event of its own. Later checkpoints can share it, and looking for a checkpoint skips it. */
const MAX_INLINE_LENGTH = 256;

/** Gathers the values of a checkpoint or of a task's writes. Store its events directly before the one that refers to them. */
export class ValueBatch {
  private readonly kept = new Map<string, ValueVersion>();
  private readonly changed: {
    name: string;
    value: ChannelValue;
    previous: ValueVersion | undefined;
    event: GraphValueEvent;
  }[] = [];

  /** Adds a value as a change of `previous`. With `isShown`, the messages that it gains join the conversation. */
  add(name: string, value: ChannelValue, previous: ValueVersion | undefined, isShown = false): ValueRef {
    if (typeof value === 'string' && value.length <= MAX_INLINE_LENGTH) return value;
    if (previous && isSameValue(previous.value, value)) {
      this.kept.set(name, previous);
      return previous.position;
    }
    // A ref counts back from the end, so a new event goes in front, where it changes no earlier ref.
    this.changed.unshift({ name, value, previous, event: nextVersion(previous, value, isShown) });
    return -this.changed.length;
  }

  /** The events of the values that changed, in the order to store them. */
  get events(): GraphValueEvent[] {
    return this.changed.map(({ event }) => event);
  }

  /** The values that are not inline, by name, once the events are stored from `first` on. */
  versions(first: number): Map<string, ValueVersion> {
    const added = this.changed.map(
      ({ name, value, previous, event }, index) =>
        [name, versionAfter(previous, { position: first + index, number: event.version, value })] as const,
    );
    return new Map([...this.kept, ...added]);
  }
}

/** `next` as runs of the items of `base`, and the items that `base` lacks. A second copy of an item counts as new. */
function listDelta(base: readonly string[], next: readonly string[]): Delta {
  const delta: Delta = [];
  // Most lists only grow, and then none of their new items needs looking for.
  let expected = 0;
  while (expected < base.length && base[expected] === next[expected]) expected += 1;
  if (expected > 0) delta.push([0, expected]);
  if (expected === base.length) return delta.concat(next.slice(expected));

  const used = new Uint8Array(base.length).fill(1, 0, expected);
  const find = finderIn(base);
  for (const item of next.slice(expected)) {
    const start = base[expected] === item ? expected : find(item);
    if (start === undefined || used[start]) {
      delta.push(item);
      continue;
    }
    const last = delta.at(-1);
    if (start === expected && typeof last === 'object') last[1] += 1;
    else delta.push([start, 1]);
    used[start] = 1;
    expected = start + 1;
  }
  return delta;
}

/** The list that `listDelta` was given as `next`. */
function applyListDelta(base: readonly string[], delta: Delta): string[] {
  const items: string[] = [];
  for (const part of delta) {
    if (typeof part === 'string') items.push(part);
    else for (const item of base.slice(part[0], part[0] + part[1])) items.push(item);
  }
  return items;
}

/** Most steps add a few items, and looking through a long list a few times costs less than indexing it. */
const SEARCHES_BEFORE_INDEXING = 4;

/** A function that says where an item first is in `list`. */
function finderIn(list: readonly string[]): (item: string) => number | undefined {
  let searches = 0;
  let indices: Map<string, number> | undefined;
  return (item) => {
    if (++searches <= SEARCHES_BEFORE_INDEXING) {
      const index = list.indexOf(item);
      return index < 0 ? undefined : index;
    }
    indices ??= new Map(list.map((known, index) => [known, index] as const).reverse());
    return indices.get(item);
  };
}
