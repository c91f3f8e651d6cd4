import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import { makeFolder } from './folders';
import { isAlive } from './processes';
import type { Call } from './workspace';

/** The script of the unruly server. */
export const toolServerScript = path.join(__dirname, 'tool-server.mjs');

/** A call of a server's tool. */
export const mcp = (server: string, tool: string, args: unknown = {}): Call => ({
  tool: `mcp__${server}__${tool}`,
  args,
});

/** The text of a config with these servers. */
export const mcpJson = (servers: Record<string, object>) => JSON.stringify({ mcpServers: servers });

/** Writes a config outside any project, and gives its path. */
export function mcpConfig(servers: Record<string, object>) {
  return path.join(makeFolder({ 'mcp.json': mcpJson(servers) }), 'mcp.json');
}

/** The unruly server, and what its processes have done. */
export class UnrulyServer {
  private readonly log = path.join(makeFolder({ log: '' }), 'log');

  constructor(private readonly tools: object[] = []) {}

  /** Its entry in a config. */
  entry(...flags: string[]) {
    const env = { LOG: this.log, TOOLS: JSON.stringify(this.tools) };
    return { command: process.execPath, args: [toolServerScript, ...flags], env };
  }

  /** Starts it over HTTP. */
  async listen() {
    const { command, args, env } = this.entry('--http');
    const child = spawn(command, args, { env, stdio: ['ignore', 'pipe', 'ignore'] });
    const [port] = await once(child.stdout, 'data');
    return { url: `http://127.0.0.1:${Number(port)}`, close: () => void child.kill() };
  }

  /** `start` for each start, and the name of each tool that was called. */
  get acts() {
    return this.lines().map(([act]) => act);
  }

  /** How many of its processes still run. */
  get running() {
    return [...new Set(this.lines().map(([, pid]) => Number(pid)))].filter(isAlive).length;
  }

  private lines() {
    return [...fs.readFileSync(this.log, 'utf8').matchAll(/^(.*) (\d+)$/gm)].map((match) => match.slice(1));
  }
}
