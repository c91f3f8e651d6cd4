import type { AgentRole, Engine } from '../agents/engines/engine';
import type { Run, RunEnding } from '../agents/run';
import type { Runner, RunSetup } from '../agents/runner';
import type { Toolset } from '../agents/tools/tool';
import type { SessionState } from '../events/session-state';
import { dependenciesOf, isMerged, type Delegation, type Task } from '../events/tasks';
import type { SessionLog } from '../storage/session-log';
import { Slots, type AgentPool, type TaskLimits } from './agent-pool';
import { agentAt, ARCHITECT, assignedTask } from './agent-tree';
import { dutiesOf } from './briefs';
import type { TaskLocks } from './locks';
import { endDelegation, retryBlocked } from './outcomes';
import { advanceTask } from './task-steps';
import { toolsets } from './tools';

/** What every agent of a run has in common. */
export type SharedSetup = Omit<RunSetup, 'session' | 'engine' | 'locks' | 'supervise'>;

/** How a run's agents are set up. */
export interface AgentOptions {
  engineFor(role: AgentRole): Engine;
  readonly limits: TaskLimits;
  readonly verify?: string;
}

/** The agents of one run: a top-level session, and whatever workers and reviewers it comes to have. */
export class RunAgents implements AgentPool {
  readonly limits: TaskLimits;
  readonly slots: Slots;
  readonly verify?: string;

  constructor(
    private readonly runner: Runner,
    private readonly common: SharedSetup,
    private readonly options: AgentOptions,
  ) {
    this.limits = options.limits;
    this.slots = new Slots(options.limits.workers);
    this.verify = options.verify;
  }

  /** The run of the top-level session. */
  setUp(session: string): RunSetup {
    const engine = this.options.engineFor({ session, tools: toolsets.top });
    return { ...this.common, session, engine, supervise: (run) => supervise(this, run) };
  }

  async runAgent(session: string, signal: AbortSignal, locks?: TaskLocks): Promise<RunEnding> {
    const state = await this.common.log.state(session);
    const duties = state.assignment && dutiesOf(state.assignment);
    const setup = {
      ...this.common,
      session,
      engine: this.options.engineFor({ session, tools: await this.toolsOf(state), duties }),
      locks,
      supervise: (run: Run) => this.slots.lend(() => supervise(this, run)),
    };
    return this.runner.runWithin(signal, setup);
  }

  isActive(session: string): boolean {
    return this.runner.isActive(session);
  }

  private async toolsOf(state: SessionState): Promise<Toolset> {
    if (state.assignment?.duty !== 'work') return toolsets.reviewer;
    const mayDelegate =
      state.assignment.task.length < this.limits.depth &&
      (await assignedTask(this.common.log, state))?.role === ARCHITECT;
    return mayDelegate ? toolsets.architect : toolsets.worker;
  }
}

/*
 * Takes a session's tasks as far as they can go. It keeps nothing that the logs do not say, so after a crash it simply
 * starts again. Only the process that holds the session's lease supervises it.
 */

const WAITING: RunEnding = { status: 'waiting', reason: 'The tasks are waiting for your approval.' };
const ABANDONED: RunEnding = { status: 'paused', reason: 'Its supervisor failed.' };

/** Runs the session's open tasks, and ends their delegation. Returns an ending if the run must wait or pause first. */
async function supervise(pool: AgentPool, run: Run): Promise<RunEnding | undefined> {
  await retryBlocked(run);
  return (await new Supervisor(pool, run).runTasks()) ?? endDelegation(run);
}

class Supervisor {
  private readonly active = new Map<number, Promise<void>>();
  /** Each task is tried once even at a gate: this run's settings may allow the command that the last one asked about. */
  private readonly tried = new Set<number>();
  private readonly abandon = new AbortController();
  private pause?: RunEnding;
  private failure?: { readonly error: unknown };
  private wake?: () => void;

  constructor(
    private readonly pool: AgentPool,
    private readonly run: Run,
  ) {}

  /** Returns nothing once no task is left that could start. */
  async runTasks(): Promise<RunEnding | undefined> {
    const { log, session } = this.run;
    // A person's answer is stored in the log of an agent that is not running, and a released lock in this one.
    const stopWatching = log.store.watch((ids) => {
      if (ids.some((id) => id === session || !this.pool.isActive(id))) this.wake?.();
    });
    try {
      return await this.launchUntilIdle();
    } finally {
      stopWatching();
      this.abandon.abort(ABANDONED);
      await Promise.all(this.active.values());
    }
  }

  private async launchUntilIdle(): Promise<RunEnding | undefined> {
    const { log, session, signal } = this.run;
    for (;;) {
      const woken = new Promise<void>((resolve) => (this.wake = resolve));
      signal.throwIfAborted();
      if (this.failure) throw this.failure.error;
      // Taken before the state is read, which is out of date for a task that stops meanwhile.
      const busy = new Set(this.active.keys());
      const ready = readyTasks((await log.state(session)).work.delegation);
      let launched = 0;
      for (const task of ready.filter(({ number }) => !busy.has(number))) {
        if (this.pause || task.waitsFor || (this.tried.has(task.number) && (await isHeldUp(log, task)))) continue;
        this.launch(task.number);
        launched++;
      }
      if (busy.size + launched === 0) return ready.length > 0 ? (this.pause ?? WAITING) : undefined;
      await woken;
    }
  }

  private launch(number: number): void {
    const signal = AbortSignal.any([this.run.signal, this.abandon.signal]);
    const stopped = advanceTask(this.pool, { ...this.run, signal }, number)
      .then((ending) => {
        if (ending && ending.status !== 'waiting') this.pause ??= ending;
      })
      .catch((error: unknown) => void (this.failure ??= { error }))
      .finally(() => {
        this.active.delete(number);
        this.wake?.();
      });
    this.tried.add(number);
    this.active.set(number, stopped);
  }
}

/** The unfinished tasks whose dependencies are all merged. */
function readyTasks(delegation: Delegation | undefined): Task[] {
  const tasks = delegation?.tasks ?? [];
  return tasks.filter((task) => !task.end && dependenciesOf(tasks, task).every(isMerged));
}

/** Tells whether a session that ended its run to wait could now go on, because a gate was answered or a lock released. */
export async function canGoOn(log: SessionLog, session: string): Promise<boolean> {
  const { work, gate } = await log.state(session);
  if (!work.delegation) return gate?.answer !== undefined;
  return (await Promise.all(readyTasks(work.delegation).map((task) => isHeldUp(log, task)))).includes(false);
}

/** Tells whether a task can go on only after a person has answered, or another task has ended. */
async function isHeldUp(log: SessionLog, task: Task): Promise<boolean> {
  const state = (await agentAt(log, task.worker))?.state;
  if (task.waitsFor || (state?.gate && !state.gate.answer)) return true;
  const below = await Promise.all(readyTasks(state?.work.delegation).map((each) => isHeldUp(log, each)));
  return below.length > 0 && below.every(Boolean);
}
