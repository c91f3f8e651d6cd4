/* The agents that Greenroom can host by name, and how a name or a command becomes a program to start. */
import { GreenroomError } from '../../../../../../shared/errors';

/** What Greenroom knows of one agent. A row here is all that a new one needs. */
export interface KnownAgent {
  /** As `--agent`, a setting or a workflow names it. */
  readonly name: string;
  readonly title: string;
  /** The program that speaks the Agent Client Protocol on its standard input and output, and its arguments. */
  readonly command: readonly [string, ...string[]];
  /** Added to the user's environment, where that does not set them. */
  readonly env?: Readonly<Record<string, string>>;
  /** The command line that installs it. */
  readonly install: string;
  /** A sentence that says how to sign in, with no program but those that `install` brings. */
  readonly signIn: string;
  /** Its tool for commands, if it reports some of them as reads or searches. Those may write all the same. */
  readonly shellTool?: string;
  /** The names of empty files or folders that its own sandbox keeps in the project while a command runs. */
  readonly mountPoints?: readonly string[];
}

/** The name of Greenroom's own agent, wherever an agent can be named. */
export const OWN_AGENT = 'greenroom';

export const knownAgents: readonly KnownAgent[] = [
  {
    name: 'claude',
    title: 'Claude Code',
    command: ['claude-agent-acp'],
    // It tells nobody of its retries, and by default sends a refused key again for three minutes. This is half a minute.
    env: { CLAUDE_CODE_MAX_RETRIES: '6' },
    install: 'npm install -g @agentclientprotocol/claude-agent-acp',
    signIn: 'Set ANTHROPIC_API_KEY, or sign in by running `claude-agent-acp --cli auth login` in a terminal.',
  },
  {
    name: 'codex',
    title: 'Codex',
    command: ['codex-acp'],
    install: 'npm install -g @agentclientprotocol/codex-acp',
    signIn: 'Sign in by running `codex-acp cli login` in a terminal.',
    shellTool: 'exec_command',
    mountPoints: ['.agents', '.aws', '.codex', '.git'],
  },
  {
    name: 'gemini',
    title: 'Gemini CLI',
    command: ['gemini', '--acp'],
    install: 'npm install -g @google/gemini-cli',
    signIn: 'Set GEMINI_API_KEY, or sign in by running `gemini` in a terminal.',
  },
  {
    name: 'opencode',
    title: 'opencode',
    command: ['opencode', 'acp'],
    install: 'npm install -g opencode-ai',
    signIn: 'Sign in by running `opencode auth login` in a terminal.',
  },
];

/** Which agent to host: a known one by its name, or any other by its command. */
export interface AgentChoice {
  /** It is stored with the session. With a command, it may be any name. */
  readonly name: string;
  /** The program and its arguments. It is never stored, since it may hold a key and an archive must not name a program. */
  readonly command?: readonly string[];
}

/** An agent that is ready to be started. */
export interface AgentProgram extends Partial<Omit<KnownAgent, 'command'>> {
  readonly name: string;
  readonly title: string;
  readonly command: readonly string[];
}

/** What people call the agent with this name. */
export function agentTitle(name: string): string {
  return knownAgents.find((known) => known.name === name)?.title ?? name;
}

/** The program for a choice. `others` are the agents that the user has defined, which come before the known ones. */
export function programFor({ name, command }: AgentChoice, others: readonly AgentChoice[] = []): AgentProgram {
  const known = knownAgents.find((each) => each.name === name);
  const own = command ?? others.find((each) => each.name === name)?.command;
  if (own?.[0]) return { ...known, name, title: agentTitle(name), command: own, install: undefined };
  if (known) return known;
  const names = new Set([OWN_AGENT, ...[...knownAgents, ...others].map((each) => each.name)]);
  throw new GreenroomError(
    'invalid',
    `There is no agent "${name}". Choose one of ${[...names].join(', ')}, or give the agent's command.`,
  );
}
