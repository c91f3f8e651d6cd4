/*
 * A company's network, on loopback. Its servers have names under `.test`, which only its proxies know: they take every
 * request to the one port that the test gave them, whatever name it has.
 */
import { generateKeyPairSync } from 'node:crypto';
import { once } from 'node:events';
import http from 'node:http';
import https from 'node:https';
import net from 'node:net';
import path from 'node:path';
import type { Duplex } from 'node:stream';
import tls from 'node:tls';
import forge from 'node-forge';
import { makeFolder } from './folders';

const cleanUps: (() => void)[] = [];

/** Closes every server of this module, and their connections. */
export function closeNetwork() {
  for (const cleanUp of cleanUps.splice(0)) cleanUp();
}

/** The port of a URL. */
export const portOf = (url: string) => Number(new URL(url).port);

/** Listens on loopback until `closeNetwork`, and gives the port. */
export async function listen(server: net.Server) {
  server.on('connection', (socket) => cleanUps.push(() => socket.destroy()));
  cleanUps.push(() => server.close());
  await once(server.listen(0, '127.0.0.1'), 'listening');
  return (server.address() as net.AddressInfo).port;
}

function splice(client: Duplex, port: number) {
  const server = net.connect(port, '127.0.0.1');
  for (const end of [client, server]) {
    end.on('error', () => undefined).on('close', () => (client.end(), server.end()));
  }
  client.pipe(server).pipe(client);
}

/** A certificate authority that nothing trusts until it is given `file`. */
export class Authority {
  readonly file: string;
  private readonly keys = newKeys();
  private readonly serverKeys = newKeys();
  private serial = 1;

  constructor() {
    const pem = this.sign('Test authority', this.keys.publicKey, [{ name: 'basicConstraints', cA: true }], 1);
    this.file = path.join(makeFolder({ 'authority.pem': pem }), 'authority.pem');
  }

  /** A server's key and certificate, good for `days` from now. */
  issue(name: string, days = 1) {
    const altNames = [net.isIP(name) ? { type: 7, ip: name } : { type: 2, value: name }];
    const { publicKey, privateKey } = this.serverKeys;
    return { key: privateKey, cert: this.sign(name, publicKey, [{ name: 'subjectAltName', altNames }], days) };
  }

  private sign(name: string, publicKey: string, extensions: object[], days: number) {
    const inDays = (count: number) => new Date(Date.now() + count * 86_400_000);
    const certificate = forge.pki.createCertificate();
    certificate.publicKey = forge.pki.publicKeyFromPem(publicKey);
    certificate.serialNumber = `01${String(this.serial++).padStart(4, '0')}`;
    Object.assign(certificate.validity, { notBefore: inDays(-7), notAfter: inDays(days) });
    certificate.setSubject([{ name: 'commonName', value: name }]);
    certificate.setIssuer([{ name: 'commonName', value: 'Test authority' }]);
    certificate.setExtensions(extensions);
    certificate.sign(forge.pki.privateKeyFromPem(this.keys.privateKey), forge.md.sha256.create());
    return forge.pki.certificateToPem(certificate);
  }
}

function newKeys() {
  return generateKeyPairSync('rsa', {
    modulusLength: 2048,
    publicKeyEncoding: { type: 'spki', format: 'pem' },
    privateKeyEncoding: { type: 'pkcs1', format: 'pem' },
  });
}

/** Puts TLS in front of the plain server at `port`, and gives the new port. */
export function startTls(port: number, identity: tls.TlsOptions) {
  return listen(tls.createServer(identity, (client) => splice(client, port)));
}

/** How a proxy behaves. A test may change it at any time. */
export interface ProxyRules {
  /** The Proxy-Authorization that it demands. */
  authorization?: string;
  /** The status with which it turns everything away. */
  refusal?: number;
}

/** An HTTP proxy to `port`. Like Squid by default, it opens tunnels only to port 443. With `identity`, it speaks TLS. */
export async function startProxy(port: number, rules: ProxyRules = {}, identity?: tls.TlsOptions) {
  /** The method and target of each request. */
  const asked: string[] = [];
  function refusalOf({ method, url = '', headers }: http.IncomingMessage) {
    asked.push(`${method} ${url}`);
    if (rules.authorization !== headers['proxy-authorization']) return 407;
    return method === 'CONNECT' && !url.endsWith(':443') ? 403 : rules.refusal;
  }

  const server = identity ? https.createServer(identity) : http.createServer();
  server.on('request', (request: http.IncomingMessage, response: http.ServerResponse) => {
    const refusal = refusalOf(request);
    if (refusal) return void response.writeHead(refusal, { 'content-type': 'text/html' }).end('<h1>No</h1>');
    const { pathname, search } = new URL(request.url!);
    const headers = { ...request.headers };
    delete headers['proxy-authorization'];
    const options = { host: '127.0.0.1', port, path: pathname + search, method: request.method, headers, agent: false };
    const onward = http.request(options, (reply) => reply.pipe(response.writeHead(reply.statusCode!, reply.headers)));
    request.pipe(onward.on('error', () => response.destroy()));
  });
  server.on('connect', (request: http.IncomingMessage, client: Duplex) => {
    const refusal = refusalOf(request);
    if (refusal) return void client.on('error', () => undefined).end(`HTTP/1.1 ${refusal} No\r\n\r\n`);
    client.write('HTTP/1.1 200 Connected\r\n\r\n');
    splice(client, port);
  });
  const host = `${identity ? 'localhost' : '127.0.0.1'}:${await listen(server)}`;
  return { host, url: `${identity ? 'https' : 'http'}://${host}`, asked, rules };
}

/** A SOCKS 5 proxy to `port`, which demands `credentials`, as `user:password`. */
export async function startSocksProxy(port: number, credentials: string) {
  /** The name in each request. */
  const asked: string[] = [];
  async function serve(client: net.Socket) {
    const next = async () => ((await once(client, 'data')) as [Buffer])[0];
    const textAt = (bytes: Buffer, at: number) => bytes.toString('utf8', at + 1, at + 1 + bytes[at]!);
    await next();
    client.write(Buffer.of(5, 2));
    const login = await next();
    if (`${textAt(login, 1)}:${textAt(login, 2 + login[1]!)}` !== credentials) return void client.end(Buffer.of(1, 1));
    client.write(Buffer.of(1, 0));
    asked.push(textAt(await next(), 4));
    client.write(Buffer.of(5, 0, 0, 1, 0, 0, 0, 0, 0, 0));
    splice(client, port);
  }
  const server = net.createServer((client) => void serve(client).catch(() => client.destroy()));
  return { host: `127.0.0.1:${await listen(server)}`, asked };
}
