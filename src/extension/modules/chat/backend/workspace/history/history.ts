/*
 * The project's memory. All of it is a view of the log and its blobs, and nothing here writes the user's files.
 *
 * A point is a place id, as checkpoints, transcript items and search hits have, or a session's id for its present.
 * A deleted session never shows; what a fork inherited from it shows under the fork.
 */
import * as z from 'zod';
import { GreenroomError } from '../../../../../../shared/errors';
import { Conversation } from '../../agents/context/conversation';
import { searchSessions } from '../../agents/past-sessions';
import { placeId } from '../../events/place';
import { searchTraitsOf, type HitKind } from '../../events/traits';
import { lookupIn } from '../../storage/event-ranges';
import type { SessionLog } from '../../storage/session-log';
import type { SearchHit } from '../../storage/state-store';
import type { Services } from '../services';
import type { Prompt } from '../views';
import { findArtifact, listArtifacts, restage } from './artifacts';
import { comparedFile, differenceAt, differencesBetween, patchOf, textsOf } from './compare';
import { decisionsMarkdown, listDecisions } from './decisions';
import { forkAt, forkBefore } from './forks';
import { findPlace, inSession } from './points';
import { previewRestore, stageReversal } from './restore';
import type {
  ArtifactView,
  ComparedFile,
  ComparedTexts,
  DecisionFilter,
  DecisionView,
  HistoryHit,
  LineOrigin,
  RequestView,
  RestorePreview,
  ReversalOutcome,
} from './views';
import { why } from './why';

/** Time travel, provenance and search. */
export interface History {
  /**
   * Starts a session with everything up to and including `point`, and returns its id. It runs nothing. A user's
   * message is included and left unanswered; a response comes with the results that its calls had. A point in a
   * worker's or a reviewer's session is refused.
   */
  fork(point: string, title?: string): Promise<string>;
  /**
   * Starts a session with everything before one of the user's messages, to send another in its place, and gives that
   * message back. `item` is the message's id in a transcript.
   */
  forkBefore(item: string): Promise<{ session: string; prompt: Prompt }>;
  /** What restoring a checkpoint would do. */
  previewRestore(checkpoint: string): Promise<RestorePreview>;
  /** After a restore: stages, as pending hunks, the reversal of the flushes that its preview lists. */
  stageReversal(checkpoint: string): Promise<ReversalOutcome>;

  /** The files that differ between two points, sorted by path. */
  compare(from: string, to: string): Promise<ComparedFile[]>;
  /** Both sides of a file that `compare` lists. */
  compareFile(from: string, to: string, path: string): Promise<ComparedTexts>;
  /** The same differences as a patch for `git apply`. */
  comparePatch(from: string, to: string): Promise<Uint8Array>;

  /** The files that flushes wrote, everywhere or at and under `path`, newest first. */
  artifacts(path?: string): Promise<ArtifactView[]>;
  /** A version as `after`, and as `before` the version `from`, or else what its flush replaced. */
  artifactTexts(artifact: string, from?: string): Promise<ComparedTexts>;
  /** The same two sides as a patch. */
  artifactPatch(artifact: string, from?: string): Promise<Uint8Array>;
  artifactBytes(artifact: string): Promise<Uint8Array>;
  /** Stages a version at its path, for review. False if the session already sees exactly that. */
  restage(artifact: string, session: string): Promise<boolean>;

  /** Newest first. */
  decisions(filter?: DecisionFilter): Promise<DecisionView[]>;
  decisionsMarkdown(filter?: DecisionFilter): Promise<string>;

  /** Where a line, counted from 1, of the user's present file came from. `path` is a workspace path. */
  why(path: string, line: number): Promise<LineOrigin>;
  /** The messages, decisions and file names that have all of the words, best first; 50 at most by default. */
  search(words: string, options?: { readonly limit?: number }): Promise<HistoryHit[]>;
  /** What was sent for the response at `place`. */
  request(place: string): Promise<RequestView>;
}

/** The use cases on a workspace's history. */
export function historyUseCases(services: Services): History {
  const { log } = services;
  return {
    fork: (point, title) => forkAt(services, point, title),
    forkBefore: (item) => forkBefore(services, item),
    previewRestore: (checkpoint) => previewRestore(services, checkpoint),
    stageReversal: (checkpoint) => stageReversal(services, checkpoint),
    compare: async (from, to) => (await differencesBetween(log, from, to)).map(comparedFile),
    compareFile: async (from, to, path) => textsOf(services, await differenceAt(log, from, to, path)),
    comparePatch: async (from, to) => patchOf(services, await differencesBetween(log, from, to)),
    artifacts: (path) => listArtifacts(log, path),
    artifactTexts: async (artifact, from) => textsOf(services, await findArtifact(log, artifact, from)),
    artifactPatch: async (artifact, from) => patchOf(services, [await findArtifact(log, artifact, from)]),
    artifactBytes: async (artifact) => log.store.blob((await findArtifact(log, artifact)).after.hash),
    restage: (artifact, session) => restage(services, artifact, session),
    decisions: (filter) => listDecisions(log, filter),
    decisionsMarkdown: async (filter) => decisionsMarkdown(await listDecisions(log, filter)),
    why: (path, line) => why(services, path, line),
    search: (words, options) => searchHistory(log, words, options?.limit),
    request: (place) => requestBehind(log, place),
  };
}

/** What has all of the words, best first. */
async function searchHistory(log: SessionLog, words: string, limit = 50): Promise<HistoryHit[]> {
  if (!Number.isInteger(limit) || limit < 1) {
    throw new GreenroomError('invalid', `Can't search for ${limit} hits. Ask for a whole number, 1 or more.`);
  }
  const hits = await searchSessions(log, words, { limit });
  const kinds = await Promise.all(hits.map((hit) => kindOf(log, hit)));
  return hits.map(({ stream, position, type, at, origin, snippet, highlights }, index) => ({
    ...inSession(origin),
    // A transcript shows a decision as its call, whose result is the next event.
    place: placeId({ session: stream, position: type === 'decision-recorded' ? position + 1 : position }),
    inConversation: origin.inConversation,
    kind: kinds[index] ?? 'comment',
    at: new Date(at).toISOString(),
    snippet,
    highlights,
  }));
}

async function kindOf(log: SessionLog, { stream, position, type }: SearchHit): Promise<HitKind | undefined> {
  const kind = searchTraitsOf(type)?.kind;
  if (typeof kind !== 'function') return kind;
  const event = await lookupIn(log)({ session: stream, position });
  return event && kind(event);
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
  const [run] = await log.events(session, {
    through: step,
    types: ['run-started', 'tools-added'],
    newestFirst: true,
    limit: 1,
  });
  if (!run) throw new GreenroomError('damaged', `The start of the run behind ${id} was lost, and its request with it.`);

  const preamble = preambleSchema.parse(JSON.parse(Buffer.from(await log.store.blob(run.preamble)).toString()));
  const conversation = new Conversation(log, session);
  await conversation.advance(await log.stateAt(session, step));
  return { model, ...preamble, messages: conversation.messages() };
}
