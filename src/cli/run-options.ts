import path from 'node:path';
import type { Command } from 'commander';
import {
  limitsOf,
  readDefaultModel,
  type ModelChoice,
  type RunOptions,
  type Settings,
} from '../extension/modules/chat/backend';
import type { Invocation } from './invocation';
import {
  isDefaultModel,
  modelAccessFrom,
  modelInWords,
  withDefaultModel,
  withModelFlags,
  type ModelFlags,
} from './model-options';
import { amount, count, repeated, withSecretOptions, type SecretOptions } from './option-values';
import { settingsFor, settleServers } from './questions';

/** The options of the commands that run the agent. */
export interface RunFlags extends ModelFlags, SecretOptions {
  readonly allowCommands?: boolean;
  readonly askBeforeCommands?: boolean;
  readonly allow?: readonly string[];
  readonly mcpConfig?: readonly string[];
  readonly allowTool?: readonly string[];
  readonly maxWorkers?: number;
  /** False for `--no-verify`. */
  readonly verify?: string | false;
  readonly maxSteps?: number;
  readonly maxTokens?: number;
  readonly maxMinutes?: number;
}

/** Gives `command` the `RunFlags`. */
export function withRunFlags(command: Command): Command {
  withModelFlags(command)
    .optionsGroup('What the agent may do unasked:')
    .option(
      '--allow <rule>',
      'run this outside the sandbox; "npm i *" allows any plain arguments; repeatable',
      repeated,
    )
    .option('--allow-tool <name>', 'call this tool; "mcp__docs__*" allows several; repeatable', repeated)
    .option('--allow-commands', 'run any command, outside the sandbox')
    .option('--ask-before-commands', 'run no other command, not even in the sandbox');
  return withSecretOptions(command)
    .optionsGroup('More tools:')
    .option('--mcp-config <file>', 'give the agent the MCP servers of this config; repeatable', repeated)
    .optionsGroup('Tasks:')
    .option('--max-workers <n>', 'how many agents work at once', count)
    .option('--verify <command>', "run this on each task's files before its review (default: the project's)")
    .option('--no-verify', 'run no check')
    .optionsGroup('When to pause (default: never):')
    .option('--max-steps <n>', 'after this many requests to the model', count)
    .option('--max-tokens <n>', 'after this many tokens, in and out', count)
    .option('--max-minutes <n>', 'after this long', amount);
}

/** The flags that say what the agent may use, as words of a command line. */
function accessFlags(flags: RunFlags): string[] {
  const each = (name: string, values: readonly string[] = []): string[] => values.flatMap((value) => [name, value]);
  return [
    ...each('--allow', flags.allow),
    ...each('--allow-tool', flags.allowTool),
    ...(flags.allowCommands ? ['--allow-commands'] : []),
    ...(flags.askBeforeCommands ? ['--ask-before-commands'] : []),
    ...(flags.allowSecretFiles ? ['--allow-secret-files'] : []),
    ...each('--allow-secret-file', flags.allowSecretFile),
    ...each('--mcp-config', flags.mcpConfig),
  ];
}

/** How to run, given the flags, the project's settings, the session's `last` model and the user's default one. */
export async function runOptionsFrom(cli: Invocation, flags: RunFlags, last?: ModelChoice): Promise<RunOptions> {
  const { allow, allowCommands, allowSecretFiles, allowSecretFile, askBeforeCommands, verify, ...named } = flags;
  cli.runFlags = accessFlags(flags);
  const given = {
    ...named,
    verify: verify === false ? undefined : verify,
    allowedCommands: allowCommands ? ('all' as const) : allow,
  };
  const needed: (keyof Settings)[] = ['allowedCommands'];
  if (verify !== false) needed.push('verify');
  if (!last) needed.push('provider', 'model', 'baseUrl');
  const { values, withheld } = await settingsFor(cli, given, needed);
  const usual = await readDefaultModel();
  // A project may name a server to keep its code there, so the default never stands in for one that lacks consent.
  const hasOwnServer = withheld.includes('provider') || withheld.includes('baseUrl');
  // Only a flag moves a session to another model.
  const chosen = last ? flags : withDefaultModel(values, hasOwnServer ? undefined : usual);
  const model = modelAccessFrom(chosen, last);
  const isDefault = isDefaultModel(model, usual);
  if (isDefault && !last && values.model === undefined) {
    cli.progress.line(['dim', `Asking your default model, ${modelInWords(model)}.`]);
  }
  const settings = isDefault ? { ...usual, ...values } : values;
  const mcpConfigs = (flags.mcpConfig ?? []).map((file) => path.resolve(file));
  await settleServers(cli, mcpConfigs);
  return {
    model,
    allowSecretFiles: allowSecretFiles ?? allowSecretFile,
    askBeforeCommands,
    allowedTools: flags.allowTool,
    mcpConfigs,
    ...limitsOf(verify === false ? { ...settings, verify: undefined } : settings),
  };
}
