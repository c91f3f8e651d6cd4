/* Samples of the stores that live on servers. Each holds the history, and then what `writeSample` adds. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { gzipSync } from 'node:zlib';
import { blobOf } from '../../src/extension/modules/chat/backend/events/blob';
import { openPostgresStore } from '../../src/extension/modules/chat/backend/storage/postgres/postgres-store';
import { searchTextOf } from '../../src/extension/modules/chat/backend/storage/session-codec';
import type { Append, StateStore } from '../../src/extension/modules/chat/backend/storage/state-store';
import type { McpConnect } from '../../src/extension/modules/chat/backend/system/mcp-client';
import { databases } from '../../test/databases/servers';
import { frozenRoutes, servers, tapped, type ToolCall } from '../../test/stores/mcp/servers';
import { makeFolder } from '../../test/support/folders';
import { contentsOf, copyOf, FOLDER, withFolder } from '../../test/support/frozen';
import { appendAll } from '../../test/unit/backend/storage/appends';
import { writeSample } from '../../test/unit/backend/storage/sample';
import { withStore } from '../../test/unit/backend/storage/sqlite/workload';
import { findPostgres } from '../services/find-services.mjs';

const READING_TOOLS = ['get', 'query', 'open_nodes', 'read_text_file', 'list_allowed_directories', 'find'];

/** `history` is a SQLite store. `version` names PostgreSQL's schema and the namespace on each MCP server. */
export async function freezeServers(history: string, folder: string, version: string): Promise<void> {
  const save = (name: string, text: string) => fs.writeFileSync(join(folder, `${name}.gz`), gzipSync(text));
  const appends = appendsOf(await withStore(copyOf(history), contentsOf));

  async function fill(store: StateStore): Promise<void> {
    await appendAll(store, appends);
    await writeSample(store);
    await store.close();
  }

  /** Saves the tool calls that make a store, which hold the format whatever files a server keeps it in. */
  async function record(name: string, connect: McpConnect, open: (via: McpConnect) => Promise<StateStore>) {
    const calls: ToolCall[] = [];
    const recording = tapped(connect, async (call, pass) => {
      const result = await pass();
      if (!isRead(call)) calls.push(call);
      return result;
    });
    await fill(await open(recording));
    const lines = calls.map((call) => `${withFolder(JSON.stringify(call), servers.data, FOLDER)}\n`);
    save(`mcp-${name}.jsonl`, lines.join(''));
  }

  try {
    await Promise.all([servers.start(), databases.start()]);
    await fill(await openPostgresStore(`${databases.postgres.url}?schema=${version}`));
    save('postgres.sql', await dump(databases.postgres.url, version));
    for (const [name, routes] of Object.entries(frozenRoutes))
      await record(name, servers.shared, (via) => servers.openNamespace(version, makeFolder(), routes, via));
    for (const [name, server] of Object.entries({ mongodb: databases.mongodbServer(), dbhub: databases.dbhub() }))
      await record(name, databases.shared, (via) => databases.open(makeFolder(), server, via, version));
  } finally {
    await Promise.all([servers.stop(), databases.stop()]);
  }
}

/** An MCP store writes its index again for each commit, so the history goes in as one. */
function appendsOf(streams: Awaited<ReturnType<typeof contentsOf>>): Append[] {
  return streams.flatMap(({ head, records: stored, snapshot, blobs }) => {
    const { id, kind, updatedAt, summary } = head;
    const records = stored.map((record) => ({ ...record, text: searchTextOf(kind, record) }));
    // A snapshot is of the end of its append.
    const end = snapshot?.position ?? records.length;
    const first = { expected: 0, records: records.slice(0, end), blobs: blobs.map(blobOf), snapshot: snapshot?.data };
    const rest = end < records.length ? [{ expected: end, records: records.slice(end), blobs: [] }] : [];
    return [first, ...rest].map((part) => ({ id, kind, updatedAt, summary, ...part }));
  });
}

function isRead({ tool, args }: ToolCall): boolean {
  return READING_TOOLS.includes(tool) || /^SELECT [^;]*$/.test(String(args.sql));
}

/** The SQL that makes a schema again. */
async function dump(url: string, schema: string): Promise<string> {
  const options = [`--schema=${schema}`, '--inserts', '--no-owner', url];
  const sql = execFileSync(join((await findPostgres()) ?? '', 'pg_dump'), options, { encoding: 'utf8' });
  // Comments, psql's commands and settings are those of one version of PostgreSQL. Rows may hold such lines as text.
  return sql.replace(/(^INSERT INTO (?:[^']|'[^']*')*?;\n)|^(?:(?:--|\\|SET ).*)?\n/gm, '$1');
}
