import { GreenroomError, messageOf } from '../../model/errors';
import type { McpConnect, McpConnection } from './connection';
import type { McpStoreConfig, McpServerConfig } from './mcp-config';
import { filesystem } from './servers/filesystem';
import type { CallTool, KeyValues, ServerMapping } from './servers/mapping';
import { memory } from './servers/memory';
import { redis } from './servers/redis';
import { sqlite } from './servers/sqlite';

const MAPPINGS = [filesystem, memory, sqlite, redis];

/** A server that is running and was recognised. */
export interface RunningServer {
  readonly mapping: ServerMapping;
  readonly values: KeyValues;
  readonly call: CallTool;
}

/** One of a config's servers. It is started when it is needed, and again after any failure. */
export class StoreServer {
  private connection?: McpConnection;
  private running?: RunningServer;

  constructor(
    private readonly server: McpServerConfig,
    private readonly config: McpStoreConfig,
    private readonly connect: McpConnect,
  ) {}

  /** How messages name it. */
  get label(): string {
    return printable(`MCP server "${this.server.name}" of ${this.config.file}`);
  }

  get namespace(): string {
    return this.config.namespace;
  }

  /** Does `work` on the server. Callers take turns: the memory server loses one of two writes that overlap. */
  async use<Result>(work: (running: RunningServer) => Result | Promise<Result>): Promise<Result> {
    try {
      if (!this.running || !this.connection?.isOpen()) this.running = await this.start();
      return await work(this.running);
    } catch (cause) {
      // A server that hangs must not wake up later and carry out what it was last asked.
      await this.close();
      if (cause instanceof GreenroomError) throw cause;
      const advice = 'A change under way is stored whole or not at all. Check the server, then try again.';
      throw new GreenroomError('io', `The ${this.label} failed: ${printable(messageOf(cause))}. ${advice}`, { cause });
    }
  }

  async close(): Promise<void> {
    const { connection } = this;
    this.connection = this.running = undefined;
    await connection?.close();
  }

  private async start(): Promise<RunningServer> {
    await this.close();
    const connection = (this.connection = await this.connect(this.server));
    const mapping = MAPPINGS.find(({ tools }) => tools.every((tool) => connection.tools.includes(tool)));
    if (!mapping) {
      const known = MAPPINGS.map(({ name }) => name).join(', ');
      throw new GreenroomError(
        'misconfigured',
        `The ${this.label} lacks the tools of each server that can keep history (${known}). Route to one of those.`,
      );
    }
    const call: CallTool = (tool, args) => connection.call(tool, args, this.config.timeoutMs);
    return { mapping, call, values: await mapping.open(call, this.config.namespace) };
  }
}

/** A server's words, on one line and with nothing in them that a terminal would obey. */
export function printable(text: string): string {
  return text.replace(/[\p{C}\p{Zl}\p{Zp}]+/gu, ' ');
}
