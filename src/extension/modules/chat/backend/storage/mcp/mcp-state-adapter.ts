import fs from 'node:fs';
import { join } from 'node:path';
import { hashOf } from '../../events/blob';
import { connectToMcpServer, type McpConnect } from '../../system/mcp-client';
import { mcpConfigError, type McpServerConfig } from '../../system/mcp-config';
import { FileLeases } from '../file-leases';
import { readSpool } from '../spool';
import type {
  Append,
  Lease,
  RecordRange,
  SearchHit,
  SearchOptions,
  Snapshot,
  StateStore,
  StoredRecord,
  StoreUsage,
  StreamHead,
  StreamKind,
  SummaryFilter,
} from '../state-store';
import { explainFileError, missingBlob, storeClosed } from '../store-errors';
import { GraphPublisher, KnowledgeGraph, type WithGraph } from './knowledge-graph';
import { memory } from './mappings';
import { StoreServer } from './servers';
import type { McpStoreConfig } from './store-config';
import { McpStreams } from './streams';

/** A store that keeps its data in MCP servers. The processes that use it must share one machine and one local folder. */
export class MCPStateAdapter implements StateStore {
  private readonly servers = new Map<string, StoreServer>();
  private readonly streams: McpStreams;
  private readonly leases: FileLeases;
  private readonly underWay = new Set<Promise<unknown>>();
  private graph?: GraphPublisher;
  private closing?: Promise<void>;

  private constructor(
    private readonly config: McpStoreConfig,
    private readonly localFolder: string,
    private readonly connect: McpConnect,
  ) {
    const routes = { logs: this.server(config.logs), blobs: this.server(config.blobs) };
    this.streams = new McpStreams(routes, localFolder, this.prefixFor(config.logs));
    this.leases = new FileLeases(join(localFolder, 'store'));
  }

  /** Starts the servers that the config's routes name. `localFolder` gets locks and notes, and none of the history. */
  static async open(
    config: McpStoreConfig,
    localFolder: string,
    connect: McpConnect = connectToMcpServer,
  ): Promise<MCPStateAdapter> {
    const store = new MCPStateAdapter(config, localFolder, connect);
    try {
      await store.run(() => store.start());
      return store;
    } catch (error) {
      await store.close();
      throw error;
    }
  }

  append(append: Append): Promise<void> {
    return this.run(() => this.streams.append(append).then(() => this.graph?.appended(append)));
  }

  appendAll(spool: number): Promise<void> {
    return this.run(() => this.streams.appendAll(readSpool(spool)).then(() => this.graph?.catchUpSoon()));
  }

  read(id: string, range?: RecordRange): Promise<StoredRecord[]> {
    return this.run(() => this.streams.read(id, range));
  }

  snapshot(id: string, through?: number): Promise<Snapshot | undefined> {
    return this.run(() => this.streams.snapshot(id, through));
  }

  async blob(hash: string): Promise<Uint8Array> {
    const bytes = await this.run(() => this.streams.blob(hash));
    if (bytes) return bytes;
    throw missingBlob(this.name, hash);
  }

  head(id: string): Promise<StreamHead | undefined> {
    return this.run(() => this.streams.reading((catalog) => catalog.head(id)));
  }

  list(kind: StreamKind, filter?: SummaryFilter): Promise<StreamHead[]> {
    return this.run(() => this.streams.reading((catalog) => catalog.list(kind, filter)));
  }

  delete(id: string, expected?: number): Promise<void> {
    return this.run(() => this.streams.delete(id, expected).then(() => this.graph?.catchUpSoon()));
  }

  search(query: string, options?: SearchOptions): Promise<SearchHit[]> {
    return this.run(() => this.streams.search(query, options));
  }

  usage(): Promise<StoreUsage> {
    return this.run(() => this.streams.usage());
  }

  shrink(): Promise<void> {
    return this.run(() => this.streams.shrink().then(() => this.graph?.catchUp()));
  }

  watch(listener: (ids: readonly string[]) => void): () => void {
    return this.closing ? () => undefined : this.streams.listeners.add(listener);
  }

  lease(name: string, waitMs?: number): Promise<Lease | undefined> {
    return this.leases.take(name, waitMs);
  }

  isLeased(name: string): Promise<boolean> {
    return this.leases.isHeld(name);
  }

  /** Also ends the servers. Having done so, it rejects if the knowledge graph could not be brought up to date. */
  close(): Promise<void> {
    return (this.closing ??= this.stop());
  }

  private get name(): string {
    return `mcp:${this.config.file}`;
  }

  private async start(): Promise<void> {
    fs.mkdirSync(this.localFolder, { recursive: true, mode: 0o700 });
    const { file, logs, decisions } = this.config;
    const graphServer = this.server(decisions ?? logs);
    const starts = Array.from(this.servers.values(), (server) => server.use(() => undefined));
    await Promise.allSettled(starts);
    await Promise.all(starts);
    const hasGraph = await graphServer.use(({ mapping }) => mapping === memory);
    if (decisions && !hasGraph) throw mcpConfigError(file, 'greenroom.decisions', 'it must name the memory server');
    await this.streams.open();
    if (hasGraph) this.keepGraphOn(decisions ?? logs);
  }

  private keepGraphOn(config: McpServerConfig): void {
    const { logs, blobs, namespace } = this.config;
    const alone: WithGraph = (work) => this.server(config).use(({ call }) => work(new KnowledgeGraph(call, namespace)));
    const keepsHistory = config.name === logs.name || config.name === blobs.name;
    const withGraph: WithGraph = keepsHistory ? (work) => this.streams.inTurn(() => alone(work)) : alone;
    const file = join(this.localFolder, `${this.prefixFor(logs, config)}.graph`);
    this.graph = new GraphPublisher(this.streams, withGraph, file, join(this.localFolder, 'graph-lock'));
    this.graph.catchUpSoon();
  }

  private async stop(): Promise<void> {
    await Promise.allSettled(this.underWay);
    await this.leases.close();
    try {
      await this.graph?.close();
    } finally {
      await this.streams.close();
      await Promise.all(Array.from(this.servers.values(), (server) => server.close()));
    }
  }

  private async run<Result>(call: () => Promise<Result>): Promise<Result> {
    if (this.closing) throw storeClosed(this.name);
    const result = call();
    this.underWay.add(result);
    try {
      return await result;
    } catch (error) {
      throw explainFileError(this.localFolder, error);
    } finally {
      this.underWay.delete(result);
    }
  }

  private server(config: McpServerConfig): StoreServer {
    const server = this.servers.get(config.name) ?? new StoreServer(config, this.config, this.connect);
    this.servers.set(config.name, server);
    return server;
  }

  /** What is noted of some servers must not be taken for true of those that a later config names. */
  private prefixFor(...servers: McpServerConfig[]): string {
    return `${this.config.namespace}-${hashOf(JSON.stringify(servers))}`;
  }
}
