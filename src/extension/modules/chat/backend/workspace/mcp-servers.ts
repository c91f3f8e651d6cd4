/* The use cases on the MCP servers whose tools the agent gets: which there are, and the consent that a project's need. */
import { dirname, join, resolve } from 'node:path';
import { GreenroomError, hasCode, unlessFails } from '../../../../../shared/errors';
import type { MoreTools } from '../agents/engines/engine';
import { mcpTools } from '../agents/mcp/tools';
import type { Run } from '../agents/run';
import { hashOf } from '../events/blob';
import { McpFile, PROJECT_MCP_FILES, type ToolServer } from '../project/mcp-files';
import { StoredList } from '../storage/permissions';
import { withLease } from '../storage/state-store';
import type { Services } from './services';
import { readMcpConfig } from './stores/chosen-store';

/** A server that a config file names. */
export interface McpServerView {
  readonly name: string;
  /** Absolute. */
  readonly file: string;
  /** What it starts or connects to, in one line without secrets. */
  readonly command: string;
  /** It came with the project, and so needs consent. */
  readonly isProjects: boolean;
}

/** The servers that a run would get, if it had consent. */
export interface McpServersView {
  readonly servers: readonly McpServerView[];
  /** A sentence on each file or entry that can't be used. */
  readonly problems: readonly string[];
  /** Absent if none of them is the project's. */
  readonly consent?: McpConsent;
}

/** It covers all the project's servers at once, until one of their files changes. */
export interface McpConsent {
  /** Show all of these before asking. */
  readonly servers: readonly McpServerView[];
  readonly hash: string;
  readonly consented: boolean;
}

/** What else decides which servers there are. */
interface McpPlaces {
  /** The folder of per-user data, which holds the user's own `mcp.json`. */
  readonly home?: string;
  /** The name of the workspace's store, if its history is on MCP servers. */
  readonly store?: string;
}

interface FoundServer extends McpServerView {
  readonly source: McpFile;
}

const LEASE = { name: 'mcp-consent', waitMs: 10_000, busy: 'The consent to MCP servers is being changed. Try again.' };

/**
 * Every call reads the user's files afresh, and never what an agent staged. `files` are more configs, which the user has
 * named. Their servers hide the user's own of the same name, and those hide the project's.
 */
export class McpServers {
  /** Holds only the last hash, so that a commit cannot bring back a server that a person has removed. */
  private readonly consents: StoredList;
  /** Each session is told of a problem once. */
  private readonly told = new Set<string>();

  constructor(
    private readonly services: Services,
    private readonly places: McpPlaces,
  ) {
    this.consents = new StoredList(services.local, 'mcp-tools-consent');
  }

  /** Starts nothing. Rejects if one of `files` is missing or is no config. */
  async list(files: readonly string[] = []): Promise<McpServersView> {
    const { servers, ...rest } = await this.find(files);
    return { ...rest, servers: servers.map(viewOf) };
  }

  /** Lets the project's servers start. Rejects with `stale` unless its files are still those that were shown with `hash`. */
  async consent(hash: string): Promise<void> {
    if ((await this.find([])).consent?.hash !== hash)
      throw new GreenroomError(
        'stale',
        "The project's MCP servers have changed since you saw them. Look at them again.",
      );
    await this.consents.update(() => [hash]);
  }

  /** Takes the consent back, and ends the servers that this process has started. */
  async revoke(): Promise<void> {
    await this.consents.update(() => []);
    await this.services.toolServers.close();
  }

  /** The tools for one agent's run. It is for `Runs`, and no use case. */
  async toolsFor(run: Run, files: readonly string[] = []): Promise<MoreTools> {
    const { servers, problems, consent } = await this.find(files);
    const usable: ToolServer[] = [];
    for (const { name, source } of servers.filter(({ isProjects }) => !isProjects || consent?.consented)) {
      await noting(problems, async () => usable.push(await source.server(name, run.commands.env)));
    }
    const tools = await mcpTools(this.services.toolServers, usable, run);
    const news = [...problems, ...tools.problems].filter((problem) => !this.told.has(run.session + problem));
    for (const problem of news) this.told.add(run.session + problem);
    return { ...tools, problems: news };
  }

  private async find(
    named: readonly string[],
  ): Promise<Pick<McpServersView, 'consent'> & { servers: FoundServer[]; problems: string[] }> {
    const { location } = this.services;
    const problems: string[] = [];
    const root = location.roots[0]?.folder ?? dirname(location.store);
    const read = (file: string, folder: string): Promise<McpFile | undefined> =>
      noting(problems, () => McpFile.read(file, folder));

    const own = await Promise.all(named.map((file) => readNamed(resolve(root, file), root)));
    const usual = this.places.home === undefined ? undefined : await read(join(this.places.home, 'mcp.json'), root);
    if (usual) own.push(usual);
    const projects: McpFile[] = [];
    for (const { folder } of location.roots) {
      for (const name of PROJECT_MCP_FILES) {
        const file = await read(join(folder, name), folder);
        if (file && file.names.length > 0) projects.push(file);
      }
    }

    const keepsHistory = await this.historyServers();
    const found: FoundServer[] = [];
    for (const source of [...own, ...projects]) {
      const { file } = source;
      for (const name of source.names.filter((each) => !keepsHistory(file, each))) {
        const command = await noting(problems, () => source.describe(name));
        if (command !== undefined) found.push({ name, file, command, isProjects: projects.includes(source), source });
      }
    }
    const servers = firstOfEachName(found);
    if (!servers.some(({ isProjects }) => isProjects)) return { servers, problems };
    const hash = hashOf(JSON.stringify(projects.map(({ file, text }) => [file, text])));
    // A server that one of the user's own hides today may start tomorrow, so the person sees that too.
    const covered = firstOfEachName(found.filter(({ isProjects }) => isProjects)).map(viewOf);
    return { servers, problems, consent: { hash, consented: hash === (await this.consentedHash()), servers: covered } };
  }

  /** The servers that keep the history are not offered, since their tools could rewrite it. */
  private async historyServers(): Promise<(file: string, name: string) => boolean> {
    const { store } = this.places;
    if (store === undefined) return () => false;
    const { config } = await readMcpConfig(this.services.location, this.services.local, /^mcp:(.+)/.exec(store)?.[1]);
    const names = [config.logs, config.blobs, config.decisions].map((server) => server?.name);
    return (file, name) => file === config.file && names.includes(name);
  }

  /** A read-only workspace is refused the lease, so no consent counts in it. */
  private async consentedHash(): Promise<string | undefined> {
    const reading = withLease(this.services.local, LEASE, () => this.consents.read());
    return (await unlessFails(reading, 'refused'))?.[0];
  }
}

function firstOfEachName(servers: readonly FoundServer[]): FoundServer[] {
  return servers.filter((server) => servers.find(({ name }) => name === server.name) === server);
}

function viewOf({ name, file, command, isProjects }: FoundServer): McpServerView {
  return { name, file, command, isProjects };
}

async function readNamed(file: string, root: string): Promise<McpFile> {
  const read = await McpFile.read(file, root);
  if (read) return read;
  throw new GreenroomError('not-found', `The MCP config ${file} is missing or empty. Name a file with "mcpServers".`);
}

/** What `work` gives; or undefined, with a line in `problems`, if it finds a mistake in a config. */
async function noting<Value>(problems: string[], work: () => Value | Promise<Value>): Promise<Value | undefined> {
  try {
    return await work();
  } catch (error) {
    if (!hasCode(error, 'misconfigured')) throw error;
    problems.push(error.message);
    return undefined;
  }
}
