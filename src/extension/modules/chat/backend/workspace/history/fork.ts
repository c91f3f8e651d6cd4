import { limits } from '../../model/limits';
import { forkSession } from '../../storage/forks';
import type { Services } from '../services';
import { checkedName } from '../sessions';
import { findPoint } from './points';
import { workAt } from './work-at';

const SUFFIX = ' (fork)';

/** Starts a session that carries on from a point. */
export async function forkAt(services: Services, id: string, title?: string): Promise<string> {
  const { log, staging } = services;
  const name = title === undefined ? undefined : checkedName(title, 'title');
  // So that a session's present is never the middle of a flush.
  await staging.journal.recover();
  const { session, position, owner } = await findPoint(log, id);
  const stem = owner.title.slice(0, limits.titleCharacters - SUFFIX.length).replace(/\p{Surrogate}$/u, '');
  return forkSession(log, { session, position }, name ?? stem + SUFFIX, await workAt(services, { session, position }));
}
