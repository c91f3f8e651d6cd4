/* The MCP client, over stdio and Streamable HTTP. Its library is loaded when the first server is reached. */
import { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallToolResult, Tool, Transport } from '@modelcontextprotocol/client';
import { messageOf } from '../../../../../shared/errors';
import type { McpServerConfig, StdioServer } from './mcp-config';
import { networkFetch } from './network';
import { isRunning, startWatchdog, type Watchdog } from './watchdog';

/** A first `npx` has to download its server. */
const START_TIMEOUT_MS = 60_000;
/** How long a server has to exit once its input is closed. Some, such as the Redis server, never do. */
const GRACE_MS = 300;
const KEPT_STDERR = 4000;
const SHOWN_STDERR = 600;

/** One run of a server. */
export interface McpConnection {
  readonly tools: readonly Tool[];
  /** False once the server has gone. */
  isOpen(): boolean;
  /** Rejects if the server does not answer. A tool's own failure is a result with `isError`. */
  call(tool: string, args: Record<string, unknown>, timeoutMs: number): Promise<CallToolResult>;
  /** Ends a server that was started, and all that it started, by force if it must. */
  close(): Promise<void>;
}

/** Starts a server or connects to it. */
export type McpConnect = (server: McpServerConfig) => Promise<McpConnection>;

/** Starts a server or connects to it. A failure says what the server last printed, which is shown nowhere else. */
export async function connectToMcpServer(server: McpServerConfig): Promise<McpConnection> {
  const { Client, SdkError, SdkErrorCode } = await import('@modelcontextprotocol/client');
  let stderr = '';
  const transport = await transportTo(server, (text) => (stderr = (stderr + text).slice(-KEPT_STDERR)));
  const client = new Client({ name: 'greenroom', version: '1' });
  let isOpen = true;
  client.onclose = () => (isOpen = false);

  const failure = (cause: unknown, timeoutMs: number): Error => {
    const code = cause instanceof SdkError ? cause.code : undefined;
    let what = messageOf(cause);
    if (code === SdkErrorCode.RequestTimeout) what = `it did not answer within ${timeoutMs / 1000} s`;
    if (code === SdkErrorCode.ConnectionClosed) what = 'it stopped';
    const printed = withoutSecrets(stderr, server).trim().slice(-SHOWN_STDERR).replace(/\s+/g, ' ');
    return new Error(withoutSecrets(what, server) + (printed && ` (it printed: ${printed})`), { cause });
  };
  // The client forgets its transport once the server stops, but the server's children may still need ending.
  const close = (): Promise<void> => client.close().then(() => transport.close());
  const call: McpConnection['call'] = (name, args, timeout) =>
    client.callTool({ name, arguments: args }, { timeout }).catch((error: unknown) => {
      throw failure(error, timeout);
    });

  try {
    await client.connect(transport, { timeout: START_TIMEOUT_MS });
    const { tools } = await client.listTools(undefined, { timeout: START_TIMEOUT_MS });
    return { tools, isOpen: () => isOpen, call, close };
  } catch (error) {
    await close();
    throw failure(error, START_TIMEOUT_MS);
  }
}

async function transportTo(server: McpServerConfig, onStderr: (text: string) => void): Promise<Transport> {
  if (!('url' in server)) return stdioTransport(server, onStderr);
  const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
  const requestInit = { headers: server.headers, redirect: 'error' } as const;
  return new StreamableHTTPClientTransport(new URL(server.url), { requestInit, fetch: networkFetch });
}

/** The Redis server, for one, prints its URL with the password. */
function withoutSecrets(text: string, server: McpServerConfig): string {
  return Object.entries('url' in server ? server.headers : server.env)
    .filter(([name, value]) => value !== '' && /key|token|secret|pass|auth/i.test(name))
    .reduce((rest, [, value]) => rest.replaceAll(value, '***'), text)
    .replace(/:\/\/[^\s/]*@/g, '://***@');
}

/** The library's transport ends only the process that it started, which with `npx` is not the server. This one ends all. */
async function stdioTransport(
  { command, args, env, cwd }: StdioServer,
  onStderr: (text: string) => void,
): Promise<Transport> {
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const watchdog = await startWatchdog();

  class WatchedTransport extends StdioClientTransport {
    private child?: ChildProcess;

    override async start(): Promise<void> {
      await super.start();
      // The library has no public way to its pipes.
      const child: unknown = Reflect.get(this, '_process');
      if (!(child instanceof ChildProcess)) throw new Error('its process is out of reach');
      this.child = child;
      watchdog.watch(child, 'process');
      // Once it has exited, its id may be given to another process.
      child.once('exit', () => void watchdog.end());
    }

    override async close(): Promise<void> {
      await (this.child ? endProgram(this.child, watchdog) : watchdog.end());
      await super.close();
    }
  }

  // Besides `env`, the library passes on only PATH, HOME and the like, so no model's key reaches a server.
  const transport = new WatchedTransport({
    command,
    args: [...args],
    env: { ...env, ...watchdog.env },
    cwd,
    stderr: 'pipe',
  });
  transport.stderr?.on('data', (chunk) => onStderr(String(chunk)));
  return transport;
}

async function endProgram(child: ChildProcess, watchdog: Watchdog): Promise<void> {
  if (isRunning(child)) {
    child.stdin?.end();
    await Promise.race([once(child, 'exit'), sleep(GRACE_MS, undefined, { ref: false })]);
  }
  await watchdog.end();
  // A process that escaped the watchdog could hold the pipes open, and so keep this one alive.
  for (const pipe of child.stdio) pipe?.destroy();
}
