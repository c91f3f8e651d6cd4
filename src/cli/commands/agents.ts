import type { Command } from 'commander';
import {
  agentTitle,
  OWN_AGENT,
  readDefaultModel,
  type AgentListing,
  type RunOutcome,
} from '../../extension/modules/chat/backend';
import { GreenroomError } from '../../shared/errors';
import { visibleCommand } from '../../shared/visible';
import { defineAgent, type AgentFlags } from '../agent-options';
import { shellCommand, type Invocation } from '../invocation';
import { pick } from '../json';
import type { TextSpan } from '../printer';
import { printSteps } from '../views/next-steps';

/** Adds `agents`. */
export function addAgentsCommand(program: Command, cli: Invocation): void {
  const command = program
    .command('agents')
    .description('list the agents that Greenroom can host, and how to get each')
    .action(() => printAgents(cli));

  command
    .command('add')
    .description('name any agent that speaks ACP, for --agent, workflows and the editor')
    .argument('<name>', 'one word')
    .argument('<command>', '"PROGRAM ARGS", in quotes; leave keys to the environment')
    .action(async (name: string, line: string) => {
      await defineAgent(cli, line, name);
      await printAgents(cli);
    });

  command
    .command('forget')
    .description('forget a command that you gave')
    .argument('<name>', 'as "agents" lists it')
    .action(async (name: string) => {
      await (await cli.workspace()).agents.forget(name);
      await printAgents(cli);
    });

  command
    .command('default')
    .description('choose the agent of new sessions, in every project')
    .argument('<name>', `as "agents" lists it; ${OWN_AGENT} is Greenroom's own`)
    .action(async (name: string) => {
      await (await cli.workspace()).agents.setDefault(name);
      await printAgents(cli);
    });
}

/** Makes the agent that `flags` name the user's default, if it has answered and they have no default of any kind. */
export async function rememberFirstAgent(cli: Invocation, flags: AgentFlags, outcome: RunOutcome): Promise<void> {
  const isNamed = (flags.agent ?? flags.agentCommand) !== undefined;
  if (!isNamed || (outcome.status !== 'completed' && outcome.status !== 'waiting')) return;
  const { agents, sessions } = await cli.workspace();
  try {
    const { hosted } = await sessions.get(outcome.session);
    if (!hosted || (await agents.default()) !== undefined || (await readDefaultModel())) return;
    // An agent that only this project defines is for this project alone.
    if (!(await agents.list(await agents.defined())).some(({ name }) => name === hosted.name)) return;
    await agents.setDefault(hosted.name);
    cli.progress.line();
    cli.progress.line([
      'dim',
      `Your default agent is now ${agentTitle(hosted.name)}. "greenroom agents default" changes that.`,
    ]);
  } catch (error) {
    // The run has ended, and its result stands.
    if (!(error instanceof GreenroomError)) throw error;
    cli.warn([error.message]);
  }
}

/** Lists the agents, with the one in use marked as `current`. */
export async function listAgents(cli: Invocation, current: string, mark: string): Promise<AgentListing[]> {
  const { agents, project } = await cli.workspace();
  const listed = await agents.list(await agents.defined((await project.settings()).values));
  for (const agent of listed) {
    const state: TextSpan = agent.installed ? ['green', 'installed'] : ['yellow', 'not installed'];
    const title = agent.title === agent.name ? '' : `${agent.title}, `;
    cli.out.line(['cyan', agent.name], `  ${title}`, state, agent.name === current ? `, ${mark}` : '');
    for (const line of detailsOf(agent)) cli.out.line('  ', ['dim', line]);
  }
  return listed;
}

async function printAgents(cli: Invocation): Promise<void> {
  const usual = (await (await cli.workspace()).agents.default()) ?? OWN_AGENT;
  const listed = await listAgents(cli, usual, 'your default');
  printSteps(cli.out, [
    [cli.commandOn(undefined, 'chat', '--agent', 'NAME'), 'work with one'],
    [cli.commandOn(undefined, 'agents', 'add', 'NAME', 'COMMAND'), 'add any other that speaks ACP'],
  ]);
  cli.finish(
    listed.map((each) => ({
      ...pick(each, 'name', 'title', 'installed', 'advice', 'signIn', 'command'),
      default: each.name === usual,
    })),
  );
}

function detailsOf({ name, command, advice, signIn }: AgentListing): string[] {
  if (name === OWN_AGENT) return ['Its own agent, with any model. "greenroom model" chooses that.'];
  return [command && visibleCommand(shellCommand(command)), advice, signIn].filter((line) => line !== undefined);
}
