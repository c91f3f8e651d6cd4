import { GreenroomError } from '../model/errors';

/** How often work that was approved and then collided is handed out again. */
export const MOST_CONFLICTS = 2;

/** The person is asked after this many delegations in a row of which no task got as far as its gate. */
export const MOST_FRUITLESS = 3;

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

/** The limits that are given, and the usual ones for the rest. */
export function taskLimits(given: Partial<TaskLimits> = {}): TaskLimits {
  const { workers = 4, depth = 2, restarts = 3, backOffMs = 1000, reviewRounds = 2 } = given;
  if (Number.isInteger(workers) && workers > 0) return { workers, depth, restarts, backOffMs, reviewRounds };
  throw new GreenroomError('invalid', `Can't run ${workers} workers at once. Give a whole number above 0.`);
}
