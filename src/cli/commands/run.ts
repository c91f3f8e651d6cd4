import type { Command } from 'commander';
import type { RunOptions, RunOutcome } from '../../extension/modules/chat/backend';
import { canAsk } from '../ask';
import { askAtGate } from '../ask-at-gate';
import { wrongUsage } from '../failure';
import { followRun, runExitCodes } from '../follow-run';
import type { Invocation } from '../invocation';
import { runOptionsFrom, withRunFlags, type RunFlags } from '../run-options';
import { UserPaths } from '../user-paths';
import { printGate } from '../views/gate';
import { nextSteps, printSteps } from '../views/next-steps';
import { statusSpan } from '../views/session-status';
import { printStagedFiles } from '../views/staged-files';

/** Adds `run` and `resume`. */
export function addRunCommands(program: Command, cli: Invocation): void {
  withRunFlags(program.command('run'))
    .description('ask the agent, in a new session unless --session names one')
    .argument('<prompt>', 'what to do, in quotes; it steers a session that is running elsewhere')
    .action(async (text: string, flags: RunFlags) => {
      if (text.trim() === '') throw wrongUsage('The prompt is empty. Say what the agent should do.');
      await (cli.options.session === undefined ? sendToNewSession : sendToSession)(cli, text, flags);
    });

  withRunFlags(program.command('resume'))
    .description('continue a run that was paused, was waiting, failed or was interrupted')
    .action(async (flags: RunFlags) => {
      const { workspace, session } = await cli.session();
      const options = await runOptionsFrom(cli, flags, (await workspace.sessions.get(session)).model);
      await carryOut(cli, session, options, () => workspace.runs.resume(session, options));
    });
}

async function sendToSession(cli: Invocation, text: string, flags: RunFlags): Promise<void> {
  const { workspace, session } = await cli.session();
  if (await workspace.runs.steer(session, { text })) {
    cli.out.line(`Session ${session} is running elsewhere. The agent reads your message at its next step.`);
    cli.finish({ session, status: 'running', steered: true });
    return;
  }
  const options = await runOptionsFrom(cli, flags, (await workspace.sessions.get(session)).model);
  await carryOut(cli, session, options, () => workspace.runs.send(session, { text }, options));
}

async function sendToNewSession(cli: Invocation, text: string, flags: RunFlags): Promise<void> {
  const options = await runOptionsFrom(cli, flags);
  const { project, runs, sessions } = await cli.workspace();
  // An empty session would become the one that other commands default to, so mistakes are found first.
  await runs.check(options);
  await project.expand({ text });
  const session = await sessions.create();
  await carryOut(cli, session, options, () => runs.send(session, { text }, options));
}

/** Follows a run to its end, through each gate that the person at the terminal answers. */
async function carryOut(
  cli: Invocation,
  session: string,
  options: RunOptions,
  start: () => Promise<RunOutcome>,
): Promise<void> {
  const { runs, sessions } = await cli.workspace();
  let outcome = await followRun(cli, session, start);
  while (outcome.status === 'waiting' && canAsk(cli)) {
    const { gate } = await sessions.get(session);
    if (!gate || !(await askAtGate(cli, gate))) break;
    outcome = await followRun(cli, session, () => runs.resume(session, options));
  }
  await report(cli, outcome);
}

async function report(cli: Invocation, outcome: RunOutcome): Promise<void> {
  const workspace = await cli.workspace();
  const session = await workspace.sessions.get(outcome.session);
  const review = await workspace.review.get(outcome.session);
  const paths = await UserPaths.of(workspace);
  const { gate } = session;
  cli.progress.line();
  cli.progress.line(`Session ${session.id}: `, statusSpan(session));
  printStagedFiles(cli.progress, review, paths, false);
  if (gate) printGate(cli.progress, gate);
  printSteps(cli.progress, nextSteps(cli, session, review, paths));
  cli.finish({ ...outcome, gate, stagedFiles: review.files.length }, runExitCodes[outcome.status]);
}
