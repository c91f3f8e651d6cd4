import type { Command } from 'commander';
import type { RunOutcome } from '../../extension/modules/chat/backend';
import { wrongUsage } from '../failure';
import { followRun, runExitCodes } from '../follow-run';
import type { Invocation } from '../invocation';
import { runOptionsFrom, withModelOptions, type ModelOptions } from '../model-options';
import { UserPaths } from '../user-paths';
import { nextSteps, printSteps } from '../views/next-steps';
import { statusSpan } from '../views/session-status';
import { printStagedFiles } from '../views/staged-files';

/** Adds `run` and `resume`. */
export function addRunCommands(program: Command, cli: Invocation): void {
  withModelOptions(program.command('run'))
    .description('ask the agent, in a new session unless --session names one')
    .argument('<prompt>', 'what to do, in quotes')
    .action(async (text: string, options: ModelOptions) => {
      if (text.trim() === '') throw wrongUsage('The prompt is empty. Say what the agent should do.');
      const send = cli.options.session === undefined ? sendToNewSession : sendToSession;
      await report(cli, await send(cli, text, options));
    });

  withModelOptions(program.command('resume'))
    .description('continue a run that was paused, failed or was interrupted')
    .action(async (options: ModelOptions) => {
      const { workspace, session } = await cli.session();
      const run = runOptionsFrom(options, (await workspace.sessions.get(session)).model);
      await report(cli, await followRun(cli, session, () => workspace.runs.resume(session, run)));
    });
}

async function sendToSession(cli: Invocation, text: string, options: ModelOptions): Promise<RunOutcome> {
  const { workspace, session } = await cli.session();
  const run = runOptionsFrom(options, (await workspace.sessions.get(session)).model);
  return followRun(cli, session, () => workspace.runs.send(session, { text }, run));
}

async function sendToNewSession(cli: Invocation, text: string, options: ModelOptions): Promise<RunOutcome> {
  const run = runOptionsFrom(options, undefined);
  const workspace = await cli.workspace();
  const session = await workspace.sessions.create();
  return followRun(cli, session, async () => {
    try {
      return await workspace.runs.send(session, { text }, run);
    } catch (error) {
      // The message was not stored, and an empty session would become the one that other commands default to.
      await workspace.sessions.delete(session);
      throw error;
    }
  });
}

async function report(cli: Invocation, outcome: RunOutcome): Promise<void> {
  const workspace = await cli.workspace();
  const session = await workspace.sessions.get(outcome.session);
  const review = await workspace.review.get(outcome.session);
  const paths = await UserPaths.of(workspace);
  cli.progress.line();
  cli.progress.line(`Session ${session.id}: `, statusSpan(session));
  printStagedFiles(cli.progress, review, paths, false);
  printSteps(cli.progress, nextSteps(cli, session, review, paths));
  cli.finish({ ...outcome, stagedFiles: review.files.length }, runExitCodes[outcome.status]);
}
