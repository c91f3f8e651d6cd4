import * as z from 'zod';
import type { RunToolContext } from '../../agents/tools/tool';
import type { EventOf, SessionEvent } from '../../model/events';
import { limits } from '../../model/limits';

/** A text argument, which many models give as a list. */
export const prose = z.preprocess(
  (given) => (Array.isArray(given) && given.every((each) => typeof each === 'string') ? given.join('\n') : given),
  z.string().max(limits.taskCharacters),
);

/** Ends an agent's turn with its result. The calls after this one are not run, since the result would not cover them. */
export async function handIn(
  { run, state }: RunToolContext,
  result: EventOf<'report-submitted' | 'review-submitted'>,
): Promise<undefined> {
  const finished = state.work.calls.map(({ id }, index): SessionEvent => ({
    type: 'call-finished',
    callId: id,
    output: index === 0 ? 'Submitted.' : 'The call was not run, because it came after your submission.',
    failed: index > 0,
    changed: [],
  }));
  await run.log.append(run.session, ...finished, result);
}
