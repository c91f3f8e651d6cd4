/** What an agent may be called. A name is stored and shown, and can never be taken for a command line or an option. */
export const AGENT_NAME = /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,39}$/u;

/** Completes a sentence that starts with what was given for a name. */
export const AGENT_NAME_RULE = "must be an agent's name: one word of up to 40 letters, digits, - and _";

interface Named {
  readonly name: string;
}

/** A hosted agent's slash command, as a host lists it. */
export interface AgentCommand extends Named {
  readonly usage: string;
  readonly description: string;
}

/** The slash commands of a hosted agent, without those whose name is `taken`, since typing one would not reach it. */
export function agentCommands(
  hosted:
    | { readonly title: string; readonly commands: readonly (Named & { description?: string; hint?: string })[] }
    | undefined,
  taken: readonly Named[],
): AgentCommand[] {
  const names = new Set(taken.map(({ name }) => name.toLowerCase()));
  return (hosted?.commands ?? [])
    .filter(({ name }) => !names.has(name.toLowerCase()))
    .map(({ name, description, hint }) => ({
      name,
      usage: hint ? `/${name} ${hint}` : `/${name}`,
      description: [hosted?.title, description].filter(Boolean).join(': '),
    }));
}
