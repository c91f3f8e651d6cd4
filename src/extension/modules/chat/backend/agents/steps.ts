import { hasCode } from '../model/errors';
import type { RunState } from '../model/run-state';
import { askModel } from './ask-model';
import { overBudget } from './budget';
import { compact } from './context/compact';
import { Conversation } from './context/conversation';
import { Progress } from './progress';
import type { Ending, Run } from './run';

const NO_ROOM =
  "The conversation does not fit the model's context window, and compacting it frees nothing. Send a shorter message, or choose a model with a larger window.";

/** Takes the steps of one run: each is one request to the model, with whatever must come before it. */
export class Steps {
  private readonly conversation: Conversation;
  private readonly used = { steps: 0, tokens: 0 };
  private progress: Progress;
  /** How many of `used.steps` have been looked at for progress. */
  private judged = 0;

  constructor(
    private readonly run: Run,
    state: RunState,
  ) {
    this.conversation = new Conversation(run.log, run.session);
    this.progress = new Progress(state.work.overlay);
  }

  async take(state: RunState): Promise<Ending | undefined> {
    const { run, conversation } = this;
    const { inbox, overlay } = state.work;
    if (inbox.length > 0) {
      await run.log.update(run.session, ({ work }) => ({ events: [{ type: 'messages-sent', messages: work.inbox }] }));
      // A word from the user is news, whatever came before.
      if (inbox.some(({ from }) => from === 'user'))
        [this.progress, this.judged] = [new Progress(overlay), this.used.steps];
      return undefined;
    }
    await conversation.advance(state);
    const reason =
      this.judge(state) ??
      overBudget(run.budget, this.used) ??
      (await (run.window.isFull(conversation) ? this.makeRoom(state) : this.ask(state)));
    return reason === undefined ? undefined : { status: 'paused', reason };
  }

  private judge({ work }: RunState): string | undefined {
    if (this.judged === this.used.steps) return undefined;
    this.judged = this.used.steps;
    return this.progress.afterStep(this.conversation.lastStep(), work.overlay);
  }

  private async makeRoom(state: RunState): Promise<string | undefined> {
    const compaction = await compact(this.run, this.conversation, state);
    if (!compaction) return this.run.window.mayTryAsItIs(this.conversation) ? this.ask(state) : NO_ROOM;
    this.run.window.relieved();
    await this.run.log.append(this.run.session, compaction);
    if (compaction.type === 'output-dropped') return undefined;
    this.used.tokens += compaction.usage.inputTokens + compaction.usage.outputTokens;
    return this.progress.afterSummary();
  }

  private async ask(state: RunState): Promise<string | undefined> {
    const { window } = this.run;
    try {
      const response = await askModel(
        this.run,
        { ...window.preamble, messages: this.conversation.messages() },
        state.position,
      );
      this.used.tokens += window.accepted(this.conversation, response);
      this.used.steps++;
      return undefined;
    } catch (error) {
      if (!hasCode(error, 'context-full')) throw error;
      return window.refused(this.conversation) ? undefined : NO_ROOM;
    }
  }
}
