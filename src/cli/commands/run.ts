import type { Command } from 'commander';
import { runToEnd } from '../carry-out';
import { wrongUsage } from '../failure';
import type { Invocation } from '../invocation';
import { runOptionsFrom, withRunFlags, type RunFlags } from '../run-options';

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
      const top = (await workspace.sessions.get(session)).agent?.session ?? session;
      await runToEnd(cli, top, await runOptionsFrom(cli, flags, (await workspace.sessions.get(top)).model));
    });
}

async function sendToSession(cli: Invocation, text: string, flags: RunFlags): Promise<void> {
  const { workspace, session } = await cli.session();
  if (await workspace.runs.steer(session, { text })) {
    cli.out.line(`Session ${session} is running elsewhere. The agent reads your message at its next step.`);
    cli.finish({ session, status: 'running' });
    return;
  }
  const options = await runOptionsFrom(cli, flags, (await workspace.sessions.get(session)).model);
  await runToEnd(cli, session, options, () => workspace.runs.send(session, { text }, options));
}

async function sendToNewSession(cli: Invocation, text: string, flags: RunFlags): Promise<void> {
  const options = await runOptionsFrom(cli, flags);
  const { project, runs, sessions } = await cli.workspace();
  // An empty session would become the one that other commands default to, so mistakes are found first.
  await runs.check(options);
  await project.expand({ text });
  const session = await sessions.create();
  await runToEnd(cli, session, options, () => runs.send(session, { text }, options));
}
