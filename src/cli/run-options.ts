import path from 'node:path';
import type { Command } from 'commander';
import {
  limitsOf,
  OWN_AGENT,
  readDefaultModel,
  type EffectiveSettings,
  type ModelAccess,
  type ModelChoice,
  type RunOptions,
  type Settings,
} from '../extension/modules/chat/backend';
import { hasCode } from '../shared/errors';
import { checkFlagsFor, namedAgent, usualAgent, withAgentFlags, type AgentFlags } from './agent-options';
import type { Invocation } from './invocation';
import {
  isDefaultModel,
  modelAccessFrom,
  modelInWords,
  providerOf,
  withDefaultModel,
  withModelFlags,
  type ModelFlags,
} from './model-options';
import { amount, count, repeated, withSecretOptions, type SecretOptions } from './option-values';
import { settingsFor, settleServers } from './questions';

/** The options of the commands that run the agent. */
export interface RunFlags extends AgentFlags, ModelFlags, SecretOptions {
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
  withModelFlags(withAgentFlags(command))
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

/** How to run, given the flags, the project's settings, the session's `last` model and the user's defaults. */
export async function runOptionsFrom(cli: Invocation, flags: RunFlags, last?: ModelChoice): Promise<RunOptions> {
  const { allow, allowCommands, allowSecretFiles, allowSecretFile, askBeforeCommands, verify, ...others } = flags;
  const named = await namedAgent(cli, flags, last);
  const lastModel = last?.provider === 'agent' ? undefined : last;
  cli.runFlags = accessFlags(flags);
  const given = {
    ...others,
    verify: verify === false ? undefined : verify,
    allowedCommands: allowCommands ? ('all' as const) : allow,
  };
  const needed: (keyof Settings)[] = ['allowedCommands', 'agents'];
  if (verify !== false) needed.push('verify');
  if (named === undefined && !last) needed.push('agent');
  if (!lastModel && (named ?? OWN_AGENT) === OWN_AGENT) needed.push('provider', 'model', 'baseUrl');
  const effective = await settingsFor(cli, given, needed);
  // The demo's session has no agent, and goes on with its script.
  const agent = named ?? (last ? OWN_AGENT : await usualAgent(cli, effective));
  checkFlagsFor(agent, flags);
  const { model, settings } =
    agent === OWN_AGENT ? await ownModel(cli, flags, effective, lastModel) : await modelBesideAgent(flags, effective);
  const mcpConfigs = (flags.mcpConfig ?? []).map((file) => path.resolve(file));
  await settleServers(cli, mcpConfigs);
  return {
    agent: { name: agent },
    agents: await (await cli.workspace()).agents.defined(effective.values),
    agentMode: flags.agentMode,
    model,
    allowSecretFiles: allowSecretFiles ?? allowSecretFile,
    askBeforeCommands,
    allowedTools: flags.allowTool,
    mcpConfigs,
    ...limitsOf(verify === false ? { ...settings, verify: undefined } : settings),
  };
}

/** A model, and the settings in force with those that are kept for it. */
interface ModelSetup {
  readonly model?: ModelAccess;
  readonly settings: Settings;
  readonly isDefault?: boolean;
}

async function ownModel(
  cli: Invocation,
  flags: ModelFlags,
  effective: EffectiveSettings,
  last: ModelChoice | undefined,
): Promise<ModelSetup> {
  const setup = await modelFrom(flags, effective, last);
  if (setup.model && setup.isDefault && !last && effective.values.model === undefined) {
    cli.progress.line(['dim', `Asking your default model, ${modelInWords(setup.model)}.`]);
  }
  return setup;
}

/** Beside a hosted agent, a model serves only the tasks that name Greenroom's own. So it may be missing, unless a flag names one. */
async function modelBesideAgent(flags: ModelFlags, effective: EffectiveSettings): Promise<ModelSetup> {
  try {
    return await modelFrom(flags, effective, undefined);
  } catch (error) {
    if (providerOf(flags) === undefined && hasCode(error, 'invalid')) return { settings: effective.values };
    throw error;
  }
}

async function modelFrom(
  flags: ModelFlags,
  { values, withheld }: EffectiveSettings,
  last: ModelChoice | undefined,
): Promise<ModelSetup> {
  const usual = await readDefaultModel();
  // A project may name a server to keep its code there, so the default never stands in for one that lacks consent.
  const hasOwnServer = withheld.includes('provider') || withheld.includes('baseUrl');
  // Only a flag moves a session to another model.
  const model = modelAccessFrom(last ? flags : withDefaultModel(values, hasOwnServer ? undefined : usual), last);
  const isDefault = isDefaultModel(model, usual);
  return { model, isDefault, settings: isDefault ? { ...usual, ...values } : values };
}
