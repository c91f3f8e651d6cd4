/* Which agent a command runs: that of its flags, else the session's, else the project's, else the user's default. */
import type { Command } from 'commander';
import {
  agentTitle,
  lastAgentOf,
  OWN_AGENT,
  type EffectiveSettings,
  type ModelChoice,
  type RunOptions,
} from '../extension/modules/chat/backend';
import { wrongUsage, type Invocation } from './invocation';
import { modelInWords, providerOf, type ModelFlags } from './model-options';

/** The options that name an agent. */
export interface AgentFlags {
  readonly agent?: string;
  readonly agentCommand?: string;
  readonly agentMode?: string;
}

/** Gives `command` the `AgentFlags`. */
export function withAgentFlags(command: Command): Command {
  return command
    .optionsGroup("The agent (default: the session's last):")
    .option('--agent <name>', 'claude, codex, gemini, opencode, or greenroom for its own; "agents" lists them')
    .option('--agent-command <command>', 'any agent that speaks ACP, as "PROGRAM ARGS"; kept under the --agent name')
    .option('--agent-mode <id>', "one of a hosted agent's modes");
}

/** The agent that the flags or the session's `last` model name. Undefined if that is left to the defaults. */
export async function namedAgent(
  cli: Invocation,
  flags: AgentFlags & ModelFlags,
  last: ModelChoice | undefined,
): Promise<string | undefined> {
  if (flags.agentCommand !== undefined) return defineAgent(cli, flags.agentCommand, flags.agent);
  return flags.agent ?? (providerOf(flags) === undefined ? lastAgentOf(last) : OWN_AGENT);
}

/** The agent of a new session for which no flag names one. */
export async function usualAgent(cli: Invocation, { values, withheld }: EffectiveSettings): Promise<string> {
  if (values.agent !== undefined) return values.agent;
  // A project may name a server to keep its code there, so the default never stands in for one.
  if (providerOf(values) !== undefined || withheld.includes('provider') || withheld.includes('baseUrl'))
    return OWN_AGENT;
  const usual = (await (await cli.workspace()).agents.default()) ?? OWN_AGENT;
  if (usual !== OWN_AGENT) cli.progress.line(['dim', `Asking your default agent, ${agentTitle(usual)}.`]);
  return usual;
}

/** Refuses a flag that the user may take to reach `agent`, and that would not. */
export function checkFlagsFor(agent: string, flags: AgentFlags & ModelFlags): void {
  if (agent === OWN_AGENT && flags.agentMode !== undefined) {
    throw wrongUsage("--agent-mode is for a hosted agent. Greenroom's own has only --plan.");
  }
  if (agent !== OWN_AGENT && flags.model !== undefined && providerOf(flags) === undefined) {
    throw wrongUsage(
      `${agentTitle(agent)} takes its model from its own settings. --model is for Greenroom's agent: add --agent ${OWN_AGENT}.`,
    );
  }
}

/** `flags` for another `agent`, without those that were meant for the first one alone. */
export function withOtherAgent<Flags extends AgentFlags & ModelFlags>(flags: Flags, agent: string): Flags {
  const model = agent === OWN_AGENT || providerOf(flags) !== undefined ? flags.model : undefined;
  return { ...flags, agent, agentCommand: undefined, agentMode: undefined, model };
}

/** Keeps a command that the user has typed, so that `resume` and the editor need only the name that this gives. */
export async function defineAgent(cli: Invocation, line: string, name: string | undefined): Promise<string> {
  const { agents } = await cli.workspace();
  const before = JSON.stringify(await agents.defined());
  const kept = await agents.define(line, process.cwd(), name);
  if (JSON.stringify(await agents.defined()) !== before) {
    const forget = cli.commandOn(undefined, 'agents', 'forget', kept);
    cli.progress.line(['dim', `That command is now your agent "${kept}". To forget it: ${forget}`]);
  }
  return kept;
}

/** The name of the agent that a run with these options hosts, if it hosts one. */
export function hostedIn({ agent }: RunOptions): string | undefined {
  return agent?.name === OWN_AGENT ? undefined : agent?.name;
}

/** "Claude Code", or for Greenroom's own agent its model. */
export function agentInWords(options: RunOptions): string {
  const hosted = hostedIn(options);
  return hosted === undefined && options.model ? modelInWords(options.model) : agentTitle(hosted ?? OWN_AGENT);
}
