import { Option, type Command } from 'commander';
import {
  OWN_AGENT,
  readDefaultModel,
  writeDefaultModel,
  type DefaultModel,
  type RunOutcome,
} from '../../extension/modules/chat/backend';
import { GreenroomError } from '../../shared/errors';
import type { AgentFlags } from '../agent-options';
import { wrongUsage, type Invocation } from '../invocation';
import { pick } from '../json';
import {
  isDefaultModel,
  modelChoiceFrom,
  modelInWords,
  providerOf,
  withDefaultModel,
  withModelFlags,
  type ModelFlags,
} from '../model-options';
import { rememberFirstAgent } from './agents';

/** Adds `model`. */
export function addModelCommand(program: Command, cli: Invocation): void {
  const command = program
    .command('model')
    .description('print your default model for every project, or change it with options')
    .addOption(new Option('--forget', 'have no default model'));
  withModelFlags(command).action(async ({ forget, ...flags }: ModelFlags & { readonly forget?: boolean }) => {
    const isChange = Object.keys(flags).length > 0;
    if (forget && isChange) throw wrongUsage('--forget takes no other option. Nothing was changed.');
    if (forget) await writeDefaultModel(undefined);
    if (isChange) await writeDefaultModel(changed(await readDefaultModel(), flags));
    printDefault(cli, await readDefaultModel());
  });
}

/** Makes the agent or the model that `flags` name the user's default, if they have none and it has answered. */
export function rememberFirstChoice(
  cli: Invocation,
  flags: AgentFlags & ModelFlags,
  outcome: RunOutcome,
): Promise<void> {
  const isHosted = flags.agentCommand !== undefined || (flags.agent ?? OWN_AGENT) !== OWN_AGENT;
  return (isHosted ? rememberFirstAgent : rememberFirstModel)(cli, flags, outcome);
}

async function rememberFirstModel(cli: Invocation, flags: ModelFlags, { status }: RunOutcome): Promise<void> {
  // A project's model is for that project alone, so only flags that name a whole one count.
  const isNamed = flags.model !== undefined && providerOf(flags) !== undefined;
  if (!isNamed || (status !== 'completed' && status !== 'waiting')) return;
  try {
    if (await readDefaultModel()) return;
    // An effort is mostly meant for one job, and a high one would make every later job cost more.
    const first = changed(undefined, { ...flags, effort: undefined });
    await writeDefaultModel(first);
    cli.progress.line();
    cli.progress.line(['dim', `Your default model is now ${modelInWords(first)}. "greenroom model" changes that.`]);
  } catch (error) {
    // The run has ended, and its result stands.
    if (!(error instanceof GreenroomError)) throw error;
    cli.warn([error.message]);
  }
}

/** The default after `flags`. Another model keeps none of the settings of the one before. */
function changed(before: DefaultModel | undefined, flags: ModelFlags): DefaultModel {
  const choice = modelChoiceFrom(withDefaultModel(flags, before));
  if (/[?#]|^\w+:\/\/[^/]*@/.test(choice.baseUrl ?? '')) {
    throw wrongUsage('The base URL holds a user name, a password or a query, which would be stored. Remove that part.');
  }
  const kept = isDefaultModel(choice, before) ? before : {};
  // `--provider` takes only those that a default can have.
  return { ...kept, ...flags, ...choice, provider: choice.provider as DefaultModel['provider'] };
}

function printDefault(cli: Invocation, usual: DefaultModel | undefined): void {
  if (!usual) {
    cli.out.line('You have no default model. Set one with: greenroom model --provider anthropic --model NAME');
    cli.finish({ model: null });
    return;
  }
  const fields = pick(usual, 'provider', 'model', 'baseUrl', 'effort', 'contextTokens', 'silenceSeconds');
  cli.out.table(
    Object.entries<string | number | undefined>(fields).flatMap(([name, value]) =>
      value === undefined ? [] : [[['dim', name], String(value)]],
    ),
  );
  cli.finish(fields);
}
