/* mcp-server-sqlite: a row for each key. */
import * as z from 'zod';
import { textOf, type ServerMapping } from './mapping';

const rowsSchema = z.array(z.object({ hex: z.string() }));

/** The server binds no parameters. Values go into its SQL as hexadecimal, so nobody's text is ever part of a statement. */
export const sqlite: ServerMapping = {
  name: 'SQLite',
  tools: ['query', 'execute', 'list-tables'],

  async open(call, namespace) {
    const table = `${namespace}_chunks`;
    const execute = async (sql: string): Promise<void> => void textOf(await call('execute', { sql }));
    await execute(`CREATE TABLE IF NOT EXISTS ${table} (key TEXT PRIMARY KEY, value BLOB NOT NULL)`);
    return {
      async get(key) {
        const answer = await call('query', { sql: `SELECT hex(value) AS hex FROM ${table} WHERE key = '${key}'` });
        const [row] = rowsSchema.parse(JSON.parse(textOf(answer)));
        return row && Buffer.from(row.hex, 'hex');
      },
      put: (key, value) => execute(`REPLACE INTO ${table} VALUES ('${key}', X'${value.toString('hex')}')`),
      remove: (keys) => execute(`DELETE FROM ${table} WHERE key IN (${keys.map((key) => `'${key}'`).join()})`),
      compact: () => execute('VACUUM'),
    };
  },
};
