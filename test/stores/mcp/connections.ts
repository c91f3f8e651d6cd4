import assert from 'node:assert/strict';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import path from 'node:path';
import { json } from 'node:stream/consumers';
import type { JSONRPCMessage } from '@modelcontextprotocol/client';
import { StdioClientTransport } from '@modelcontextprotocol/client/stdio';
import { connectToMcpServer } from '../../../src/extension/modules/chat/backend/system/mcp-client';
import { makeFolder } from '../../support/folders';
import { append } from '../../unit/backend/storage/appends';
import { until } from '../../unit/backend/system/lock/processes';
import { servers, tapped } from './servers';
import { isAlive } from '../../support/processes';

const redis = { logs: 'redis' } as const;

export function connectionTests() {
  let folder: string;
  beforeEach(() => void (folder = makeFolder()));

  it('reports a server that is killed or hangs in mid-commit, stores nothing of it, and starts it again', async () => {
    const pidFile = path.join(folder, 'pid');
    const pid = () => Number(fs.readFileSync(pidFile, 'utf8'));
    const { command, args } = servers.entries.redis;
    const entry = { command: 'sh', args: ['-c', 'echo $$ > "$0"; exec "$@"', pidFile, command, ...args] };
    let signal: NodeJS.Signals | undefined;
    const signalling = tapped(connectToMcpServer, ({ tool, args }, pass) => {
      if (!signal || tool !== 'set' || !String(args.key).includes('pointer')) return pass();
      process.kill(pid(), signal);
      return signal === 'SIGSTOP' ? pass(args, 50) : pass();
    });
    const store = await servers.open(folder, redis, signalling, { redis: entry });
    await store.append(append('a', 0));

    for (const [given, message] of [
      ['SIGKILL', /^The MCP server "redis" of .*mcp\.json failed: it stopped.* then try again\.$/],
      ['SIGSTOP', /failed: it did not answer within 0\.05 s/],
    ] as const) {
      const failed = pid();
      signal = given;
      const calls = [store.append(append('a', 1)), store.append(append('queued', 0))];
      await Promise.all(calls.map((call) => assert.rejects(call, { code: 'io', message })));
      signal = undefined;
      await until(() => !isAlive(failed));
      assert.deepEqual([(await store.read('a')).length, await store.head('queued')], [1, undefined]);
    }
    await store.append(append('a', 1));
    await store.close();
    await until(() => !isAlive(pid()));
  });

  it('ends a hung server that a launcher started, and lets go of pipes that a stray process holds', async () => {
    const { command, args } = servers.entries.redis;
    const stray = '(env -i sleep 600 & echo $! > stray)';
    const launcher = `${stray}; sh -c 'echo $$ > server; exec "$@"' sh "$@"; exit`;
    const entry = { command: 'sh', args: ['-c', launcher, 'sh', command, ...args], cwd: folder };
    const pid = (name: string) => Number(fs.readFileSync(path.join(folder, name), 'utf8'));
    const connection = await connectToMcpServer(servers.config(folder, redis, { redis: entry }).logs);
    try {
      process.kill(pid('server'), 'SIGSTOP');
      await connection.close();
      // A connection counts as open for as long as its pipes are.
      await until(() => !isAlive(pid('server')) && !connection.isOpen());
    } finally {
      process.kill(pid('stray'));
    }
  });

  it("says what a server printed as it failed, without secrets, and gives it none of Greenroom's keys", async () => {
    const script = 'printf "\\033[2Jno redis://me:pw@db key=$OPENAI_API_KEY token=$DB_TOKEN in $(pwd)" >&2';
    const entry = { command: 'sh', args: ['-c', script], env: { DB_TOKEN: 'hunter2' }, cwd: folder };
    const before = process.env;
    process.env = { ...before, OPENAI_API_KEY: 'sk-test' };
    const error = await servers.open(folder, redis, connectToMcpServer, { redis: entry }).catch((thrown) => thrown);
    process.env = before;
    assert.equal(error.code, 'io');
    assert.ok(
      error.message.includes(`(it printed: \\u001b[2Jno redis://***@db key= token=*** in ${folder})`),
      error.message,
    );
  });

  it('names a program that does not exist', async () => {
    const opening = servers.open(folder, redis, connectToMcpServer, {
      redis: { command: path.join(folder, 'missing') },
    });
    await assert.rejects(opening, { code: 'io', message: /"redis".*missing ENOENT/ });
  });

  it('starts only the servers that a route names, and refuses one that cannot do its part', async () => {
    const started: string[] = [];
    await servers.open(
      folder,
      { ...redis, blobs: 'sqlite' },
      (each) => (started.push(each.name), servers.shared(each)),
    );
    assert.deepEqual(started, ['redis', 'sqlite']);

    const message = /mcp\.json: greenroom\.decisions: it must name the memory server/;
    await assert.rejects(servers.open(folder, { ...redis, decisions: 'sqlite' }), { code: 'misconfigured', message });
    const other = servers.open(folder, redis, async (each) => ({ ...(await servers.shared(each)), tools: [] }));
    await assert.rejects(other, { code: 'misconfigured', message: /"redis" .* lacks the tools/ });
  });

  it('reaches a server over HTTP, with its headers', async () => {
    const behind = new StdioClientTransport({ ...servers.entries.filesystem, stderr: 'ignore' });
    await behind.start();
    const headers = new Set<string | undefined>();
    const gateway = http.createServer(async (request, response) => {
      if (request.method !== 'POST') return void response.writeHead(405).end();
      headers.add(request.headers.authorization);
      const message = (await json(request)) as JSONRPCMessage;
      if (!('id' in message)) response.writeHead(202).end();
      else
        behind.onmessage = (answer) =>
          response.setHeader('content-type', 'application/json').end(JSON.stringify(answer));
      await behind.send(message);
    });
    try {
      await once(gateway.listen(0, '127.0.0.1'), 'listening');
      const url = `http://127.0.0.1:${(gateway.address() as AddressInfo).port}/mcp`;
      const store = await servers.open(folder, {}, connectToMcpServer, {
        web: { url, headers: { authorization: 'Bearer t' } },
      });
      await store.append(append('a', 0));
      await store.close();
    } finally {
      gateway.close().closeAllConnections();
      await behind.close();
    }
    assert.deepEqual([...headers], ['Bearer t']);
    assert.equal((await (await servers.open(folder, { logs: 'filesystem' })).read('a')).length, 1);
  });
}
