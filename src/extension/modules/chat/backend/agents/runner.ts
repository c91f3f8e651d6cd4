import { blobOf } from '../model/blob';
import { GreenroomError, messageOf } from '../model/errors';
import type { SessionEvent } from '../model/events';
import { limits } from '../model/limits';
import type { SessionState } from '../model/run-state';
import { isUnfinished, type InboxMessage } from '../model/work';
import type { SessionLog } from '../storage/session-log';
import { withLease } from '../storage/with-lease';
import { budgetReason } from './budget';
import { interruptedEvents } from './commands/background';
import { Shell } from './commands/shell';
import { headlineOf } from './excerpt';
import { runLoop } from './loop';
import { UnusableModel } from './providers/failure';
import type { RunEnding, Run } from './run';
import type { Toolset } from './tools/tool';
import { turnEvents } from './turn';

/** The lease of a run that has just ended may take this long to be seen as free. */
const LEASE_WAIT_MS = 500;
const BUSY = 'This session is running, here or in another window or terminal. Stop it first, or wait for it.';

const STOPPED: RunEnding = { status: 'paused', reason: 'You stopped the run.' };
const CLOSED: RunEnding = { status: 'paused', reason: 'Greenroom closed during the run.' };

/** A run before it starts. */
export interface RunSetup extends Omit<Run, 'signal' | 'shell'> {
  readonly tools: Toolset;
}

/** Starts and ends this process's runs. A session's lease makes sure that only one process runs it. */
export class Runner {
  /** A run's signal is aborted with the ending that it should have. */
  private readonly active = new Map<
    string,
    { readonly controller: AbortController; readonly ended: Promise<RunEnding> }
  >();

  constructor(private readonly log: SessionLog) {}

  /** Runs a session to its end, after the user's `message` if there is one. Rejects only if it could not start. */
  async run(setup: RunSetup, message?: InboxMessage): Promise<RunEnding> {
    const { minutes } = setup.spending.budget;
    const clock = new AbortController();
    const timeUp = (): void =>
      clock.abort({ status: 'paused', reason: budgetReason(minutes ?? 0, 'minute') } satisfies RunEnding);
    const timer = minutes === undefined ? undefined : setTimeout(timeUp, Math.min(minutes * 60_000, limits.timerMs));
    return this.runWithin(clock.signal, setup, message).finally(() => clearTimeout(timer));
  }

  /** Like `run`, as a part of something that ends it by aborting `outer` with the ending that it should have. */
  async runWithin(outer: AbortSignal, setup: RunSetup, message?: InboxMessage): Promise<RunEnding> {
    const { session, tools } = setup;
    if (this.isActive(session)) throw new GreenroomError('busy', BUSY);
    const controller = new AbortController();
    const signal = AbortSignal.any([controller.signal, outer]);
    const shell = new Shell(session, setup.staging, setup.commands, {
      signal,
      allowSecretFiles: setup.allowSecretFiles,
    });
    const ended = this.whileIdle(session, () => this.drive({ ...setup, signal, shell }, tools, message));
    this.active.set(session, { controller, ended });
    return ended.finally(() => this.active.delete(session));
  }

  /** Does `work` under the session's lease, so that no process runs the session meanwhile. */
  whileIdle<Result>(session: string, work: () => Promise<Result>, waitMs = LEASE_WAIT_MS): Promise<Result> {
    return withLease(this.log.store, { name: leaseOf(session), waitMs, busy: BUSY }, work);
  }

  /** Tells whether this process is running the session. */
  isActive(session: string): boolean {
    return this.active.has(session);
  }

  /** Tells whether a live process is running the session. */
  async isRunning(session: string, state: SessionState): Promise<boolean> {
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
      if (state?.stopRequested && state.status === 'running') own?.controller.abort(STOPPED);
    }
  }

  /** Ends this process's runs as a crash would, so that they are offered for resume. */
  async close(): Promise<void> {
    const runs = [...this.active.values()];
    for (const { controller } of runs) controller.abort(CLOSED);
    await Promise.allSettled(runs.map(({ ended }) => ended));
  }

  private async drive(run: Run, tools: Toolset, message: InboxMessage | undefined): Promise<RunEnding> {
    const { session, signal, model, window } = run;
    const preamble = blobOf(Buffer.from(JSON.stringify(window.preamble)));
    await this.log.update(session, (state) =>
      state.background?.length ? { events: interruptedEvents(session, state) } : undefined,
    );
    await this.log.update(session, (state) => ({
      events: [
        ...(message ? turnEvents(state, message, window.room) : []),
        { type: 'run-started', model: model.choice, preamble: preamble.hash },
      ],
      blobs: [preamble],
    }));
    for (;;) {
      const ending = await runLoop(run, tools)
        .finally(() => run.shell.close())
        .catch((error: unknown): RunEnding =>
          signal.aborted
            ? (signal.reason as RunEnding)
            : { status: 'failed', reason: messageOf(error), lasting: error instanceof UnusableModel },
        );
      if (ending === CLOSED) return ending;
      try {
        if (await this.record(session, ending)) return ending;
      } catch (error) {
        // With the store out of order the run stays interrupted, and only the caller can tell the user why.
        return { status: 'failed', reason: [...new Set([ending.reason, messageOf(error)])].join(' ').trim() };
      }
    }
  }

  /** Stores the ending; unless it is `completed` and a message has just come in, which must not be left unanswered. */
  private async record(session: string, { events = [], status, reason }: RunEnding): Promise<boolean> {
    const stored = await this.log.update(session, (state) => {
      if (status === 'completed' && isUnfinished(state.work)) return undefined;
      return { events: [...events, { type: 'run-ended', status, reason }, ...checkpointAt(status, state)] };
    });
    return stored !== undefined;
  }
}

function checkpointAt(status: RunEnding['status'], { checkpointed, turn }: SessionState): SessionEvent[] {
  if (status === 'failed') return [{ type: 'checkpoint-made', reason: 'error', label: 'At the error' }];
  const label = turn ? `After “${headlineOf(turn.prompt)}”` : 'After the reply';
  return status === 'completed' && !checkpointed
    ? [{ type: 'checkpoint-made', reason: 'turn', label, files: turn?.files }]
    : [];
}

function leaseOf(session: string): string {
  return `run-${session}`;
}
