/* Reading a conversation, which is a list of ranges of one or more sessions' logs. */
import type { EventLookup } from '../events/decision-log';
import type { EventOf, Logged, SessionEvent } from '../events/events';
import { fold } from '../events/fold';
import type { EventRange, Place } from '../events/place';
import { conversationOf, initialState } from '../events/session-state';
import type { SessionLog } from './session-log';

const EVENTS_PER_READ = 200;

/** The conversation as it was at a place. Only a fork or a restore changes its ranges, so no other event is read. */
export async function conversationAt(log: SessionLog, { session, position }: Place): Promise<EventRange[]> {
  const types = ['session-forked', 'checkpoint-restored'] as const;
  const last = await log.events(session, { through: position, types, newestFirst: true, limit: 1 });
  return conversationOf(session, { work: last.reduce(fold, initialState).work, position });
}

/** Reads single events of any type from a log. */
export function lookupIn(log: SessionLog): EventLookup {
  return async ({ session, position }) => (await log.events(session, { after: position - 1, through: position }))[0];
}

/** The events of some types in some ranges, in the order of the ranges. */
export async function eventsIn<Type extends SessionEvent['type']>(
  log: SessionLog,
  ranges: readonly EventRange[],
  types: readonly Type[],
): Promise<Logged<EventOf<Type>>[]> {
  const read = ranges.map(({ session, after, through }) => log.events(session, { after, through, types }));
  return (await Promise.all(read)).flat();
}

/** Like `eventsIn`, but read only as far as the caller goes. */
export async function* oldestFirst<Type extends SessionEvent['type']>(
  log: SessionLog,
  ranges: readonly EventRange[],
  types: readonly Type[],
): AsyncGenerator<Logged<EventOf<Type>>> {
  for (const { session, after: start, through } of ranges) {
    for (let after = start; after < through;) {
      const events = await log.events(session, { after, through, types, limit: EVENTS_PER_READ });
      yield* events;
      after = events[EVENTS_PER_READ - 1]?.position ?? through;
    }
  }
}

/** Like `oldestFirst`, from the end backwards. A caller that expects to stop soon gives a small `firstRead`. */
export async function* newestFirst<Type extends SessionEvent['type']>(
  log: SessionLog,
  ranges: readonly EventRange[],
  types: readonly Type[],
  firstRead = EVENTS_PER_READ,
): AsyncGenerator<Logged<EventOf<Type>>> {
  let limit = firstRead;
  for (const { session, after, through: end } of ranges.toReversed()) {
    for (let through = end; through > after;) {
      const events = await log.events(session, { after, through, types, limit, newestFirst: true });
      yield* events;
      through = (events[limit - 1]?.position ?? 0) - 1;
      limit = Math.min(limit * 4, EVENTS_PER_READ);
    }
  }
}

/** The parts of `ranges` that none of `others` covers. */
export function subtractRanges(ranges: readonly EventRange[], others: readonly EventRange[]): EventRange[] {
  const cut = (range: EventRange, other: EventRange): EventRange[] =>
    range.session === other.session
      ? [
          { ...range, through: Math.min(range.through, other.after) },
          { ...range, after: Math.max(range.after, other.through) },
        ].filter(({ after, through }) => after < through)
      : [range];
  return others.reduce<EventRange[]>((left, other) => left.flatMap((range) => cut(range, other)), [...ranges]);
}
