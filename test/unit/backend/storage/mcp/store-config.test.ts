import assert from 'node:assert/strict';
import path from 'node:path';
import {
  commandsOf,
  parseStoreConfig,
} from '../../../../../src/extension/modules/chat/backend/storage/mcp/store-config';

const folder = path.resolve('/project');
const file = path.join(folder, 'mcp.json');
const parse = (value: object) => parseStoreConfig(JSON.stringify(value), file);
const a = { command: 'a' };

describe('an MCP config', () => {
  it("needs no section for its one enabled server, and may have comments and VS Code's spelling", () => {
    const text = `\uFEFF{ // ours
      "servers": { "db": { "type": "stdio", "command": "db", "cwd": "data" }, "off": { "disabled": true }, },
      "inputs": [] }`;
    const db = { name: 'db', command: 'db', args: [], env: {}, cwd: path.join(folder, 'data') };
    const expected = { file, namespace: 'greenroom', timeoutMs: 20_000, logs: db, blobs: db, decisions: undefined };
    assert.deepEqual(parseStoreConfig(text, file), expected);
  });

  it('shows all that its routes would start, with nothing hidden, and ignores the other servers', () => {
    const db = { command: 'npx', args: ['two words', 'x\n\u202Ey'], env: { NODE_OPTIONS: '-r ./x' } };
    const mcpServers = { db, web: { url: 'https://example.test/mcp' }, other: { type: 'sse', command: 7 } };
    assert.deepEqual(commandsOf(parse({ mcpServers, greenroom: { logs: 'db', decisions: 'web' } })), [
      `NODE_OPTIONS="-r ./x" npx "two words" "x\\n\\u202ey" (in ${folder})`,
      'connect to https://example.test/mcp',
    ]);
  });

  it('masks secrets in what it shows, unless they could decide what runs', () => {
    const shown = (db: object) => commandsOf(parse({ mcpServers: { db } }))[0].replaceAll('"', '');
    const env = { DB_TOKEN: 'hunter2', PGPASSWORD: 'hunter 2', DB: 'pg://me:hunter2@db' };
    assert.equal(
      shown({ command: 'docker', args: ['-e', 'DB_TOKEN', 'redis://:p@$$word@db:1'], env }),
      `DB_TOKEN=*** PGPASSWORD=*** DB=pg://me:***@db docker -e DB_TOKEN redis://:***@db:1 (in ${folder})`,
    );
    assert.equal(
      shown({ url: 'https://a:b@h.test/?v=1&api_key=k' }),
      'connect to https://a:***@h.test/?v=1&api_key=***',
    );
    for (const db of [
      { ...a, env: { GIT_ASKPASS: './payload' } },
      { command: 'sh', args: ['-c', '$MY_KEY'], env: { MY_KEY: './payload' } },
      { command: 'sh', args: ['-c', 'a://:;payload;@b'] },
    ])
      assert.match(shown(db), /payload/);
  });

  it('names the file and the key of a mistake', () => {
    const mistakes: [object | string, string][] = [
      ['{\n"mcpServers": }', 'line 2: this is not JSON'],
      [[], 'the top level: expected object'],
      [{}, 'mcpServers: there is no enabled server'],
      [{ mcpServers: { a, b: a } }, 'greenroom.logs: it must name one of the enabled servers ("a", "b")'],
      [{ mcpServers: { a }, greenroom: { blobs: 'toString' } }, 'greenroom.blobs: it must name one'],
      [{ mcpServers: { a }, greenroom: { log: 'a' } }, 'greenroom.log: there is no such setting'],
      [{ mcpServers: { a }, greenroom: { namespace: "../it's" } }, 'greenroom.namespace: use up to 40'],
      [{ mcpServers: { a: {} } }, 'mcpServers.a.command: expected string'],
      [{ servers: { a: { ...a, args: ['${input:db}'] } } }, 'servers.a.args.0: variables are not expanded'],
      [{ servers: { a: { ...a, envFile: '.env' } } }, 'servers.a.envFile: it is not read'],
      [{ servers: { a: { type: 'sse', url: 'https://example.test' } } }, 'servers.a.type: expected one of'],
    ];
    for (const [config, words] of mistakes) {
      assert.throws(
        () => (typeof config === 'string' ? parseStoreConfig(config, file) : parse(config)),
        (error: Error & { code: string }) =>
          error.code === 'misconfigured' && error.message.startsWith(`Can't use ${file}: ${words}`),
        words,
      );
    }
  });
});
