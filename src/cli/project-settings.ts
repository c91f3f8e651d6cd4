import type { SensitiveSettings, Settings } from '../extension/modules/chat/backend';
import { canAsk, confirm } from './ask';
import type { Invocation } from './invocation';
import { visibleCommand } from './output/visible';

/**
 * The settings in force, given the user's flags. If one that is `needed` lacks consent, a person at a terminal is asked
 * for it. Without one, it is left out with a warning.
 */
export async function settingsFor(
  cli: Invocation,
  given: Settings,
  needed: readonly (keyof Settings)[],
): Promise<Settings> {
  const { project } = await cli.workspace();
  const { values, withheld, sensitive } = await project.settings(given);
  const missed = withheld.filter((key) => needed.includes(key));
  if (!sensitive || missed.length === 0) return values;
  if (canAsk(cli) && (await askForConsent(cli, sensitive))) return (await project.settings(given)).values;
  cli.warn([
    `Going on without the project's ${missed.join(', ')}, for lack of your consent. ` +
      `See: ${cli.commandOn(undefined, 'config', 'consent')}`,
  ]);
  return values;
}

/** Shows a project's sensitive settings to the person at the terminal, and stores their consent if they give it. */
export async function askForConsent(cli: Invocation, sensitive: SensitiveSettings): Promise<boolean> {
  printSensitive(cli, sensitive);
  const agreed = await confirm(cli, 'Let these apply?');
  if (agreed) await (await cli.workspace()).project.consent(sensitive.hash);
  return agreed;
}

/** Prints all that a consent would cover. */
export function printSensitive(cli: Invocation, { values }: SensitiveSettings): void {
  cli.warn(["This project's config decides where your code goes, or what runs on this machine:"]);
  cli.err.table(
    Object.entries(values).map(([key, value]) => [key, ['bold', visibleCommand(JSON.stringify(value))]]),
    '  ',
  );
  if (values.baseUrl !== undefined) cli.warn(['That baseUrl would receive your key.']);
}
