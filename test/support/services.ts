/* Real servers for tests, each on a free loopback port and in a temporary folder of its own. */
import { execFile, spawn, type SpawnOptions } from 'node:child_process';
import { randomBytes } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import net from 'node:net';
import os from 'node:os';
import path from 'node:path';
import { promisify } from 'node:util';
import {
  findLlama,
  findMongodb,
  findPostgres,
  findRedis,
  llamaAdvice,
  serviceAdvice,
} from '../../scripts/services/find-services.mjs';

/** A running server. It also ends when this process does, however that ends. */
export interface Service {
  readonly url: string;
  readonly port: number;
  /** Ends the server without a clean shutdown, and keeps its files. */
  crash(): Promise<void>;
  /** Starts it again after `crash`, on the same port. */
  restart(): Promise<void>;
  /** Ends the server and removes its files. */
  stop(): Promise<void>;
}

interface Launch {
  readonly command: (port: number) => string[];
  readonly options?: SpawnOptions;
  /** What it prints once it listens. */
  readonly ready: RegExp;
  /** The signal that ends it, and its children, at once. */
  readonly signal: 'QUIT' | 'KILL';
}

const NOBODY = { uid: 65534, gid: 65534 };
const folders = new Set<string>();
process.once('exit', () => folders.forEach(remove));

/** Starts Redis, which appends every write to its log before it answers. `args` come last, and so overrule. */
export async function startRedis(args: string[] = []): Promise<Service> {
  const bin = await findRedis();
  if (!bin) throw new Error(`These tests need Redis. ${serviceAdvice('redis-server')}`);
  const folder = folderFor('redis');
  const settings = ['--bind', '127.0.0.1', '--dir', folder, '--appendonly', 'yes', '--appendfsync', 'always', ...args];
  return serve(folder, (port) => `redis://127.0.0.1:${port}`, {
    command: (port) => [path.join(bin, 'redis-server'), '--port', `${port}`, ...settings],
    ready: /Ready to accept connections/,
    signal: 'KILL',
  });
}

/** Starts PostgreSQL. Its `url` has a superuser's password. `settings` are of the form `name=value`. */
export async function startPostgres(settings: string[] = []): Promise<Service> {
  const bin = await findPostgres();
  if (!bin) throw new Error(`These tests need PostgreSQL. ${serviceAdvice('postgresql')}`);
  const folder = folderFor('postgres');
  const [data, passwordFile] = [path.join(folder, 'data'), path.join(folder, 'password')];
  const password = randomBytes(12).toString('hex');
  fs.writeFileSync(passwordFile, password);
  // PostgreSQL refuses to run as root.
  const isRoot = process.getuid?.() === 0;
  if (isRoot) fs.chownSync(folder, NOBODY.uid, NOBODY.gid);
  const options = { ...(isRoot && NOBODY), cwd: folder, env: { PATH: process.env.PATH, LC_ALL: 'C', TZ: 'GMT' } };
  const access = ['--username=greenroom', `--pwfile=${passwordFile}`, '--auth=scram-sha-256'];
  await promisify(execFile)(path.join(bin, 'initdb'), [...access, '--encoding=UTF8', '--no-sync', data], options);
  const all = ['listen_addresses=127.0.0.1', 'unix_socket_directories=', 'shared_buffers=16MB', ...settings];
  return serve(folder, (port) => `postgres://greenroom:${password}@127.0.0.1:${port}/postgres`, {
    command: (port) => [path.join(bin, 'postgres'), '-D', data, '-p', `${port}`, ...all.flatMap((one) => ['-c', one])],
    options,
    ready: /ready to accept connections/,
    signal: 'QUIT',
  });
}

/** Starts llama.cpp's server with the model in the file `model`, which a restart reads again. `args` overrule. */
export async function startLlama(model: string, args: string[] = []): Promise<Service> {
  const bin = await findLlama();
  if (!bin) throw new Error(`These tests need llama.cpp. ${llamaAdvice}`);
  const folder = folderFor('llama');
  const settings = ['--model', model, '--host', '127.0.0.1', '--offline', '--threads', '1', '--parallel', '1', ...args];
  return serve(folder, (port) => `http://127.0.0.1:${port}/v1`, {
    command: (port) => [path.join(bin, 'llama-server'), '--port', `${port}`, ...settings],
    options: { cwd: folder, env: { PATH: process.env.PATH, HOME: folder } },
    ready: /server is listening/,
    signal: 'KILL',
  });
}

/** Starts MongoDB. Its `url` has no path. `args` are further options. */
export async function startMongodb(args: string[] = []): Promise<Service> {
  const bin = await findMongodb();
  if (!bin) throw new Error('These tests need MongoDB. Install it, or micromamba, which then fetches it.');
  const folder = folderFor('mongodb');
  const settings = ['--bind_ip', '127.0.0.1', '--nounixsocket', '--dbpath', folder, '--wiredTigerCacheSizeGB', '0.25'];
  return serve(folder, (port) => `mongodb://127.0.0.1:${port}`, {
    command: (port) => [path.join(bin, 'mongod'), '--port', `${port}`, '--quiet', ...settings, ...args],
    ready: /Waiting for connections/,
    signal: 'KILL',
  });
}

/** Starts a program that serves HTTP on the port that it is given, and prints `ready` once it does. */
export function startHttpServer(
  programAt: (port: number) => { command: string; args: string[]; env: Record<string, string> },
  ready: RegExp,
): Promise<Service> {
  const folder = folderFor('http');
  return serve(folder, (port) => `http://127.0.0.1:${port}`, {
    command(port) {
      const { command, args, env } = programAt(port);
      return ['env', '-i', ...Object.entries(env).map(([name, value]) => `${name}=${value}`), command, ...args];
    },
    options: { cwd: folder },
    ready,
    signal: 'KILL',
  });
}

function folderFor(server: string): string {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), `greenroom-${server}-`));
  folders.add(folder);
  return folder;
}

function remove(folder: string) {
  fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  folders.delete(folder);
}

async function serve(folder: string, urlAt: (port: number) => string, how: Launch): Promise<Service> {
  const port = await freePort();
  let end = await launch(how, port);
  return {
    url: urlAt(port),
    port,
    crash: () => end(),
    restart: async () => void (end = await launch(how, port)),
    async stop() {
      await end();
      remove(folder);
    },
  };
}

/** Resolves, once the server itself says that it listens, to a function that ends it. */
async function launch({ command, options, ready, signal }: Launch, port: number): Promise<() => Promise<void>> {
  // The server is signalled when its input closes, which happens even if this process is killed.
  const tied = `exec 3<&0; (read -r _ <&3; kill -${signal} $$) >/dev/null 2>&1 & exec "$@"`;
  const server = spawn('sh', ['-c', tied, 'sh', ...command(port)], { ...options, stdio: 'pipe' });
  const closed = once(server, 'close');
  let output = '';
  await new Promise<void>((resolve, reject) => {
    for (const stream of [server.stdout, server.stderr]) {
      stream.on('data', (chunk) => ready.test((output += chunk)) && resolve());
    }
    closed.then(() => reject(new Error(`${command(port)[0]} ended before it was ready:\n${output}`)), reject);
  });
  return async () => {
    server.stdin.destroy();
    await closed;
  };
}

async function freePort(): Promise<number> {
  const server = net.createServer().listen(0, '127.0.0.1');
  await once(server, 'listening');
  const { port } = server.address() as net.AddressInfo;
  await once(server.close(), 'close');
  return port;
}
