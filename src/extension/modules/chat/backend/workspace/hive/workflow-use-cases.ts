import { headlineOf } from '../../agents/excerpt';
import { GreenroomError, hasCode } from '../../model/errors';
import type { SessionSummary } from '../../storage/session-codec';
import { foldName } from '../../vfs/paths';
import { builtInWorkflows } from '../../workflow/definitions/built-in';
import { describeUnknown } from '../../workflow/definitions/mistake';
import { readWorkflow, WORKFLOW_FILE, WORKFLOWS_PATH } from '../../workflow/definitions/read-workflow';
import { workflowTasks, type Workflow } from '../../workflow/definitions/workflow';
import { findNamedFiles, readUsersFile, type Namesakes } from '../project/named-files';
import type { Services } from '../services';
import { executionOf } from './execution';
import type { Workflows } from './hive';
import type { ExecutionView, WorkflowView } from './hive-views';

/** A workflow that has been found, and may yet turn out to be broken. */
interface WorkflowSource extends Pick<WorkflowView, 'name' | 'path'> {
  readonly read: () => Promise<Workflow>;
}

/** The use cases on workflows. */
export class WorkflowUseCases implements Workflows {
  constructor(private readonly services: Services) {}

  async list(): Promise<WorkflowView[]> {
    const views = [];
    for (const source of await this.sources()) views.push(await viewOf(source));
    return views;
  }

  async start(name: string, goalAsTyped: string): Promise<string> {
    const workflow = await (await this.sourceOf(name)).read();
    const goal = goalAsTyped.trim();
    if (goal === '') throw new GreenroomError('invalid', `${workflow.name} needs a goal. Say what it is to achieve.`);
    const origin = { kind: 'workflow', name: workflow.name, goal } as const;
    const tasks = workflowTasks(workflow, goal);
    return this.services.log.create(
      { type: 'session-created', title: headlineOf(goal) },
      { more: [{ type: 'tasks-delegated', origin, tasks }] },
    );
  }

  async executions(): Promise<ExecutionView[]> {
    const views = [];
    for (const summary of await this.services.log.summaries()) {
      const view = await this.executionIn(summary);
      if (view) views.push(view);
    }
    return views.sort((a, b) => b.startedAt.localeCompare(a.startedAt));
  }

  /** A session that can't be read is passed over here, and shown as damaged in the list of sessions. */
  private async executionIn({ id: session, parent }: SessionSummary): Promise<ExecutionView | undefined> {
    const { log } = this.services;
    try {
      // Only `start` makes this the second event, so an ordinary session's state need not be loaded.
      const mayHaveOne = parent !== undefined || (await log.eventAt({ session, position: 2 }, 'tasks-delegated'));
      return mayHaveOne ? await executionOf(log, { session, state: await log.state(session) }) : undefined;
    } catch (error) {
      if (hasCode(error, 'not-found', 'damaged', 'too-new')) return undefined;
      throw error;
    }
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
