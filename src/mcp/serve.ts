import type { Readable, Writable } from 'node:stream';
import { serveStdio, StdioServerTransport } from '@modelcontextprotocol/server/stdio';
import { GreenroomError, type Workspace } from '../extension/modules/chat/backend';
import { createServer } from './server';
import type { ServerOptions } from './visit';

/** A larger message ends the connection, so this is well above the largest file that a tool takes. */
const MESSAGE_BYTES = 64 * 1024 * 1024;

/** Where a client is, and who hears of what cannot be answered. */
export interface ClientStreams {
  readonly stdin: Readable;
  readonly stdout: Writable;
  readonly warn: (message: string) => void;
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
