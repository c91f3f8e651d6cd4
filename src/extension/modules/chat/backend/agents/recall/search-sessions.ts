import type { Place } from '../../model/place';
import type { SessionLog } from '../../storage/session-log';
import type { SearchHit, SearchOptions } from '../../storage/state-store';
import { unlessUnreadable, EventOrigins, type EventOrigin } from './visibility';

/** A hit, and the session under which it shows. */
export interface SessionHit extends SearchHit {
  readonly origin: EventOrigin;
}

/** The best hits that are not deleted, and that the caller does not want to `skip`. */
export async function searchSessions(
  log: SessionLog,
  query: string,
  options: SearchOptions & { readonly limit: number },
  skip?: (place: Place) => boolean,
): Promise<SessionHit[]> {
  const visibility = new EventOrigins(log);
  const ifShown = async (hit: SearchHit): Promise<SessionHit[]> => {
    const place = { session: hit.stream, position: hit.position };
    const owner = skip?.(place) ? undefined : await visibility.originOf(place);
    return owner && !(await isCopy(log, hit)) ? [{ ...hit, origin: owner }] : [];
  };
  for (let asked = options.limit; ; asked *= 4) {
    const hits = await log.store.search(query, { ...options, limit: asked });
    const owned = (await Promise.all(hits.map(ifShown))).flat();
    if (owned.length >= options.limit || hits.length < asked) return owned.slice(0, options.limit);
  }
}

/** A review is stored in the worker's log too, and shows as the reviewer's. One in an unreadable log is taken for a copy. */
async function isCopy(log: SessionLog, { type, stream }: SearchHit): Promise<boolean> {
  if (type !== 'review-submitted') return false;
  const state = await unlessUnreadable(log.state(stream));
  return !state || state.assignment?.duty === 'work';
}
