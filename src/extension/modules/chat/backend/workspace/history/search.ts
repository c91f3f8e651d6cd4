import { searchSessions } from '../../agents/recall/search-sessions';
import { GreenroomError } from '../../model/errors';
import { placeId } from '../../model/place';
import { frameworkMessagesOf } from '../../model/saved-events';
import type { SessionLog } from '../../storage/session-log';
import type { SearchHit } from '../../storage/state-store';
import type { HistoryHit } from './history';
import { inSession } from './points';

const KINDS = new Map<string, HistoryHit['kind']>([
  ['messages-sent', 'prompt'],
  ['response-finished', 'response'],
  ['call-finished', 'files'],
  ['guest-called', 'files'],
  ['decision-recorded', 'decision'],
  ['report-submitted', 'report'],
  ['review-submitted', 'review'],
]);

/** What has all of the words, best first. */
export async function searchHistory(log: SessionLog, words: string, limit = 50): Promise<HistoryHit[]> {
  if (!Number.isInteger(limit) || limit < 1) {
    throw new GreenroomError('invalid', `Can't search for ${limit} hits. Ask for a whole number, 1 or more.`);
  }
  const hits = await searchSessions(log, words, { limit });
  const kinds = await Promise.all(hits.map((hit) => kindOf(log, hit)));
  return hits.map(({ stream, position, type, at, origin: owner, snippet, highlights }, index) => ({
    ...inSession(owner),
    // A transcript shows a decision as its call, whose result is the next event.
    place: placeId({ session: stream, position: type === 'decision-recorded' ? position + 1 : position }),
    inConversation: owner.inConversation,
    kind: kinds[index] ?? 'comment',
    at: new Date(at).toISOString(),
    snippet,
    highlights,
  }));
}

async function kindOf(log: SessionLog, { stream, position, type }: SearchHit): Promise<HistoryHit['kind'] | undefined> {
  if (type !== 'item-added' && type !== 'thread-list') return KINDS.get(type);
  const event = await log.eventAt({ session: stream, position }, type);
  return event && frameworkMessagesOf(event).some(({ role }) => role === 'assistant') ? 'response' : 'prompt';
}
