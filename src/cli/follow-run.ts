import type { RunOutcome, RunStatus } from '../extension/modules/chat/backend';
import { exitCodes, type ExitCode } from './failure';
import { interruptibly } from './interrupt';
import type { Invocation } from './invocation';
import { LiveTranscript } from './views/live-transcript';

/** The exit code for each way that a run can end. */
export const runExitCodes: Record<RunStatus, ExitCode> = {
  completed: exitCodes.done,
  paused: exitCodes.needsPerson,
  waiting: exitCodes.needsPerson,
  failed: exitCodes.failed,
};

/** Starts a run and shows it until it ends. Ctrl+C pauses it. */
export async function followRun(
  cli: Invocation,
  session: string,
  start: () => Promise<RunOutcome>,
): Promise<RunOutcome> {
  const workspace = await cli.workspace();
  const transcript = new LiveTranscript(workspace, session, cli.progress, cli.err);
  await transcript.start();

  const interruption = {
    stop: () => workspace.runs.stop(session),
    ifCutOff: `Interrupted. Every finished step is stored; continue with: ${cli.command('resume')}`,
  };
  const outcome = await cli
    .withListener(
      (event) => transcript.onEvent(event),
      () => interruptibly(cli, interruption, start),
    )
    .finally(() => transcript.end());

  const { status, reason } = outcome;
  if (status !== 'waiting' && reason !== undefined && reason !== transcript.lastNotice) {
    cli.err.paragraph(reason, status === 'failed' ? 'red' : 'yellow');
  }
  return outcome;
}
