/*
 * Another program's sessions are sessions like Greenroom's own, marked by their origin. So lists, search, export, import
 * and repair take them as they come, and the conversation that a person reads is the one that the program loads.
 */
import { hashOf } from '../../model/blob';
import type { FrameworkOrigin } from '../../model/origin';
import { RecentMap } from '../../model/recent-map';
import { SessionLog } from '../../storage/session-log';
import { checkedId } from './checked-id';
import { FrameworkSession } from './saved-session';
import type { OpenedStore } from './shared-stores';
import { OrderedCalls } from './turns';

/** 96 bits: short enough to list, and too long for anyone to find a key that has another's id. */
const ID_DIGITS = 24;
const SESSIONS_KEPT = 32;

/** One framework's sessions in a store, by the keys that it gives them. Calls on one key take effect in their order. */
export class FrameworkSessions {
  private readonly log: SessionLog;
  private readonly turns: OrderedCalls;
  private readonly kept = new RecentMap<FrameworkSession>(SESSIONS_KEPT);

  constructor(
    opened: OpenedStore,
    private readonly source: FrameworkOrigin['source'],
  ) {
    this.log = new SessionLog(opened.store);
    this.turns = new OrderedCalls(opened);
  }

  /** The one last written to first. */
  async keys(): Promise<string[]> {
    const summaries = await this.turns.afterAll(() => this.log.summaries());
    // The copy that an import makes of a diverged session has the same key under another id.
    return summaries.flatMap(({ id, origin }) => (origin && id === this.idOf(origin.key) ? [origin.key] : []));
  }

  /**
   * Does `work` on a session as it is now, whether or not it exists, while no other call in any process does. Readers
   * need that too, as positions mean something else once a session is deleted and begun anew. `work` is given the
   * same object as an earlier call only if the history is the same.
   */
  async alone<Result>(key: string, work: (session: FrameworkSession) => Promise<Result>): Promise<Result> {
    const id = this.idOf(key);
    return this.turns.alone(id, key, async () => {
      let session = this.kept.get(id);
      // A call that fails may stop halfway through what it remembers.
      this.kept.delete(id);
      if (!session || !(await session.follow())) {
        session = new FrameworkSession(this.log.store, id, { source: this.source, key });
        await session.catchUp();
      }
      const result = await work(session);
      this.kept.set(id, session);
      return result;
    });
  }

  /** Removes a session, if it exists, even one that can't be read. */
  async delete(key: string): Promise<void> {
    const id = this.idOf(key);
    await this.turns.alone(id, key, () => {
      this.kept.delete(id);
      return this.log.store.delete(id);
    });
  }

  /** Waits for the calls under way. */
  close(): Promise<void> {
    return this.turns.close();
  }

  private idOf(key: string): string {
    return hashOf(JSON.stringify([this.source, checkedId(key)])).slice(0, ID_DIGITS);
  }
}
