/* The MCP server through which a hosted agent calls those of our tools that it has no match for. */
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { Readable } from 'node:stream';
import { pipeline } from 'node:stream/promises';
import type * as acp from '@agentclientprotocol/sdk';
import { version } from '../../../../../../../package.json';
import type { ToolName } from '../../../../../../shared/tools';
import { uncheckedSchema } from '../../system/mcp-schema';
import type { CallOutcome, Toolset } from '../tools/tool';

/** The name under which an agent knows the server. */
export const SERVER_NAME = 'greenroom';

const OFFERED: readonly string[] = [
  'recall',
  'record_decision',
  'delegate',
  'submit_report',
  'submit_review',
] satisfies ToolName[];

/** Those of a role's tools that a hosted agent is offered. */
export function offeredTools(tools: Toolset): Toolset {
  return tools.filter(({ name }) => OFFERED.includes(name));
}

/** A server that is listening. */
export interface ToolEndpoint {
  readonly config: acp.McpServer;
  close(): void;
}

/** Serves `tools` on the loopback address, to whoever has the token that is in the config. */
export async function serveTools(
  tools: Toolset,
  call: (name: string, input: unknown) => Promise<Pick<CallOutcome, 'output' | 'failed'>>,
): Promise<ToolEndpoint> {
  const { createMcpHandler, McpServer } = await import('@modelcontextprotocol/server');
  const handler = createMcpHandler(() => {
    const mcp = new McpServer({ name: SERVER_NAME, title: 'Greenroom', version });
    for (const { name, description, inputSchema } of tools) {
      // Without these, Codex takes a call for a risk, and has a second model judge it.
      const annotations = { readOnlyHint: name === 'recall', destructiveHint: false, openWorldHint: false };
      mcp.registerTool(name, { description, annotations, inputSchema: uncheckedSchema(inputSchema) }, async (input) => {
        const { output, failed } = await call(name, input);
        return { content: [{ type: 'text', text: output }], isError: failed };
      });
    }
    return mcp;
  });
  const authorization = `Bearer ${randomBytes(32).toString('hex')}`;
  const respond = async (request: IncomingMessage, response: ServerResponse): Promise<void> => {
    if (request.headers.authorization !== authorization) return void response.writeHead(403).end();
    const { method, headers } = request;
    const body = method === 'POST' ? request : undefined;
    const init = { method, headers: headers as Record<string, string>, body, duplex: 'half' } as const;
    const answer = await handler.fetch(new Request(url, init));
    response.writeHead(answer.status, Object.fromEntries(answer.headers));
    await pipeline(Readable.from(answer.body ?? []), response);
  };
  const server = createServer((request, response) => void respond(request, response).catch(() => response.destroy()));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/mcp`;
  return {
    config: { type: 'http', name: SERVER_NAME, url, headers: [{ name: 'Authorization', value: authorization }] },
    close: () => server.close().closeAllConnections(),
  };
}
