/* The MCP client, over stdio and Streamable HTTP. Its library is loaded when the first server is reached. */
import { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { CallToolResult, Tool, Transport } from '@modelcontextprotocol/client';
import { messageOf } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { withoutKeys, type McpServerConfig, type StdioServer } from './mcp-config';
import { networkFetch } from './network';
import { isRunning, startWatchdog, type Watchdog } from './watchdog';

/** How long a server has to exit once its input is closed. Some, such as the Redis server, never do. */
const GRACE_MS = 300;
const KEPT_STDERR = 4000;
const SHOWN_STDERR = 600;
const NEEDS_LOGIN = 'it wants a login (HTTP 401). Greenroom has no OAuth, so put a token in its "headers"';
/** Stands in for an answer that will never come. Its code lies outside the ranges that JSON-RPC and MCP use. */
const CUT_OFF = { code: -47_001, message: 'it closed the connection' };

/** One run of a server. */
export interface McpConnection {
  readonly tools: readonly Tool[];
  /** False once the server has gone. */
  isOpen(): boolean;
  /**
   * Rejects with an `McpFailure` if there is no result. A tool's own failure is a result with `isError`. With a `signal`
   * somebody can stop the call, so it may go on for as long as the server reports progress within each `timeoutMs`.
   */
  call(tool: string, args: Record<string, unknown>, timeoutMs: number, signal?: AbortSignal): Promise<CallToolResult>;
  /** Ends a server that was started, and all that it started, by force if it must. */
  close(): Promise<void>;
}

/** Why a server gave no result. */
export class McpFailure extends Error {
  /** `isAnswer` says that the server refused the request, and is not lost. */
  constructor(
    message: string,
    readonly isAnswer: boolean,
    cause: unknown,
  ) {
    super(message, { cause });
  }
}

/** Starts a server or connects to it. */
export type McpConnect = (server: McpServerConfig) => Promise<McpConnection>;

/** Starts a server or connects to it. A failure says what the server last printed, which is shown nowhere else. */
export async function connectToMcpServer(
  server: McpServerConfig,
  {
    signal,
    timeoutMs = limits.mcpSeconds.start * 1000,
  }: { readonly signal?: AbortSignal; readonly timeoutMs?: number } = {},
): Promise<McpConnection> {
  const { Client, ProtocolError, SdkError, SdkErrorCode, SdkHttpError } = await import('@modelcontextprotocol/client');
  signal?.throwIfAborted();
  let stderr = '';
  const transport = await transportTo(server, (text) => (stderr = (stderr + text).slice(-KEPT_STDERR)));
  const client = new Client({ name: 'greenroom', version: '1' });
  let isOpen = true;
  client.onclose = () => (isOpen = false);

  const failure = (cause: unknown, waitedMs: number): McpFailure => {
    const code = cause instanceof SdkError ? cause.code : undefined;
    let what = messageOf(cause);
    if (code === SdkErrorCode.RequestTimeout) what = `it did not answer within ${waitedMs / 1000} s`;
    if (code === SdkErrorCode.ConnectionClosed) what = 'it stopped';
    if (cause instanceof SdkHttpError)
      what = cause.status === 401 ? NEEDS_LOGIN : `HTTP ${cause.status}: ${what.slice(0, SHOWN_STDERR)}`;
    // The frames of a stack would crowd out the message above them.
    const messages = stderr.replace(/^\s+at .*$/gm, '');
    const printed = withoutSecrets(messages, server).trim().slice(-SHOWN_STDERR).replace(/\s+/g, ' ');
    return new McpFailure(
      withoutSecrets(what, server) + (printed && ` (it printed: ${printed})`),
      cause instanceof ProtocolError && cause.code !== CUT_OFF.code,
      cause,
    );
  };
  // The client forgets its transport once the server stops, but the server's children may still need ending.
  const close = (): Promise<void> => client.close().then(() => transport.close());
  const call: McpConnection['call'] = (name, args, timeout, stop) => {
    const watched = stop && { signal: stop, resetTimeoutOnProgress: true, onprogress: () => undefined };
    return client.callTool({ name, arguments: args }, { timeout, ...watched }).catch((error: unknown) => {
      throw failure(error, timeout);
    });
  };

  const listTools = async (): Promise<readonly Tool[]> => {
    await client.connect(transport, { timeout: timeoutMs });
    // Asked all the same, the library would say so on the console.
    if (client.getServerCapabilities()?.tools === undefined) return [];
    return (await client.listTools(undefined, { timeout: timeoutMs })).tools;
  };
  // The library's timeout and signal cover requests, but not the wait for a stream or for a notification's delivery.
  const settled = new AbortController();
  const giveUp = async (): Promise<never> => {
    await sleep(timeoutMs, undefined, { signal: AbortSignal.any([settled.signal, ...(signal ? [signal] : [])]) });
    throw new SdkError(SdkErrorCode.RequestTimeout, 'The start timed out.');
  };

  try {
    return { tools: await Promise.race([listTools(), giveUp()]), isOpen: () => isOpen, call, close };
  } catch (error) {
    await close();
    throw failure(error, timeoutMs);
  } finally {
    settled.abort();
  }
}

async function transportTo(server: McpServerConfig, onStderr: (text: string) => void): Promise<Transport> {
  if (!('url' in server)) return stdioTransport(server, onStderr);
  const library = await import('@modelcontextprotocol/client');
  // eslint-disable-next-line @typescript-eslint/no-deprecated -- Servers that people have set up still speak it.
  const HttpTransport = server.usesSse ? library.SSEClientTransport : library.StreamableHTTPClientTransport;
  const requestInit = { headers: server.headers, redirect: 'error' } as const;
  const transport: Transport = new HttpTransport(new URL(server.url), { requestInit, fetch: networkFetch });
  // The client would wait out its timeout for a stream that has ended without an answer. It ignores a second answer.
  const send = transport.send.bind(transport);
  transport.send = (message, options) => {
    const onRequestStreamEnd = (): void => {
      if (library.isJSONRPCRequest(message)) transport.onmessage?.({ jsonrpc: '2.0', id: message.id, error: CUT_OFF });
    };
    return send(message, { onRequestStreamEnd, ...options });
  };
  return transport;
}

/** The Redis server, for one, prints its URL with the password. */
function withoutSecrets(text: string, server: McpServerConfig): string {
  return Object.entries('url' in server ? server.headers : server.env)
    .filter(([name, value]) => value !== '' && /key|token|secret|pass|auth/i.test(name))
    .reduce((rest, [, value]) => rest.replaceAll(value, '***'), withoutKeys(text, server))
    .replace(/:\/\/[^\s/]*@/g, '://***@');
}

/** The library's transport ends only the process that it started, which with `npx` is not the server. This one ends all. */
async function stdioTransport(
  { command, args, env, inherited, cwd }: StdioServer,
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

  // Besides these, the library passes on only PATH, HOME and the like, so no model's key reaches a server.
  const transport = new WatchedTransport({
    command,
    args: [...args],
    env: { ...inherited, ...env, ...watchdog.env },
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
