/* Connecting to a server whose tools the agent gets. One that is a program is started in a tree, never in the user's files. */
import { limits } from '../../../../../../shared/limits';
import type { ToolServer } from '../../project/mcp-files';
import { connectToMcpServer, type McpConnection } from '../../system/mcp-client';
import type { Tree } from '../../tree/tree';
import type { Run } from '../run';

/** Tells whether a server is a program on this machine, and so needs a tree. */
export function isProgram({ config }: ToolServer): boolean {
  return !('url' in config);
}

/** Connects to a server. A program runs as a command outside the sandbox does, in `tree`. */
export async function connectIn(
  tree: Tree | undefined,
  { config, timeoutMs = limits.mcpSeconds.start * 1000 }: ToolServer,
  { commands, signal }: Pick<Run, 'commands' | 'signal'>,
): Promise<McpConnection> {
  if ('url' in config) return connectToMcpServer(config, { signal, timeoutMs });
  if (!tree) throw new Error(`The MCP server ${config.name} was to start without a tree.`);
  // Where no mount shows the tree at the real path, a path that the config names would lead to the user's own files.
  const seen = (text: string): string => tree.layout.toSeen(text);
  const launch = await tree.launch([config.command, ...config.args].map(seen), { folder: config.cwd });
  const own = Object.entries(config.env).map(([name, value]) => [name, seen(value)] as const);
  const inherited = Object.entries(commands.env).flatMap(([name, value]) =>
    value === undefined ? [] : [[name, value] as const],
  );
  const variables = { env: Object.fromEntries(own), inherited: { ...Object.fromEntries(inherited), ...launch.env } };
  return connectToMcpServer(
    { ...config, ...variables, command: launch.file, args: launch.args, cwd: launch.cwd },
    { signal, timeoutMs },
  );
}
