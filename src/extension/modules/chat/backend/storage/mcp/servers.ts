/* Starts the servers that keep a store, recognises each by its tools, and words their failures. */
import { GreenroomError, messageOf } from '../../../../../../shared/errors';
import { visibleLine } from '../../../../../../shared/visible';
import type { McpConnect, McpConnection } from '../../system/mcp-client';
import type { McpServerConfig } from '../../system/mcp-config';
import { mappings, textParts, WrongSetUp, type CallTool, type KeyValues, type ServerMapping } from './mappings';
import type { McpStoreConfig } from './store-config';

/** A server that is running and was recognised. */
interface RunningServer {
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
    return visibleLine(`MCP server "${this.server.name}" of ${this.config.file}`);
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
      if (cause instanceof WrongSetUp) {
        throw new GreenroomError('misconfigured', `The ${this.label} can't keep history: ${cause.message}.`, { cause });
      }
      const advice = 'A change under way is stored whole or not at all. Check the server, then try again.';
      throw new GreenroomError('io', `The ${this.label} failed: ${visibleLine(messageOf(cause))}. ${advice}`, {
        cause,
      });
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
    const mapping = mappings.find(({ tools }) =>
      tools.every((tool) => connection.tools.some(({ name }) => name === tool)),
    );
    if (!mapping) {
      const known = mappings.map(({ name }) => name).join(', ');
      throw new GreenroomError(
        'misconfigured',
        `The ${this.label} lacks the tools of each server that can keep history (${known}). Route to one of those.`,
      );
    }
    const call: CallTool = async (tool, args) => {
      try {
        const result = await connection.call(tool, args, this.config.timeoutMs);
        const text = mapping.textOf?.(result) ?? textParts(result).join('');
        if (result.isError) throw new Error(text.slice(0, 500).replace(/\.$/, ''));
        return text;
      } catch (error) {
        const refusal = mapping.refusals?.find(([pattern]) => pattern.test(messageOf(error)));
        throw refusal ? new WrongSetUp(refusal[1], { cause: error }) : error;
      }
    };
    return { mapping, call, values: await mapping.open(call, this.config.namespace, connection.tools) };
  }
}
