/*
 * Which tools each server has. A request must name them before any call is approved, so:
 *
 * 1. A server is asked on a copy of the user's own files. In the session's tree, the agent could have changed the program.
 * 2. Its answer is kept for a day, or until its config is saved again. So most turns start no server and copy no file.
 */
import { join } from 'node:path';
import * as z from 'zod';
import { messageOf, parseJson } from '../../../../../../shared/errors';
import { hashOf } from '../../events/blob';
import type { ToolServer } from '../../project/mcp-files';
import { readTextOrEmpty } from '../../project/small-file';
import { makeFolder, writeText } from '../../registry/files';
import type { McpConnection } from '../../system/mcp-client';
import { Queue } from '../../system/queue';
import type { Tree } from '../../tree/tree';
import { clip } from '../excerpt';
import { untilAborted } from '../providers/model';
import type { Run } from '../run';
import { connectIn, isProgram } from './launch';

const KEPT_MS = 24 * 60 * 60 * 1000;
/** A server that failed is left alone for this many times as long as the attempt took, so a hung one holds up few turns. */
const PATIENCE = 20;
const CAUSE_CHARACTERS = 2000;

const toolSchema = z.object({
  name: z.string(),
  description: z.string().default(''),
  inputSchema: z.record(z.string(), z.unknown()),
  /** The server's own claim. */
  isReadOnly: z.boolean().default(false),
});
const listSchema = z.object({ key: z.string(), at: z.number(), tools: z.array(toolSchema) });

/** A tool as its server declares it. */
export type ServerTool = z.infer<typeof toolSchema>;

/** A server's tools, or a sentence on why it has none. */
export type ToolList = { readonly server: ToolServer } & (
  { readonly tools: readonly ServerTool[] } | { readonly problem: string }
);

/** The lists of one workspace's servers. */
export class ToolLists {
  private readonly failures = new Map<string, { readonly problem: string; readonly until: number }>();
  /** Workers start together, and the first one's answers serve them all. */
  private readonly askings = new Queue();

  constructor(private readonly folder: string) {}

  /** Rejects only if the run is stopped. */
  async of(servers: readonly ToolServer[], run: Run): Promise<ToolList[]> {
    const known = await Promise.all(servers.map((server) => this.known(server)));
    if (known.every((list) => list !== undefined)) return known;
    return untilAborted(run.signal, () => this.askings.add(() => this.askMissing(servers, run)));
  }

  /** Keeps what a server has just listed, and returns it. */
  async keep(server: ToolServer, connection: McpConnection): Promise<ServerTool[]> {
    // These can only be called as MCP tasks, which this client does not offer.
    const callable = connection.tools.filter(({ execution }) => execution?.taskSupport !== 'required');
    const tools = callable.map((tool) => toolSchema.parse({ ...tool, isReadOnly: tool.annotations?.readOnlyHint }));
    const text = JSON.stringify({ key: keyOf(server), at: Date.now(), tools });
    // A list that can't be kept is only asked for again.
    await makeFolder(this.folder)
      .then(() => writeText(this.fileOf(server), text))
      .catch(() => undefined);
    return tools;
  }

  /** Waits until the servers that were started only to be asked have ended. */
  idle(): Promise<void> {
    return this.askings.idle();
  }

  private async known(server: ToolServer): Promise<ToolList | undefined> {
    const list = listSchema.safeParse(parseJson(await readTextOrEmpty(this.fileOf(server)))).data;
    if (list?.key === keyOf(server) && Math.abs(Date.now() - list.at) < KEPT_MS) return { server, tools: list.tools };
    const failure = this.failures.get(keyOf(server));
    return failure && Date.now() < failure.until ? { server, problem: failure.problem } : undefined;
  }

  private async askMissing(servers: readonly ToolServer[], run: Run): Promise<ToolList[]> {
    run.signal.throwIfAborted();
    const known = await Promise.all(servers.map((server) => this.known(server)));
    const askAll = (tree?: Promise<Tree>): Promise<ToolList[]> =>
      Promise.all(servers.map(async (server, index) => known[index] ?? this.ask(server, run, tree)));
    const needsTree = servers.some((server, index) => !known[index] && isProgram(server));
    const lists = await (needsTree
      ? run.commands.trees
          .withUsersFiles(run.session, run.signal, (tree) => askAll(Promise.resolve(tree)))
          // Without a tree each program fails for that reason, and the other servers still work.
          .catch((error: unknown) => askAll(Promise.reject(new Error(messageOf(error)))))
      : askAll());
    run.signal.throwIfAborted();
    return lists;
  }

  private async ask(server: ToolServer, run: Run, tree?: Promise<Tree>): Promise<ToolList> {
    const startedAt = Date.now();
    try {
      const connection = await connectIn(isProgram(server) ? await tree : undefined, server, run);
      return { server, tools: await this.keep(server, connection).finally(() => connection.close()) };
    } catch (error) {
      const problem = `${cannotReach(server, error)} The agent goes on without its tools.`;
      const until = Date.now() + (Date.now() - startedAt) * PATIENCE;
      if (!run.signal.aborted) this.failures.set(keyOf(server), { problem, until });
      return { server, problem };
    }
  }

  private fileOf({ config }: ToolServer): string {
    return join(this.folder, `${hashOf(config.name).slice(0, 16)}.json`);
  }
}

/** A sentence on why a server is not there. */
export function cannotReach(server: ToolServer, error: unknown): string {
  const verb = isProgram(server) ? 'start' : 'connect to';
  return `Can't ${verb} the MCP server ${server.config.name}: ${causeOf(error)}.`;
}

/** A failure's message as part of a sentence. A server may have put a whole page in it. */
export function causeOf(error: unknown): string {
  return clip(messageOf(error).replace(/\s+/g, ' ').replace(/\.$/, ''), CAUSE_CHARACTERS);
}

function keyOf(server: ToolServer): string {
  return hashOf(JSON.stringify(server));
}
