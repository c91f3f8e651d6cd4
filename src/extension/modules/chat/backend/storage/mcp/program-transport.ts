import { ChildProcess } from 'node:child_process';
import { once } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Transport } from '@modelcontextprotocol/client';
import { isRunning, startWatchdog, type Watchdog } from '../../system/watchdog';
import type { StdioServer } from './mcp-config';

/** How long a server has to end with its input. The Redis server never does. */
const GRACE_MS = 300;

/** The library's transport ends only the process that it started, which for `npx` is not the server. This ends all. */
export async function programTransport(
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
      // Later on, its id could be another's.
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
  // A process that escaped the watchdog could hold them open, and so keep this one alive.
  for (const pipe of child.stdio) pipe?.destroy();
}
