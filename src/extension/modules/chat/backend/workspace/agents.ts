import which from 'which';
import { GreenroomError } from '../../../../../shared/errors';
import { knownAgents, OWN_AGENT, programFor, type AgentChoice } from '../agents/hosting/known-agents';
import type { Services } from './services';

/** An agent that a session can be run by. */
export interface AgentListing {
  readonly name: string;
  readonly title: string;
  readonly installed: boolean;
  /** How to install it, if it is not installed. */
  readonly advice?: string;
  /** How to sign in. Only starting an agent shows whether that is needed. */
  readonly signIn?: string;
}

/** The agents that Greenroom can host. */
export class Agents {
  constructor(private readonly services: Services) {}

  /** Greenroom's own, the known ones, and then the `others` that the user has defined. It starts none of them. */
  async list(others: readonly AgentChoice[] = []): Promise<AgentListing[]> {
    const listed: AgentListing[] = [{ name: OWN_AGENT, title: 'Greenroom', installed: true }];
    for (const name of new Set([...knownAgents, ...others].map((each) => each.name))) {
      const { title, command, install, signIn } = programFor({ name }, others);
      const installed = (await which(command[0] ?? '', { nothrow: true })) !== null;
      const advice = install ? `Install it with \`${install}\`.` : `There is no program ${command[0]}.`;
      listed.push({ name, title, installed, ...(!installed && { advice }), ...(signIn && { signIn }) });
    }
    return listed;
  }

  /** Chooses one of the modes in the session's view. It holds from now on, in a run under way too. */
  async setMode(session: string, mode: string): Promise<void> {
    await this.services.log.update(session, ({ hosted }) => {
      const ids = hosted?.modes.map(({ id }) => id) ?? [];
      if (hosted && ids.includes(mode)) return { events: [{ type: 'agent-mode-chosen', agent: hosted.agent, mode }] };
      const offered = ids.length > 0 ? `Choose one of ${ids.join(', ')}.` : 'It has offered none so far.';
      throw new GreenroomError('invalid', `The session's agent has no mode "${mode}". ${offered}`);
    });
  }
}
