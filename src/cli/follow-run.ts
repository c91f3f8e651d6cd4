import { setTimeout as sleep } from 'node:timers/promises';
import type { RunOutcome, RunStatus, Workspace } from '../extension/modules/chat/backend';
import { exitCodes, type ExitCode } from './failure';
import type { Invocation } from './invocation';
import { LiveTranscript } from './views/live-transcript';

/** The exit code for each way that a run can end. */
export const runExitCodes: Record<RunStatus, ExitCode> = {
  completed: exitCodes.done,
  paused: exitCodes.needsPerson,
  failed: exitCodes.failed,
};

const stopAgainMs = 200;

/** Starts a run and shows it until it ends. Ctrl+C stops it, and a second one exits at once. */
export async function followRun(
  cli: Invocation,
  session: string,
  start: () => Promise<RunOutcome>,
): Promise<RunOutcome> {
  const workspace = await cli.workspace();
  const transcript = new LiveTranscript(workspace, session, cli.progress);
  await transcript.start();
  cli.onEvent = (event) => transcript.hear(event);

  const ended = new AbortController();
  let interrupts = 0;
  process.on('SIGINT', () => {
    if (++interrupts > 1) exitAtOnce(cli);
    cli.progress.endLine();
    cli.warn(['Stopping. Press Ctrl+C again to exit at once.']);
    stopUntil(ended.signal, workspace, session).catch((error: unknown) => cli.fail(error));
  });
  const outcome = await start().finally(() => {
    ended.abort();
    cli.onEvent = undefined;
  });

  await transcript.end();
  if (outcome.reason !== undefined && outcome.reason !== transcript.lastNotice) {
    cli.err.paragraph(outcome.reason, outcome.status === 'failed' ? 'red' : 'yellow');
  }
  return outcome;
}

/** A stop that arrives just before the run is under way finds nothing to stop. */
async function stopUntil(ended: AbortSignal, workspace: Workspace, session: string): Promise<void> {
  while (!ended.aborted) {
    await workspace.runs.stop(session);
    await sleep(stopAgainMs, undefined, { ref: false });
  }
}

function exitAtOnce(cli: Invocation): never {
  const message = `Interrupted. Every finished step is stored; continue with: ${cli.command('resume')}`;
  cli.report({ code: 'interrupted', message, exitCode: exitCodes.needsPerson });
  process.exit(cli.end());
}
