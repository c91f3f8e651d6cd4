/*
 * Greenroom's own agent loop. Each step reads the session's state, does the one thing that is due, and stores the outcome:
 *
 * 1. If a call of the last response has no result, the call runs. Reads that follow one another run side by side.
 * 2. Otherwise, messages that wait in the inbox join the conversation, and then any guidance that is due.
 * 3. Otherwise, if the conversation is too long, it is compacted.
 * 4. Otherwise the model is asked.
 *
 * What the loop keeps in memory is a cache, or tells it when to pause. So resuming after a crash is the same as carrying on.
 */
import { GreenroomError, hasCode } from '../../../../../../shared/errors';
import { blobOf } from '../../events/blob';
import { callFinished, type SessionEvent } from '../../events/events';
import type { InboxMessage } from '../../events/messages';
import type { SessionState } from '../../events/session-state';
import type { WorkingState } from '../../events/working-state';
import type { LogChange, SessionLog } from '../../storage/session-log';
import { VirtualFs } from '../../vfs/virtual-fs';
import { compact } from '../context/compaction';
import { ContextWindow } from '../context/context-window';
import { Conversation } from '../context/conversation';
import { fitInbox } from '../context/tokens';
import { pricedUsage, tokensSpentOn } from '../context/usage';
import type { Guidance } from '../guidance/guidance';
import { mayHaveRun } from '../outside-call';
import { requireAllowedByMode } from '../plan-mode';
import { UnusableModel } from '../providers/failures';
import type { Model, ModelRequest, ModelResponse } from '../providers/model';
import type { Run, RunEnding } from '../run';
import {
  changeOf,
  draftCall,
  failedOutcome,
  requireTool,
  type RunToolContext,
  type Tool,
  type Toolset,
} from '../tools/tool';
import { ResponseStream, type AgentRole, type Engine, type MoreTools } from './engine';
import { checkReply, type ReplyFault } from './failed-replies';
import { ProgressMonitor } from './progress';
import { readsDue, runReads } from './reads';

const NO_ROOM =
  "The conversation does not fit the model's context window, and compacting it frees nothing. " +
  'Send a shorter message, or choose a model with a larger window.';

/** What the loops of all a run's agents share. */
export interface LoopSettings {
  readonly log: SessionLog;
  readonly model: Model;
  readonly guidance: Guidance;
  readonly contextTokens: number;
}

/** The engine that asks a model and runs the tools that it calls. */
export class LoopEngine implements Engine {
  readonly window: ContextWindow;
  private readonly model: Model;
  private readonly guidance: Guidance;
  private tools: Toolset;
  /** Undefined once it has been asked. */
  private moreTools: AgentRole['moreTools'];
  /** What every request of the run starts with. */
  private preamble: Omit<ModelRequest, 'messages'>;
  private readonly conversation: Conversation;
  private progress = new ProgressMonitor();
  /** The overlay before the last response, and how that failed, until it has been checked for progress with its results. */
  private unchecked?: { readonly overlay: WorkingState['overlay']; readonly fault?: ReplyFault };

  constructor({ log, model, guidance, contextTokens }: LoopSettings, { session, tools, duties, moreTools }: AgentRole) {
    this.model = model;
    this.guidance = guidance;
    this.tools = tools.filter(({ name }) => name !== 'read_skill' || guidance.skills.length > 0);
    this.moreTools = moreTools;
    const { system } = guidance;
    this.preamble = {
      system: duties === undefined ? system : `${system}\n\n${duties}`,
      tools: declarationsOf(this.tools),
    };
    this.window = new ContextWindow(contextTokens, this.preamble);
    this.conversation = new Conversation(log, session);
  }

  runStarted(): LogChange {
    const preamble = blobOf(Buffer.from(JSON.stringify(this.preamble)));
    const { outset } = this.guidance;
    return {
      events: [{ type: 'run-started', model: this.model.choice, preamble: preamble.hash, outset }],
      blobs: [preamble],
    };
  }

  async step(run: Run, state: SessionState): Promise<RunEnding | undefined> {
    if (this.moreTools) return this.addTools(run, await this.moreTools(run));
    const [call] = state.work.calls;
    if (call) return runCall({ run, call, state }, this.tools);
    if (state.work.inbox.length > 0) return this.sendInbox(run, state);
    const guidance = await this.guidance.due(state.work, this.window.room);
    if (guidance) return run.log.append(run.session, guidance).then(() => undefined);

    await this.conversation.advance(state);
    const pause = pauseFor(this.checkProgress(state) ?? run.spending.exhausted);
    if (pause) return pause;
    try {
      return await (this.window.isFull(this.conversation) ? this.makeRoom(run, state) : this.ask(run, state));
    } catch (error) {
      if (error instanceof UnusableModel) return { status: 'failed', reason: error.message, lasting: true };
      throw error;
    }
  }

  private async addTools({ log, session }: Run, { declared, undeclared, problems }: MoreTools): Promise<undefined> {
    this.moreTools = undefined;
    if (declared.length + problems.length === 0) return;
    this.tools = [...this.tools, ...declared, ...undeclared];
    this.preamble = { ...this.preamble, tools: [...this.preamble.tools, ...declarationsOf(declared)] };
    this.window.startWith(this.preamble);
    const preamble = blobOf(Buffer.from(JSON.stringify(this.preamble)));
    const event = { type: 'tools-added', preamble: preamble.hash, reason: problems.join('\n') || undefined } as const;
    await log.update(session, () => ({ events: [event], blobs: [preamble] }));
  }

  private async sendInbox({ log, session }: Run, { work }: SessionState): Promise<undefined> {
    await log.update(session, (now) => ({
      events: [{ type: 'messages-sent', messages: fitInbox(now.work.inbox, this.window.room) }],
    }));
    this.noticeSent(work.inbox);
  }

  /** After a message from the user, repeating an earlier step may be just what is wanted. */
  private noticeSent(messages: readonly InboxMessage[]): void {
    if (messages.some(({ from }) => from === 'user')) this.progress = new ProgressMonitor();
  }

  /** Checks each response once. Returns why to pause, if the agent is stuck. */
  private checkProgress({ work }: SessionState): string | undefined {
    const step = this.unchecked;
    this.unchecked = undefined;
    return step && this.progress.afterStep(this.conversation.lastStep(), step.overlay, work.overlay, step.fault);
  }

  private async makeRoom(run: Run, state: SessionState): Promise<RunEnding | undefined> {
    const { model, window, conversation } = this;
    const compaction = await compact(run, model, conversation, state);
    if (!compaction) return window.mayTryAsItIs(conversation) ? this.ask(run, state) : this.pauseForRoom(NO_ROOM);
    window.compacted();
    await run.log.append(run.session, compaction);
    return compaction.type === 'output-dropped' ? undefined : this.pauseForRoom(this.progress.afterSummary());
  }

  private pauseForRoom(reason: string | undefined): RunEnding | undefined {
    return pauseFor(reason && this.window.withAdvice(reason));
  }

  private async ask(run: Run, { position, work }: SessionState): Promise<RunEnding | undefined> {
    const { model, window, conversation } = this;
    run.spending.steps++;
    try {
      const answer = await askModel(run, model, { ...this.preamble, messages: conversation.messages() }, position);
      return await this.store(run, answer, work.overlay);
    } catch (error) {
      if (!hasCode(error, 'context-full')) throw error;
      return window.refused(conversation) ? undefined : this.pauseForRoom(NO_ROOM);
    }
  }

  /** Stores a response. One that failed is stored with what the model is told of it, which keeps an answer due. */
  private async store(
    { log, session, spending }: Run,
    { step, response }: Answer,
    overlay: WorkingState['overlay'],
  ): Promise<RunEnding | undefined> {
    const { model, window, conversation } = this;
    const usage = pricedUsage(response.usage, model.facts.prices);
    // The providers' own servers refuse a request that is too long.
    const dropped =
      model.choice.baseUrl === undefined ? undefined : window.checkForDrops(conversation, response, model.facts);
    if (dropped) {
      spending.tokens += usage.inputTokens + usage.outputTokens;
      await log.append(session, { type: 'response-discarded', step, reason: dropped.reason, usage });
      return dropped.pause === undefined ? undefined : { status: 'paused', reason: dropped.pause, lasting: true };
    }

    const context = window.accepted(conversation, response);
    spending.tokens += tokensSpentOn(response, window.estimate(conversation));
    const { parts, fault, note } = checkReply(response, { ...this.preamble, messages: conversation.messages() });
    const finished: SessionEvent = { type: 'response-finished', step, model: model.choice, parts, usage, context };
    await log.update(session, ({ work }) => {
      if (note === undefined) return { events: [finished] };
      const messages = [{ from: 'greenroom', text: note } as const, ...fitInbox(work.inbox, window.room)];
      this.noticeSent(messages);
      return { events: [finished, { type: 'messages-sent', messages }] };
    });
    this.unchecked = { overlay, fault };
    return undefined;
  }
}

/** A whole response, and the position from which the request that got it was derived. */
interface Answer {
  readonly step: number;
  readonly response: ModelResponse;
}

function declarationsOf(tools: Toolset): ModelRequest['tools'] {
  return tools.map(({ name, description, inputSchema }) => ({ name, description, inputSchema }));
}

function pauseFor(reason: string | undefined): RunEnding | undefined {
  return reason === undefined ? undefined : { status: 'paused', reason };
}

/** Sends the request that was derived from the log at `position`, and stores the response as it streams. */
async function askModel(run: Run, model: Model, request: ModelRequest, position: number): Promise<Answer> {
  const { log, session, signal } = run;
  let stream = new ResponseStream(run, position);
  let response: ModelResponse;
  try {
    response = await model.ask(request, {
      signal,
      onDelta: (kind, text) => stream.add(kind, text),
      async onRetry({ reason, delayMs }) {
        await stream.end(false);
        const state = await log.append(session, { type: 'request-retried', step: stream.step, reason, delayMs });
        stream = new ResponseStream(run, state.position);
      },
    });
    if (response.finish === 'filtered')
      throw new GreenroomError(
        'model',
        'The provider withheld the response. Rephrase the request, or choose another model.',
      );
  } catch (error) {
    await stream.end(true);
    throw error;
  }
  await stream.end(false);
  return { step: stream.step, response };
}

/** Runs a call and stores its result. Returns an ending if the call has to wait, for a person or for a lock. */
async function runCall(context: RunToolContext, tools: Toolset): Promise<RunEnding | undefined> {
  const { run, call, state } = context;
  const characters = run.window.outputCharacters(state.work.callCount);
  const reads = readsDue(state.work, tools);
  if (reads.length > 1) return runReads(run, reads, characters);
  try {
    // This comes first, so that the model hears of it even if the tool is gone or the arguments no longer hold.
    if (state.work.callStarted) throw new GreenroomError('refused', mayHaveRun(state.work.callStarted));
    if (call.problem !== undefined) throw new GreenroomError('invalid', `The call was not run. ${call.problem}`);
    const tool = requireTool(tools, call.name);
    requireAllowedByMode(state.work, tool.name);
    return await (tool.kind === 'run' ? tool.run(call.input, context) : runOnDraft(context, tool, characters));
  } catch (error) {
    await run.log.append(run.session, callFinished(call.id, failedOutcome(error, characters)));
    return undefined;
  }
}

/** Stores a tool's changes and its result in one transaction, so that the call takes effect exactly once. */
async function runOnDraft(
  { run, call }: RunToolContext,
  tool: Tool,
  outputCharacters: number,
): Promise<RunEnding | undefined> {
  const { staging, session, log, allowSecretFiles, signal, locks, shell } = run;
  // The tool must see what background commands have changed.
  await shell.catchUp();
  const toLock = await staging.transact(session, async (overlay) => {
    const vfs = new VirtualFs(overlay, allowSecretFiles, shell.files);
    const drafted = await draftCall(tool, call.input, { session, log, vfs, signal, outputCharacters });
    const { changed } = drafted.outcome;
    if (locks && changed.length > 0 && !(await locks.holds(changed)))
      return { result: changed, change: { events: [] } };
    return { result: undefined, change: changeOf(overlay, call.id, drafted) };
  });
  // A worker that lacked a lock has stored nothing. The next step runs the call again, on the files as they are by then.
  return toLock && locks?.acquire(toLock, { wait: true });
}
