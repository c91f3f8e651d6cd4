import type { Command } from 'commander';
import { pathsInWords } from '../../extension/modules/chat/backend';
import type { Invocation } from '../invocation';
import { pick } from '../json/pick';
import { localTime } from '../output/wording';

/** Adds `checkpoint` and `checkpoints`. */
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
      if (checkpoints.length === 0) cli.err.line('There are no checkpoints yet. Each turn and each flush makes one.');
      cli.out.table(
        checkpoints.map(({ id, createdAt, reason, label, files }) => [
          ['cyan', id],
          ['dim', localTime(createdAt)],
          reason,
          label,
          ['dim', pathsInWords(files)],
        ]),
      );
      cli.finish(checkpoints.map((checkpoint) => pick(checkpoint, 'id', 'label', 'reason', 'files', 'createdAt')));
    });
}
