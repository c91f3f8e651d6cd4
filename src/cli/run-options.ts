import type { Command } from 'commander';
import type { ModelChoice, RunOptions } from '../extension/modules/chat/backend';
import { modelAccessFrom, withModelOptions, type ModelOptions } from './model-options';
import { amount, count, repeated } from './option-values';

/** The options of the commands that run the agent. */
export interface RunFlags extends ModelOptions {
  readonly contextTokens?: number;
  readonly allowSecretFiles?: boolean;
  readonly allowCommands?: boolean;
  readonly allow?: readonly string[];
  readonly maxSteps?: number;
  readonly maxTokens?: number;
  readonly maxMinutes?: number;
}

/** Gives `command` the `RunFlags`. */
export function withRunFlags(command: Command): Command {
  return withModelOptions(command.optionsGroup('The model:'))
    .option('--context-tokens <n>', "the model's context window", count)
    .optionsGroup('What the agent may do unasked:')
    .option('--allow <rule>', 'run this command; "npm test *" allows any plain arguments; repeatable', repeated)
    .option('--allow-commands', 'run any command')
    .option('--allow-secret-files', 'read likely secrets, such as .env and private keys')
    .optionsGroup('When to pause (default: never):')
    .option('--max-steps <n>', 'after this many requests to the model', count)
    .option('--max-tokens <n>', 'after this many tokens, in and out', count)
    .option('--max-minutes <n>', 'after this long', amount);
}

/** How to run, given the flags and the session's `last` model. */
export function runOptionsFrom(flags: RunFlags, last: ModelChoice | undefined): RunOptions {
  return {
    model: modelAccessFrom(flags, last),
    contextTokens: flags.contextTokens,
    allowSecretFiles: flags.allowSecretFiles,
    allowedCommands: flags.allowCommands ? 'all' : flags.allow,
    budget: { steps: flags.maxSteps, tokens: flags.maxTokens, minutes: flags.maxMinutes },
  };
}
