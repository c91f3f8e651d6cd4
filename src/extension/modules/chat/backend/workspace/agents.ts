/* Which agents there are, and which one a session goes on with. Nothing here starts or installs one. */
import fs from 'node:fs/promises';
import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import { AGENT_NAME, AGENT_NAME_RULE } from '../../../../../shared/agents';
import { GreenroomError } from '../../../../../shared/errors';
import { agentTitle, knownAgents, OWN_AGENT, programFor, type AgentChoice } from '../agents/hosting/known-agents';
import type { ModelChoice } from '../events/messages';
import type { Settings } from '../project/settings';
import { changeUserAgents, readUserAgents } from '../registry/user-choices';
import { findProgram } from '../system/programs';
import { splitWords } from '../system/words';
import type { Services } from './services';

/** An agent that a session can be run by. */
export interface AgentListing {
  readonly name: string;
  readonly title: string;
  readonly installed: boolean;
  /** How to install it, if it is not installed. */
  readonly advice?: string;
  /** The command line that installs a known one. */
  readonly install?: string;
  /** How to sign in. Only starting an agent shows whether that is needed. */
  readonly signIn?: string;
  /** The command that the user, or the project's config, has given for it. */
  readonly command?: readonly string[];
}

/** What a run has, from which the agents of its tasks are made. */
export interface AgentMeans {
  readonly model?: ModelChoice;
  /** The session's own. */
  readonly agent?: AgentChoice;
  readonly agents?: readonly AgentChoice[];
  readonly allowedTools?: readonly string[];
}

const SCRIPT = /\.(?:[cm]?[jt]s|py|sh|jar)$/i;

/** The agents that Greenroom can host. */
export class Agents {
  constructor(private readonly services: Services) {}

  /** Greenroom's own, the known ones, and then the `others` that `defined` gave. */
  list(others: readonly AgentChoice[] = []): Promise<AgentListing[]> {
    return listAgents(others);
  }

  /** The user's own agents, and then those of the `settings` in force. Of two with one name, the first counts. */
  async defined(settings: Settings = {}): Promise<AgentChoice[]> {
    const { agents } = await readUserAgents(this.services.home);
    const folder = this.services.location.roots[0]?.folder ?? '';
    for (const [name, line] of Object.entries(settings.agents ?? {}))
      agents.push({ name, command: await commandOf(line, folder) });
    return agents;
  }

  /**
   * Keeps a command line that the user has typed in `folder`, and gives the name that stands for it from now on. Hosts
   * call it at a person's request alone.
   */
  async define(line: string, folder: string, name?: string): Promise<string> {
    if (name === OWN_AGENT) throw invalid(`"${OWN_AGENT}" is Greenroom's own agent. Give the command another name.`);
    if (name !== undefined && !AGENT_NAME.test(name)) throw invalid(`The name ${AGENT_NAME_RULE}.`);
    const command = await commandOf(line, folder);
    if (!command[0]) throw invalid("The agent's command is empty. Give its program, and then any arguments.");
    if (!isInstalled(command)) throw invalid(noProgram(command));
    let kept = '';
    await changeUserAgents(this.services.home, (before) => {
      const same = before.agents.find((each) => isDeepStrictEqual(each.command, command));
      kept = name ?? same?.name ?? newName(command, before.agents);
      return { ...before, agents: [...before.agents.filter((each) => each.name !== kept), { name: kept, command }] };
    });
    return kept;
  }

  /** Forgets a command that the user has given. */
  forget(name: string): Promise<void> {
    return changeUserAgents(this.services.home, (before) => {
      const agents = before.agents.filter((each) => each.name !== name);
      if (agents.length < before.agents.length)
        return { agents, default: before.default === name ? undefined : before.default };
      throw new GreenroomError('not-found', `You have given no command for an agent "${name}".`);
    });
  }

  /** The agent of the CLI's new sessions, if the user has one. The editor has a setting instead. */
  async default(): Promise<string | undefined> {
    return (await readUserAgents(this.services.home)).default;
  }

  /** The default is for every project, so it can't be an agent that only a project defines. */
  setDefault(name: string): Promise<void> {
    return changeUserAgents(this.services.home, (before) => {
      if (name !== OWN_AGENT) programFor({ name }, before.agents);
      return { ...before, default: name };
    });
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

/** Greenroom's own agent, the known ones, and then the `others`. */
export function listAgents(others: readonly AgentChoice[]): Promise<AgentListing[]> {
  const names = new Set([...knownAgents, ...others].map((each) => each.name));
  const hosted = [...names].map((name) => listingOf(name, others));
  return Promise.resolve([{ name: OWN_AGENT, title: 'Greenroom', installed: true }, ...hosted]);
}

/** The agent of a session whose last run had this model. Undefined before its first run, and after only the demo. */
export function lastAgentOf(model: ModelChoice | undefined): string | undefined {
  if (!model || model.provider === 'demo') return undefined;
  return model.provider === 'agent' ? model.model : OWN_AGENT;
}

/** Rejects unless a task could be given to the agent of this name. */
export async function requireAgent(name: string, { model, agents = [] }: AgentMeans): Promise<void> {
  if (name === OWN_AGENT) {
    if (!model) throw invalid("Greenroom's own agent needs a model, and none is chosen.");
    return;
  }
  const listed = await listAgents(agents);
  const named = listed.find((each) => each.name === name);
  if (named?.installed) return;
  if (named) throw invalid(`${agentTitle(name)} is not installed. ${named.advice}`);
  const ready = listed.filter((each) => each.installed).map((each) => each.name);
  throw invalid(`There is no agent "${name}". The installed ones are: ${ready.join(', ')}.`);
}

function listingOf(name: string, others: readonly AgentChoice[]): AgentListing {
  const { title, command, install, signIn } = programFor({ name }, others);
  const installed = isInstalled(command);
  const advice = install ? `Install it with \`${install}\`.` : noProgram(command);
  const isGiven = others.some((each) => each.name === name);
  return { name, title, installed, ...(!installed && { advice }), install, signIn, ...(isGiven && { command }) };
}

function isInstalled([program = '']: readonly string[]): boolean {
  return findProgram(program, process.env, '.') !== undefined;
}

function noProgram([program]: readonly string[]): string {
  return `There is no program ${program}. Install it, or give its full path.`;
}

function commandOf(line: string, folder: string): Promise<string[]> {
  return Promise.all(splitWords(line).map((word) => anchored(word, folder)));
}

/** A file's relative path is made absolute, or in another project the command would start that project's file. */
async function anchored(word: string, folder: string): Promise<string> {
  if (!/[\\/]/.test(word) && !SCRIPT.test(word)) return word;
  const file = path.resolve(folder, word);
  return (await fs.stat(file).catch(() => undefined))?.isFile() ? file : word;
}

/** After the script or the program. No other argument is used, since it might be a key and a name is stored. */
function newName(command: readonly string[], others: readonly AgentChoice[]): string {
  const file = path.parse(command.find((word) => SCRIPT.test(word)) ?? command[0] ?? '').name;
  const stem = (file.match(/[\p{L}\p{N}]+/gu) ?? ['agent']).join('-').slice(0, 32);
  const taken = new Set([OWN_AGENT, ...[...knownAgents, ...others].map((each) => each.name)]);
  let name = stem;
  for (let number = 2; taken.has(name); number++) name = `${stem}-${number}`;
  return name;
}

function invalid(message: string): GreenroomError {
  return new GreenroomError('invalid', message);
}
