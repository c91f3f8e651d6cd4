import type { GateView, RunOptions, RunOutcome, RunStatus, WorkspaceEvent } from '../extension/modules/chat/backend';
import { interruptibly } from './interrupt';
import { exitCodes, type Invocation } from './invocation';
import { gateJson, pick, planJson, spendingJson } from './json';
import { askAtGate, canAsk } from './questions';
import { LiveTranscript } from './views/live-run';
import { printProgress } from './views/monitor';
import { nextSteps, printSteps, replySteps } from './views/next-steps';
import { printStagedFiles } from './views/review';
import { printUsage, statusSpan } from './views/session';
import { printGate } from './views/tasks';

/** The exit code for each way that a run can end. */
export const runExitCodes: Record<RunStatus, number> = {
  completed: exitCodes.done,
  paused: exitCodes.needsPerson,
  waiting: exitCodes.needsPerson,
  failed: exitCodes.failed,
};

/** Like `runThroughGates`, and then reports how the session stands. */
export async function runToEnd(
  cli: Invocation,
  session: string,
  options: RunOptions,
  start?: () => Promise<RunOutcome>,
): Promise<RunOutcome> {
  const outcome = await runThroughGates(cli, session, options, start);
  await reportRun(cli, outcome);
  return outcome;
}

/** Follows a top-level session's run to its end, through each gate that the person at the terminal answers. */
export async function runThroughGates(
  cli: Invocation,
  session: string,
  options: RunOptions,
  start?: () => Promise<RunOutcome>,
): Promise<RunOutcome> {
  const { runs } = await cli.workspace();
  const resume = (): Promise<RunOutcome> => runs.resume(session, options);
  const putOff = new Set<string>();
  let outcome = await followRun(cli, session, start ?? resume);
  while (outcome.status === 'waiting' && canAsk(cli) && (await askAtGates(cli, session, putOff))) {
    outcome = await followRun(cli, session, resume);
  }
  return outcome;
}

/** Asks at each open gate, once: those that the person leaves for later go into `putOff`. Tells whether to resume. */
async function askAtGates(cli: Invocation, session: string, putOff: Set<string>): Promise<boolean> {
  let goesOn = false;
  for (const gate of (await openGates(cli, session)).filter(({ id }) => !putOff.has(id))) {
    const reply = await askAtGate(cli, gate);
    if (reply === 'quit') return false;
    if (reply === 'later') putOff.add(gate.id);
    else goesOn = true;
  }
  return goesOn;
}

async function openGates(cli: Invocation, session: string): Promise<GateView[]> {
  return (await (await cli.workspace()).gates.list()).filter((gate) => gate.session === session);
}

async function reportRun(cli: Invocation, outcome: RunOutcome): Promise<void> {
  const workspace = await cli.workspace();
  const session = await workspace.sessions.get(outcome.session);
  const review = await workspace.review.get(outcome.session);
  const gates = await openGates(cli, session.id);
  const paths = await cli.paths();
  cli.progress.line();
  cli.progress.line(`Session ${session.id}: `, statusSpan(session));
  const monitor = session.tasks && (await workspace.tasks.monitor(session.id));
  // A run is paid for with all of its agents.
  const whole = { ...session, usage: monitor?.usage ?? session.usage };
  printUsage(cli.progress, whole);
  if (monitor && session.tasks === 'open') printProgress(cli.progress, monitor);
  printStagedFiles(cli.progress, review, paths);
  for (const gate of gates) printGate(cli.progress, gate);
  printSteps(cli.progress, [...nextSteps(cli, session, review, paths), ...replySteps(cli, session)]);
  cli.finish(
    {
      ...pick(outcome, 'session', 'status', 'reason'),
      stagedFiles: review.files.length,
      gates: gates.map(gateJson),
      ...spendingJson(whole),
      ...planJson(session),
    },
    runExitCodes[outcome.status],
  );
}

/** Starts a run and shows it until it ends. Ctrl+C pauses it. */
export async function followRun(
  cli: Invocation,
  session: string,
  start: () => Promise<RunOutcome>,
): Promise<RunOutcome> {
  const workspace = await cli.workspace();
  const transcript = new LiveTranscript(workspace, session, cli.progress, cli.err);
  await transcript.start();

  const run = {
    onEvent: (event: WorkspaceEvent) => transcript.onEvent(event),
    stop: () => workspace.runs.stop(session),
    ifCutOff: `Interrupted. Every finished step is stored; continue with: ${cli.command('resume')}`,
  };
  const outcome = await interruptibly(cli, run, start).finally(() => transcript.end());

  const { status, reason } = outcome;
  if (status !== 'waiting' && reason !== undefined && reason !== transcript.lastNotice) {
    cli.err.paragraph(reason, status === 'failed' ? 'red' : 'yellow');
  }
  return outcome;
}
