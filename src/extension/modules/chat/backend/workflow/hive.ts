import { ContextWindow } from '../agents/context/context-window';
import type { RunEnding, Run } from '../agents/run';
import type { Runner, RunSetup } from '../agents/runner';
import type { Toolset } from '../agents/tools/tool';
import type { SessionState } from '../model/run-state';
import { ARCHITECT, assignedTask } from './agent-tree';
import { dutiesOf } from './briefs';
import type { AgentPool } from './crew';
import type { TaskLimits } from './hive-limits';
import type { TaskLocks } from './locks';
import { Slots } from './slots';
import { supervise } from './supervisor';
import { toolsets } from './tools';

/** What every agent of a run has in common. */
export type SharedSetup = Omit<RunSetup, 'session' | 'tools' | 'window' | 'locks' | 'supervise'>;

/** How a run's agents are set up. */
export interface AgentOptions {
  readonly system: string;
  readonly contextTokens: number;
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
    return { ...this.equipped(session, toolsets.top, this.options.system), supervise: (run) => supervise(this, run) };
  }

  async runAgent(session: string, signal: AbortSignal, locks?: TaskLocks): Promise<RunEnding> {
    const state = await this.common.log.state(session);
    const system = [this.options.system, state.assignment && dutiesOf(state.assignment)].join('\n\n');
    const setup = {
      ...this.equipped(session, await this.toolsOf(state), system),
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

  private equipped(session: string, tools: Toolset, system: string): Omit<RunSetup, 'supervise'> {
    const declared = tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
    const window = new ContextWindow(this.options.contextTokens, { system, tools: declared });
    return { ...this.common, session, tools, window };
  }
}
