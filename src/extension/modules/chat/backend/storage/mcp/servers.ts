/* The store needs only bytes under keys. A mapping says how one published MCP server's tools provide them. */
import * as z from 'zod';
import { GreenroomError, messageOf } from '../../../../../../shared/errors';
import { visibleLine } from '../../../../../../shared/visible';
import type { McpConnect, McpConnection } from '../../system/mcp-client';
import type { McpServerConfig } from '../../system/mcp-config';
import type { McpStoreConfig } from './store-config';

/** Bytes under keys. A key is made of a-z, 0-9 and `-`, so it is safe in a path and in SQL. */
interface KeyValues {
  get(key: string): Promise<Buffer | undefined>;
  /** Replaces any value. If it is cut short, the key may be left with part of a value, or with none. */
  put(key: string, value: Buffer): Promise<unknown>;
  remove(keys: readonly string[]): Promise<unknown>;
  /** Gives back the room of what was removed, on a server that must be told to. */
  compact?(): Promise<unknown>;
}

/** Calls one of a server's tools, and gives the text of its result. Rejects if the tool fails. */
export type CallTool = (tool: string, args: Record<string, unknown>) => Promise<string>;

/** How one published server keeps values. */
interface ServerMapping {
  readonly name: string;
  /** The tools that it is recognised by. */
  readonly tools: readonly string[];
  /** `namespace` is made of a-z, 0-9 and `_`. */
  open(call: CallTool, namespace: string): Promise<KeyValues>;
}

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
    const mapping = MAPPINGS.find(({ tools }) =>
      tools.every((tool) => connection.tools.some(({ name }) => name === tool)),
    );
    if (!mapping) {
      const known = MAPPINGS.map(({ name }) => name).join(', ');
      throw new GreenroomError(
        'misconfigured',
        `The ${this.label} lacks the tools of each server that can keep history (${known}). Route to one of those.`,
      );
    }
    const call: CallTool = async (tool, args) => {
      const { content, isError } = await connection.call(tool, args, this.config.timeoutMs);
      const text = content.map((part) => (part.type === 'text' ? part.text : '')).join('');
      if (isError) throw new Error(text.slice(0, 500));
      return text;
    };
    return { mapping, call, values: await mapping.open(call, this.config.namespace) };
  }
}

/**
 * @modelcontextprotocol/server-filesystem: a file of base64 for each key, under the first allowed directory. The server
 * can't delete, so a removed value leaves an empty file.
 */
const filesystem: ServerMapping = {
  name: 'filesystem',
  tools: ['list_allowed_directories', 'create_directory', 'read_text_file', 'write_file'],

  async open(call, namespace) {
    const [, root] = (await call('list_allowed_directories', {})).split('\n');
    if (!root) throw new Error('it has no allowed directory, so give it one in "args"');
    // The server lists a folder whenever it makes a file there, so folders are kept small.
    const folderOf = (key: string): string => `${root}/${namespace}.store/${key.slice(0, 2)}`;
    const made = new Set<string>();

    async function put(key: string, value: Buffer): Promise<void> {
      const folder = folderOf(key);
      if (!made.has(folder)) await call('create_directory', { path: folder });
      made.add(folder);
      await call('write_file', { path: `${folder}/${key}`, content: value.toString('base64') });
    }

    return {
      put,
      async get(key) {
        const text = await call('read_text_file', { path: `${folderOf(key)}/${key}` }).catch((error: unknown) => {
          if (/^(Error: )?(ENOENT|Parent directory does not exist)/.test(messageOf(error))) return '';
          throw error;
        });
        return text === '' ? undefined : Buffer.from(text, 'base64');
      },
      async remove(keys) {
        for (const key of keys) await put(key, Buffer.alloc(0));
      },
    };
  },
};

const entitySchema = z.object({ name: z.string(), entityType: z.string(), observations: z.array(z.string()) });
const relationSchema = z.object({ from: z.string(), to: z.string(), relationType: z.string() });
const graphSchema = z.object({ entities: z.array(entitySchema), relations: z.array(relationSchema) });

/** Part of a knowledge graph. */
export type Graph = z.infer<typeof graphSchema>;

/** The entities of these names, and every relation that one of them is part of. */
export async function openNodes(call: CallTool, names: readonly string[]): Promise<Graph> {
  return graphSchema.parse(JSON.parse(await call('open_nodes', { names })));
}

/**
 * `search_nodes` matches any part of a name, a type or an observation. So that no word or number finds a chunk, all
 * three are written in punctuation: hexadecimal, with these as its digits.
 */
const DIGITS = Buffer.from('!#$%&()*+,;<=>?@');
const CHUNK_TYPE = '~';

/**
 * @modelcontextprotocol/server-memory: an entity for each key, with the value as its observation. The server ignores
 * an entity whose name is taken, so replacing a value deletes it first.
 */
export const memory: ServerMapping = {
  name: 'memory',
  tools: [
    'open_nodes',
    'create_entities',
    'create_relations',
    'add_observations',
    'delete_observations',
    'delete_entities',
  ],

  open(call, namespace) {
    const nameOf = (key: string): string => toPunctuation(Buffer.from(`${namespace}:${key}`));

    async function create(key: string, value: Buffer): Promise<boolean> {
      const entities = [{ name: nameOf(key), entityType: CHUNK_TYPE, observations: [toPunctuation(value)] }];
      return (await call('create_entities', { entities })) !== '[]';
    }

    async function remove(keys: readonly string[]): Promise<void> {
      await call('delete_entities', { entityNames: keys.map(nameOf) });
    }

    return Promise.resolve({
      remove,
      async get(key) {
        const [entity] = (await openNodes(call, [nameOf(key)])).entities;
        return entity && fromPunctuation(entity.observations[0] ?? '');
      },
      async put(key, value) {
        if (await create(key, value)) return;
        await remove([key]);
        if (!(await create(key, value))) throw new Error('another program is writing to its file');
      },
    });
  },
};

function toPunctuation(bytes: Buffer): string {
  const text = Buffer.alloc(bytes.length * 2);
  for (let at = 0; at < bytes.length; at++) {
    const byte = bytes[at] ?? 0;
    text[at * 2] = DIGITS[byte >> 4] ?? 0;
    text[at * 2 + 1] = DIGITS[byte & 15] ?? 0;
  }
  return text.toString('latin1');
}

function fromPunctuation(text: string): Buffer {
  const values = Uint8Array.from({ length: 128 }, (_, code) => DIGITS.indexOf(code));
  const digit = (at: number): number => values[text.charCodeAt(at)] ?? 0;
  const bytes = Buffer.alloc(text.length >> 1);
  for (let at = 0; at < bytes.length; at++) bytes[at] = (digit(at * 2) << 4) | digit(at * 2 + 1);
  return bytes;
}

const rowsSchema = z.array(z.object({ hex: z.string() }));

/**
 * mcp-server-sqlite: a row for each key. The server binds no parameters, so values go into its SQL as hexadecimal, and
 * nobody's text is ever part of a statement.
 */
const sqlite: ServerMapping = {
  name: 'SQLite',
  tools: ['query', 'execute', 'list-tables'],

  async open(call, namespace) {
    const table = `${namespace}_chunks`;
    const execute = (sql: string): Promise<string> => call('execute', { sql });
    await execute(`CREATE TABLE IF NOT EXISTS ${table} (key TEXT PRIMARY KEY, value BLOB NOT NULL)`);
    return {
      async get(key) {
        const answer = await call('query', { sql: `SELECT hex(value) AS hex FROM ${table} WHERE key = '${key}'` });
        const [row] = rowsSchema.parse(JSON.parse(answer));
        return row && Buffer.from(row.hex, 'hex');
      },
      put: (key, value) => execute(`REPLACE INTO ${table} VALUES ('${key}', X'${value.toString('hex')}')`),
      remove: (keys) => execute(`DELETE FROM ${table} WHERE key IN (${keys.map((key) => `'${key}'`).join()})`),
      compact: () => execute('VACUUM'),
    };
  },
};

/** @modelcontextprotocol/server-redis: a string of base64 for each key. */
const redis: ServerMapping = {
  name: 'Redis',
  tools: ['get', 'set', 'delete', 'list'],

  open(call, namespace) {
    const nameOf = (key: string): string => `${namespace}:${key}`;
    return Promise.resolve({
      async get(key) {
        const text = await call('get', { key: nameOf(key) });
        return text.startsWith('Key not found: ') ? undefined : Buffer.from(text, 'base64');
      },
      async put(key, value) {
        await call('set', { key: nameOf(key), value: value.toString('base64') });
      },
      async remove(keys) {
        await call('delete', { key: keys.map(nameOf) });
      },
    });
  },
};

const MAPPINGS = [filesystem, memory, sqlite, redis];
