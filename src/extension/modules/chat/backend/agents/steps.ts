import { hasCode } from '../model/errors';
import type { SessionState } from '../model/run-state';
import { askModel } from './ask-model';
import { compact } from './context/compact';
import { Conversation } from './context/conversation';
import { fitInbox } from './context/fit';
import { ProgressMonitor } from './progress';
import type { RunEnding, Run } from './run';

const NO_ROOM =
  "The conversation does not fit the model's context window, and compacting it frees nothing. " +
  'Send a shorter message, or choose a model with a larger window.';

/** Takes the steps of one run: each is one request to the model, with whatever must come before it. */
export class Steps {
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
