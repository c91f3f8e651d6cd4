/*
 * Our own agent learns of a read or a review before its next response. A guest's responses are out of sight, so:
 * 1. A call that arrives after every earlier result has gone out was made knowing those results. Any other was not.
 * 2. A review is told of with a call's result, so that call was made without knowing of it.
 */
import type { EventOf } from '../../model/events';
import type { SessionState } from '../../model/run-state';
import type { SessionLog } from '../../storage/session-log';
import { lastGuestCall } from './last-call';

/** Brings a session's beliefs to what the guest knew when it made the call that is about to run. */
export async function alignSeenFiles(
  log: SessionLog,
  session: string,
  { work }: SessionState,
  knowsResults: boolean,
): Promise<void> {
  const last = work.inbox.length > 0 ? await lastGuestCall(log, session) : undefined;
  const told = last ? (await log.stateAt(session, last.position)).work : work;
  const files: EventOf<'files-seen'>['files'] = [];
  for (const [path, believed] of work.seen) {
    const latest = work.shown.get(path) ?? believed;
    const known = (knowsResults ? told.shown.get(path) : undefined) ?? told.seen.get(path) ?? latest;
    if (known === believed) continue;
    files.push({ path, hash: known });
    if (known !== latest) files.push({ path, hash: latest, later: true });
  }
  // A new file that was rejected is gone from the beliefs, though the guest has yet to hear so.
  for (const [path, hash] of told.seen) if (!work.seen.has(path)) files.push({ path, hash });
  if (files.length > 0) await log.append(session, { type: 'files-seen', files });
}
