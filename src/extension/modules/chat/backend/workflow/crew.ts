import type { RunEnding, Run } from '../agents/run';
import type { SessionState } from '../model/run-state';
import type { Task } from '../model/task';
import type { TaskLimits } from './hive-limits';
import type { TaskLocks } from './locks';
import type { Slots } from './slots';

/** What all the supervisors of one run share. */
export interface AgentPool {
  readonly limits: TaskLimits;
  readonly slots: Slots;
  /** The user's command for checking a task's files. */
  readonly verify?: string;
  /** Runs a worker or a reviewer once, until it ends or `signal` stops it. */
  runAgent(session: string, signal: AbortSignal, locks?: TaskLocks): Promise<RunEnding>;
  /** Tells whether this process is running the session. */
  isActive(session: string): boolean;
}

/** A task as its supervisor has it at one moment. */
export interface TaskContext {
  readonly crew: AgentPool;
  /** The supervisor's run and state. */
  readonly run: Run;
  readonly state: SessionState;
  readonly task: Task;
  /** The numbers of the task, from the top. */
  readonly numbers: number[];
}
