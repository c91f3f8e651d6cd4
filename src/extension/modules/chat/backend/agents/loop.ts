/*
 * The agent loop. It keeps nothing that matters in memory: each turn of it reads the session's state, does the one
 * thing that is due, and stores the outcome. So resuming after a crash is the same as carrying on.
 */
import type { SessionEvent } from '../model/events';
import type { RunState } from '../model/run-state';
import { isUnfinished } from '../model/work';
import { askModel } from './ask-model';
import { Conversation } from './conversation';
import type { Run } from './run';
import { runCall } from './run-call';
import { systemPrompt } from './system-prompt';
import { tools } from './tools';

/** Runs until the model is done and that is stored. Rejects if the run is stopped or fails. */
export async function runLoop(run: Run): Promise<void> {
  const { log, session, signal } = run;
  const conversation = new Conversation(log, session);
  const system = systemPrompt(run.staging.disk.roots.all);

  for (;;) {
    const state = await log.state(session);
    const { calls, inbox } = state.work;
    if (!isUnfinished(state.work)) {
      // Decided again inside the transaction, so that a message sent at this very moment is not left unanswered.
      if (await log.update(session, (now) => (isUnfinished(now.work) ? undefined : { events: completion(now) })))
        return;
      continue;
    }
    signal.throwIfAborted();
    if (calls[0]) {
      await runCall(run, calls[0]);
    } else if (inbox.length > 0) {
      await log.update(session, ({ work }) => ({ events: [{ type: 'messages-sent', messages: work.inbox }] }));
    } else {
      await askModel(run, { system, tools, messages: await conversation.upTo(state) }, state.position);
    }
  }
}

function completion({ checkpointed }: RunState): SessionEvent[] {
  const ended = { type: 'run-ended', status: 'completed' } as const;
  return checkpointed ? [ended] : [ended, { type: 'checkpoint-made', reason: 'turn', label: 'After the reply' }];
}
