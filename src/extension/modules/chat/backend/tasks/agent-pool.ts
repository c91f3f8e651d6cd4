/* What the agents of one run share: their limits, and the slots in which they work. */
import { GreenroomError } from '../../../../../shared/errors';
import type { Run, RunEnding } from '../agents/run';
import type { SessionState } from '../events/session-state';
import type { Task } from '../events/tasks';
import type { TaskLocks } from './locks';

/** What all the supervisors of one run share. */
export interface AgentPool {
  readonly limits: TaskLimits;
  readonly slots: Slots;
  /** The user's command for checking a task's files. */
  readonly verify?: string;
  /** Runs a worker or a reviewer once, until it ends or `signal` stops it. Without an `agent`, it has the run's. */
  runAgent(session: string, agent: string | undefined, signal: AbortSignal, locks?: TaskLocks): Promise<RunEnding>;
  /** Tells whether this process is running the session. */
  isActive(session: string): boolean;
}

/** A task as its supervisor has it at one moment. */
export interface TaskContext {
  readonly pool: AgentPool;
  /** The supervisor's run and state. */
  readonly run: Run;
  readonly state: SessionState;
  readonly task: Task;
  /** The task's id as numbers: `[2, 1]` is task 2.1. */
  readonly numbers: number[];
}

/** What bounds a tree of agents. */
export interface TaskLimits {
  /** How many agents work at once, in the whole tree. */
  readonly workers: number;
  /** How many levels of tasks there may be. */
  readonly depth: number;
  /** How often an agent that failed is started again. */
  readonly restarts: number;
  /** The wait before its first restart, which doubles with each. */
  readonly backOffMs: number;
  /** How often a reviewer may send a task back before a person is asked. */
  readonly reviewRounds: number;
}

/** The limits that are given, and the defaults for the rest. */
export function taskLimits(given: Partial<TaskLimits> = {}): TaskLimits {
  const { workers = 4, depth = 2, restarts = 3, backOffMs = 1000, reviewRounds = 2 } = given;
  if (Number.isInteger(workers) && workers > 0) return { workers, depth, restarts, backOffMs, reviewRounds };
  throw new GreenroomError('invalid', `Can't run ${workers} workers at once. Give a whole number above 0.`);
}

/** Lets only so many pieces of work go on at once, in the order in which they asked. */
export class Slots {
  private readonly waiting: (() => void)[] = [];

  constructor(private free: number) {}

  /** Does `work` in a slot. */
  async hold<Result>(work: () => Promise<Result>): Promise<Result> {
    await this.take();
    try {
      return await work();
    } finally {
      this.give();
    }
  }

  /** Frees the caller's slot while it waits. A worker does so for its own tasks, which might otherwise never start. */
  async lend<Result>(wait: () => Promise<Result>): Promise<Result> {
    this.give();
    try {
      return await wait();
    } finally {
      await this.take();
    }
  }

  private async take(): Promise<void> {
    if (this.free > 0) this.free--;
    else await new Promise<void>((resolve) => this.waiting.push(resolve));
  }

  private give(): void {
    const next = this.waiting.shift();
    if (next) next();
    else this.free++;
  }
}
