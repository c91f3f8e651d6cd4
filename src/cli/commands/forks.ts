import type { Command } from 'commander';
import { hasCode } from '../../extension/modules/chat/backend';
import type { Invocation } from '../invocation';
import { pick } from '../json/pick';
import { printSteps } from '../views/next-steps';
import { printPatch } from '../views/patch';

const pointHelp = 'a session, a checkpoint, or a place from "show --places"';

/** Adds `fork` and `compare`. */
export function addForkCommands(program: Command, cli: Invocation): void {
  program
    .command('fork')
    .description('start a new session from a point in another')
    .argument('[id]', `${pointHelp} (default: the session as it is now)`)
    .option('--title <title>', "the new session's title")
    .action(async (id: string | undefined, { title }: { title?: string }) => {
      const from = id === undefined ? (await cli.session()).session : await pointNamed(cli, id);
      const session = await (await cli.workspace()).history.fork(from, title);
      cli.out.line(`Forked into session ${session}.`);
      printSteps(cli.out, [
        [cli.commandOn(session, 'run', 'PROMPT'), 'take it another way'],
        [cli.commandOn(undefined, 'compare', from, session), 'see how the two differ'],
      ]);
      cli.finish({ session });
    });

  program
    .command('compare')
    .description('print how the files differ between two points, as a patch')
    .argument('<from>', pointHelp)
    .argument('<to>', 'likewise')
    .action(async (first: string, second: string) => {
      const { history } = await cli.workspace();
      const [from, to] = [await pointNamed(cli, first), await pointNamed(cli, second)];
      if (cli.json) cli.finish((await history.compare(from, to)).map((file) => pick(file, 'path', 'change')));
      else printPatch(cli.out, await history.comparePatch(from, to));
    });
}

/** A session may be named by the start of its id, as with `--session`. */
async function pointNamed(cli: Invocation, id: string): Promise<string> {
  try {
    return await (await cli.workspace()).sessions.find(id);
  } catch (error) {
    if (hasCode(error, 'not-found')) return id;
    throw error;
  }
}
