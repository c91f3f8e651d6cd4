import { callFinished, type SessionEvent } from '../events/events';
import type { SessionState } from '../events/session-state';
import { mayHaveRun } from './outside-call';
import { answerOutput } from './tools/ask';

/**
 * The results of the calls that an earlier run left, which will not be run `because` of what has happened since. If the
 * first is a question that the user has answered meanwhile, that answer is its result.
 */
export function resultsOfLeftCalls({ work, gate }: SessionState, because: string): SessionEvent[] {
  const answer = gate?.kind === 'question' ? gate.answer : undefined;
  return work.calls.map(({ id }, index) => {
    if (index === 0 && answer) return callFinished(id, { output: answerOutput(answer) });
    const started = index === 0 ? work.callStarted : undefined;
    const output = started ? mayHaveRun(started) : `The call was not run, because ${because}.`;
    return callFinished(id, { output, failed: true });
  });
}
