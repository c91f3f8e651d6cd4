/*
 * Supervising a session's tasks: the place to start reading this folder.
 *
 * A session gets tasks from its model's `delegate` call, or from a workflow. Its run then supervises them: it starts each
 * task whose dependencies are merged, and `task-steps.ts` takes that task to its end. The supervisor keeps nothing that the
 * logs do not say, so after a crash it starts again. Only the process that holds the session's lease supervises it.
 */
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
import { endDelegation, retryBlocked } from './outcomes';
import { advanceTask } from './task-steps';
import { toolsets } from './tools';

const WAITING: RunEnding = { status: 'waiting', reason: 'The tasks are waiting for you.' };
const ABANDONED: RunEnding = { status: 'paused', reason: 'Its supervisor failed.' };

/** What every agent of a run has in common. */
export type SharedSetup = Omit<RunSetup, 'session' | 'engine' | 'locks' | 'supervise'>;

/** How a run's agents are set up. */
interface AgentOptions extends Pick<AgentPool, 'limits' | 'verify'> {
  readonly engineFor: (role: AgentRole) => Engine;
}

/** Sets up the run of a top-level session, with a pool for the workers and reviewers that it may come to have. */
export function setUpAgents(runner: Runner, shared: SharedSetup, session: string, options: AgentOptions): RunSetup {
  const { engineFor, limits, verify } = options;
  const pool: AgentPool = {
    limits,
    verify,
    slots: new Slots(limits.workers),
    isActive: (id) => runner.isActive(id),
    async runAgent(id, agent, signal, locks) {
      const state = await shared.log.state(id);
      const duties = state.assignment && dutiesOf(state.assignment);
      return runner.runWithin(signal, {
        ...shared,
        session: id,
        engine: engineFor({ session: id, tools: await toolsOf(shared.log, state, limits), duties, agent }),
        locks,
        supervise: (run) => pool.slots.lend(() => supervise(pool, run)),
      });
    },
  };
  const engine = engineFor({ session, tools: toolsets.top });
  return { ...shared, session, engine, supervise: (run) => supervise(pool, run) };
}

async function toolsOf(log: SessionLog, state: SessionState, { depth }: TaskLimits): Promise<Toolset> {
  if (state.assignment?.duty !== 'work') return toolsets.reviewer;
  const mayDelegate = state.assignment.task.length < depth && (await assignedTask(log, state))?.role === ARCHITECT;
  return mayDelegate ? toolsets.architect : toolsets.worker;
}

/** Runs the session's open tasks, and ends their delegation. Returns an ending if the run must wait or pause first. */
async function supervise(pool: AgentPool, run: Run): Promise<RunEnding | undefined> {
  await retryBlocked(run);
  return (await new Supervisor(pool, run).runTasks()) ?? endDelegation(run);
}

class Supervisor {
  private readonly active = new Map<number, Promise<void>>();
  /** Even a task at a gate is tried once, because this run's settings may allow the command that it asked about. */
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
    // A waiting task can go on when a person answers its gate, in an idle agent's log, or releases a lock, in this log.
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
      // Noted first, because the state is out of date for a task that stops while it is being read.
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
