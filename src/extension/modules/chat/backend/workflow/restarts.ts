import { setTimeout as sleep } from 'node:timers/promises';
import type { RunEnding } from '../agents/run';
import type { SessionEvent } from '../model/events';
import { messageFrom } from './briefs';
import type { TaskContext } from './crew';

const SUPERVISOR = 'supervisor';

/** What follows one run of an agent. */
export type AfterRun =
  /** It has handed in its result, or may be run again. */
  | { readonly kind: 'go-on' }
  /** The task must wait, or the whole tree stop. */
  | { readonly kind: 'halt'; readonly ending: RunEnding }
  | { readonly kind: 'give-up'; readonly reason: string };

/** Decides what follows an agent's run. If that is a restart, it stores so and waits out the back-off. */
export async function afterRun({ crew, run }: TaskContext, session: string, ending: RunEnding): Promise<AfterRun> {
  const { log, signal, spending } = run;
  signal.throwIfAborted();
  if (ending.status === 'waiting' || ending.lasting) return { kind: 'halt', ending: { ...ending, events: [] } };
  if (ending.status === 'paused' && spending.exhausted)
    return { kind: 'halt', ending: { status: 'paused', reason: spending.exhausted } };

  const { assignment } = await log.state(session);
  const [tool, result] =
    assignment?.duty === 'work' ? ['submit_report', assignment.report] : ['submit_review', assignment?.review];
  if (result && ending.status === 'completed') return { kind: 'go-on' };
  const reason = ending.reason ?? `It stopped without calling ${tool}.`;
  const restarts = assignment?.failures ?? Infinity;
  if (restarts >= crew.limits.restarts) return { kind: 'give-up', reason };

  // A failure may pass with time. An agent that stopped, or went in circles, needs a word instead.
  const delayMs = ending.status === 'failed' ? crew.limits.backOffMs * 2 ** restarts : 0;
  const text = `You are not getting to the end. Try another way if there is more to do, and then call ${tool}.`;
  const hint: SessionEvent[] =
    ending.status === 'failed' ? [] : [{ type: 'message-queued', message: messageFrom(SUPERVISOR, text) }];
  await log.append(session, { type: 'agent-restarted', reason, delayMs }, ...hint);
  await sleep(delayMs, undefined, { signal });
  return { kind: 'go-on' };
}
