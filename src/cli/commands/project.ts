import type { Command } from 'commander';
import { GreenroomError } from '../../shared/errors';
import { exitCodes, type Invocation } from '../invocation';
import { pick } from '../json';
import { askForConsent, canAsk, printSensitive } from '../questions';

const keyHelp = 'such as projectName or settings.maxSteps';

/** Adds `init`, `templates` and `config`. */
export function addProjectCommands(program: Command, cli: Invocation): void {
  program
    .command('init')
    .description('write .greenroom/config.json and an example prompt, for your team to commit')
    .action(async () => {
      const workspace = await cli.workspace();
      const paths = await cli.paths();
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

  const config = program.command('config').description("read or change the project's config, or consent to it");

  config
    .command('get')
    .description('print a value, or the whole config')
    .argument('[key]', keyHelp)
    .action(async (key: string | undefined) => {
      const value = await (await cli.workspace()).project.get(key);
      if (value === undefined) throw new GreenroomError('not-found', `The config does not set ${key ?? 'anything'}.`);
      cli.out.paragraph(typeof value === 'string' ? value : JSON.stringify(value, undefined, 2));
      cli.finish(value);
    });

  config
    .command('set')
    .description('change a value, keeping the comments')
    .argument('<key>', keyHelp)
    .argument('<value>', 'text, or a number, list or object in JSON')
    .action((key: string, value: string) => changeConfig(cli, key, value));

  config
    .command('unset')
    .description('remove a value')
    .argument('<key>', keyHelp)
    .action((key: string) => changeConfig(cli, key, undefined));

  config
    .command('consent')
    .description("let the project's agents, model, server, check and allowed commands apply")
    .argument('[hash]', 'without a terminal: the hash that this command printed with them')
    .action((hash: string | undefined) => consent(cli, hash));

  config
    .command('revoke')
    .description('take that consent back')
    .action(async () => {
      await (await cli.workspace()).project.revoke();
      cli.out.line("The project's sensitive settings no longer apply.");
      cli.finish({ consented: false });
    });
}

async function changeConfig(cli: Invocation, key: string, typed: string | undefined): Promise<void> {
  const { project } = await cli.workspace();
  await project.set(key, typed);
  const value = (await project.get(key)) ?? null;
  cli.out.line(value === null ? `${key} is not set.` : `${key} is now ${JSON.stringify(value)}.`);
  cli.finish({ key, value });
}

async function consent(cli: Invocation, hash: string | undefined): Promise<void> {
  const { project } = await cli.workspace();
  if (hash !== undefined) await project.consent(hash);
  const { sensitive } = await project.settings();
  if (!sensitive) {
    cli.out.line('The config has no settings that need consent.');
    cli.finish({ consented: false });
    return;
  }
  const isAsked = !sensitive.consented && canAsk(cli);
  if (!isAsked) printSensitive(cli, sensitive);
  const consented = isAsked ? await askForConsent(cli, sensitive) : sensitive.consented;
  cli.out.line(
    consented
      ? 'They apply, with your consent, until one of them changes.'
      : `They do not apply. To consent: ${cli.command('config', 'consent', sensitive.hash)}`,
  );
  cli.finish(
    { consented, hash: sensitive.hash, settings: sensitive.values },
    consented ? exitCodes.done : exitCodes.needsPerson,
  );
}
