/*
 * The agent loop. Each turn of it reads the session's state, does the one thing that is due, and stores the outcome.
 * What it keeps in memory only tells it when to pause, so resuming after a crash is the same as carrying on.
 */
import { isUnfinished } from '../model/work';
import type { RunEnding, Run } from './run';
import { runCall } from './run-call';
import { Steps } from './steps';
import type { Toolset } from './tools/tool';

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
