import type { Command } from 'commander';
import { counted, GreenroomError } from '../../extension/modules/chat/backend';
import { canAsk, confirm } from '../ask';
import { wrongUsage } from '../failure';
import type { Invocation } from '../invocation';

/** Adds `delete`. */
export function addDeleteCommand(program: Command, cli: Invocation): void {
  program
    .command('delete')
    .description('delete a session, with its staged changes, for good')
    .argument('[id]', 'the session, as with --session')
    .action(async (id: string | undefined) => {
      if (id !== undefined && cli.options.session !== undefined) throw wrongUsage('Name the session only once.');
      const named = id ?? cli.options.session;
      if (named === undefined && !canAsk(cli)) {
        throw wrongUsage('Name the session to delete with --session ID. "greenroom sessions" lists the ids.');
      }

      const { workspace, session } = await cli.session(named);
      const { title, stagedFiles } = await workspace.sessions.get(session);
      if (
        canAsk(cli) &&
        stagedFiles > 0 &&
        !(await confirm(cli, `Delete "${title}" and its ${counted(stagedFiles, 'staged file')}?`))
      ) {
        throw new GreenroomError('refused', 'Nothing was deleted.');
      }
      await workspace.sessions.delete(session);
      cli.out.line(`Deleted session ${session} (${title}).`);
      cli.finish({ session });
    });
}
