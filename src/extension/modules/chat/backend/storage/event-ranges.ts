import type { EventOf, Logged, SessionEvent } from '../events/events';
import type { EventRange } from '../events/working-state';
import type { SessionLog } from './session-log';

const EVENTS_PER_READ = 200;

/** The events of some types in some stretches, in the stretches' order. */
export async function eventsIn<Type extends SessionEvent['type']>(
  log: SessionLog,
  stretches: readonly EventRange[],
  types: readonly Type[],
): Promise<Logged<EventOf<Type>>[]> {
  const read = stretches.map(({ session, after, through }) => log.events(session, { after, through, types }));
  return (await Promise.all(read)).flat();
}

/** Like `eventsIn`, but read only as far as the caller goes. */
export async function* oldestFirst<Type extends SessionEvent['type']>(
  log: SessionLog,
  stretches: readonly EventRange[],
  types: readonly Type[],
): AsyncGenerator<Logged<EventOf<Type>>> {
  for (const { session, after: start, through } of stretches) {
    for (let after = start; after < through;) {
      const events = await log.events(session, { after, through, types, limit: EVENTS_PER_READ });
      yield* events;
      after = events[EVENTS_PER_READ - 1]?.position ?? through;
    }
  }
}

/** Like `oldestFirst`, from the end backwards. */
export async function* newestFirst<Type extends SessionEvent['type']>(
  log: SessionLog,
  stretches: readonly EventRange[],
  types: readonly Type[],
): AsyncGenerator<Logged<EventOf<Type>>> {
  for (const { session, after, through: end } of stretches.toReversed()) {
    for (let through = end; through > after;) {
      const events = await log.events(session, { after, through, types, limit: EVENTS_PER_READ, newestFirst: true });
      yield* events;
      through = (events[EVENTS_PER_READ - 1]?.position ?? 0) - 1;
    }
  }
}

/** The parts of `stretches` that none of `others` covers. */
export function subtractRanges(stretches: readonly EventRange[], others: readonly EventRange[]): EventRange[] {
  const cut = (stretch: EventRange, other: EventRange): EventRange[] =>
    stretch.session === other.session
      ? [
          { ...stretch, through: Math.min(stretch.through, other.after) },
          { ...stretch, after: Math.max(stretch.after, other.through) },
        ].filter(({ after, through }) => after < through)
      : [stretch];
  return others.reduce<EventRange[]>((left, other) => left.flatMap((stretch) => cut(stretch, other)), [...stretches]);
}
