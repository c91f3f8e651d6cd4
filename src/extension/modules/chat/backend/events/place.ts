import * as z from 'zod';

export const placeSchema = z.object({ session: z.string(), position: z.int() });

/** Where an event is. Checkpoints, gates and stored outputs are all named by their place. */
export type Place = z.infer<typeof placeSchema>;

/** The id under which people and models know a place. */
export function placeId({ session, position }: Place): string {
  return `${session}-${position}`;
}

/** The place that an id names, or undefined if it is no such id. */
export function parsePlaceId(id: string): Place | undefined {
  const [, session, position] = /^([\w-]+)-(\d{1,15})$/.exec(id) ?? [];
  return session === undefined ? undefined : { session, position: Number(position) };
}

export const eventRangeSchema = z.object({ session: z.string(), after: z.int(), through: z.int() });

/** A session's events after one position, up to and including another. */
export type EventRange = z.infer<typeof eventRangeSchema>;

/** Tells whether the event at a place lies in a range. */
export function rangeHolds({ session, after, through }: EventRange, place: Place): boolean {
  return session === place.session && after < place.position && place.position <= through;
}
