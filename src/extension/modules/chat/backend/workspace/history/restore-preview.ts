import { sameContent } from '../../model/content';
import { placeId, type Place } from '../../model/place';
import { conversationOf, type SessionState } from '../../model/run-state';
import type { EventRange, WorkingState } from '../../model/work';
import type { SessionLog } from '../../storage/session-log';
import { writtenBy } from '../../vfs/flush/journal';
import type { Overlay } from '../../vfs/overlay';
import { changesIn } from '../reviewable';
import type { Services } from '../services';
import { flushesOf, type FlushRecord } from './flush-records';
import type { RestorePreview } from './history';
import { findCheckpoint } from './points';
import { eventsIn, subtractRanges } from './stretches';
import { workAt } from './work-at';

/** What restoring a checkpoint would do. */
export async function previewRestore(services: Services, id: string): Promise<RestorePreview> {
  const { log, staging } = services;
  const checkpoint = await findCheckpoint(log, id);
  const { session, label } = checkpoint;
  const now = await log.state(session);
  const { state: then, overlay } = await workAt(services, checkpoint);
  const [present, past] = [conversationOf(session, now), conversationOf(session, then)];
  return {
    session,
    label,
    files: differences(await shownIn(await staging.open(now), now), await shownIn(overlay, then)),
    messages: {
      dropped: await countMessages(log, subtractRanges(present, past)),
      restored: await countMessages(log, subtractRanges(past, present)),
    },
    flushes: (await flushesSince(log, checkpoint)).map((flush) => ({
      place: placeId(flush),
      at: new Date(flush.at).toISOString(),
      paths: writtenBy({ steps: [...flush.steps] }),
    })),
  };
}

/** A session's flushes after a place that were not undone, oldest first. */
export async function flushesSince(log: SessionLog, { session, position }: Place): Promise<FlushRecord[]> {
  return (await flushesOf(log, session)).filter((flush) => flush.kind === 'standing' && flush.position > position);
}

async function shownIn(overlay: Overlay, state: SessionState): Promise<WorkingState['overlay']> {
  return new Map((await changesIn(overlay, state)).map(({ entry }) => [entry.path, entry]));
}

function differences(now: WorkingState['overlay'], then: WorkingState['overlay']): RestorePreview['files'] {
  return [...new Set([...now.keys(), ...then.keys()])].sort().flatMap((path): RestorePreview['files'] => {
    const [present, past] = [now.get(path), then.get(path)];
    if (!present || !past) return [{ path, effect: past ? 'restored' : 'dropped' }];
    const same = sameContent(present.staged, past.staged) && sameContent(present.accepted, past.accepted);
    return same ? [] : [{ path, effect: 'changed' }];
  });
}

async function countMessages(log: SessionLog, stretches: readonly EventRange[]): Promise<number> {
  const events = await eventsIn(log, stretches, ['messages-sent', 'response-finished']);
  return events.flatMap((event): unknown[] =>
    event.type === 'messages-sent' ? event.messages.filter(({ from }) => from === 'user') : [event],
  ).length;
}
