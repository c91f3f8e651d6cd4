import { createInterface } from 'node:readline';
import type { Command } from 'commander';
import { GreenroomError } from '../../extension/modules/chat/backend';
import { wrongUsage } from '../failure';
import type { Invocation } from '../invocation';
import { visibleLine } from '../output/visible';
import { counted } from '../output/wording';

/** Adds `delete`. */
export function addDeleteCommand(program: Command, cli: Invocation): void {
  program
    .command('delete')
    .description('delete a session, with its staged changes, for good')
    .argument('[id]', 'the session, as with --session')
    .action(async (id: string | undefined) => {
      if (id !== undefined && cli.options.session !== undefined) throw wrongUsage('Name the session only once.');
      const named = id ?? cli.options.session;
      const canAsk = process.stdin.isTTY && cli.err.isTerminal;
      if (named === undefined && !canAsk) {
        throw wrongUsage('Name the session to delete with --session ID. "greenroom sessions" lists the ids.');
      }

      const { workspace, session } = await cli.session(named);
      const { title, stagedFiles } = await workspace.sessions.get(session);
      if (
        canAsk &&
        stagedFiles > 0 &&
        !(await confirm(`Delete "${title}" and its ${counted(stagedFiles, 'staged file')}?`))
      ) {
        throw new GreenroomError('refused', 'Nothing was deleted.');
      }
      await workspace.sessions.delete(session);
      cli.out.line(`Deleted session ${session} (${title}).`);
      cli.finish({ session });
    });
}

/** Anything but a yes is a no, Ctrl+C and Ctrl+D too. */
async function confirm(question: string): Promise<boolean> {
  const lines = createInterface({ input: process.stdin, output: process.stderr });
  const answer = await new Promise<string>((resolve) => {
    lines.once('close', () => resolve(''));
    lines.question(`${visibleLine(question)} [y/N] `, resolve);
  });
  lines.close();
  return /^y(es)?$/i.test(answer.trim());
}
