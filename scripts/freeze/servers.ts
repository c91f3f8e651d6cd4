/* Samples of the stores that live on servers. They need what `npm test -- stores` needs. */
import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import { join } from 'node:path';
import { openPostgresStore } from '../../src/extension/modules/chat/backend/storage/postgres/postgres-store';
import { frozenRoutes, servers, tapped, type ToolCall } from '../../test/stores/mcp/servers';
import { makeFolder } from '../../test/support/folders';
import { FOLDER, withFolder } from '../../test/support/frozen';
import { startPostgres } from '../../test/support/services';
import { writeSample } from '../../test/unit/backend/storage/sample';
import { findPostgres } from '../services/find-services.mjs';

const READING_TOOLS = ['get', 'query', 'open_nodes', 'read_text_file', 'list_allowed_directories'];

/** Writes the SQL that makes a store in the schema `version`. */
export async function freezePostgres(folder: string, version: string): Promise<void> {
  const server = await startPostgres();
  try {
    const store = await openPostgresStore(`${server.url}?schema=${version}`);
    await writeSample(store).finally(() => store.close());
    const options = [`--schema=${version}`, '--inserts', '--no-owner', server.url];
    const dump = execFileSync(join((await findPostgres()) ?? '', 'pg_dump'), options, { encoding: 'utf8' });
    // Comments, psql's commands and settings are those of one version of PostgreSQL.
    fs.writeFileSync(join(folder, 'postgres.sql'), dump.replace(/^((--|\\|SET ).*)?\n/gm, ''));
  } finally {
    await server.stop();
  }
}

/** Writes the tool calls that make a store, which hold the format whatever files a server keeps it in. */
export async function freezeMcp(folder: string, version: string): Promise<void> {
  await servers.start();
  try {
    for (const [name, routes] of Object.entries(frozenRoutes)) {
      const calls: ToolCall[] = [];
      const recording = tapped(servers.shared, (call, pass) => {
        if (!READING_TOOLS.includes(call.tool)) calls.push(call);
        return pass();
      });
      const store = await servers.openNamespace(version, makeFolder(), routes, recording);
      await writeSample(store).finally(() => store.close());
      const lines = calls.map((call) => `${withFolder(JSON.stringify(call), servers.data, FOLDER)}\n`);
      fs.writeFileSync(join(folder, `mcp-${name}.jsonl`), lines.join(''));
    }
  } finally {
    await servers.stop();
  }
}
