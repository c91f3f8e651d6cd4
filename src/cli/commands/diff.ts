import type { Command } from 'commander';
import type { Invocation } from '../invocation';
import { fileJson } from '../json/review';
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
        cli.err.line('Nothing is staged.');
        cli.finish([]);
        return;
      }
      const { workspace, session } = found;
      const paths = await (await UserPaths.of(workspace)).parseAll(typed);
      if (cli.json) {
        const { files } = await workspace.review.get(session);
        cli.finish(files.filter((file) => isWithin(file.path, paths)).map(fileJson));
        return;
      }
      const patch = await workspace.review.patch(session, paths);
      if (patch.length > 0) printPatch(cli.out, patch);
      else cli.err.line(`No file is staged${paths ? ` at ${typed.join(', ')}` : ''} in session ${session}.`);
    });
}
