/*
 * Publishes the sessions' decisions in the memory server's knowledge graph, where other assistants can find them.
 *
 * 1. The graph is derived from committed events, after their commit. Its server can neither delay nor fail an append,
 *    unless it also keeps the history.
 * 2. A local file says how far each session has been published. It moves on only after the graph has, so a crash
 *    repeats work and loses none. A session is in that file before it is in the graph, so its deletion is never missed.
 */
import * as z from 'zod';
import { GreenroomError, hasCode, messageOf, parseJson } from '../../../../../../shared/errors';
import {
  decisionDetails,
  decisionHeadings,
  decisionOf,
  startsTurn,
  takenBackBy,
  type Decision,
  type EventLookup,
} from '../../events/decision-log';
import type { EventType } from '../../events/events';
import { placeId } from '../../events/place';
import { typesReadBy } from '../../events/traits';
import { storedTypes } from '../../events/versions';
import { FileLock } from '../../system/file-lock';
import { Queue } from '../../system/queue';
import { decodeEvent, decodeSummary } from '../session-codec';
import type { Append, NewRecord, RecordRange, StoredRecord } from '../state-store';
import type { Stream } from './catalog';
import { openNodes, type CallTool, type Graph } from './mappings';
import type { McpStreams } from './streams';
import { readLocal, replaceLocal } from './values';

/** The graph has every decision but those in workers' reports and reviewers' approvals. */
const decisionTypes: readonly EventType[] = [
  ...typesReadBy('decisions').filter((type) => type !== 'report-submitted' && type !== 'task-ended'),
  'review-step-undone',
];
/** The events after which the graph may be out of date. The files of a turn are linked when its run ends. */
const RELEVANT_TYPES: readonly EventType[] = [...decisionTypes, 'run-ended', 'session-renamed', 'session-hidden'];
const LOCK_WAIT_MS = 120_000;

const progressSchema = z.object({ born: z.int(), through: z.int(), lastTurn: z.int(), isInGraph: z.boolean() });
const guestChangeSchema = z.object({
  caller: z.object({ kind: z.literal('guest') }),
  changed: z.array(z.string()).nonempty(),
});
const fileSchema = z.array(z.tuple([z.string(), progressSchema]));

type PublishedSessions = Map<string, z.infer<typeof progressSchema>>;

/** Gives `work` the graph to itself. */
export type WithGraph = (work: (graph: KnowledgeGraph) => Promise<void>) => Promise<void>;

/** Keeps the knowledge graph in step with the sessions. */
export class GraphPublisher {
  private readonly lock: FileLock;
  private last: Promise<void> = Promise.resolve();
  private readonly queue = new Queue();

  constructor(
    private readonly streams: McpStreams,
    private readonly withGraph: WithGraph,
    private readonly file: string,
    lockPath: string,
  ) {
    this.lock = new FileLock(lockPath, { defersSuspension: true });
  }

  /** Hears of an append that was committed. */
  appended({ kind, records }: Append): void {
    if (kind === 'session' && records.some(isRelevant)) this.catchUpSoon();
  }

  /** A failure is made good by the next catching up, or else reported by `close`. */
  catchUpSoon(): void {
    this.last = this.queue.share('graph', () => this.lock.run(() => this.bringUpToDate(), LOCK_WAIT_MS));
    this.last.catch(() => undefined);
  }

  /** Resolves once the graph has all that was committed before. */
  async catchUp(): Promise<void> {
    this.catchUpSoon();
    await this.last.catch((cause: unknown) => {
      const message = 'The history is saved, but its knowledge graph is behind until the store is next opened.';
      throw new GreenroomError('io', `${message} ${messageOf(cause)}`, { cause });
    });
  }

  async close(): Promise<void> {
    try {
      await this.last.catch(() => this.catchUp());
    } finally {
      await this.lock.close();
    }
  }

  private async bringUpToDate(): Promise<void> {
    const progress: PublishedSessions = new Map(fileSchema.safeParse(parseJson(readLocal(this.file) ?? '')).data);
    const { streams } = await this.streams.reading((catalog) => catalog);
    try {
      for (const [id, { born, isInGraph }] of progress) {
        const stream = streams.get(id);
        if (stream?.born === born && isShown(stream)) continue;
        if (isInGraph) await this.withGraph((graph) => graph.remove(id));
        progress.delete(id);
      }
      for (const [id, stream] of streams) {
        if (progress.get(id)?.through === stream.head.position || !isShown(stream)) continue;
        await this.publish(stream, progress).catch((error: unknown) => {
          // Opening that session reports it, and it must not hold up the others.
          if (!hasCode(error, 'damaged', 'too-new')) throw error;
        });
      }
    } finally {
      this.save(progress);
    }
  }

  private async publish({ head, born }: Stream, progress: PublishedSessions): Promise<void> {
    const { id, position: through } = head;
    const before = progress.get(id) ?? { born, through: 0, lastTurn: 0, isInGraph: false };
    const range = { after: before.lastTurn, through };
    const { decisions, takenBack, lastTurn } = await decisionsIn(id, (each) => this.streams.read(id, each), range);
    const isInGraph = before.isInGraph || decisions.length > 0;
    if (isInGraph) {
      if (!before.isInGraph) this.save(progress.set(id, { ...before, isInGraph }));
      const { title, agent } = decodeSummary(head);
      await this.withGraph(async (graph) => {
        await graph.publish({ id, title: title ?? agent ?? 'Untitled' }, decisions);
        if (takenBack.length > 0) await graph.withdraw(takenBack);
      });
    }
    progress.set(id, { born, through, lastTurn, isInGraph });
  }

  private save(progress: PublishedSessions): void {
    replaceLocal(this.file, JSON.stringify([...progress]));
  }
}

/** A guest has no run whose end could be waited for, so each of its changes counts. */
function isRelevant({ type, data }: NewRecord): boolean {
  return type === 'call-finished'
    ? guestChangeSchema.safeParse(parseJson(data)).success
    : RELEVANT_TYPES.some((each) => each === type);
}

/** A hidden session was deleted, and is kept only for its forks. */
function isShown({ head }: Stream): boolean {
  return head.kind === 'session' && !decodeSummary(head).hidden;
}

const READ_TYPES: readonly EventType[] = [...decisionTypes, 'call-finished', 'messages-sent', 'checkpoint-restored'];

/** A decision, as other assistants are told of it. */
interface DecisionFacts {
  readonly id: string;
  /** Each starts with a label, such as `Choice: `. */
  readonly facts: readonly string[];
  readonly files: readonly string[];
}

type Read = (range: RecordRange) => Promise<StoredRecord[]>;

/**
 * The decisions in a range that starts where a turn does. An agent's or a guest's concern the files that changed in their
 * turn, so the last turn, which starts after `lastTurn`, must be read again when it has grown. `takenBack` has the ids
 * of the rejections that were undone in the range, which may themselves lie before it.
 */
async function decisionsIn(
  session: string,
  read: Read,
  { after, through }: { after: number; through: number },
): Promise<{ decisions: DecisionFacts[]; takenBack: string[]; lastTurn: number }> {
  const decisions: { id: string; facts: string[]; files: Iterable<string> }[] = [];
  const takenBack: string[] = [];
  const lookup: EventLookup = async ({ position }) => {
    const [record] = await read({ after: position - 1, through: position });
    return record && decodeEvent(session, record);
  };
  let [lastTurn, changed] = [after, new Set<string>()];
  for (const record of await read({ after, through, types: storedTypes(READ_TYPES) })) {
    const event = decodeEvent(session, record);
    if (startsTurn(event)) [lastTurn, changed] = [event.position, new Set()];
    if (event.type === 'call-finished') for (const path of event.changed) changed.add(path);
    if (event.type === 'review-step-undone')
      for (const position of await takenBackBy(event, lookup)) takenBack.push(placeId({ session, position }));
    const decision = await decisionOf(event, lookup);
    if (!decision) continue;
    const rejected = decision.kind === 'rejection' ? decision.hunks.map(({ path }) => path) : [];
    const facts = [...factsOf(decision), `Date: ${new Date(event.at).toISOString()}`];
    decisions.push({ id: placeId(event), facts, files: decision.kind === 'decision' ? changed : new Set(rejected) });
  }
  const standing = decisions.filter(({ id }) => !takenBack.includes(id));
  return { decisions: standing.map((decision) => ({ ...decision, files: [...decision.files] })), takenBack, lastTurn };
}

function factsOf(decision: Decision): string[] {
  const { kind, subject, by = '' } = decision;
  const details = decisionDetails(decision).map(
    ([label, text]) => `${kind === 'rejection' ? 'Reason' : label}: ${text}`,
  );
  const heading = `${decisionHeadings[kind]}: ${kind === 'rejection' ? 'the changes at ' : ''}${subject}`;
  return [heading, ...details, ...(kind === 'decision' ? [] : [`By: ${by}`])];
}

type Kind = 'session' | 'decision' | 'file';
type Entity = Graph['entities'][number];

const MADE_IN = 'was made in';
const CONCERNS = 'concerns';
const TITLE = 'Title: ';
const LONGEST_FACT = 4000;
const DECISIONS_AT_ONCE = 50;

/** A session, as other assistants are told of it. */
interface SessionFacts {
  readonly id: string;
  readonly title: string;
}

/**
 * Greenroom's part of the memory server's graph.
 *
 * 1. Doing anything here twice is the same as doing it once.
 * 2. An entity is ours if its name starts with the namespace and its type is one of ours. No other is changed or deleted.
 * 3. Relations are created before their entities, so that after a crash a session still leads to all that it has.
 */
export class KnowledgeGraph {
  constructor(
    private readonly call: CallTool,
    private readonly namespace: string,
  ) {}

  /** Adds what is missing of a session and these decisions, and brings its title up to date. */
  async publish({ id, title }: SessionFacts, decisions: readonly DecisionFacts[]): Promise<void> {
    const session = this.entity('session', id, [TITLE + title]);
    for (let start = 0; start < decisions.length; start += DECISIONS_AT_ONCE) {
      await this.create(session, decisions.slice(start, start + DECISIONS_AT_ONCE));
    }
    const [stored] = (await this.open([session.name])).entities.filter((entity) => this.is('session', entity));
    const titles = stored?.observations.filter((fact) => fact.startsWith(TITLE));
    if (!titles || titles.join() === session.observations.join()) return;
    await this.call('delete_observations', { deletions: [{ entityName: session.name, observations: titles }] });
    await this.call('add_observations', {
      observations: [{ entityName: session.name, contents: session.observations }],
    });
  }

  /** Removes a session, its decisions, and the files that nothing else is said about, in one write. */
  async remove(id: string): Promise<void> {
    const session = this.nameOf('session', id);
    const ofSession = await this.open([session]);
    const decisions = ofSession.relations.map(({ from }) => from).filter((name) => this.isNamed('decision', name));
    const isOurs = ofSession.entities.every((entity) => this.is('session', entity));
    await this.removeDecisions(decisions, isOurs ? [session] : []);
  }

  /** Removes these decisions in the same way. */
  withdraw(ids: readonly string[]): Promise<void> {
    return this.removeDecisions(
      ids.map((id) => this.nameOf('decision', id)),
      [],
    );
  }

  private async removeDecisions(decisions: readonly string[], sessions: readonly string[]): Promise<void> {
    const ofDecisions = await this.open(decisions);
    const files = ofDecisions.relations.map(({ to }) => to).filter((name) => this.isNamed('file', name));
    const ofFiles = await this.open(files);

    const going = new Set([...sessions, ...decisions]);
    const stillLinked = ofFiles.relations.flatMap(({ from, to }) => (going.has(from) ? [] : [from, to]));
    const staying = [
      ...ofDecisions.entities.filter((entity) => !this.is('decision', entity)),
      ...ofFiles.entities.filter((entity) => !this.is('file', entity) || entity.observations.length > 1),
    ].map(({ name }) => name);
    const entityNames = [...going, ...new Set(files.filter((name) => !stillLinked.includes(name)))];
    await this.call('delete_entities', { entityNames: entityNames.filter((name) => !staying.includes(name)) });
  }

  private async create(session: Entity, decisions: readonly DecisionFacts[]): Promise<void> {
    const relations = decisions.flatMap(({ id, files }) => {
      const from = this.nameOf('decision', id);
      const toFiles = files.map((path) => ({ from, to: this.nameOf('file', path), relationType: CONCERNS }));
      return [{ from, to: session.name, relationType: MADE_IN }, ...toFiles];
    });
    const paths = new Set(decisions.flatMap(({ files }) => files));
    const entities = [
      session,
      ...decisions.map(({ id, facts }) => this.entity('decision', id, facts)),
      ...Array.from(paths, (path) => this.entity('file', path, [`Path: ${path}`])),
    ];
    await this.call('create_relations', { relations });
    await this.call('create_entities', { entities });
  }

  private entity(kind: Kind, id: string, facts: readonly string[]): Entity {
    const observations = facts.map((fact) => (fact.length > LONGEST_FACT ? `${fact.slice(0, LONGEST_FACT)}…` : fact));
    return { name: this.nameOf(kind, id), entityType: `greenroom-${kind}`, observations };
  }

  private nameOf(kind: Kind, id: string): string {
    return `${this.namespace}:${kind}:${id}`;
  }

  private isNamed(kind: Kind, name: string): boolean {
    return name.startsWith(this.nameOf(kind, ''));
  }

  private is(kind: Kind, { entityType }: Entity): boolean {
    return entityType === `greenroom-${kind}`;
  }

  private open(names: readonly string[]): Promise<Graph> {
    return openNodes(this.call, [...new Set(names)]);
  }
}
