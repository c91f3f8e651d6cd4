/*
 * The agent loop. Each turn of it reads the session's state, does the one thing that is due, and stores the outcome.
 * What it keeps in memory only tells it when to pause, so resuming after a crash is the same as carrying on.
 */
import { GreenroomError, hasCode } from '../../../../../../shared/errors';
import type { SessionEvent } from '../../events/events';
import type { ToolCall } from '../../events/messages';
import type { SessionState } from '../../events/session-state';
import { isUnfinished } from '../../events/working-state';
import { BatchTimer } from '../../system/batch-timer';
import { VirtualFs } from '../../vfs/virtual-fs';
import { compact } from '../context/compaction';
import { Conversation } from '../context/conversation';
import { fitInbox } from '../context/tokens';
import type { ModelRequest, ModelResponse } from '../providers/model';
import type { Run, RunEnding } from '../run';
import { draftCall, failedOutcome, requireTool, type RunToolContext, type Tool, type Toolset } from '../tools/tool';
import { ProgressMonitor } from './progress';

/** Runs until the model is done, or until the run must wait or pause. Rejects if it is stopped or fails. */
export async function runLoop(run: Run, tools: Toolset): Promise<RunEnding> {
  const { log, session, signal } = run;
  const steps = new Steps(run, await log.state(session));
  for (;;) {
    const state = await log.state(session);
    if (!isUnfinished(state.work)) return { status: 'completed' };
    signal.throwIfAborted();

    const [call] = state.work.calls;
    let ending: RunEnding | undefined;
    if (state.work.delegation) ending = await run.supervise(run);
    else ending = await (call ? runCall({ run, call, state }, tools) : steps.take(state));
    if (ending) return ending;
  }
}

const NO_ROOM =
  "The conversation does not fit the model's context window, and compacting it frees nothing. " +
  'Send a shorter message, or choose a model with a larger window.';

/** Takes the steps of one run: each is one request to the model, with whatever must come before it. */
class Steps {
  private readonly conversation: Conversation;
  private progress: ProgressMonitor;
  /** The last response has not been looked at for progress, which needs its results. */
  private unjudged = false;

  constructor(
    private readonly run: Run,
    state: SessionState,
  ) {
    this.conversation = new Conversation(run.log, run.session);
    this.progress = new ProgressMonitor(state.work.overlay);
  }

  /** Does the next thing on the way to a response. Returns an ending if the run must pause instead. */
  async take(state: SessionState): Promise<RunEnding | undefined> {
    if (state.work.inbox.length > 0) return this.sendInbox(state);
    await this.conversation.advance(state);
    const stuck = this.unjudged ? this.progress.afterStep(this.conversation.lastStep(), state.work.overlay) : undefined;
    this.unjudged = false;
    const pause = pauseFor(stuck ?? this.run.spending.exhausted);
    if (pause) return pause;
    return this.run.window.isFull(this.conversation) ? this.makeRoom(state) : this.ask(state);
  }

  private async sendInbox({ work }: SessionState): Promise<undefined> {
    const { log, session, window } = this.run;
    await log.update(session, (now) => ({
      events: [{ type: 'messages-sent', messages: fitInbox(now.work.inbox, window.room) }],
    }));
    // A word from the user is news, whatever came before.
    if (work.inbox.some(({ from }) => from === 'user')) this.progress = new ProgressMonitor(work.overlay);
  }

  private async makeRoom(state: SessionState): Promise<RunEnding | undefined> {
    const { log, session, window } = this.run;
    const compaction = await compact(this.run, this.conversation, state);
    if (!compaction) return window.mayTryAsItIs(this.conversation) ? this.ask(state) : pauseFor(NO_ROOM);
    window.relieved();
    await log.append(session, compaction);
    if (compaction.type === 'output-dropped') return undefined;
    this.run.spending.tokens += compaction.usage.inputTokens + compaction.usage.outputTokens;
    return pauseFor(this.progress.afterSummary());
  }

  private async ask(state: SessionState): Promise<RunEnding | undefined> {
    const { window, spending } = this.run;
    spending.steps++;
    try {
      const response = await askModel(
        this.run,
        { ...window.preamble, messages: this.conversation.messages() },
        state.position,
      );
      spending.tokens += window.accepted(this.conversation, response);
      this.unjudged = true;
      return undefined;
    } catch (error) {
      if (!hasCode(error, 'context-full')) throw error;
      return window.refused(this.conversation) ? undefined : pauseFor(NO_ROOM);
    }
  }
}

function pauseFor(reason: string | undefined): RunEnding | undefined {
  return reason === undefined ? undefined : { status: 'paused', reason };
}

/** Runs a call and stores its result; or returns why the run cannot go on yet. */
async function runCall({ run, call, state }: RunToolContext, tools: Toolset): Promise<RunEnding | undefined> {
  const characters = run.window.outputCharacters(state.work.callCount);
  try {
    const tool = requireTool(tools, call.name);
    if (call.problem !== undefined) throw new GreenroomError('invalid', `The call was not run. ${call.problem}`);
    if (tool.kind === 'procedure') return await tool.run(call.input, { run, call, state });
    const unlocked = await runTool(run, call, tool, characters);
    // The call then has no result yet, so it is run again, on the files as they are by then.
    if (unlocked) return await run.locks?.acquire(unlocked, { wait: true });
  } catch (error) {
    await run.log.append(run.session, { type: 'call-finished', callId: call.id, ...failedOutcome(error, characters) });
  }
  return undefined;
}

/**
 * Stores a tool's changes and its result in one transaction, so that it takes effect exactly once. If it would write
 * paths that the run has yet to lock, nothing is stored, and they are returned.
 */
async function runTool(run: Run, call: ToolCall, tool: Tool, outputCharacters: number): Promise<string[] | undefined> {
  const { staging, session, log, allowSecretFiles, signal, locks, shell } = run;
  await shell.catchUp();
  return staging.transact(session, async (overlay) => {
    const vfs = new VirtualFs(overlay, allowSecretFiles, shell.files);
    const { outcome, events } = await draftCall(tool, call.input, { session, log, vfs, signal, outputCharacters });
    const { changed } = outcome;
    if (locks && changed.length > 0 && !(await locks.holds(changed)))
      return { result: changed, change: { events: [] } };
    const finished = { type: 'call-finished', callId: call.id, ...outcome } as const;
    return { result: undefined, change: overlay.change([...events, finished]) };
  });
}

const GO_ON = 'Your response was cut off at the output limit. Continue from where it stopped.';

/** Sends the request derived from the log at `position`, and stores the whole response. */
async function askModel(run: Run, request: ModelRequest, position: number): Promise<ModelResponse> {
  const { log, session, model, signal } = run;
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

  const { parts, usage, finish } = response;
  const events: SessionEvent[] = [{ type: 'response-finished', step: stream.step, model: model.choice, parts, usage }];
  const cutShort = finish === 'length' && !parts.some((part) => part.type === 'tool-call');
  await log.update(session, ({ work }) => ({
    events: cutShort
      ? [...events, { type: 'messages-sent', messages: [...work.inbox, { from: 'greenroom', text: GO_ON }] }]
      : events,
  }));
  return response;
}

/** Each stored batch costs a sync, and a crash loses at most this much of a response that is asked for again anyway. */
const STORE_EVERY_MS = 750;
const SHOW_EVERY_MS = 30;

/** One attempt at a response while it streams: shown at once, and stored in batches. */
class ResponseStream {
  private readonly received = { text: '', reasoning: '' };
  private unstored = { text: '', reasoning: '' };
  private readonly showing = new BatchTimer(SHOW_EVERY_MS, () => this.show());
  private readonly storing = new BatchTimer(STORE_EVERY_MS, () => this.store());

  constructor(
    private readonly run: Run,
    readonly step: number,
  ) {}

  add(kind: 'text' | 'reasoning', text: string): void {
    this.received[kind] += text;
    this.unstored[kind] += text;
    this.showing.touch();
    this.storing.touch();
  }

  /** Stops, and waits for the batches under way. With `keep`, what has not been stored yet is stored too. */
  async end(keep: boolean): Promise<void> {
    await this.showing.end(true);
    await this.storing.end(keep);
  }

  private show(): void {
    this.run.onStream({ session: this.run.session, step: this.step, ...this.received });
  }

  private async store(): Promise<void> {
    const batch = { type: 'response-streamed', step: this.step, ...this.unstored } as const;
    this.unstored = { text: '', reasoning: '' };
    await this.run.log.append(this.run.session, batch);
  }
}
