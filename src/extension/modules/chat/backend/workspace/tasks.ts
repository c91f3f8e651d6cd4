/* The use cases on tasks and on workflows. `tasks/` does the work. */
import { GreenroomError, unlessUnreadable } from '../../../../../shared/errors';
import { hostedAgentReach } from '../../../../../shared/gates';
import { headlineOf } from '../agents/excerpt';
import type { EventOf } from '../events/events';
import { taskId, type TaskSpec } from '../events/tasks';
import type { SessionSummary } from '../storage/session-codec';
import { agentsUnderWay, topSessionOf } from '../tasks/agent-tree';
import { decisionOn, mergeTask } from '../tasks/approval';
import { builtInWorkflows } from '../tasks/built-in-workflows';
import { closingEvents } from '../tasks/outcomes';
import { taskCard } from '../tasks/task-card';
import { readablePatch, workerChanges } from '../tasks/task-changes';
import { executionOf, locksOf, phasesOf, taskViewOf, usageOf } from '../tasks/task-status';
import { agentsOf, readTaskTree, type TaskTree } from '../tasks/task-tree';
import { lanesOf } from '../tasks/timeline';
import { agentsNamedBy, unallowedAgents } from '../tasks/tools';
import type { ExecutionView, LockView, TaskView, WorkflowView } from '../tasks/views';
import { describeUnknown, workflowTasks, type Workflow } from '../tasks/workflow';
import { readWorkflow, WORKFLOW_FILE, WORKFLOWS_PATH } from '../tasks/workflow-file';
import { Contents } from '../vfs/contents';
import type { Staging } from '../vfs/overlay';
import { foldName, isWithin } from '../vfs/paths';
import { openGatesOf } from './gates';
import { requireAgent, type AgentMeans } from './agents';
import { findNamedFiles, readUsersFile, type Namesakes } from './project';
import { firstBranches } from './flushes/branches';
import { personName, type Services } from './services';
import type { Sessions } from './sessions';
import type { MonitorView } from './views';

/** A session's tasks, and the agents that do them. Any agent's session stands for the top-level one that it works for. */
export class Tasks {
  constructor(
    private readonly services: Services,
    private readonly sessions: Sessions,
  ) {}

  /** Past and present, in the order of their ids, so that a task comes before those that its worker delegated. */
  async list(session: string): Promise<TaskView[]> {
    // Hosts ask after every change, and most sessions never delegate.
    const { kind, work } = await this.services.log.state(session);
    if (kind !== 'agent' && work.lastTask === undefined) return [];
    const { nodes, live } = await this.treeOf(session);
    return nodes.map((node) => taskViewOf(node, live));
  }

  /** All that a person needs to judge a task, as Markdown: its input, report, commands, check, review and diff. */
  async card(session: string, task: string): Promise<string> {
    const { top, nodes, live } = await this.treeOf(session);
    const node = nodes.find(({ id }) => id === task);
    if (!node)
      throw new GreenroomError(
        'not-found',
        `Session ${top.session} has no task "${task}". \`greenroom tasks\` lists those that it has.`,
      );
    const patch = node.worker
      ? await readablePatch(workerChanges(node.worker.state), new Contents(this.services.log.store))
      : '';
    return taskCard(node, taskViewOf(node, live), patch);
  }

  async monitor(session: string): Promise<MonitorView> {
    const { log } = this.services;
    const tree = await this.treeOf(session);
    const { top, nodes, live } = tree;
    const [view, execution, lanes, gates] = await Promise.all([
      this.sessions.get(top.session),
      executionOf(log, top),
      lanesOf(log, tree, live),
      openGatesOf(log, top),
    ]);
    return {
      session: view,
      execution,
      phases: phasesOf(nodes.filter(({ supervisor }) => supervisor === top).map(({ task }) => task)),
      tasks: nodes.map((node) => taskViewOf(node, live)),
      lanes,
      locks: nodes.flatMap(locksOf),
      gates,
      usage: usageOf([top, ...nodes.flatMap(agentsOf)]),
    };
  }

  async locks(session: string): Promise<LockView[]> {
    return (await this.treeOf(session)).nodes.flatMap(locksOf);
  }

  /** Frees the locks on and under `path`, and returns them. What two tasks then both change is merged three ways. */
  async release(session: string, path: string): Promise<LockView[]> {
    const { top, nodes } = await this.treeOf(session);
    const released = await releaseLocks(this.services, top.session, path);
    return nodes
      .flatMap(locksOf)
      .filter((lock) => released.some((each) => each.task === lock.task && each.path === lock.path));
  }

  /** Stops the run and fails every unfinished task. What was approved is merged first. Returns how many were unfinished. */
  async callOff(session: string): Promise<number> {
    const { log, runner, staging } = this.services;
    const top = await topSessionOf(log, session);
    if (!(await log.state(top)).work.delegation) return 0;
    await runner.stop(top);
    return runner.whileIdle(top, () => callOffTasks(staging, top), STOP_WAIT_MS);
  }

  private async treeOf(session: string): Promise<TaskTree & { readonly live: boolean }> {
    const { log, runner } = this.services;
    const tree = await readTaskTree(log, await topSessionOf(log, session));
    return { ...tree, live: await runner.isRunning(tree.top.session, tree.top.state) };
  }
}

/** Long enough for another process to notice that it should stop, and to end its commands. */
const STOP_WAIT_MS = 15_000;

/** Frees the locks on and under `path`, on every level of the tree. */
async function releaseLocks({ log }: Services, top: string, path: string): Promise<{ task: string; path: string }[]> {
  const released: { task: string; path: string }[] = [];
  for (const { session, state } of await agentsUnderWay(log, { session: top, state: await log.state(top) })) {
    let events: EventOf<'locks-released'>[] = [];
    await log.update(session, ({ work }) => {
      events = (work.delegation?.tasks ?? []).flatMap(({ number, locks }) => {
        const paths = locks.map((lock) => lock.path).filter((locked) => isWithin(locked, path));
        return paths.length > 0 ? { type: 'locks-released', task: number, paths, by: personName() } : [];
      });
      return events.length > 0 ? { events } : undefined;
    });
    const above = state.assignment?.task ?? [];
    released.push(
      ...events.flatMap(({ task, paths }) => paths.map((each) => ({ task: taskId([...above, task]), path: each }))),
    );
  }
  if (released.length > 0) return released;
  throw new GreenroomError('not-found', `No task holds a lock on ${path || 'any path'}. It may have ended meanwhile.`);
}

/** Fails every unfinished task of a tree that is not running. Returns how many there were. */
async function callOffTasks(staging: Staging, top: string): Promise<number> {
  const { log } = staging;
  const end = { outcome: 'called-off', reason: 'The user called it off.' } as const;
  await mergeApproved(staging, top);
  let count = 0;
  const agents = await agentsUnderWay(log, { session: top, state: await log.state(top) });
  // From the leaves up, so that what is left after a crash can still be found from the top.
  for (const { session, state } of agents.reverse()) {
    const { delegation } = state.work;
    if (!delegation) continue;
    const events = await closingEvents(log, delegation, end);
    await log.append(session, ...events, { type: 'run-ended', status: 'paused', reason: 'You called off the tasks.' });
    count += events.filter(({ type }) => type === 'task-ended').length;
  }
  return count;
}

/** An approved task is only waiting for a run to merge it, so it must not be called off with the rest. */
async function mergeApproved(staging: Staging, supervisor: string): Promise<void> {
  const state = await staging.log.state(supervisor);
  for (const { session, state: worker } of await agentsUnderWay(staging.log, { session: supervisor, state })) {
    const task = state.work.delegation?.tasks.find((each) => each.worker === session);
    const decision = task && decisionOn({ supervisor, task, worker });
    if (task && decision?.approved) await mergeTask(staging, { supervisor, task, worker }, decision);
  }
}

/** A workflow that has been found, and may yet turn out to be broken. */
interface WorkflowSource extends Pick<WorkflowView, 'name' | 'path'> {
  readonly read: () => Promise<Workflow>;
}

/** Workflows, and their executions. */
export class Workflows {
  constructor(private readonly services: Services) {}

  /** The project's and the built-in ones, sorted by name. One of the project's replaces a built-in one of its name. */
  async list(): Promise<WorkflowView[]> {
    const views = [];
    for (const source of await this.sources()) views.push(await viewOf(source));
    return views;
  }

  /** Stores a workflow's tasks in a new session, if `means` has their agents, and returns that. `Runs.resume` runs it. */
  async start(name: string, goalAsTyped: string, means: AgentMeans = {}): Promise<string> {
    const workflow = await (await this.sourceOf(name)).read();
    const goal = goalAsTyped.trim();
    if (goal === '') throw new GreenroomError('invalid', `${workflow.name} needs a goal. Say what it is to achieve.`);
    const origin = { kind: 'workflow', name: workflow.name, goal } as const;
    const tasks = workflowTasks(workflow, goal);
    const [unallowed] = await this.agentsToAllow(tasks, means);
    if (unallowed !== undefined) {
      throw new GreenroomError(
        'refused',
        `${workflow.name} would start the agent ${unallowed}. ${hostedAgentReach} To allow that, give --allow-tool "delegate ${unallowed}".`,
      );
    }
    return this.services.log.create(
      { type: 'session-created', title: headlineOf(goal) },
      { more: [{ type: 'tasks-delegated', origin, tasks }, ...(await firstBranches(this.services))] },
    );
  }

  /** The hosted agents for which `start` would refuse a workflow. A project's file must not start one by itself. */
  async unallowedAgents(name: string, means: AgentMeans): Promise<string[]> {
    return this.agentsToAllow(workflowTasks(await (await this.sourceOf(name)).read(), ''), means);
  }

  private async agentsToAllow(tasks: readonly TaskSpec[], means: AgentMeans): Promise<string[]> {
    for (const agent of agentsNamedBy(tasks)) await requireAgent(agent, means);
    const commands = { allowedTools: means.allowedTools, permissions: this.services.permissions };
    return (await unallowedAgents({ commands }, tasks)).filter((agent) => agent !== means.agent?.name);
  }

  /** Newest first. */
  async executions(): Promise<ExecutionView[]> {
    const views = [];
    for (const summary of await this.services.log.summaries()) {
      // A session that can't be read is passed over here, and shown as damaged in the list of sessions.
      const view = await unlessUnreadable(this.executionIn(summary));
      if (view) views.push(view);
    }
    return views.sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  }

  private async executionIn({ id: session, parent }: SessionSummary): Promise<ExecutionView | undefined> {
    const { log } = this.services;
    // Only `start` makes this the second event, so an ordinary session's state need not be loaded.
    const mayHaveOne = parent !== undefined || (await log.eventAt({ session, position: 2 }, 'tasks-delegated'));
    return mayHaveOne ? executionOf(log, { session, state: await log.state(session) }) : undefined;
  }

  private async sourceOf(name: string): Promise<WorkflowSource> {
    const sources = await this.sources();
    const source = sources.find((each) => foldName(each.name) === foldName(name));
    if (source) return source;
    const names = sources.map((each) => each.name);
    throw new GreenroomError('not-found', `Nothing was started: ${describeUnknown('workflow', name, names)}.`);
  }

  private async sources(): Promise<WorkflowSource[]> {
    const files = await findNamedFiles(this.services, WORKFLOWS_PATH, WORKFLOW_FILE);
    const own = [...files.values()].map((namesakes) => ({ ...namesakes[0], read: () => this.read(namesakes) }));
    const builtIn = builtInWorkflows()
      .filter(({ name }) => !files.has(foldName(name)))
      .map((workflow) => ({ name: workflow.name, read: () => Promise.resolve(workflow) }));
    return [...own, ...builtIn].sort((a, b) => a.name.localeCompare(b.name));
  }

  private async read([{ name, path }, other]: Namesakes): Promise<Workflow> {
    if (other)
      throw new GreenroomError('misconfigured', `Can't use ${path}: ${other.path} has the same name. Rename one.`);
    return readWorkflow(name, path, await readUsersFile(this.services, path));
  }
}

async function viewOf({ read, ...source }: WorkflowSource): Promise<WorkflowView> {
  try {
    const { description, phases } = await read();
    return { ...source, ...(description && { description }), phases: phases.map(({ name }) => name) };
  } catch (error) {
    if (error instanceof GreenroomError) return { ...source, phases: [], problem: error.message };
    throw error;
  }
}
