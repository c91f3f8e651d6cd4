/* What becomes of a hosted agent's request for permission: it is granted, refused, or put to the user at a gate. */
import type * as acp from '@agentclientprotocol/sdk';
import type { CallKind } from '../../../../../../shared/gates';
import { hashOf } from '../../events/blob';
import type { TreeLayout } from '../../tree/layout';
import { hasSecretName, isAllowed } from '../../vfs/secrets';
import { userAllowsCall } from '../outside-call';
import type { Run } from '../run';
import { userAllows } from '../tools/commands';
import type { AgentCall } from './calls';
import { SERVER_NAME } from './tool-endpoint';

/** A request as its gate shows it. */
export interface AgentQuestion {
  readonly kind: CallKind;
  readonly subject: string;
  readonly hash: string;
}

/** Who asks, and in which part. */
export interface Asker {
  readonly agent: string;
  readonly layout: TreeLayout;
  /** A planner and a reviewer change nothing, and a review never waits for a person. */
  readonly duty: 'work' | 'plan' | 'review';
  /** The names of the tools that Greenroom offers it. */
  readonly tools: readonly string[];
}

/** The question that a call would put to the user. */
export function questionFor(call: AgentCall, agent: string): AgentQuestion {
  const question = (kind: CallKind, subject: string): AgentQuestion => ({ kind, subject, hash: hashOf(subject) });
  if (call.kind === 'execute') return question('command', call.commandLine);
  if (call.kind === 'fetch' && call.url !== undefined) return question('fetch', call.url);
  const details = call.rawInput ?? { title: call.title, paths: call.names };
  return question('tool', `${agent.replace(/\s/g, '_')}:${call.toolName} ${JSON.stringify(details)}`);
}

/** Tells whether the user has allowed this beforehand, by a flag, a rule or "always allow". */
export async function isAllowedBeforehand(run: Run, { kind, subject }: Omit<AgentQuestion, 'hash'>): Promise<boolean> {
  if (kind === 'command') return userAllows(run.commands, subject);
  return run.commands.allowed === 'all' || userAllowsCall(run, { kind, subject });
}

/** What to do with a request. A refusal is a sentence that says why. */
export async function judge(run: Run, call: AgentCall, asker: Asker): Promise<'grant' | 'ask' | { refusal: string }> {
  const { agent, layout, duty, tools } = asker;
  const { names, paths } = call;
  const isInTree = paths.every((path) => path !== undefined);
  if (call.isEdit && duty !== 'work')
    return { refusal: `Files cannot be changed ${duty === 'plan' ? 'in plan mode' : 'in a review'}.` };
  if (call.isEdit && !layout.isMounted && names.some((name) => layout.areas.of(name) !== undefined))
    return { refusal: "That is the user's own file. Change its copy in your working folder instead." };
  // An edit waits for review anyway.
  if (call.isEdit && isInTree && paths.length > 0) return 'grant';
  const isOpen = (path = ''): boolean =>
    !hasSecretName(path) || isAllowed(run.allowSecretFiles, layout.areas.roots, path);
  if (['read', 'search'].includes(call.kind) && isInTree && paths.length > 0 && paths.every(isOpen)) return 'grant';
  if (call.kind === 'other' && tools.some((tool) => namesOurTool(call, tool))) return 'grant';
  if (await isAllowedBeforehand(run, questionFor(call, agent))) return 'grant';
  return duty === 'review' ? { refusal: 'A review does not wait for approvals.' } : 'ask';
}

/** Each agent joins the names of a server and its tool in a way of its own. */
function namesOurTool({ toolName }: AgentCall, tool: string): boolean {
  const spelling = `((mcp|Tool)[_.]+)?${SERVER_NAME}[_./]+${tool}|${tool}_${SERVER_NAME}_MCP_Server_?`;
  return new RegExp(`^(${spelling})$`).test(toolName);
}

/** The answer to a request. It is for this once where it can be, since the agent would keep any other out of the user's sight. */
export function answerWith(
  options: readonly acp.PermissionOption[],
  isGranted: boolean,
): acp.RequestPermissionResponse {
  const kinds = isGranted ? ['allow_once', 'allow_always'] : ['reject_once'];
  const [option] = kinds.flatMap((kind) => options.filter((each) => each.kind === kind));
  return { outcome: option ? { outcome: 'selected', optionId: option.optionId } : { outcome: 'cancelled' } };
}
