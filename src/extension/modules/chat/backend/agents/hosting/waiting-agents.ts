import { limits } from '../../../../../../shared/limits';
import type { SessionLog } from '../../storage/session-log';

/** An agent's process in the middle of a turn, with a request that waits at a gate. */
export interface WaitingAgent {
  /** Ends it, and stages what it has left in the tree. */
  abandon(): Promise<void>;
}

/**
 * A run ends at a gate, but the agent's request is still open. So its process is kept for the run that has the answer.
 * That is only a short cut: without it, the next run starts the agent again and tells it the answer.
 */
export class WaitingAgents {
  private readonly waiting = new Map<string, { readonly agent: WaitingAgent; readonly timer: NodeJS.Timeout }>();
  private readonly ending = new Map<string, Promise<void>>();

  constructor(
    private readonly log: SessionLog,
    private readonly isRunHere: (session: string) => boolean,
  ) {}

  get sessions(): string[] {
    return [...this.waiting.keys()];
  }

  keep(session: string, agent: WaitingAgent): void {
    const timer = setTimeout(() => void this.end(session), limits.agentSeconds.gate * 1000).unref();
    this.waiting.set(session, { agent, timer });
  }

  /** Hands over the session's agent, if one is kept. Otherwise it waits until the last one is out of the tree. */
  async take(session: string): Promise<WaitingAgent | undefined> {
    const agent = this.remove(session);
    await this.ending.get(session);
    return agent;
  }

  /** Ends those of these sessions' agents whose gate has gone, or whose session another process has taken over. */
  async notice(sessions: readonly string[]): Promise<void> {
    for (const session of sessions.filter((each) => this.waiting.has(each))) {
      const kept = this.waiting.get(session);
      const wasRunHere = this.isRunHere(session);
      const state = await this.log.state(session).catch(() => undefined);
      const isTakenOver = state?.status === 'running' && !wasRunHere && !this.isRunHere(session);
      if ((!state?.gate || isTakenOver) && this.waiting.get(session) === kept) await this.end(session);
    }
  }

  /** It never rejects: what could not be staged stays in the tree, for whoever opens that next. */
  async end(session: string): Promise<void> {
    const agent = this.remove(session);
    if (agent)
      this.ending.set(
        session,
        agent
          .abandon()
          .catch(() => undefined)
          .finally(() => this.ending.delete(session)),
      );
    await this.ending.get(session);
  }

  async close(): Promise<void> {
    await Promise.all([...this.sessions, ...this.ending.keys()].map((session) => this.end(session)));
  }

  private remove(session: string): WaitingAgent | undefined {
    const kept = this.waiting.get(session);
    clearTimeout(kept?.timer);
    this.waiting.delete(session);
    return kept?.agent;
  }
}
