import * as z from 'zod';
import { GreenroomError } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { Conversation } from '../../agents/context/conversation';
import { searchSessions } from '../../agents/past-sessions';
import { frameworkMessagesOf } from '../../events/framework-events';
import { placeId } from '../../events/place';
import { forkSession } from '../../storage/forks';
import type { SessionLog } from '../../storage/session-log';
import type { SearchHit } from '../../storage/state-store';
import type { Services } from '../services';
import { checkedName } from '../sessions';
import { findArtifact, listArtifacts, restage } from './artifacts';
import { comparedFile, differenceAt, differencesBetween, patchOf, textsOf } from './compare';
import { decisionsMarkdown, listDecisions } from './decisions';
import { findPlace, findPoint, inSession } from './points';
import { previewRestore, stageReversal, workAt } from './restore';
import type {
  ArtifactView,
  ComparedFile,
  ComparedTexts,
  DecisionFilter,
  DecisionView,
  History,
  HistoryHit,
  LineOrigin,
  RequestView,
  RestorePreview,
  ReversalOutcome,
} from './views';
import { why } from './why';

/** The use cases on a workspace's history. */
export class HistoryUseCases implements History {
  constructor(private readonly services: Services) {}

  fork(point: string, title?: string): Promise<string> {
    return forkAt(this.services, point, title);
  }

  previewRestore(checkpoint: string): Promise<RestorePreview> {
    return previewRestore(this.services, checkpoint);
  }

  stageReversal(checkpoint: string): Promise<ReversalOutcome> {
    return stageReversal(this.services, checkpoint);
  }

  async compare(from: string, to: string): Promise<ComparedFile[]> {
    return (await differencesBetween(this.services.log, from, to)).map(comparedFile);
  }

  async compareFile(from: string, to: string, path: string): Promise<ComparedTexts> {
    return textsOf(this.services, await differenceAt(this.services.log, from, to, path));
  }

  async comparePatch(from: string, to: string): Promise<Uint8Array> {
    return patchOf(this.services, await differencesBetween(this.services.log, from, to));
  }

  artifacts(path?: string): Promise<ArtifactView[]> {
    return listArtifacts(this.services.log, path);
  }

  async artifactTexts(artifact: string, from?: string): Promise<ComparedTexts> {
    return textsOf(this.services, await findArtifact(this.services.log, artifact, from));
  }

  async artifactPatch(artifact: string, from?: string): Promise<Uint8Array> {
    return patchOf(this.services, [await findArtifact(this.services.log, artifact, from)]);
  }

  async artifactBytes(artifact: string): Promise<Uint8Array> {
    const { log } = this.services;
    return log.store.blob((await findArtifact(log, artifact)).after.hash);
  }

  restage(artifact: string, session: string): Promise<boolean> {
    return restage(this.services, artifact, session);
  }

  decisions(filter?: DecisionFilter): Promise<DecisionView[]> {
    return listDecisions(this.services.log, filter);
  }

  async decisionsMarkdown(filter?: DecisionFilter): Promise<string> {
    return decisionsMarkdown(await this.decisions(filter));
  }

  why(path: string, line: number): Promise<LineOrigin> {
    return why(this.services, path, line);
  }

  search(words: string, options?: { readonly limit?: number }): Promise<HistoryHit[]> {
    return searchHistory(this.services.log, words, options?.limit);
  }

  request(place: string): Promise<RequestView> {
    return requestBehind(this.services.log, place);
  }
}

const SUFFIX = ' (fork)';

/** Starts a session that carries on from a point. */
async function forkAt(services: Services, id: string, title?: string): Promise<string> {
  const { log, staging } = services;
  const name = title === undefined ? undefined : checkedName(title, 'title');
  // So that a session's present is never the middle of a flush.
  await staging.journal.recover();
  const { session, position, owner } = await findPoint(log, id);
  const stem = owner.title.slice(0, limits.titleCharacters - SUFFIX.length).replace(/\p{Surrogate}$/u, '');
  return forkSession(log, { session, position }, name ?? stem + SUFFIX, await workAt(services, { session, position }));
}

const KINDS = new Map<string, HistoryHit['kind']>([
  ['messages-sent', 'prompt'],
  ['response-finished', 'response'],
  ['call-finished', 'files'],
  ['decision-recorded', 'decision'],
  ['report-submitted', 'report'],
  ['review-submitted', 'review'],
]);

/** What has all of the words, best first. */
async function searchHistory(log: SessionLog, words: string, limit = 50): Promise<HistoryHit[]> {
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

const preambleSchema = z.object({
  system: z.string(),
  tools: z.array(z.object({ name: z.string(), description: z.string(), inputSchema: z.looseObject({}) })),
});

/** Derives the request behind a response again, in the way that the loop did. */
async function requestBehind(log: SessionLog, id: string): Promise<RequestView> {
  const place = await findPlace(log, id);
  const response = await log.eventAt(place, 'response-finished');
  if (!response) throw new GreenroomError('invalid', `${id} is not a response of the model. Choose one that is.`);
  const { session, step, model } = response;
  const [run] = await log.events(session, { through: step, types: ['run-started'], newestFirst: true, limit: 1 });
  if (!run) throw new GreenroomError('damaged', `The start of the run behind ${id} was lost, and its request with it.`);

  const preamble = preambleSchema.parse(JSON.parse(Buffer.from(await log.store.blob(run.preamble)).toString()));
  const conversation = new Conversation(log, session);
  await conversation.advance(await log.stateAt(session, step));
  return { model, ...preamble, messages: conversation.messages() };
}
