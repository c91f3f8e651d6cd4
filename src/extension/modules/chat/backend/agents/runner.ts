import { GreenroomError, messageOf } from '../model/errors';
import type { EventOf, SessionEvent } from '../model/events';
import type { RunState } from '../model/run-state';
import type { InboxMessage } from '../model/work';
import type { SessionLog } from '../storage/session-log';
import { runLoop } from './loop';
import type { Run } from './run';
import { turnEvents } from './turn';

/** How a run ended. */
export type Ending = Omit<EventOf<'run-ended'>, 'type'>;

/** The lease of a run that has just ended may take this long to be seen as free. */
const LEASE_WAIT_MS = 500;

const STOPPED: Ending = { status: 'paused', reason: 'You stopped the run.' };
const CLOSED: Ending = { status: 'paused', reason: 'Greenroom closed during the run.' };

/** Starts and ends this process's runs. A session's lease makes sure that only one process runs it. */
export class Runner {
  private readonly active = new Map<
    string,
    { readonly controller: AbortController; readonly ended: Promise<Ending> }
  >();

  constructor(private readonly log: SessionLog) {}

  /** Runs a session to its end, after the user's `message` if there is one. Rejects only if it could not start. */
  async run(setup: Omit<Run, 'signal'>, message?: InboxMessage): Promise<Ending> {
    const { session } = setup;
    if (this.active.has(session)) throw alreadyRunning();
    const controller = new AbortController();
    const ended = this.whileIdle(session, () => this.drive({ ...setup, signal: controller.signal }, message));
    this.active.set(session, { controller, ended });
    try {
      return await ended;
    } finally {
      this.active.delete(session);
    }
  }

  /** Does `work` under the session's lease, so that no process runs the session meanwhile. */
  async whileIdle<Result>(session: string, work: () => Promise<Result>): Promise<Result> {
    const lease = await this.log.store.lease(leaseOf(session), LEASE_WAIT_MS);
    if (!lease) throw alreadyRunning();
    try {
      return await work();
    } finally {
      await lease.release();
    }
  }

  /** Tells whether a live process is running the session. */
  async isRunning(session: string, state: RunState): Promise<boolean> {
    return state.status === 'running' && (await this.log.store.isLeased(leaseOf(session)));
  }

  /** Stops the session's run: this process's at once, and another's through the log. */
  async stop(session: string): Promise<void> {
    const own = this.active.get(session);
    if (own) {
      own.controller.abort(STOPPED);
      await Promise.allSettled([own.ended]);
    } else {
      await this.log.update(session, ({ status }) =>
        status === 'running' ? { events: [{ type: 'stop-requested' }] } : undefined,
      );
    }
  }

  /** Lets this process's runs see a change to their sessions. */
  async notice(sessions: readonly string[]): Promise<void> {
    for (const session of sessions) {
      const own = this.active.get(session);
      // A run that cannot read its own state fails at its next step, and says why.
      const state = own && (await this.log.state(session).catch(() => undefined));
      if (state?.stopRequested && (await this.isRunning(session, state))) own?.controller.abort(STOPPED);
    }
  }

  /** Ends this process's runs as a crash would, so that they are offered for resume. */
  async close(): Promise<void> {
    const runs = [...this.active.values()];
    for (const { controller } of runs) controller.abort(CLOSED);
    await Promise.allSettled(runs.map(({ ended }) => ended));
  }

  private async drive(run: Run, message: InboxMessage | undefined): Promise<Ending> {
    const { session, signal, model } = run;
    await this.log.update(session, (state) => ({
      events: [...(message ? turnEvents(state, message) : []), { type: 'run-started', model: model.choice }],
    }));
    try {
      await runLoop(run);
      return { status: 'completed' };
    } catch (error) {
      if (signal.reason === CLOSED) return CLOSED;
      return this.record(session, signal.aborted ? STOPPED : { status: 'failed', reason: messageOf(error) });
    }
  }

  private async record(session: string, ending: Ending): Promise<Ending> {
    const events: SessionEvent[] = [{ type: 'run-ended', ...ending }];
    if (ending.status === 'failed') events.push({ type: 'checkpoint-made', reason: 'error', label: 'At the error' });
    try {
      await this.log.append(session, ...events);
      return ending;
    } catch (error) {
      // With the store out of order the run stays interrupted, and only the caller can tell the user why.
      const reasons = new Set([ending.reason, messageOf(error)]);
      return { status: 'failed', reason: [...reasons].join(' ') };
    }
  }
}

function leaseOf(session: string): string {
  return `run-${session}`;
}

function alreadyRunning(): GreenroomError {
  return new GreenroomError(
    'busy',
    'This session is running, here or in another window or terminal. Stop it first, or wait for it.',
  );
}
