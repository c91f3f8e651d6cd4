import {
  CLIENT_INFO_META_KEY,
  McpServer,
  type CallToolResult,
  type ServerContext,
  type StandardSchemaWithJSON,
} from '@modelcontextprotocol/server';
import * as z from 'zod';
import { version } from '../../package.json';
import { messageOf, type GuestResult, type Workspace } from '../extension/modules/chat/backend';
import { instructionsFor } from './instructions';
import { ClientSession, type ServerOptions } from './visit';

const UNNAMED = 'MCP client';
const NAME_CHARACTERS = 60;
const clientSchema = z.object({ name: z.string().trim().min(1) });
const envelopeSchema = z.object({ [CLIENT_INFO_META_KEY]: clientSchema });

/** An MCP server for one client. All that it can reach of the workspace is what a guest can. */
export async function createServer(
  workspace: Pick<Workspace, 'guests' | 'info'>,
  options: ServerOptions,
): Promise<McpServer> {
  const instructions = instructionsFor(await workspace.info());
  const server = new McpServer({ name: 'greenroom', title: 'Greenroom', version }, { instructions });
  const visit = new ClientSession(workspace.guests, options);
  for (const { name, description, inputSchema, effect } of await workspace.guests.tools()) {
    const annotations = {
      readOnlyHint: effect === 'reads',
      destructiveHint: effect === 'changes',
      openWorldHint: false,
    };
    server.registerTool(name, { description, annotations, inputSchema: unchecked(inputSchema) }, (input, context) =>
      visit
        .call({ guest: clientName(server, context), tool: name, input }, context.mcpReq.signal)
        .then(resultOf, (error: unknown) =>
          resultOf({ output: `Error: ${messageOf(error)}`, failed: true, notes: [] }),
        ),
    );
  }
  return server;
}

/** A schema that is only advertised. The tool checks its own arguments, and forgives what models often get wrong. */
function unchecked(schema: object): StandardSchemaWithJSON {
  const jsonSchema = (): Record<string, unknown> => ({ ...schema });
  return {
    '~standard': {
      version: 1,
      vendor: 'greenroom',
      validate: (value) => ({ value }),
      jsonSchema: { input: jsonSchema, output: jsonSchema },
    },
  };
}

/** Newer protocol versions name the client in each request, and older ones when it connects. */
function clientName({ server }: McpServer, { mcpReq }: ServerContext): string {
  const client =
    envelopeSchema.safeParse(mcpReq.envelope).data?.[CLIENT_INFO_META_KEY] ??
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- The only source for older clients.
    clientSchema.safeParse(server.getClientVersion()).data;
  return client ? Array.from(client.name).slice(0, NAME_CHARACTERS).join('') : UNNAMED;
}

function resultOf({ output, failed, notes }: Omit<GuestResult, 'changed'>): CallToolResult {
  const texts = [output, ...notes.map((note) => `<greenroom>\n${note}\n</greenroom>`)];
  return { content: texts.map((text) => ({ type: 'text', text })), isError: failed };
}
