/*
 * The servers that this process has started or connected to, for each session.
 *
 * 1. A server starts at its session's first call that may act, and a program runs in that session's tree.
 * 2. It may outlive the run, because a run ends at every gate, and a server such as a browser has state.
 * 3. The tree is held open for as long as a program runs in it, and what is left there at its end is staged.
 */
import { limits } from '../../../../../../shared/limits';
import type { ToolServer } from '../../project/mcp-files';
import type { McpConnection } from '../../system/mcp-client';
import { KeyedQueue } from '../../system/queue';
import type { Tree } from '../../tree/tree';
import { describeChanges } from '../commands/shell';
import { noteForModel } from '../notes';
import type { Run } from '../run';
import { connectIn, isProgram } from './launch';
import type { ToolLists } from './tool-lists';

interface SessionServers {
  /** By the server's name. `config` is what it was started with, as JSON. */
  readonly connections: Map<string, { readonly config: string; readonly connection: McpConnection }>;
  tree?: Tree;
  idleTimer?: NodeJS.Timeout;
}

/** Starts and ends the servers of one workspace. */
export class RunningServers {
  private readonly sessions = new Map<string, SessionServers>();
  private readonly turns = new KeyedQueue();

  constructor(readonly lists: ToolLists) {}

  /** The run's connection to a server. `isRestarted` says that an earlier one has gone, and its state with it. */
  connect(run: Run, server: ToolServer): Promise<{ connection: McpConnection; isRestarted: boolean }> {
    return this.turns.add(run.session, async () => {
      const held: SessionServers = this.sessions.get(run.session) ?? { connections: new Map() };
      this.sessions.set(run.session, held);
      const earlier = held.connections.get(server.config.name)?.connection;
      if (earlier?.isOpen()) return { connection: earlier, isRestarted: false };
      await earlier?.close();
      if (isProgram(server)) held.tree ??= await run.commands.trees.open(run.session, 'run', run.signal);
      const connection = await connectIn(held.tree, server, run);
      held.connections.set(server.config.name, { config: JSON.stringify(server.config), connection });
      await this.lists.keep(server, connection);
      return { connection, isRestarted: earlier !== undefined };
    });
  }

  /** Call it as a run starts. It ends those of the session's servers that are not among `servers` as they were. */
  keepOnly(session: string, servers: readonly ToolServer[]): Promise<void> {
    return this.turns.add(session, async () => {
      const held = this.sessions.get(session);
      clearTimeout(held?.idleTimer);
      for (const [name, { config, connection }] of held?.connections ?? []) {
        if (servers.some((server) => JSON.stringify(server.config) === config)) continue;
        held?.connections.delete(name);
        await connection.close();
      }
    });
  }

  /** Ends a session's servers unless another run starts soon. */
  endLater(session: string): void {
    const held = this.sessions.get(session);
    if (!held) return;
    clearTimeout(held.idleTimer);
    held.idleTimer = setTimeout(() => void this.end(session), limits.mcpSeconds.idle * 1000).unref();
  }

  /** Ends a session's servers. It never rejects. */
  end(session: string): Promise<void> {
    return this.turns.add(session, async () => {
      const held = this.sessions.get(session);
      if (!held) return;
      this.sessions.delete(session);
      clearTimeout(held.idleTimer);
      await Promise.allSettled([...held.connections.values()].map(({ connection }) => connection.close()));
      // The session may have been deleted. Otherwise, whoever opens the tree next sets aside what is left in it.
      if (held.tree) await stageAndClose(held.tree).catch(() => undefined);
    });
  }

  /** Ends every server. */
  async close(): Promise<void> {
    await Promise.all([this.lists.idle(), ...[...this.sessions.keys()].map((session) => this.end(session))]);
    await this.turns.idle();
  }
}

async function stageAndClose(tree: Tree): Promise<void> {
  try {
    // A command that is running collects all changes itself.
    if (await tree.isCommandRunning()) return;
    await tree.collect({
      maker: 'an MCP server',
      by: 'background',
      events(collected) {
        const sentences = describeChanges(collected);
        const told = sentences.length > 0 ? [noteForModel(`An MCP server has ended. ${sentences.join(' ')}`)] : [];
        return Promise.resolve({ after: told });
      },
    });
  } finally {
    await tree.close();
  }
}
