/* The MCP servers that config files offer the agent, in the dialects of Claude Code, VS Code and Cursor. */
import fs from 'node:fs/promises';
import os from 'node:os';
import { basename, resolve, sep } from 'node:path';
import { parseEnv } from 'node:util';
import * as z from 'zod';
import { GreenroomError, messageOf } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { visibleCommand } from '../../../../../shared/visible';
import { describeServer, McpConfig, mcpConfigError, type McpServerConfig } from '../system/mcp-config';
import { readSmallFile } from './small-file';

/** Where a project's root may have such a file. Where two name the same server, the first one counts. */
export const PROJECT_MCP_FILES = ['.mcp.json', '.vscode/mcp.json', '.cursor/mcp.json'];

/** A server whose tools the agent gets, with its variables filled in. */
export interface ToolServer {
  readonly config: McpServerConfig;
  /** How long it may take to start, or be silent during a call, if its entry says. */
  readonly timeoutMs?: number;
  /** When its file was last saved. */
  readonly savedAt: number;
}

const texts = z
  .record(z.string(), z.union([z.string(), z.number().transform(String), z.boolean().transform(String)]))
  .default({});
/** In milliseconds. Some programs count it in seconds, and those numbers are passed over. */
const timeout = z.number().min(1000).max(limits.timerMs).optional().catch(undefined);

const stdioSchema = z.object({
  type: z.literal('stdio').optional(),
  command: z.string().min(1),
  args: z.array(z.string()).default([]),
  env: texts,
  envFile: z.string().optional(),
  cwd: z.string().default('.'),
  timeout,
});

const httpSchema = z.object({
  type: z.enum(['http', 'streamable-http', 'streamableHttp', 'sse']).optional(),
  url: z.string(),
  headers: texts,
  timeout,
});

type Entry = z.infer<typeof stdioSchema> | z.infer<typeof httpSchema>;

const VARIABLE = /\$\{([^}]*)\}/g;
const ENVIRONMENT_VARIABLE = /^(?:env:)?(\w+)(?::-(.*))?$/s;
/** `greenroom mcp`, as a program, through `npx`, or as the package's script. */
const OWN_SERVER =
  /(^|[\s/\\])greenroom(-agent)?(@\S*|\.(cmd|exe)|[^\s/\\]*[/\\]dist[/\\]cli\.js)?\s(.*\s)?mcp(\s|$)/is;

/** One config file. Its methods throw `misconfigured` for a mistake in one server's entry, which leaves the others usable. */
export class McpFile {
  private constructor(
    readonly file: string,
    readonly text: string,
    private readonly config: McpConfig,
    private readonly root: string,
    private readonly savedAt: number,
  ) {}

  /** Undefined if it is missing or blank. `root` is the workspace folder in which its servers start. */
  static async read(file: string, root: string): Promise<McpFile | undefined> {
    const read = await readSmallFile(file).catch((error: unknown) => {
      throw new GreenroomError('misconfigured', visibleCommand(`Can't use ${file}: ${messageOf(error)}.`));
    });
    if (!read?.text.trim()) return undefined;
    return new McpFile(file, read.text, new McpConfig(file, read.text), root, (await fs.stat(file)).mtimeMs);
  }

  /** The enabled servers, without Greenroom's own, which is there for other agents. */
  get names(): string[] {
    return this.config.names.filter((name) => {
      const entry = stdioSchema.safeParse(this.config.entry(name, z.unknown())).data;
      return !entry || !OWN_SERVER.test([entry.command, ...entry.args].join(' '));
    });
  }

  /** What a server would start or connect to, in one line for a person. It names variables, and shows none's value. */
  describe(name: string): string {
    const entry = this.entry(name);
    const named = new Set<string>();
    const server = this.filledIn(name, entry, (variable) => {
      named.add(ENVIRONMENT_VARIABLE.exec(variable)?.[1] ?? variable);
      return `\${${variable}}`;
    });
    const given = [...named, ...('envFile' in entry && entry.envFile ? [`in ${entry.envFile}`] : [])];
    return visibleCommand(
      describeServer(server) + (given.length > 0 ? `, with your variables ${given.join(', ')}` : ''),
    );
  }

  /** A server, with the values of `env` for the variables that its entry names. */
  async server(name: string, env: NodeJS.ProcessEnv): Promise<ToolServer> {
    const entry = this.entry(name);
    const variables: Record<string, string> = {};
    const valueOf = (variable: string): string => {
      const [, key, otherwise] = ENVIRONMENT_VARIABLE.exec(variable) ?? [];
      if (key === undefined)
        throw this.mistake(name, `Greenroom can't fill in \${${variable}}, so name an environment variable instead`);
      const value = env[key] === '' ? (otherwise ?? '') : (env[key] ?? otherwise);
      if (value === undefined)
        throw this.mistake(name, `the variable ${key} is not set, or holds a model's key, which no server is given`);
      return (variables[key] = value);
    };
    let config = this.filledIn(name, entry, valueOf);
    if ('url' in config) {
      if (!z.url({ protocol: /^https?$/ }).safeParse(config.url).success)
        throw this.mistake(name, 'its url must start with http:// or https://');
    } else if ('envFile' in entry && entry.envFile !== undefined) {
      const file = resolve(this.root, this.expand(entry.envFile, valueOf));
      const read = await readSmallFile(file).catch(() => undefined);
      if (!read) throw this.mistake(name, `its envFile ${file} can't be read`);
      config = { ...config, env: { ...(parseEnv(read.text) as Record<string, string>), ...config.env } };
    }
    return { config: { ...config, variables }, timeoutMs: entry.timeout, savedAt: this.savedAt };
  }

  private entry(name: string): Entry {
    const isRemote = z.object({ url: z.string() }).safeParse(this.config.entry(name, z.unknown())).success;
    return this.config.entry<Entry>(name, isRemote ? httpSchema : stdioSchema);
  }

  private filledIn(name: string, entry: Entry, valueOf: (variable: string) => string): McpServerConfig {
    const expand = (text: string): string => this.expand(text, valueOf);
    const expandAll = (record: Record<string, string>): Record<string, string> =>
      Object.fromEntries(Object.entries(record).map(([key, text]) => [key, expand(text)]));
    if ('url' in entry)
      return { name, url: expand(entry.url), headers: expandAll(entry.headers), usesSse: entry.type === 'sse' };
    const cwd = resolve(this.root, expand(entry.cwd));
    return { name, command: expand(entry.command), args: entry.args.map(expand), env: expandAll(entry.env), cwd };
  }

  /** Fills in the variables that editors define, and leaves the others to `valueOf`. */
  private expand(text: string, valueOf: (variable: string) => string): string {
    const known = new Map([
      ['workspaceFolder', this.root],
      ['workspaceFolderBasename', basename(this.root)],
      ['userHome', os.homedir()],
      ['pathSeparator', sep],
      ['/', sep],
    ]);
    return text.replace(VARIABLE, (_, variable: string) => known.get(variable) ?? valueOf(variable));
  }

  private mistake(name: string, problem: string): GreenroomError {
    return mcpConfigError(this.file, name, problem);
  }
}
