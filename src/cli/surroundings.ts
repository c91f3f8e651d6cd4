import type { Readable, Writable } from 'node:stream';
import type { openWorkspace } from '../extension/modules/chat/backend';

/** A standard stream that is written. */
export type OutputStream = Writable & { readonly isTTY?: boolean; readonly columns?: number };

/** What one use of the CLI reads, writes and works on. */
export interface CliEnvironment {
  readonly stdin: Readable & { readonly isTTY?: boolean };
  readonly stdout: OutputStream;
  readonly stderr: OutputStream;
  readonly openWorkspace: typeof openWorkspace;
}
