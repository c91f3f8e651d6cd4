import type { Runner } from '../agents/runner';
import type { SessionLog } from '../storage/session-log';

const POLL_MS = 1500;

/** Notices the death of a process that was seen running a session, which leaves no trace in the log. */
export class RunWatcher {
  private readonly watched = new Set<string>();
  private timer?: NodeJS.Timeout;
  private closed = false;

  constructor(
    private readonly log: SessionLog,
    private readonly runner: Runner,
    private readonly onDied: (session: string) => void,
  ) {}

  watch(session: string): void {
    this.watched.add(session);
    this.schedule();
  }

  close(): void {
    this.closed = true;
    clearTimeout(this.timer);
  }

  private schedule(): void {
    if (!this.closed && this.watched.size > 0) this.timer ??= setTimeout(() => void this.poll(), POLL_MS).unref();
  }

  private async poll(): Promise<void> {
    for (const session of this.watched) {
      // If the question fails, so will the host's next look at the session, which shows why.
      const state = await this.log.state(session).catch(() => undefined);
      if (state && (await this.runner.isRunning(session, state).catch(() => false))) continue;
      this.watched.delete(session);
      if (state?.status === 'running' && !this.closed) this.onDied(session);
    }
    this.timer = undefined;
    this.schedule();
  }
}
