/* MongoDB and PostgreSQL on loopback, and the published MCP servers in front of them. */
import assert from 'node:assert/strict';
import os from 'node:os';
import path from 'node:path';
import pg from 'pg';
import { findNode22 } from '../../scripts/services/find-services.mjs';
import { MCPStateAdapter } from '../../src/extension/modules/chat/backend/storage/mcp/mcp-state-adapter';
import { parseStoreConfig } from '../../src/extension/modules/chat/backend/storage/mcp/store-config';
import {
  connectToMcpServer,
  type McpConnect,
  type McpConnection,
} from '../../src/extension/modules/chat/backend/system/mcp-client';
import { installDatabaseServers } from '../servers/install.mjs';
import { namespaceOf } from '../stores/mcp/servers';
import { makeFolder } from '../support/folders';
import { startHttpServer, startMongodb, startPostgres, type Service } from '../support/services';

/** A server as a config names it. */
export interface Program {
  command: string;
  args: string[];
  env: Record<string, string>;
}

class Databases {
  mongodb!: Service;
  postgres!: Service;
  private modules!: string;
  private node22!: string;
  private readonly home = makeFolder();
  private readonly running = new Map<string, Promise<McpConnection>>();
  private readonly opened: { close(): Promise<void> }[] = [];

  /** Sets up the calling suite. */
  serve() {
    before(() => this.start());
    afterEach(async () => {
      for (const each of this.opened.splice(0).reverse()) await each.close();
    });
    after(() => this.stop());
  }

  async start() {
    assert.deepEqual(
      Object.keys(os.networkInterfaces()),
      ['lo'],
      'These servers must reach nothing but loopback. Run them with: npm test -- databases',
    );
    this.modules = await installDatabaseServers();
    this.node22 = path.join((await findNode22())!, 'node');
    // Both would acknowledge a write long before it is on the disk, unless they are asked not to.
    this.mongodb = await startMongodb(['--journalCommitInterval', '500']);
    this.postgres = await startPostgres(['synchronous_commit=off', 'wal_writer_delay=10s']);
  }

  async stop() {
    for (const connection of this.running.values()) await (await connection).close();
    await Promise.all([this.mongodb?.stop(), this.postgres?.stop()]);
  }

  /** MongoDB's server as the manual sets it up, with `env` on top. */
  mongodbServer(env: Record<string, string> = {}): Program {
    return {
      command: process.execPath,
      args: [path.join(this.modules, 'mongodb-mcp-server/dist/esm/index.js')],
      env: {
        HOME: this.home,
        MDB_MCP_CONNECTION_STRING: `${this.mongodb.url}/?w=majority&journal=true&serverSelectionTimeoutMS=5000`,
        MDB_MCP_TELEMETRY: 'disabled',
        MDB_MCP_LOGGERS: 'stderr',
        ...env,
      },
    };
  }

  /** DBHub as the manual sets it up. It has no telemetry. */
  dbhub(env: Record<string, string> = { DSN: this.postgres.url }, ...args: string[]): Program {
    const script = path.join(this.modules, '@bytebase/dbhub/dist/index.js');
    return { command: this.node22, args: [script, ...args], env: { HOME: this.home, ...env } };
  }

  /** Starting a server costs more than most tests do, so they can share one, and a namespace keeps them apart. */
  readonly shared: McpConnect = async (server) => {
    const key = JSON.stringify(server);
    if (!this.running.has(key)) this.running.set(key, connectToMcpServer(server));
    return { ...(await this.running.get(key)!), close: async () => {} };
  };

  config(folder: string, db: Program | { url: string }) {
    const greenroom = { namespace: namespaceOf(folder), timeoutSeconds: 50 };
    return parseStoreConfig(JSON.stringify({ mcpServers: { db }, greenroom }), path.join(this.home, 'mcp.json'));
  }

  /** Opens the store that belongs to `folder`, until the test ends. */
  async open(
    folder: string,
    db: Program | { url: string },
    via: McpConnect = connectToMcpServer,
    namespace = namespaceOf(folder),
  ) {
    const store = await MCPStateAdapter.open({ ...this.config(folder, db), namespace }, folder, via);
    this.opened.push(store);
    return store;
  }

  /** Starts a server that listens on a port, until the test ends. */
  async overHttp(programAt: (port: number) => Program) {
    const service = await startHttpServer(programAt, /server (started on address|endpoint at)/);
    this.opened.push({ close: () => service.stop() });
    return { url: `${service.url}/mcp` };
  }

  /** Runs SQL behind the store's back. */
  async sql(statements: string) {
    const client = new pg.Client(this.postgres.url);
    await client.connect();
    return (await client.query(statements).finally(() => client.end())).rows;
  }
}

export const databases = new Databases();

/** The error for a set-up that cannot work, with this advice. */
export function refusal(advice: RegExp) {
  return {
    code: 'misconfigured',
    message: new RegExp(`^The MCP server "db" of .* can't keep history: .*${advice.source}`),
  };
}
