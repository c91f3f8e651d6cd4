/* The `greenroom` section of an MCP config, which says what the store keeps on which server. */
import * as z from 'zod';
import { describeServer, McpConfig, mcpConfigError, type McpServerConfig } from '../../system/mcp-config';

/** Which server keeps which kind of data. */
export interface McpStoreConfig {
  readonly file: string;
  /** Keeps this history apart from others on the same servers. */
  readonly namespace: string;
  readonly timeoutMs: number;
  readonly logs: McpServerConfig;
  readonly blobs: McpServerConfig;
  /** Without one, the graph goes to the server of `logs` if that is the memory server. */
  readonly decisions?: McpServerConfig;
}

const sectionSchema = z
  .strictObject({
    logs: z.string().optional(),
    blobs: z.string().optional(),
    decisions: z.string().optional(),
    namespace: z
      .string()
      .regex(/^[a-z][a-z0-9_]{0,39}$/, 'use up to 40 of a-z, 0-9 and _, starting with a letter')
      .default('greenroom'),
    timeoutSeconds: z.number().positive().max(600).default(20),
  })
  .prefault({});

/** Only the servers that a route names are checked. */
export function parseStoreConfig(text: string, file: string): McpStoreConfig {
  const config = new McpConfig(file, text);
  const { names } = config;
  const section = config.section('greenroom', sectionSchema);
  if (names.length === 0) throw mcpConfigError(file, 'mcpServers', 'there is no enabled server');

  const routed = (route: string, name: string | undefined): McpServerConfig => {
    const server = name === undefined ? undefined : config.server(name);
    if (server) return server;
    const known = names.map((each) => JSON.stringify(each)).join(', ');
    throw mcpConfigError(file, `greenroom.${route}`, `it must name one of the enabled servers (${known})`);
  };
  const logs = routed('logs', section.logs ?? (names.length === 1 ? names[0] : undefined));
  return {
    file,
    namespace: section.namespace,
    timeoutMs: section.timeoutSeconds * 1000,
    logs,
    blobs: routed('blobs', section.blobs ?? logs.name),
    decisions: section.decisions === undefined ? undefined : routed('decisions', section.decisions),
  };
}

/** What opening the store would start or connect to, a line for each server. */
export function commandsOf({ logs, blobs, decisions = logs }: McpStoreConfig): string[] {
  return [...new Set([logs, blobs, decisions].map(describeServer))];
}
