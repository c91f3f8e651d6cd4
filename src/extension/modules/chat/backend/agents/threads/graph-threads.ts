import type { FrameworkSession } from '../saved/saved-session';
import type { FrameworkSessions } from '../saved/saved-sessions';
import type { FoundCheckpoint, GraphCheckpoint, ListedCheckpoint, TaskWrites } from './checkpoints';
import { LangGraphSession } from './graph-thread';

/**
 * The LangGraph threads of a store. Calls on one thread take effect in the order that they were made, which is why a
 * write takes a promise: it joins the queue while its values are still being serialized.
 */
export class LangGraphStore {
  private readonly threads = new WeakMap<FrameworkSession, LangGraphSession>();

  constructor(private readonly sessions: FrameworkSessions) {}

  /** The threads' ids, most recently saved first. */
  ids(): Promise<string[]> {
    return this.sessions.keys();
  }

  /** The checkpoint with this id, or the namespace's latest. */
  get(thread: string, namespace: string, id?: string): Promise<FoundCheckpoint | undefined> {
    return this.using(thread, (known) => known.get(namespace, id));
  }

  /** A thread's checkpoints in every namespace, in no order. */
  list(thread: string): Promise<ListedCheckpoint[]> {
    return this.using(thread, (known) => known.list());
  }

  /** Stores a checkpoint. `dump` is called at once, and runs while the store's thread takes the lease. */
  async put(thread: string, dump: () => Promise<GraphCheckpoint>): Promise<void> {
    const storing = this.using(thread, async (known) => known.put(await checkpoint));
    const checkpoint = dump();
    await Promise.all([checkpoint, storing]);
  }

  /** Stores what a task wrote. */
  async putWrites(thread: string, writes: Promise<TaskWrites>): Promise<void> {
    await Promise.all([writes, this.using(thread, async (known) => known.putWrites(await writes))]);
  }

  /** Removes a thread, if it exists. */
  delete(thread: string): Promise<void> {
    return this.sessions.delete(thread);
  }

  /** Waits for the calls under way. */
  close(): Promise<void> {
    return this.sessions.close();
  }

  private using<Result>(thread: string, work: (known: LangGraphSession) => Promise<Result>): Promise<Result> {
    return this.sessions.alone(thread, (session) => {
      const known = this.threads.get(session) ?? new LangGraphSession(session);
      this.threads.set(session, known);
      return work(known);
    });
  }
}
