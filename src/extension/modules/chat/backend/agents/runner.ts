import { GreenroomError, messageOf } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import type { Blob } from '../events/blob';
import type { SessionEvent } from '../events/events';
import { messageText, type InboxMessage } from '../events/messages';
import type { SessionState } from '../events/session-state';
import { isUnfinished } from '../events/working-state';
import type { SessionLog } from '../storage/session-log';
import { withLease } from '../storage/state-store';
import { interruptedEvents } from './commands/background';
import { Shell } from './commands/shell';
import { fitInbox } from './context/tokens';
import type { Engine } from './engines/engine';
import { headlineOf } from './excerpt';
import { agentTitle, OWN_AGENT } from './hosting/known-agents';
import { resultsOfLeftCalls } from './left-calls';
import { budgetReason, type Run, type RunEnding } from './run';

/** The lease of a run that has just ended may take this long to be seen as free. */
const LEASE_WAIT_MS = 500;
const WATCH_EVERY_MS = 1500;
const BUSY = 'This session is running, here or in another window or terminal. Stop it first, or wait for it.';
const TASKS_OPEN =
  "Can't plan while tasks are open, since their changes would be staged. Finish them or call them off first.";

const STOPPED: RunEnding = { status: 'paused', reason: 'You stopped the run.' };
const CLOSED: RunEnding = { status: 'paused', reason: 'Greenroom closed during the run.' };

/** A run before it starts. */
export interface RunSetup extends Omit<Run, 'signal' | 'shell' | 'window'> {
  readonly engine: Engine;
  /** The images that the user's message names. */
  readonly images?: readonly Blob[];
  /** The user's message starts a turn in plan mode. */
  readonly planning?: boolean;
  /** What is stored just before the user's message. If it throws, the run does not start. */
  readonly withMessage?: (state: SessionState) => SessionEvent[];
  /** Called under the session's lease, before the run's start is stored. If it rejects, the run does not start. */
  readonly beforeStart?: () => Promise<void>;
  /** Called once the run's start, and with it the user's message, is stored. */
  readonly onStarted?: () => void;
  /** Called when the steps of a session, or of one of its agents, have ended, before that is stored. It must not reject. */
  readonly onEnding?: (session: string, ending: RunEnding) => Promise<void>;
}

interface ActiveRun {
  /** It is aborted with the ending that the run should have. */
  readonly controller: AbortController;
  readonly ended: Promise<RunEnding>;
}

/** Starts and ends this process's runs. A session's lease makes sure that only one process runs it. */
export class Runner {
  private readonly active = new Map<string, ActiveRun>();
  /** Those of `active` that have their lease. */
  private readonly leased = new Set<string>();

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

  /** Like `run`, without a budget of time. Aborting `outer` ends the run, with the abort's reason as its ending. */
  async runWithin(outer: AbortSignal, setup: RunSetup, message?: InboxMessage): Promise<RunEnding> {
    const { session, engine } = setup;
    if (this.isActive(session)) throw new GreenroomError('busy', BUSY);
    const controller = new AbortController();
    const signal = AbortSignal.any([controller.signal, outer]);
    const shell = new Shell(session, setup.staging, setup.commands, {
      signal,
      allowSecretFiles: setup.allowSecretFiles,
    });
    const run: Run = { ...setup, signal, shell, window: engine.window };
    const ended = this.whileIdle(session, () => {
      this.leased.add(session);
      return this.drive(run, setup, message).finally(() => this.leased.delete(session));
    });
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
    return state.status === 'running' && (this.leased.has(session) || this.log.store.isLeased(leaseOf(session)));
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

  /** Stores the run's start, takes its steps, and stores its end. */
  private async drive(
    run: Run,
    { engine, images = [], planning, withMessage, beforeStart, onStarted, onEnding }: RunSetup,
    message: InboxMessage | undefined,
  ): Promise<RunEnding> {
    const { session, signal, window } = run;
    const started = engine.runStarted();
    await beforeStart?.();
    await this.log.update(session, (state) =>
      state.background?.length ? { events: interruptedEvents(session, state) } : undefined,
    );
    await this.log.update(session, (state) => ({
      blobs: [...images, ...(started.blobs ?? [])],
      events: [
        ...(message
          ? turnEvents(state, message, window.room, planning).toSpliced(-1, 0, ...(withMessage?.(state) ?? []))
          : []),
        ...started.events,
        ...handedBack(state, started.events),
      ],
    }));
    onStarted?.();
    for (;;) {
      const ending = await takeSteps(run, engine)
        .finally(() => run.shell.close())
        .catch((error: unknown): RunEnding =>
          signal.aborted ? (signal.reason as RunEnding) : { status: 'failed', reason: messageOf(error) },
        );
      await onEnding?.(session, ending);
      if (ending === CLOSED) return ending;
      try {
        if (await this.storeEnding(session, ending)) return ending;
      } catch (error) {
        // With the store out of order the run stays interrupted, and only the caller can tell the user why.
        return { status: 'failed', reason: [...new Set([ending.reason, messageOf(error)])].join(' ').trim() };
      }
    }
  }

  /** Stores the ending. Returns false instead if it is `completed` but a message has just come in, which needs an answer. */
  private async storeEnding(session: string, { events = [], status, reason }: RunEnding): Promise<boolean> {
    const stored = await this.log.update(session, (state) => {
      if (status === 'completed' && isUnfinished(state.work)) return undefined;
      return { events: [...events, { type: 'run-ended', status, reason }, ...checkpointAt(status, state)] };
    });
    return stored !== undefined;
  }
}

/** Goes on until nothing is left to do, or until the run must wait or pause. Open tasks come before the engine's steps. */
async function takeSteps(run: Run, engine: Engine): Promise<RunEnding> {
  for (;;) {
    const state = await run.log.state(run.session);
    if (!isUnfinished(state.work)) return { status: 'completed' };
    run.signal.throwIfAborted();
    const ending = await (state.work.delegation ? run.supervise(run) : engine.step(run, state));
    if (ending) return ending;
  }
}

/** Marks the point at which Greenroom's own agent takes a session over. A hosted agent's session is out of date from there. */
function handedBack({ model }: SessionState, started: readonly SessionEvent[]): SessionEvent[] {
  const isOwn = started.some((event) => event.type === 'run-started' && event.model.provider !== 'agent');
  if (!isOwn || model?.provider !== 'agent') return [];
  const reason = `Greenroom's own agent takes over from ${agentTitle(model.model)}, and starts from this transcript.`;
  return [{ type: 'agent-started', agent: OWN_AGENT, id: '', folder: '', reason }];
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

/** The events that start a turn with the user's message. The last one holds it. */
function turnEvents(state: SessionState, message: InboxMessage, room: number, planning = false): SessionEvent[] {
  const { work, title, checkpointed } = state;
  if (work.delegation && planning) throw new GreenroomError('refused', TASKS_OPEN);
  // A message waits for open tasks and does not call them off, since that would lose their work.
  if (work.delegation) return [{ type: 'message-queued', message }];
  const headline = headlineOf(messageText(message));
  const events: SessionEvent[] = [];
  if (title === undefined) events.push({ type: 'session-renamed', title: headline });
  if (!checkpointed) events.push({ type: 'checkpoint-made', reason: 'turn', label: `Before “${headline}”` });
  // Only Resume runs what an earlier run left undone; a new message may well be meant to call it off.
  events.push(...resultsOfLeftCalls(state, 'the user sent a new message first'));
  const mode = planning || work.planning ? { planning } : {};
  return [...events, { type: 'messages-sent', messages: fitInbox([...work.inbox, message], room), ...mode }];
}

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
    if (!this.closed && this.watched.size > 0)
      this.timer ??= setTimeout(() => void this.poll(), WATCH_EVERY_MS).unref();
  }

  private async poll(): Promise<void> {
    for (const session of this.watched) {
      // If this read fails, so will the host's next look at the session, which shows why.
      const state = await this.log.state(session).catch(() => undefined);
      if (state && (await this.runner.isRunning(session, state).catch(() => false))) continue;
      this.watched.delete(session);
      if (state?.status === 'running' && !this.closed) this.onDied(session);
    }
    this.timer = undefined;
    this.schedule();
  }
}
