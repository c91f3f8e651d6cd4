import { GreenroomError } from '../../model/errors';
import { Contents } from '../../vfs/contents';
import { topSessionOf } from '../../workflow/agent-tree';
import { workerPatch } from '../../workflow/task-changes';
import { openGatesOf } from '../gates';
import type { Services } from '../services';
import type { MonitorView } from '../views';
import type { Sessions } from '../workspace';
import { executionOf } from './execution';
import type { Tasks } from './hive';
import type { LockView, TaskView } from './hive-views';
import { lanesOf } from './lanes';
import { phasesOf } from './phases';
import { taskCard } from './task-card';
import { callOffTasks, releaseLocks } from './task-control';
import { agentsOf, readTaskTree, type TaskTree } from './task-tree';
import { locksOf, taskViewOf, usageOf } from './task-views';

/** The use cases on tasks. */
export class TaskUseCases implements Tasks {
  constructor(
    private readonly services: Services,
    private readonly sessions: Sessions,
  ) {}

  async list(session: string): Promise<TaskView[]> {
    const { nodes, live } = await this.treeOf(session);
    return nodes.map((node) => taskViewOf(node, live));
  }

  async card(session: string, task: string): Promise<string> {
    const { top, nodes, live } = await this.treeOf(session);
    const node = nodes.find(({ id }) => id === task);
    if (!node)
      throw new GreenroomError(
        'not-found',
        `Session ${top.session} has no task "${task}". \`greenroom tasks\` lists those that it has.`,
      );
    const patch = node.worker ? await workerPatch(node.worker.state, new Contents(this.services.log.store)) : '';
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

  async release(session: string, path: string): Promise<LockView[]> {
    const { top, nodes } = await this.treeOf(session);
    const released = await releaseLocks(this.services, top.session, path);
    return nodes
      .flatMap(locksOf)
      .filter((lock) => released.some((each) => each.task === lock.task && each.path === lock.path));
  }

  async callOff(session: string): Promise<number> {
    return callOffTasks(this.services, await topSessionOf(this.services.log, session));
  }

  private async treeOf(session: string): Promise<TaskTree & { readonly live: boolean }> {
    const { log, runner } = this.services;
    const tree = await readTaskTree(log, await topSessionOf(log, session));
    return { ...tree, live: await runner.isRunning(tree.top.session, tree.top.state) };
  }
}
