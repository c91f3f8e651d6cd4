/* The store needs only bytes under keys. A mapping says how one published MCP server's tools provide them. */
import type { CallToolResult, Tool } from '@modelcontextprotocol/client';
import * as z from 'zod';
import { messageOf, parseJson } from '../../../../../../shared/errors';

/** Bytes under keys. A key is made of a-z, 0-9 and `-`, so it is safe in a path and in SQL. */
export interface KeyValues {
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
export interface ServerMapping {
  readonly name: string;
  /** The tools that it is recognised by. */
  readonly tools: readonly string[];
  /** Failures that only another set-up cures, each with the message of its `WrongSetUp`. */
  readonly refusals?: readonly (readonly [failure: RegExp, message: string])[];
  /** The text of a result, where that is not simply all of its text parts. */
  textOf?(result: CallToolResult): string | undefined;
  /** `namespace` is made of a-z, 0-9 and `_`. `tools` are all that the server offers. */
  open(call: CallTool, namespace: string, tools: readonly Tool[]): Promise<KeyValues>;
}

/** A server is set up so that trying again can't help. The message says why and what to change, without a full stop. */
export class WrongSetUp extends Error {}

export function textParts({ content }: CallToolResult): string[] {
  return content.flatMap((part) => (part.type === 'text' ? [part.text] : []));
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

/** A chunk as base64, and the call around it. */
const LARGEST_REQUEST_BYTES = 1_010_000;

/** Reads a tool's JSON, whose shape has changed between these servers' releases. */
function parseAnswer<Answer>(schema: z.ZodType<Answer>, text: string, release: string): Answer {
  const result = schema.safeParse(parseJson(text));
  if (result.success) return result.data;
  throw new WrongSetUp(`it answers in a form that Greenroom doesn't know. Use ${release}`, { cause: result.error });
}

const MONGODB_RELEASE = 'mongodb-mcp-server@3.0.4';
/** A document that someone has altered reads as empty, and so fails its checksum. */
const documentSchema = z
  .object({ value: z.object({ $binary: z.object({ base64: z.string() }) }) })
  .transform(({ value }) => value.$binary.base64)
  .catch('');
const foundSchema = z.object({ documents: z.array(documentSchema), appliedLimits: z.array(z.string()) });

/**
 * mongodb-mcp-server: a document for each key. Keys and values are only ever operands, never a field's name or an
 * operator. The server asks to confirm `delete-many` only of a client that offers to ask a person, and this one doesn't.
 */
const mongodb: ServerMapping = {
  name: 'MongoDB',
  tools: ['find', 'count'],
  refusals: [
    [/Connection "preconfigured"/, 'it has no connection string. Set MDB_MCP_CONNECTION_STRING in its "env"'],
    [/not authorized|requires authentication/, 'its user lacks access. Grant readWrite on the database "greenroom"'],
    [/Index check failed/, 'its index check refuses a collection that does not exist yet. Unset MDB_MCP_INDEX_CHECK'],
  ],
  // The text is written for a model: it wraps documents in warnings, and follows an error with prompts.
  textOf: (result) => (result.isError ? textParts(result)[0] : JSON.stringify(result.structuredContent ?? {})),

  open(call, namespace, tools) {
    checkMongodbTools(tools);
    const place = { connectionId: 'preconfigured', database: 'greenroom', collection: `${namespace}_chunks` };
    return Promise.resolve({
      async get(key) {
        const answer = await call('find', { ...place, filter: { _id: key }, limit: 1 });
        const { documents, appliedLimits } = parseAnswer(foundSchema, answer, MONGODB_RELEASE);
        // A document that is over the limit is left out without an error, and must not pass for a lost one.
        if (appliedLimits.includes('config.maxBytesPerQuery')) {
          throw new WrongSetUp(
            'its limit on results holds back a value. Set MDB_MCP_MAX_BYTES_PER_QUERY to 1048576 or more',
          );
        }
        return documents.map((text) => Buffer.from(text, 'base64'))[0];
      },
      put(key, bytes) {
        const value = { $binary: { base64: bytes.toString('base64'), subType: '00' } };
        return call('update-many', { ...place, filter: { _id: key }, update: { $set: { value } }, upsert: true });
      },
      remove: (keys) => call('delete-many', { ...place, filter: { _id: { $in: keys } } }),
    });
  },
};

function checkMongodbTools(tools: readonly Tool[]): void {
  const [update, remove] = ['update-many', 'delete-many'].map((name) => tools.find((tool) => tool.name === name));
  if (!update || !remove) {
    throw new WrongSetUp(
      'it lacks update-many or delete-many. Unset --readOnly, MDB_MCP_READ_ONLY and MDB_MCP_DISABLED_TOOLS',
    );
  }
  if (!update.inputSchema.properties?.connectionId) throw new WrongSetUp(`it is too old. Use ${MONGODB_RELEASE}`);
  if (Number(update._meta?.['com.mongodb/maxRequestPayloadBytes']) < LARGEST_REQUEST_BYTES) {
    throw new WrongSetUp('it takes only small requests. Set MDB_MCP_HTTP_BODY_LIMIT to 2000000');
  }
}

const DBHUB_RELEASE = '@bytebase/dbhub@2.1.0';
const statementsSchema = z.object({
  data: z.object({ statements: z.tuple([z.object({ rows: z.array(z.object({ value: z.string().nullable() })) })]) }),
});
const sqlErrorSchema = z.object({ error: z.string() });

/**
 * @bytebase/dbhub on PostgreSQL: a row for each key. The server binds no parameters, so values go into its SQL as
 * base64, and nobody's text is ever part of a statement. It runs the statements of one call as one transaction.
 */
const dbhub: ServerMapping = {
  name: 'DBHub on one PostgreSQL database',
  tools: ['execute_sql'],
  refusals: [
    [/Read-only mode is enabled/, 'it is read-only. Remove "readonly" from its TOML file'],
    [/read-only transaction/, 'its database is read-only. Connect it to a primary, as a user who may write'],
    [
      /permission denied|no schema has been selected/,
      "its user lacks access. Grant CREATE on a schema, or use the table's owner",
    ],
    [/to_regclass/i, 'its database is not PostgreSQL. Give it a DSN that starts with postgres://'],
    [/request entity too large/, 'over HTTP it takes only small requests. Start it with "command" instead of "url"'],
  ],
  textOf: (result) =>
    result.isError ? sqlErrorSchema.safeParse(parseJson(textParts(result).join(''))).data?.error : undefined,

  async open(call, namespace) {
    const table = `${namespace}_chunks`;
    // A database may be set to acknowledge a commit before it is on the disk.
    const write = (sql: string): Promise<string> =>
      call('execute_sql', { sql: `SET LOCAL synchronous_commit = on; ${sql}` });

    async function select(value: string, from = ''): Promise<string | undefined> {
      const answer = await call('execute_sql', { sql: `SELECT ${value} AS value ${from}` });
      return parseAnswer(statementsSchema, answer, DBHUB_RELEASE).data.statements[0].rows[0]?.value ?? undefined;
    }

    // Asking first leaves no table in another kind of database, and needs no right to create one that exists.
    if (!(await select(`to_regclass('${table}')`))) {
      // A limit on requests should show now, and not at the first large file.
      await select(`left('${'x'.repeat(LARGEST_REQUEST_BYTES)}', 1)`);
      // Without the lock, one of two processes that create the table at once would fail.
      await write(`SELECT pg_advisory_xact_lock(hashtext('${table}'));
        CREATE TABLE IF NOT EXISTS ${table} (key text PRIMARY KEY, value bytea NOT NULL)`);
    }
    return {
      async get(key) {
        const text = await select("encode(value, 'base64')", `FROM ${table} WHERE key = '${key}'`);
        return text === undefined ? undefined : Buffer.from(text, 'base64');
      },
      put: (key, value) =>
        write(`INSERT INTO ${table} VALUES ('${key}', decode('${value.toString('base64')}', 'base64'))
          ON CONFLICT (key) DO UPDATE SET value = excluded.value`),
      remove: (keys) => write(`DELETE FROM ${table} WHERE key IN (${keys.map((key) => `'${key}'`).join()})`),
      compact: () => call('execute_sql', { sql: `VACUUM FULL ${table}` }),
    };
  },
};

/** A server gets the first mapping whose tools it has. */
export const mappings: readonly ServerMapping[] = [filesystem, memory, sqlite, redis, mongodb, dbhub];
