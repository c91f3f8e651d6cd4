import type { Command } from 'commander';
import type { FlushOutcome } from '../../extension/modules/chat/backend';
import { exitCodes } from '../failure';
import type { Invocation } from '../invocation';
import { counted } from '../output/wording';
import { UserPaths } from '../user-paths';
import { nextSteps, printSteps } from '../views/next-steps';

/** Adds `flush` and `undo`, the only commands that write the user's files. */
export function addFlushCommands(program: Command, cli: Invocation): void {
  program
    .command('flush')
    .description('write the accepted changes to your files, all or nothing')
    .option('--all', 'accept what is pending first')
    .action(async (options: { all?: boolean }) => {
      const { workspace, session } = await cli.session();
      await report(cli, session, 'Wrote', await workspace.flushes.flush(session, options));
    });

  program
    .command('undo')
    .description('take back the last flush; its changes become pending again')
    .action(async () => {
      const { workspace, session } = await cli.session();
      await report(cli, session, 'Took back', await workspace.flushes.undo(session));
    });
}

async function report(cli: Invocation, session: string, verb: string, outcome: FlushOutcome): Promise<void> {
  cli.finish(outcome, outcome.conflicts.length > 0 ? exitCodes.needsPerson : exitCodes.done);
  cli.warn(outcome.explanations);
  if (cli.json) return;

  const workspace = await cli.workspace();
  const paths = await UserPaths.of(workspace);
  const { written } = outcome;
  cli.out.line(written.length > 0 ? `${verb} ${counted(written.length, 'file')}:` : 'Nothing was written.');
  for (const file of written) cli.out.line(`  ${paths.show(file)}`);
  printSteps(
    cli.out,
    nextSteps(cli, await workspace.sessions.get(session), await workspace.review.get(session), paths),
  );
}
