/* Which model a command asks: that of its flags, else the session's, else the project's, else the user's default. */
import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  apiKeyFromEnvironment,
  efforts,
  httpProviders,
  type DefaultModel,
  type ModelAccess,
  type ModelChoice,
  type Settings,
} from '../extension/modules/chat/backend';
import { wrongUsage } from './invocation';
import { amount, count } from './option-values';

/** The options that name a model, and say how to ask it. */
export type ModelFlags = Pick<Settings, keyof DefaultModel>;

const noServer = `Say which model to ask, or which agent, in one of these ways:
  --agent claude  # or codex, gemini, opencode; "greenroom agents" lists them
  --provider anthropic --model NAME  # or openai
  --base-url http://localhost:11434/v1 --model NAME  # a compatible server
The first that answers becomes your default; "greenroom model" and "greenroom agents" change that.
"greenroom demo" needs no model.`;

/** Gives `command` the `ModelFlags`. */
export function withModelFlags(command: Command): Command {
  return command
    .optionsGroup('The model:')
    .addOption(new Option('--provider <name>', 'whose API the model speaks').choices(httpProviders))
    .option('--base-url <url>', "the model's server, such as http://localhost:11434/v1", checkUrl)
    .option('--model <name>', "the model's name on that server")
    .addHelpText('after', "\nThe key is GREENROOM_API_KEY, else the server's own variable, such as ANTHROPIC_API_KEY.")
    .addOption(new Option('--effort <level>', 'how hard the model thinks').choices(efforts))
    .option('--context-tokens <n>', "the model's context window (default: what is known of the model)", count)
    .option('--silence-seconds <n>', 'how long the server may send nothing (default: 300; 1800 if local)', amount);
}

/** Flags, whose server may be that of the user's default, which nobody has named for this run. */
type CompletedFlags = ModelFlags & { readonly isServerRemembered?: boolean };

/** `given`, completed by the user's default unless it names another server. */
export function withDefaultModel(given: ModelFlags, usual: DefaultModel | undefined): CompletedFlags {
  const provider = providerOf(given);
  // An address is never added to a provider that was named alone, since it would receive that provider's key.
  const isElsewhere = provider !== undefined && (provider !== usual?.provider || given.baseUrl !== usual.baseUrl);
  if (!usual || isElsewhere) return given;
  const server = { provider: usual.provider, baseUrl: usual.baseUrl, isServerRemembered: provider === undefined };
  return { ...given, ...server, model: given.model ?? usual.model };
}

/** Tells whether the settings that are kept with the user's default are meant for `choice`. */
export function isDefaultModel(choice: ModelChoice, usual: DefaultModel | undefined): usual is DefaultModel {
  return choice.provider === usual?.provider && choice.model === usual.model && choice.baseUrl === usual.baseUrl;
}

/** The model that `flags` name, given the `last` one. */
export function modelChoiceFrom(flags: ModelFlags, last?: ModelChoice): ModelChoice {
  const provider = flags.provider ?? last?.provider ?? providerOf(flags);
  // Another provider's model name is wrong for this one, and its server must not see this one's key.
  const kept = last?.provider === provider ? last : undefined;
  const model = flags.model ?? kept?.model;
  const baseUrl = flags.baseUrl ?? kept?.baseUrl;
  if (provider === undefined) throw wrongUsage(noServer);
  if (!model?.trim()) throw wrongUsage('Name the model with --model NAME, or set settings.model in the config.');
  if (kept && (provider === 'editor' || provider === 'demo') && (flags.model ?? flags.baseUrl) !== undefined) {
    throw wrongUsage(`This session last used the ${provider}'s model. To change that, give --provider too.`);
  }
  if (provider === 'openai-compatible' && baseUrl === undefined) {
    throw wrongUsage('An openai-compatible server needs --base-url, such as http://localhost:11434/v1.');
  }
  return { provider, model, baseUrl };
}

/** The model that `flags` name, given the session's `last` one, with its key. */
export function modelAccessFrom(flags: CompletedFlags, last: ModelChoice | undefined, env = process.env): ModelAccess {
  const { provider, model, baseUrl } = modelChoiceFrom(flags, last);
  // OPENAI_API_KEY was set for OpenAI. It goes to another's server only when the user has named, or consented to, that server.
  const isNamed = flags.baseUrl !== undefined && !flags.isServerRemembered;
  const isThirdParty = !isNamed && baseUrl !== undefined && !isOwnServer(baseUrl, provider);
  const apiKey = apiKeyFromEnvironment({ provider: isThirdParty ? 'openai-compatible' : provider, baseUrl }, env);
  if (apiKey === undefined && apiKeyFromEnvironment({ provider }, env) !== undefined) {
    throw wrongUsage(
      `${last ? 'This session last used' : 'Your default model is at'} ${baseUrl ?? ''}. ` +
        `To send it your ${provider} key, name it with ${last ? '' : '--provider and '}--base-url; ` +
        'or put its own key in GREENROOM_API_KEY.',
    );
  }
  return { provider, model, baseUrl, apiKey };
}

/** "qwen3 at http://localhost:11434/v1", "gpt-5 at openai". */
export function modelInWords({ provider, model, baseUrl }: ModelChoice): string {
  return `${model} at ${baseUrl ?? provider}`;
}

/** An address without a provider is that of a compatible server. */
export function providerOf({ provider, baseUrl }: ModelFlags): ModelFlags['provider'] {
  return provider ?? (baseUrl ? 'openai-compatible' : undefined);
}

/** This computer, or the provider itself. */
function isOwnServer(baseUrl: string, provider: string): boolean {
  const host = URL.canParse(baseUrl) ? new URL(baseUrl).hostname : '';
  return ['localhost', '127.0.0.1', '[::1]', `api.${provider}.com`].includes(host);
}

function checkUrl(url: string): string {
  if (/^https?:\/\//i.test(url) && URL.canParse(url)) return url;
  throw new InvalidArgumentError('It must start with http:// or https://.');
}
