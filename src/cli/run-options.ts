import { InvalidArgumentError, Option, type Command } from 'commander';
import {
  apiKeyFromEnvironment,
  httpProviders,
  limitsOf,
  type ModelAccess,
  type ModelChoice,
  type RunOptions,
  type Settings,
} from '../extension/modules/chat/backend';
import { wrongUsage, type Invocation } from './invocation';
import { amount, count, repeated, withSecretOptions, type SecretOptions } from './option-values';
import { settingsFor } from './questions';

/** The options of the commands that run the agent. */
export interface RunFlags extends ModelOptions, SecretOptions {
  readonly contextTokens?: number;
  readonly allowCommands?: boolean;
  readonly askBeforeCommands?: boolean;
  readonly allow?: readonly string[];
  readonly maxWorkers?: number;
  /** False for `--no-verify`. */
  readonly verify?: string | false;
  readonly maxSteps?: number;
  readonly maxTokens?: number;
  readonly maxMinutes?: number;
}

const noServer = `Say which model to ask, in one of these ways:
  --provider anthropic --model NAME  # or openai
  --base-url http://localhost:11434/v1 --model NAME  # a compatible server
To keep the choice for this project:
  greenroom config set settings.provider anthropic
  greenroom config set settings.model NAME
"greenroom demo" needs no model.`;

/** The options that name a model. */
interface ModelOptions {
  readonly provider?: ModelChoice['provider'];
  readonly baseUrl?: string;
  readonly model?: string;
}

/** Gives `command` the `RunFlags`. */
export function withRunFlags(command: Command): Command {
  command
    .optionsGroup('The model:')
    .addOption(new Option('--provider <name>', 'whose API the model speaks').choices(httpProviders))
    .option('--base-url <url>', "the model's server, such as http://localhost:11434/v1", checkUrl)
    .option('--model <name>', "the model's name on that server")
    .addHelpText('after', '\nThe key is GREENROOM_API_KEY, else OPENAI_API_KEY or ANTHROPIC_API_KEY.')
    .option('--context-tokens <n>', "the model's context window", count)
    .optionsGroup('What the agent may do unasked:')
    .option(
      '--allow <rule>',
      'run this outside the sandbox; "npm i *" allows any plain arguments; repeatable',
      repeated,
    )
    .option('--allow-commands', 'run any command, outside the sandbox')
    .option('--ask-before-commands', 'run no other command, not even in the sandbox');
  return withSecretOptions(command)
    .optionsGroup('Tasks:')
    .option('--max-workers <n>', 'how many agents work at once', count)
    .option('--verify <command>', "run this on each task's files before its review (default: the project's)")
    .option('--no-verify', 'run no check')
    .optionsGroup('When to pause (default: never):')
    .option('--max-steps <n>', 'after this many requests to the model', count)
    .option('--max-tokens <n>', 'after this many tokens, in and out', count)
    .option('--max-minutes <n>', 'after this long', amount);
}

/** How to run, given the flags, the project's settings and the session's `last` model. */
export async function runOptionsFrom(cli: Invocation, flags: RunFlags, last?: ModelChoice): Promise<RunOptions> {
  const { allow, allowCommands, allowSecretFiles, allowSecretFile, askBeforeCommands, verify, ...named } = flags;
  const given = {
    ...named,
    verify: verify === false ? undefined : verify,
    allowedCommands: allowCommands ? ('all' as const) : allow,
  };
  const needed: (keyof Settings)[] = ['allowedCommands'];
  if (verify !== false) needed.push('verify');
  if (!last) needed.push('provider', 'model', 'baseUrl');
  const settings = await settingsFor(cli, given, needed);
  return {
    // Only a flag moves a session to another model.
    model: modelAccessFrom(last ? flags : settings, last),
    allowSecretFiles: allowSecretFiles ?? allowSecretFile,
    askBeforeCommands,
    ...limitsOf(verify === false ? { ...settings, verify: undefined } : settings),
  };
}

/** Which model to ask, given the options and the session's `last` model. */
export function modelAccessFrom(options: ModelOptions, last: ModelChoice | undefined, env = process.env): ModelAccess {
  const provider = options.provider ?? last?.provider ?? (options.baseUrl ? 'openai-compatible' : undefined);
  // Another provider's model name is wrong for this one, and its server must not see this one's key.
  const kept = last?.provider === provider ? last : undefined;
  const model = options.model ?? kept?.model;
  const baseUrl = options.baseUrl ?? kept?.baseUrl;
  if (provider === undefined) throw wrongUsage(noServer);
  if (!model?.trim()) throw wrongUsage('Name the model with --model NAME, or set settings.model in the config.');
  if (kept && (provider === 'editor' || provider === 'demo') && (options.model ?? options.baseUrl) !== undefined) {
    throw wrongUsage(`This session last used the ${provider}'s model. To change that, give --provider too.`);
  }
  if (provider === 'openai-compatible' && baseUrl === undefined) {
    throw wrongUsage('An openai-compatible server needs --base-url, such as http://localhost:11434/v1.');
  }

  // OPENAI_API_KEY was set for OpenAI. It goes to another's server only when the user has named, or consented to, that server.
  const isThirdParty = options.baseUrl === undefined && baseUrl !== undefined && !isOwnServer(baseUrl, provider);
  const apiKey = apiKeyFromEnvironment(isThirdParty ? 'openai-compatible' : provider, env);
  if (apiKey === undefined && apiKeyFromEnvironment(provider, env) !== undefined) {
    throw wrongUsage(
      `This session last used ${baseUrl ?? ''}. To send it your ${provider} key, name it with --base-url; ` +
        'or put its own key in GREENROOM_API_KEY.',
    );
  }
  return { provider, model, baseUrl, apiKey };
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
