/* What the hosts show of tasks and workflows. Plain data, like every view. Times are ISO 8601. */
import type { Usage } from '../events/messages';
import type { TaskEnd } from '../events/tasks';

/** The worker or the reviewer whose session this is. */
export interface AgentView {
  /** Such as `worker-2`, or `reviewer-2.1`. */
  readonly name: string;
  readonly duty: 'work' | 'review';
  /** Its task's id. */
  readonly task: string;
  /** The top-level session that it works for. */
  readonly session: string;
}

/** Where an unfinished task is, or how a task ended. */
export type TaskStage =
  /** Pending: a task that it depends on is not merged yet, or it is waiting for its turn. */
  | 'depending'
  | 'queued'
  /** In progress. `halted` is any stage that needs a run, while none is under way. */
  | 'working'
  | 'locked-out'
  | 'delegating'
  | 'verifying'
  | 'reviewing'
  | 'at-gate'
  | 'halted'
  /** Completed if `merged`, and otherwise failed. */
  | TaskEnd['outcome'];

/** The answer at a task's gate. */
export interface ApprovalView {
  readonly approved: boolean;
  /** A person's login name, or the reviewer's name. */
  readonly by: string;
  readonly at: string;
  readonly comment?: string;
  /** Of the report and the changes that were shown. */
  readonly hash: string;
}

/** A task, as lists show it. */
export interface TaskView {
  /** `2`, or `2.1` for the first task that task 2's worker delegated. Unique within its top-level session. */
  readonly id: string;
  /** The id of the task whose worker delegated it. */
  readonly parent?: string;
  /** Its goal's first line, shortened. */
  readonly title: string;
  readonly goal: string;
  /** Its worker's name. */
  readonly owner: string;
  readonly role: string;
  readonly phase: string;
  /** The names of the agents that do it and that review it, where it names them. */
  readonly agent?: string;
  readonly reviewAgent?: string;
  readonly status: 'pending' | 'in-progress' | 'completed' | 'failed';
  readonly stage: TaskStage;
  /** The stage in a few words, such as "waiting for src/cart.ts, which task 1 holds". */
  readonly detail: string;
  readonly dependsOn: readonly string[];
  readonly corrects?: string;
  readonly correctedBy?: string;
  /** Its worker's session, whose pending hunks are the task's changes. Absent until that exists. */
  readonly worker?: string;
  /** Its reviewers' sessions, oldest first. */
  readonly reviewers: readonly string[];
  /** The id of the gate at which it waits: its own, or that of a command of its worker. */
  readonly gate?: string;
  readonly approval?: ApprovalView;
  /** The paths that it has changed so far, or that its merge changed. */
  readonly changed: readonly string[];
  readonly restarts: number;
  /** Of its worker and its reviewers, without the tasks that it delegated. */
  readonly usage: Usage;
  readonly createdAt: string;
  readonly startedAt?: string;
  readonly endedAt?: string;
}

/** A path that only one task may write. */
export interface LockView {
  readonly path: string;
  /** The holder's id. */
  readonly task: string;
  readonly owner: string;
  readonly since: string;
  /** The ids of the tasks that wait for it. */
  readonly waiting: readonly string[];
}

/** The tasks of one phase. It has the status of their latest attempts. */
export interface PhaseView {
  readonly name: string;
  readonly status: TaskView['status'];
  readonly tasks: readonly string[];
  /** The paths that its merges changed. */
  readonly artifacts: readonly string[];
}

/** A period in which an agent did one thing. */
export interface SpanView {
  readonly kind: 'working' | 'locked-out' | 'backing-off' | 'delegating' | 'verifying' | 'reviewing' | 'at-gate';
  readonly from: string;
  /** Absent while it lasts. */
  readonly to?: string;
}

/** What one agent did, and when. */
export interface LaneView {
  readonly agent: string;
  readonly session: string;
  /** Absent for the top-level session. */
  readonly task?: string;
  readonly spans: readonly SpanView[];
  readonly restarts: readonly { readonly at: string; readonly reason: string }[];
  readonly usage: Usage;
}

/** One run of a workflow. */
export interface ExecutionView {
  readonly session: string;
  readonly workflow: string;
  readonly goal: string;
  /** `open` is under way, at a gate, paused or interrupted; its session's status says which. */
  readonly status: 'open' | 'blocked' | 'completed' | 'called-off';
  readonly phases: readonly PhaseView[];
  /** The phases that are in progress, or next. */
  readonly currentPhases: readonly string[];
  readonly completedPhases: readonly string[];
  /** The id of the checkpoint at its last merge. */
  readonly lastCheckpoint?: string;
  readonly startedAt: string;
  readonly endedAt?: string;
}

/** A workflow that can be run. */
export interface WorkflowView {
  readonly name: string;
  readonly description?: string;
  /** A workspace path. Absent for one that comes with Greenroom. */
  readonly path?: string;
  readonly phases: readonly string[];
  /** Why it can't be run, if it can't. */
  readonly problem?: string;
}
