/* A hosted agent from the start of its process to its end: its tree, its connection, and what it has sent. */
import { setTimeout as sleep } from 'node:timers/promises';
import type * as acp from '@agentclientprotocol/sdk';
import { limits } from '../../../../../../shared/limits';
import { hashOf } from '../../events/blob';
import type { AgentSession } from '../../events/hosted';
import type { ThrowawayTree } from '../../tree/trees';
import type { Tree } from '../../tree/tree';
import { stagedVersion } from '../../tree/version';
import { agentEnvironment } from '../commands/environment';
import type { Run } from '../run';
import type { CallOutcome, Toolset } from '../tools/tool';
import { AgentProcess } from './agent-process';
import { AgentCall } from './calls';
import { AgentConnection, type AgentListener } from './connection';
import type { AgentProgram } from './known-agents';
import type { Asker } from './permissions';
import { Recorder } from './recorder';
import { serveTools, type ToolEndpoint } from './tool-endpoint';
import type { WaitingAgent } from './waiting-agents';

/** A call's request for permission. */
export interface PermissionRequest {
  readonly type: 'permission';
  readonly call: AgentCall;
  readonly options: readonly acp.PermissionOption[];
  answer(response: acp.RequestPermissionResponse): void;
}

/** A call of one of the tools that Greenroom offers. */
export interface OwnToolCall {
  readonly type: 'tool';
  readonly name: string;
  readonly input: unknown;
  answer(outcome: Pick<CallOutcome, 'output' | 'failed'>): void;
}

/** Something that the agent has done, in the order in which it came. */
export type Activity =
  | { readonly type: 'update'; readonly update: acp.SessionUpdate }
  | { readonly type: 'call'; readonly call: AgentCall; readonly status?: acp.ToolCallStatus | null }
  | PermissionRequest
  | OwnToolCall
  | { readonly type: 'end'; readonly response: acp.PromptResponse }
  | { readonly type: 'failure'; readonly error: unknown };

/** What an agent is started with. */
export interface AgentSetup {
  readonly program: AgentProgram;
  readonly duty: Asker['duty'];
  readonly tools: Toolset;
  readonly silenceSeconds?: number;
}

/** Starts and ends an agent, and queues its activity for the engine. */
export class RunningAgent implements AgentListener, WaitingAgent {
  readonly recorder: Recorder;
  /** The request that the session's gate stands for. */
  waitsWith?: PermissionRequest;
  /** The mode that it was last set to, as the user chose. */
  chosenMode?: string;
  /** The hash of a question that was approved for an earlier process, and that this one may ask once more. */
  approved?: string;
  /** What the agent is to be told as soon as its turn ends, so that it goes on. */
  followUp?: string;
  /** Some agents end their turn when a request is refused. */
  wasRefused = false;
  private connected?: AgentConnection;
  private child?: AgentProcess;
  private endpoint?: ToolEndpoint;
  private readonly calls = new Map<string, AgentCall>();
  /** Those without a stored result. */
  private readonly unfinished = new Set<AgentCall>();
  private readonly activities: Activity[] = [];
  private wake?: () => void;
  /** It settles when the agent has answered its prompt. */
  private turn: Promise<void> = Promise.resolve();
  private readonly roots: readonly string[];

  private constructor(
    run: Run,
    readonly setup: AgentSetup,
    readonly tree: Tree,
    private readonly copy: ThrowawayTree | undefined,
  ) {
    this.recorder = new Recorder(run, setup.program, tree, !copy);
    this.roots = tree.layout.areas.roots.all.map(({ folder }) => tree.layout.seen(folder));
  }

  /** Opens the tree that the agent will work in. One that is to change nothing gets a throwaway copy. */
  static async open(run: Run, setup: AgentSetup): Promise<RunningAgent> {
    const { commands, session, signal } = run;
    const copy = setup.duty === 'work' ? undefined : await commands.trees.openCopy(session, stagedVersion, signal);
    return new RunningAgent(run, setup, copy?.tree ?? (await commands.trees.open(session, 'agent', signal)), copy);
  }

  get connection(): AgentConnection {
    if (!this.connected) throw new Error('The agent has not been started.');
    return this.connected;
  }

  /** The calls that have no result in the log, oldest first. */
  openCalls(): AgentCall[] {
    for (const call of this.unfinished) if (call.stored === 'result') this.unfinished.delete(call);
    return [...this.unfinished];
  }

  /** Starts the process, and has it carry on the `earlier` session if it can. Returns the session if that is a new one. */
  async start(
    earlier: AgentSession | undefined,
    signal: AbortSignal,
  ): Promise<Pick<AgentSession, 'id' | 'folder'> | undefined> {
    const { program, tools, silenceSeconds } = this.setup;
    const [file = '', ...args] = program.command;
    const launch = await this.tree.launch([file, ...args.map((each) => this.tree.layout.toSeen(each))]);
    this.child = await AgentProcess.start(program.title, launch, { ...program.env, ...agentEnvironment(process.env) });
    const connection = (this.connected = await AgentConnection.to(program, this.child, this, silenceSeconds));
    await connection.initialize(signal);

    const { mcpCapabilities, sessionCapabilities } = connection.capabilities;
    if (mcpCapabilities?.http)
      this.endpoint = await serveTools(
        tools,
        (name, input) => new Promise((answer) => this.push({ type: 'tool', name, input, answer })),
      );
    const [cwd = '', ...others] = this.roots;
    const setup = {
      cwd,
      mcpServers: this.endpoint ? [this.endpoint.config] : [],
      ...(others.length > 0 && sessionCapabilities?.additionalDirectories && { additionalDirectories: others }),
    };
    const folder = hashOf(cwd);
    const isOurs = earlier?.agent === program.name && earlier.folder === folder;
    if (isOurs && (await connection.carryOn(earlier.id, setup, signal))) return undefined;
    return { id: await connection.create(setup, signal), folder };
  }

  /** Starts a turn, whose end is an activity. */
  prompt(blocks: acp.ContentBlock[]): void {
    this.recorder.lastMessage = '';
    this.turn = this.connection.prompt(blocks).then(
      (response) => this.push({ type: 'end', response: { ...response } }),
      (error: unknown) => this.push({ type: 'failure', error }),
    );
  }

  /** The next activity. It rejects if the agent stays silent. */
  async next(signal: AbortSignal): Promise<Activity> {
    for (;;) {
      signal.throwIfAborted();
      const activity = this.activities.shift();
      if (activity) return activity;
      const woken = new Promise<void>((resolve) => (this.wake = resolve));
      await this.connection.unlessSilent(woken, signal, this.openCalls().length > 0);
    }
  }

  onUpdate(update: acp.SessionUpdate): void {
    if (update.sessionUpdate !== 'tool_call' && update.sessionUpdate !== 'tool_call_update') {
      this.push({ type: 'update', update });
      return;
    }
    // Some models give every call the same id.
    if (update.sessionUpdate === 'tool_call' && this.calls.get(update.toolCallId)?.hasEnded)
      this.calls.delete(update.toolCallId);
    this.push({ type: 'call', call: this.callOf(update), status: update.status });
  }

  onPermissionRequest({ toolCall, options }: acp.RequestPermissionRequest): Promise<acp.RequestPermissionResponse> {
    const earlier = this.calls.get(toolCall.toolCallId);
    if (earlier?.hasEnded || earlier?.stored === 'result') this.calls.delete(toolCall.toolCallId);
    const call = this.callOf(toolCall);
    call.isAsking = true;
    return new Promise((answer) => this.push({ type: 'permission', call, options, answer }));
  }

  /** Ends the process and all that it started, and stores what is left. Unless `isDone`, its turn is cancelled first. */
  async end(isDone: boolean): Promise<void> {
    await this.endProcess(isDone);
    for (const activity of this.activities.splice(0)) {
      if (activity.type === 'update') await this.recorder.add(activity.update);
      if (activity.type === 'call' && activity.call.hasEnded && activity.call.stored !== 'result')
        await this.recorder.finishCall(activity.call, () => this.openCalls());
    }
    await this.recorder.finishAll(this.openCalls(), !isDone);
  }

  /** Lets go of the tree. Unless `isCollected`, whoever opens it next stages what the agent has left there. */
  close(isCollected: boolean): Promise<void> {
    return this.copy ? this.copy.discard() : this.tree.close(isCollected);
  }

  async abandon(): Promise<void> {
    let isCollected = false;
    try {
      await this.endProcess(false);
      await this.recorder.stageQuietly();
      isCollected = true;
    } finally {
      await this.close(isCollected);
    }
  }

  private async endProcess(isDone: boolean): Promise<void> {
    const { child } = this;
    this.child = undefined;
    if (child && !isDone) {
      // An agent that is told saves its session in a state that it can carry on from.
      this.connected?.cancel();
      for (const activity of [this.waitsWith, ...this.activities])
        if (activity?.type === 'permission') activity.answer({ outcome: { outcome: 'cancelled' } });
      await Promise.race([this.turn, sleep(limits.agentSeconds.end * 500, undefined, { ref: false })]);
    }
    this.endpoint?.close();
    await child?.end(isDone);
  }

  private callOf(update: acp.ToolCallUpdate): AgentCall {
    const call =
      this.calls.get(update.toolCallId) ??
      new AgentCall(this.tree.layout, this.roots[0] ?? '', this.setup.program.shellTool);
    this.calls.set(update.toolCallId, call);
    this.unfinished.add(call);
    call.update(update);
    return call;
  }

  private push(activity: Activity): void {
    this.activities.push(activity);
    this.wake?.();
  }
}
