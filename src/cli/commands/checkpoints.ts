import type { Command } from 'commander';
import { wrongUsage } from '../failure';
import type { Invocation } from '../invocation';
import { localTime } from '../output/wording';

/** Adds `checkpoint`, `checkpoints` and `restore`. */
export function addCheckpointCommands(program: Command, cli: Invocation): void {
  program
    .command('checkpoint')
    .description('mark the present state of a session')
    .argument('[label]')
    .action(async (label: string | undefined) => {
      const { workspace, session } = await cli.session();
      const id = await workspace.checkpoints.create(session, label);
      cli.out.line(`Made a checkpoint. To come back to it: ${cli.command('restore', id)}`);
      cli.finish({ id });
    });

  program
    .command('checkpoints')
    .description("list a session's checkpoints, oldest first")
    .action(async () => {
      const found = await cli.sessionIfAny();
      const checkpoints = found ? await found.workspace.checkpoints.list(found.session) : [];
      cli.out.table(
        checkpoints.map(({ id, createdAt, reason, label }) => [
          ['cyan', id],
          ['dim', localTime(createdAt)],
          reason,
          label,
        ]),
      );
      cli.finish(checkpoints);
    });

  program
    .command('restore')
    .description('go back to a checkpoint; your files are not written')
    .argument('<id>', 'a checkpoint, as "checkpoints" lists it')
    .action(async (id: string) => {
      const { checkpoints } = await cli.workspace();
      const session = await checkpoints.sessionOf(id);
      if (cli.options.session !== undefined && (await cli.session()).session !== session) {
        throw wrongUsage(`Checkpoint ${id} belongs to session ${session}. Leave out --session to restore it.`);
      }
      await checkpoints.restore(id);
      cli.out.line(`Restored session ${session}. The state that it had is now its last checkpoint.`);
      cli.finish({ session });
    });
}
