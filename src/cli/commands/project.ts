import type { Command } from 'commander';
import type { Invocation } from '../invocation';
import { pick } from '../json/pick';
import { UserPaths } from '../user-paths';

/** Adds `init` and `templates`. */
export function addProjectCommands(program: Command, cli: Invocation): void {
  program
    .command('init')
    .description('write .greenroom/config.json and an example prompt, for your team to commit')
    .action(async () => {
      const workspace = await cli.workspace();
      const paths = await UserPaths.of(workspace);
      const outcome = await workspace.project.init();
      if (outcome.created.length === 0) cli.out.line(`${outcome.file} exists already, and is left as it is.`);
      for (const path of outcome.created) cli.out.line(`Created ${paths.show(path)}`);
      cli.finish(pick(outcome, 'file', 'created'));
    });

  program
    .command('templates')
    .description('list the prompts in .greenroom/prompts, for: run "/name arguments"')
    .action(async () => {
      const templates = await (await cli.workspace()).project.templates();
      if (templates.length === 0) cli.err.line('There are no templates. Each is a file .greenroom/prompts/NAME.md.');
      cli.out.table(
        templates.map(({ usage, description = '', problem }) => [
          ['cyan', usage],
          problem === undefined ? description : ['red', problem],
        ]),
      );
      cli.finish(templates.map((template) => pick(template, 'name', 'usage', 'path', 'description', 'problem')));
    });
}
