/* The MCP server through which another agent, a guest, reads and stages files in a session. */
import { randomUUID } from 'node:crypto';
import type { Readable, Writable } from 'node:stream';
import { CLIENT_INFO_META_KEY, McpServer, type CallToolResult, type ServerContext } from '@modelcontextprotocol/server';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';
import { version } from '../../package.json';
import {
  uncheckedSchema,
  type GuestCall,
  type GuestResult,
  type Guests,
  type Workspace,
  type WorkspaceInfo,
} from '../extension/modules/chat/backend';
import { GreenroomError, hasCode, messageOf } from '../shared/errors';

/** A larger message ends the connection, so this is well above the largest file that a tool takes. */
const MESSAGE_BYTES = 64 * 1024 * 1024;

/** The streams to a client. `warn` gets the errors that cannot be sent to it as an answer. */
interface ClientStreams {
  readonly stdin: Readable;
  readonly stdout: Writable;
  readonly warn: (message: string) => void;
}

const UNNAMED = 'MCP client';
const NAME_CHARACTERS = 60;
const clientSchema = z.object({ name: z.string().trim().min(1) });
const envelopeSchema = z.object({ [CLIENT_INFO_META_KEY]: clientSchema });

const DELETED =
  'The user deleted your session, and what you had staged went with it. The call was not made. ' +
  'Your next call starts a new session; read files again before you change them.';

/** What the user chose when setting up the server. */
export interface ServerOptions {
  /** Without it, the client's last session is carried on, or a new one is started. */
  readonly session?: string;
  readonly allowSecretFiles?: boolean | readonly string[];
}

/** Serves one client until it goes. */
export async function serve(
  workspace: Workspace,
  options: ServerOptions,
  { stdin, stdout, warn }: ClientStreams,
): Promise<void> {
  if ((await workspace.info()).inMemory) {
    throw new GreenroomError(
      'refused',
      "Can't serve on the memory store: no other process could review what is staged there. Choose another store.",
    );
  }
  return new Promise((resolve) => {
    // The SDK takes the transport's `onclose` for itself, and does not pass it on.
    class Transport extends StdioServerTransport {
      override close(): Promise<void> {
        return super.close().finally(resolve);
      }
    }
    serveStdio(() => createServer(workspace, options), {
      transport: new Transport(stdin, stdout, { maxBufferSize: MESSAGE_BYTES }),
      onerror: ({ message }) => warn(message),
    });
  });
}

/** An MCP server for one client. All that it can reach of the workspace is what a guest can. */
export async function createServer(
  workspace: Pick<Workspace, 'guests' | 'info'>,
  options: ServerOptions,
): Promise<McpServer> {
  const instructions = instructionsFor(await workspace.info());
  const server = new McpServer({ name: 'greenroom', title: 'Greenroom', version }, { instructions });
  const session = new ClientSession(workspace.guests, options);
  for (const { name, description, inputSchema, effect } of await workspace.guests.tools()) {
    const annotations = {
      readOnlyHint: effect === 'reads',
      destructiveHint: effect === 'changes',
      openWorldHint: false,
    };
    server.registerTool(
      name,
      { description, annotations, inputSchema: uncheckedSchema(inputSchema) },
      (input, context) =>
        session
          .call({ guest: clientName(server, context), tool: name, input }, context.mcpReq.signal)
          .then(resultOf, (error: unknown) =>
            resultOf({ output: `Error: ${messageOf(error)}`, failed: true, notes: [] }),
          ),
    );
  }
  return server;
}

/** Newer protocol versions name the client in each request, and older ones when it connects. */
function clientName({ server }: McpServer, { mcpReq }: ServerContext): string {
  const client =
    envelopeSchema.safeParse(mcpReq.envelope).data?.[CLIENT_INFO_META_KEY] ??
    // eslint-disable-next-line @typescript-eslint/no-deprecated -- The only source for older clients.
    clientSchema.safeParse(server.getClientVersion()).data;
  return client ? Array.from(client.name).slice(0, NAME_CHARACTERS).join('') : UNNAMED;
}

function resultOf({ output, images = [], failed, notes }: Omit<GuestResult, 'changed'>): CallToolResult {
  const texts = [output, ...notes.map((note) => `<greenroom>\n${note}\n</greenroom>`)];
  const shown = images.map(
    ({ mediaType, bytes }) =>
      ({ type: 'image', mimeType: mediaType, data: Buffer.from(bytes).toString('base64') }) as const,
  );
  return { content: [...texts.map((text) => ({ type: 'text', text }) as const), ...shown], isError: failed };
}

/** What a client's model is told about the server. */
function instructionsFor({ roots }: WorkspaceInfo): string {
  const folders = roots.map(({ name, folder }) => (name === '' ? folder : `${folder} (as ${name}/)`)).join(', ');
  return [
    `These tools work on ${folders}. A path is relative to that workspace, or absolute.`,
    'Use them instead of your own file tools. They stage each change for the user to review, and never write the disk.',
    'read_file, list_dir and search see your staged changes. Your shell and your other tools do not, so a change ' +
      'that they cannot see has not failed: do not make it again there.',
    'Only the user can accept changes and write them to the disk. When you are done, say that they await review in Greenroom.',
    'Read a file with read_file before you rewrite it, so that what the user changes meanwhile is kept.',
    'A result may end with <greenroom> notes on what the user rejected or edited in review. Follow their reasons.',
    'Use recall to learn what was decided earlier, and record_decision for a choice that others should know of.',
  ].join('\n');
}

/** One client's calls, on a session that is chosen at the first of them. */
class ClientSession {
  private session?: Promise<string>;

  constructor(
    private readonly guests: Guests,
    private readonly options: ServerOptions,
  ) {}

  async call(call: Pick<GuestCall, 'guest' | 'tool' | 'input'>, signal: AbortSignal): Promise<GuestResult> {
    const chosen = (this.session ??= this.choose(call.guest));
    const ticket = randomUUID();
    signal.addEventListener('abort', () => void this.guests.cancel(ticket));
    const session = await chosen.catch((error: unknown) => {
      this.forget(chosen);
      throw error;
    });
    signal.throwIfAborted();
    try {
      return await this.guests.call(session, { ...call, ticket, allowSecretFiles: this.options.allowSecretFiles });
    } catch (error) {
      if (!hasCode(error, 'not-found') || this.options.session !== undefined) throw error;
      this.forget(chosen);
      throw new GreenroomError('not-found', DELETED, { cause: error });
    }
  }

  private async choose(guest: string): Promise<string> {
    return this.options.session ?? (await this.guests.find(guest)) ?? this.guests.open(guest);
  }

  /** Has the next call choose again, unless a parallel call has done so already. */
  private forget(chosen: Promise<string>): void {
    if (this.session === chosen) this.session = undefined;
  }
}
