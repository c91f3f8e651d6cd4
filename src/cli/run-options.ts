import type { Command } from 'commander';
import { limitsOf, type ModelChoice, type RunOptions, type Settings } from '../extension/modules/chat/backend';
import type { Invocation } from './invocation';
import { modelAccessFrom, withModelOptions, type ModelOptions } from './model-options';
import { amount, count, repeated, repeatedFile } from './option-values';
import { settingsFor } from './project-settings';

/** The options of the commands that run the agent. */
export interface RunFlags extends ModelOptions {
  readonly contextTokens?: number;
  readonly allowSecretFiles?: boolean;
  readonly allowSecretFile?: readonly string[];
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

/** Gives `command` the `RunFlags`. */
export function withRunFlags(command: Command): Command {
  return withModelOptions(command.optionsGroup('The model:'))
    .option('--context-tokens <n>', "the model's context window", count)
    .optionsGroup('What the agent may do unasked:')
    .option(
      '--allow <rule>',
      'run this outside the sandbox; "npm i *" allows any plain arguments; repeatable',
      repeated,
    )
    .option('--allow-commands', 'run any command, outside the sandbox')
    .option('--ask-before-commands', 'run no other command, not even in the sandbox')
    .option('--allow-secret-files', 'read likely secrets, such as .env and private keys')
    .option('--allow-secret-file <path>', 'read this one likely secret; repeatable', repeatedFile)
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
