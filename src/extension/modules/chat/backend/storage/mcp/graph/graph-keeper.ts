/*
 * 1. The graph is derived from committed events, after their commit. Its server can neither delay nor fail an append,
 *    unless it also keeps the history.
 * 2. A local file says how far each session has been published. It moves on only after the graph has, so a crash
 *    repeats work and loses none. A session is in that file before it is in the graph, so its deletion is never missed.
 */
import * as z from 'zod';
import { GreenroomError, hasCode, messageOf } from '../../../model/errors';
import { FileLock } from '../../lock/file-lock';
import { parseJson } from '../../parse-json';
import { decodeSummary } from '../../session-codec';
import type { Append, NewRecord } from '../../state-store';
import type { Stream } from '../catalog';
import { readLocal, replaceLocal } from '../local-files';
import type { McpStreams } from '../streams';
import { decisionsIn, decisionTypes } from './decisions';
import type { KnowledgeGraph } from './knowledge-graph';

/** The events after which the graph may be out of date. The files of a turn are linked when its run ends. */
const NEWS = [...decisionTypes, 'run-ended', 'session-renamed', 'session-hidden'];
const LOCK_WAIT_MS = 120_000;

const progressSchema = z.object({ born: z.int(), through: z.int(), lastTurn: z.int(), isInGraph: z.boolean() });
const changeSchema = z.object({ changed: z.array(z.string()).nonempty() });
const fileSchema = z.array(z.tuple([z.string(), progressSchema]));

type PublishedSessions = Map<string, z.infer<typeof progressSchema>>;

/** Gives `work` the graph to itself. */
export type WithGraph = (work: (graph: KnowledgeGraph) => Promise<void>) => Promise<void>;

/** Keeps the knowledge graph in step with the sessions. */
export class GraphPublisher {
  private readonly lock: FileLock;
  private last: Promise<void> = Promise.resolve();
  private isQueued = false;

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
    if (kind === 'session' && records.some(isNews)) this.catchUpSoon();
  }

  /** A failure is made good by the next catching up, or else reported by `close`. */
  catchUpSoon(): void {
    if (this.isQueued) return;
    this.isQueued = true;
    this.last = this.last
      .catch(() => undefined)
      .then(() => {
        this.isQueued = false;
        return this.lock.run(() => this.bringUpToDate(), LOCK_WAIT_MS);
      });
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
    const { decisions, lastTurn } = await decisionsIn(id, (each) => this.streams.read(id, each), range);
    const isInGraph = before.isInGraph || decisions.length > 0;
    if (isInGraph) {
      if (!before.isInGraph) this.save(progress.set(id, { ...before, isInGraph }));
      const { title, agent } = decodeSummary(head);
      await this.withGraph((graph) => graph.publish({ id, title: title ?? agent ?? 'Untitled' }, decisions));
    }
    progress.set(id, { born, through, lastTurn, isInGraph });
  }

  private save(progress: PublishedSessions): void {
    replaceLocal(this.file, JSON.stringify([...progress]));
  }
}

/** A guest has no run whose end could be waited for, so each of its changes counts. */
function isNews({ type, data }: NewRecord): boolean {
  return type === 'guest-called' ? changeSchema.safeParse(parseJson(data)).success : NEWS.includes(type);
}

/** A hidden session was deleted, and is kept only for its forks. */
function isShown({ head }: Stream): boolean {
  return head.kind === 'session' && !decodeSummary(head).hidden;
}
