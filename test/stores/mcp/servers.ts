/* The published MCP servers, each on data of its own. */
import fs from 'node:fs';
import path from 'node:path';
import { MCPStateAdapter } from '../../../src/extension/modules/chat/backend/storage/mcp/mcp-state-adapter';
import {
  connectToMcpServer,
  type McpConnect,
  type McpConnection,
} from '../../../src/extension/modules/chat/backend/system/mcp-client';
import { parseStoreConfig } from '../../../src/extension/modules/chat/backend/storage/mcp/store-config';
import { installServers } from '../../servers/install.mjs';
import { makeFolder } from '../../support/folders';
import { startRedis, type Service } from '../../support/services';

export type ServerName = 'filesystem' | 'memory' | 'sqlite' | 'redis';
export type Routes = Partial<Record<'logs' | 'blobs' | 'decisions', ServerName>>;

/** Between them, the frozen fixtures of these routes use every server. */
export const frozenRoutes: Record<string, Routes> = {
  'filesystem-redis': { logs: 'filesystem', blobs: 'redis' },
  'sqlite-memory': { logs: 'sqlite', blobs: 'memory' },
};

export interface ToolCall {
  server: string;
  tool: string;
  args: Record<string, unknown>;
}

/** Sees every call of a tool, and makes it by calling `pass`. */
export type Tap = (
  call: ToolCall,
  pass: (args?: Record<string, unknown>, timeoutMs?: number) => ReturnType<McpConnection['call']>,
) => ReturnType<McpConnection['call']>;

/** `base`, with a tap on its calls. */
export function tapped(base: McpConnect, tap: Tap): McpConnect {
  return async (server) => {
    const connection = await base(server);
    const call: McpConnection['call'] = (tool, args, timeoutMs) =>
      tap({ server: server.name, tool, args }, (given = args, limit = timeoutMs) =>
        connection.call(tool, given, limit),
      );
    return { ...connection, call };
  };
}

/** Starting a server costs more than most tests do, so they share one of each, and a namespace keeps them apart. */
class Servers {
  readonly data = makeFolder();
  readonly memoryFile = path.join(this.data, 'memory.jsonl');
  redis!: Service;
  entries!: Record<ServerName, { command: string; args: string[]; env?: Record<string, string> }>;
  private readonly running = new Map<string, Promise<McpConnection>>();
  private readonly stores: MCPStateAdapter[] = [];

  /** Sets up the calling suite. */
  serve() {
    const start = () => this.start();
    before(function () {
      this.timeout('10m');
      return start();
    });
    afterEach(async () => {
      await Promise.all(this.stores.splice(0).map((store) => store.close()));
      // The memory server reads all of its file for every call.
      fs.rmSync(this.memoryFile, { force: true });
    });
    after(() => this.stop());
  }

  /** Reaches the shared servers. With GREENROOM_OWN_SERVERS=1, every store starts its own. */
  readonly shared: McpConnect = async (server) => {
    if (process.env.GREENROOM_OWN_SERVERS) return connectToMcpServer(server);
    if (!this.running.has(server.name)) this.running.set(server.name, connectToMcpServer(server));
    return { ...(await this.running.get(server.name)!), close: async () => {} };
  };

  config(folder: string, routes: Routes, mcpServers: object = this.entries) {
    const greenroom = { ...routes, namespace: namespaceOf(folder), timeoutSeconds: 50 };
    return parseStoreConfig(JSON.stringify({ mcpServers, greenroom }), path.join(this.data, 'mcp.json'));
  }

  /** Opens the store that belongs to `folder`, until the test ends. */
  async open(folder: string, routes: Routes, via = this.shared, mcpServers?: object) {
    const store = await MCPStateAdapter.open(this.config(folder, routes, mcpServers), folder, via);
    this.stores.push(store);
    return store;
  }

  /** Like `open`, for a namespace that is not the folder's. */
  async openNamespace(namespace: string, folder: string, routes: Routes, via = this.shared) {
    const store = await MCPStateAdapter.open({ ...this.config(folder, routes), namespace }, folder, via);
    this.stores.push(store);
    return store;
  }

  /** Calls a tool as another client would. */
  async call(name: string, tool: string, args: Record<string, unknown>) {
    const connection = await this.shared(this.config(this.data, { logs: name as ServerName }).logs);
    return connection.call(tool, args, 50_000).finally(() => connection.close());
  }

  /** The JSON that a tool answers. */
  async ask(name: ServerName, tool: string, args: Record<string, unknown> = {}) {
    return JSON.parse(((await this.call(name, tool, args)).content[0] as { text: string }).text);
  }

  /** The files that the filesystem server has for the store of `folder`. */
  filesOf(folder: string) {
    const root = path.join(this.data, `${namespaceOf(folder)}.store`);
    return fs
      .readdirSync(root)
      .flatMap((sub) => fs.readdirSync(`${root}/${sub}`).map((key) => `${root}/${sub}/${key}`));
  }

  async stop() {
    for (const connection of this.running.values()) await (await connection).close();
    await this.redis?.stop();
  }

  async start() {
    const modules = await installServers();
    this.redis = await startRedis();
    const node = (script: string, ...args: string[]) => ({
      command: process.execPath,
      args: [path.join(modules, script), ...args],
    });
    const published = (name: string, ...args: string[]) =>
      node(`@modelcontextprotocol/server-${name}/dist/index.js`, ...args);
    this.entries = {
      filesystem: published('filesystem', this.data),
      memory: { ...published('memory'), env: { MEMORY_FILE_PATH: this.memoryFile } },
      sqlite: { ...node('mcp-server-sqlite/dist/cli.js'), env: { SQLITE_DB_PATH: path.join(this.data, 'mcp.db') } },
      redis: published('redis', this.redis.url),
    };
  }
}

export const servers = new Servers();

export function namespaceOf(folder: string) {
  return `t${Buffer.from(path.basename(folder)).toString('hex')}`;
}
