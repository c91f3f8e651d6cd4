/*
 * The servers' tools as the model gets them: the place to start reading this folder.
 *
 * Every request carries each declared tool, so servers are declared only while they fit a budget, smallest first. The model
 * reaches the rest through `find_mcp_tools` and `call_mcp_tool`. Those two never change the request's start, so it stays cached.
 */
import * as z from 'zod';
import { GreenroomError } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { MCP_PREFIX } from '../../../../../../shared/tools';
import { counted, shortened } from '../../../../../../shared/wording';
import type { ToolServer } from '../../project/mcp-files';
import { charactersIn } from '../context/tokens';
import type { MoreTools } from '../engines/engine';
import { clip } from '../excerpt';
import type { Run } from '../run';
import { defineTool, type RunTool, type Tool } from '../tools/tool';
import { callMcpTool } from './call';
import { argumentsFor, declaredSchema, isObject, isPortable, mcpToolName } from './declarations';
import type { RunningServers } from './running-servers';
import type { ServerTool } from './tool-lists';

/** The share of a small context window that the declarations may take. */
const ROOM_SHARE = 0.15;
/** OpenAI takes 128 tools in all, and models choose badly long before that. */
const MOST_DECLARED = 40;
const DESCRIPTION_CHARACTERS = 2000;
/** The most that the description of `find_mcp_tools` spends on names. */
const INDEX_CHARACTERS = 1500;
const FOUND_IN_FULL = 5;
const SUBJECT_CHARACTERS = 500;

/** The tools of one server. */
interface ServerTools {
  readonly server: string;
  readonly tools: readonly RunTool[];
}

/** The tools of `servers` for one agent's run, and a sentence on each server that has failed. */
export async function mcpTools(running: RunningServers, servers: readonly ToolServer[], run: Run): Promise<MoreTools> {
  await running.keepOnly(run.session, servers);
  const lists = await running.lists.of(servers, run);
  const all = lists.flatMap((list): ServerTools[] => {
    if (!('tools' in list)) return [];
    const tools = list.tools.map((tool) => toolOf(running, list.server, tool));
    return [{ server: list.server.config.name, tools: [...new Map(tools.map((tool) => [tool.name, tool])).values()] }];
  });
  const budget = Math.min(limits.mcpDeclarationCharacters, charactersIn(run.window.room * ROOM_SHARE));
  const declared = fitting(all, budget);
  const rest = all
    .map(({ server, tools }) => ({ server, tools: tools.filter((tool) => !declared.includes(tool)) }))
    .filter(({ tools }) => tools.length > 0);
  const every = all.flatMap(({ tools }) => tools);
  const ways =
    rest.length > 0 ? [findTool(every, indexOf(rest, Math.min(INDEX_CHARACTERS, budget / 2))), callTool(every)] : [];
  return {
    declared: [...declared, ...ways],
    undeclared: rest.flatMap(({ tools }) => tools),
    problems: lists.flatMap((list) => ('problem' in list ? [list.problem] : [])),
  };
}

/** What a call of one of these tools acts on, for the chat and the CLI. Undefined for any other tool. */
export function mcpSubject(name: string, input: unknown): string | undefined {
  const given = isObject(input) ? input : {};
  const json = (value: unknown): string =>
    shortened(typeof value === 'string' ? value : JSON.stringify(value ?? {}), SUBJECT_CHARACTERS);
  if (name === 'find_mcp_tools') return json(given.query ?? '');
  if (name === 'call_mcp_tool') return `${json(given.name ?? '')} ${json(given.arguments)}`;
  return name.startsWith(MCP_PREFIX) ? json(input) : undefined;
}

function toolOf(running: RunningServers, server: ToolServer, tool: ServerTool): RunTool {
  const name = mcpToolName(server.config.name, tool.name);
  return {
    kind: 'run',
    name,
    description: clip(tool.description.trim() || tool.name, DESCRIPTION_CHARACTERS),
    inputSchema: declaredSchema(tool.inputSchema),
    subject: (input) => mcpSubject(name, input) ?? '',
    run: (input, context) =>
      callMcpTool(context, {
        running,
        server,
        name,
        tool: tool.name,
        isReadOnly: tool.isReadOnly,
        args: argumentsFor(name, tool.inputSchema, input),
      }),
  };
}

/** The portable tools of as many whole servers as fit in `characters`. */
function fitting(servers: readonly ServerTools[], characters: number): RunTool[] {
  const candidates = servers.map(({ tools }) => {
    const portable = tools.filter(({ inputSchema }) => isObject(inputSchema) && isPortable(inputSchema));
    return { portable, size: portable.map(declarationOf).join('').length };
  });
  const chosen: RunTool[] = [];
  let left = characters;
  for (const { portable, size } of candidates.sort((a, b) => a.size - b.size)) {
    if (size > left || chosen.length + portable.length > MOST_DECLARED) continue;
    chosen.push(...portable);
    left -= size;
  }
  return chosen;
}

function declarationOf({ name, description, inputSchema }: RunTool): string {
  return JSON.stringify({ name, description, arguments: inputSchema });
}

/** Each server with the names of its first tools. */
function indexOf(servers: readonly ServerTools[], characters: number): string {
  const lines = servers.map(({ server, tools }) => {
    const names = tools.map(({ name }) => name.slice(name.indexOf('__', MCP_PREFIX.length) + 2)).join(', ');
    const start = `${shortened(server, 40)} (${counted(tools.length, 'tool')}): `;
    return start + shortened(names, Math.max(1, Math.floor(characters / servers.length) - start.length));
  });
  return lines.join('\n');
}

function findTool(tools: readonly RunTool[], index: string): Tool {
  return defineTool({
    name: 'find_mcp_tools',
    description: `Finds more tools by keywords or by name, and gives their arguments. These MCP servers have them:\n${index}`,
    input: z.object({ query: z.string() }),
    subject: ({ query }) => query,
    run({ query }) {
      const found = bestMatches(tools, query);
      const names = (listed: readonly RunTool[]): string => listed.map(({ name }) => name).join(', ');
      if (found.length === 0) return `No tool matches. All of them: ${names(tools)}`;
      const others = found.length > FOUND_IN_FULL ? [`These match too: ${names(found.slice(FOUND_IN_FULL))}`] : [];
      const inFull = found.slice(0, FOUND_IN_FULL).map(declarationOf);
      return ['Call these with call_mcp_tool:', ...inFull, ...others].join('\n');
    },
  });
}

/** The tools that hold any word of the query, best first. A rare word counts for more, and so does one in a name. */
function bestMatches(tools: readonly RunTool[], query: string): RunTool[] {
  const text = query.trim().toLowerCase();
  const scored = tools.map((tool) => {
    const [name, description] = [tool.name.toLowerCase(), tool.description.toLowerCase()];
    return {
      tool,
      name,
      description,
      score: name === text || name.endsWith(`__${text}`) ? Number.MAX_SAFE_INTEGER : 0,
    };
  });
  for (const word of new Set(text.match(/[\p{L}\p{N}]+/gu))) {
    const holders = scored.filter(({ name, description }) => name.includes(word) || description.includes(word));
    for (const holder of holders) holder.score += (holder.name.includes(word) ? 3 : 1) / holders.length;
  }
  return scored
    .filter(({ score }) => score > 0)
    .sort((a, b) => b.score - a.score)
    .map(({ tool }) => tool);
}

/** It is not made with `defineRunTool`, which would drop a `null` that the server's tool takes. */
function callTool(tools: readonly RunTool[]): RunTool {
  return {
    kind: 'run',
    name: 'call_mcp_tool',
    description: 'Calls a tool that find_mcp_tools gave.',
    inputSchema: {
      type: 'object',
      // Some providers let a model give an object only the keys that its schema names.
      properties: { name: { type: 'string' }, arguments: { type: 'string', description: 'A JSON object.' } },
      required: ['name'],
    },
    subject: (input) => mcpSubject('call_mcp_tool', input) ?? '',
    run(input, context) {
      const { name, arguments: args, ...unknown } = isObject(input) ? input : {};
      if (typeof name !== 'string' || Object.keys(unknown).length > 0)
        throw new GreenroomError('invalid', 'call_mcp_tool takes only "name" and "arguments".');
      const [tool, other] = tools.filter((each) => each.name === name || each.name.endsWith(`__${name}`));
      if (tool && !other) return tool.run(args, context);
      throw new GreenroomError('not-found', `No one tool is called ${name}. Use the whole name from find_mcp_tools.`);
    },
  };
}
