import type { Command } from 'commander';
import type { Invocation } from '../invocation';
import { isWithin, UserPaths } from '../user-paths';
import { printPatch } from '../views/patch';

/** Adds `diff`. */
export function addDiffCommand(program: Command, cli: Invocation): void {
  program
    .command('diff')
    .description('print the staged changes as a patch that "git apply" takes')
    .argument('[paths...]', 'only these files or folders')
    .action(async (typed: string[]) => {
      const found = await cli.sessionIfAny();
      if (!found) {
        cli.finish([]);
        return;
      }
      const { workspace, session } = found;
      const paths = await (await UserPaths.of(workspace)).parseAll(typed);
      if (cli.json) {
        cli.finish((await workspace.review.get(session)).files.filter((file) => isWithin(file.path, paths)));
      } else {
        printPatch(cli.out, await workspace.review.patch(session, paths));
      }
    });
}
