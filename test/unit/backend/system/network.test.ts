import assert from 'node:assert/strict';
import http from 'node:http';
import net from 'node:net';
import { json } from 'node:stream/consumers';
import {
  followNetworkSettings,
  withModelsInWorker,
  type NetworkSettings,
} from '../../../../src/extension/modules/chat/backend';
import { createModel } from '../../../../src/extension/modules/chat/backend/agents/providers/create-model';
import { listModels } from '../../../../src/extension/modules/chat/backend/agents/providers/model-facts';
import { httpProviders } from '../../../../src/extension/modules/chat/backend/events/messages';
import { connectToMcpServer } from '../../../../src/extension/modules/chat/backend/system/mcp-client';
import { startModelServer, type ModelServer } from '../../../support/model-server';
import {
  Authority,
  closeNetwork,
  listen,
  portOf,
  startProxy,
  startSocksProxy,
  startTls,
} from '../../../support/network';
import { ask, failureOf, quickRetries } from '../agents/providers/asking';

describe('the network', () => {
  const secure = 'https://models.test/v1';
  const plain = 'http://models.test:8000/v1';
  const basic = (credentials: string) => `Basic ${Buffer.from(credentials).toString('base64')}`;
  const original = process.env;
  let authority: Authority;
  let server: ModelServer;
  /** The server behind TLS, as `models.test`. */
  let securePort: number;

  const follow = (settings: NetworkSettings) => followNetworkSettings(() => Promise.resolve(settings));
  const modelAt = (baseUrl: string, provider?: (typeof httpProviders)[number]) =>
    createModel({ ...server.access(provider), baseUrl }, undefined, quickRetries);
  const answerOf = async (baseUrl: string) => (await ask(modelAt(baseUrl))).text;
  const messageOf = async (baseUrl: string) => (await failureOf(ask(modelAt(baseUrl)))).message;

  before(() => (authority = new Authority()));
  beforeEach(async () => {
    const others = Object.entries(original).filter(([name]) => !/_proxy$|^SSL_CERT_FILE$/i.test(name));
    process.env = { ...Object.fromEntries(others), NODE_EXTRA_CA_CERTS: authority.file };
    server = await startModelServer([]);
    securePort = await startTls(portOf(server.url), authority.issue('models.test'));
  });
  afterEach(async () => {
    process.env = original;
    follow({});
    closeNetwork();
    await server.close();
  });

  describe('through a proxy', () => {
    it('reaches a model of every protocol by a tunnel, and shows the server no password', async () => {
      const proxy = await startProxy(securePort, { authorization: basic('me:p@ss/word') });
      process.env.HTTPS_PROXY = `http://me:p%40ss%2Fword@${proxy.host}`;

      for (const provider of httpProviders) assert.equal((await ask(modelAt(secure, provider))).text, 'Done.');

      assert.deepEqual(new Set(proxy.asked), new Set(['CONNECT models.test:443']));
      assert.ok(server.requests.every(({ headers }) => !('proxy-authorization' in headers)));
    });

    it('hands plain HTTP over without a tunnel, and takes an address without a scheme', async () => {
      const proxy = await startProxy(portOf(server.url));
      process.env.http_proxy = proxy.host;

      assert.equal(await answerOf(plain), 'Done.');
      assert.deepEqual(proxy.asked, [`POST ${plain}/chat/completions`]);
      assert.equal(server.requests[0]?.headers.host, 'models.test:8000');
    });

    it('uses a proxy that itself speaks TLS', async () => {
      process.env.HTTPS_PROXY = (await startProxy(securePort, {}, authority.issue('localhost'))).url;

      assert.equal(await answerOf(secure), 'Done.');
    });

    it('uses a SOCKS proxy, which resolves the name', async () => {
      const proxy = await startSocksProxy(securePort, 'me:p@ss%');
      process.env.ALL_PROXY = `socks5h://me:p%40ss%25@${proxy.host}`;
      assert.equal(await answerOf(secure), 'Done.');
      assert.deepEqual(proxy.asked, ['models.test']);

      process.env.ALL_PROXY = `socks5://me:hunter2@${proxy.host}`;
      assert.match(await messageOf(secure), /wants a user name and password, or refused those given/);
    });

    it('goes straight to a server on this machine', async () => {
      const proxy = await startProxy(securePort, { refusal: 403 });
      process.env.HTTP_PROXY = proxy.url;

      assert.equal(await answerOf(server.url), 'Done.');
      assert.deepEqual(proxy.asked, []);
    });

    it('reaches an MCP server', async () => {
      const results: Record<string, object> = {
        initialize: {
          protocolVersion: '2025-06-18',
          capabilities: { tools: {} },
          serverInfo: { name: 't', version: '1' },
        },
        'tools/list': { tools: [{ name: 'ping', inputSchema: { type: 'object' } }] },
      };
      const mcp = http.createServer(async (request, response) => {
        if (request.method !== 'POST') return void response.writeHead(405).end();
        const { id, method } = (await json(request)) as { id?: number; method: string };
        if (id === undefined) return void response.writeHead(202).end();
        response.setHeader('content-type', 'application/json');
        response.end(JSON.stringify({ jsonrpc: '2.0', id, result: results[method] }));
      });
      const proxy = await startProxy(await startTls(await listen(mcp), authority.issue('tools.test')));
      const config = { url: 'https://tools.test/mcp', headers: {} };

      process.env.HTTPS_PROXY = proxy.url;
      const connection = await connectToMcpServer(config);
      await connection.close();
      assert.equal(connection.tools[0]?.name, 'ping');

      process.env.HTTPS_PROXY = `http://me:hunter2@${proxy.host}`;
      await assert.rejects(connectToMcpServer(config), /^Error: The proxy http:\/\/127.0.0.1:\d+ .* wants a user name/);
    });
  });

  describe("by the host's settings", () => {
    it('prefers their proxy to the variables, and sends their authorization', async () => {
      const [own, other] = [await startProxy(securePort, { authorization: 'Bearer t' }), await startProxy(securePort)];
      process.env.HTTPS_PROXY = other.url;
      follow({ proxy: own.url, proxyAuthorization: 'Bearer t' });

      assert.equal(await answerOf(secure), 'Done.');
      assert.deepEqual([own.asked.length, other.asked.length], [1, 0]);
    });

    it('follows them in a worker, and follows a change at once', async () => {
      const [first, second] = [await startProxy(portOf(server.url)), await startProxy(portOf(server.url))];
      const access = { provider: 'openai-compatible', baseUrl: plain } as const;

      await withModelsInWorker(async (models) => {
        for (const { url } of [first, second]) {
          follow({ proxy: url });
          await models.list(access);
        }
      }, new AbortController().signal);

      assert.deepEqual([first.asked, second.asked], [[`GET ${plain}/models`], [`GET ${plain}/models`]]);
    });

    it('accepts any certificate when they say so, but only through the proxy', async () => {
      delete process.env.NODE_EXTRA_CA_CERTS;
      follow({ proxy: (await startProxy(securePort)).url, checksProxyCertificates: false });

      assert.equal(await answerOf(secure), 'Done.');
      assert.match(await messageOf(`https://127.0.0.1:${securePort}/v1`), /not trusted/);
    });
  });

  describe('when a proxy fails', () => {
    it('says which one and what to do, without its password, and does not ask it again', async () => {
      const proxy = await startProxy(securePort, { authorization: basic('me:right') });
      process.env.HTTP_PROXY = `http://me:hunter2@${proxy.host}`;

      for (const url of [secure, plain]) {
        const message = await messageOf(url);
        assert.ok(
          message.startsWith(`The proxy ${proxy.url} (from HTTP_PROXY) wants a user name and password`),
          message,
        );
        assert.doesNotMatch(message, /hunter2/);
      }
      assert.equal(proxy.asked.length, 2);
    });

    it('tells a refusal from a server that the proxy cannot reach', async () => {
      const proxy = await startProxy(securePort, { refusal: 403 });
      process.env.HTTPS_PROXY = proxy.url;
      assert.match(
        await messageOf(secure),
        /refused to connect to models.test \(HTTP 403\).*add models.test to NO_PROXY/,
      );

      proxy.rules.refusal = 503;
      assert.match(await messageOf(secure), /could not reach models.test \(HTTP 503\)/);
      assert.equal(proxy.asked.length, 1 + 3);
    });

    it("tells its error page from the server's own error, where there is no tunnel", async () => {
      const proxy = await startProxy(portOf(server.url), { refusal: 503 });
      process.env.HTTP_PROXY = proxy.url;
      assert.match(await messageOf(plain), /^The proxy .* could not reach models.test:8000 .* NO_PROXY/);

      proxy.rules.refusal = undefined;
      server.models.reply = { status: 503, body: '{"error":"Loading model"}' };
      const { message } = await failureOf(listModels({ provider: 'openai-compatible', baseUrl: plain }));
      assert.match(message, /Loading model/);
    });

    it('gives up on one that hangs up on every connection', async () => {
      const port = await listen(net.createServer((socket) => socket.once('data', () => socket.destroy())));
      process.env.HTTPS_PROXY = `http://me:hunter2@127.0.0.1:${port}`;

      const message = await messageOf(secure);
      assert.match(message, /gave no connection to models.test .* Check that the proxy is running/);
      assert.doesNotMatch(message, /hunter2/);
    });

    it('rides out its failure once the model has answered', async () => {
      const proxy = await startProxy(portOf(server.url));
      process.env.HTTP_PROXY = proxy.url;
      const model = modelAt(plain);
      await ask(model);
      const broken = await listen(net.createServer((socket) => socket.destroy()));
      process.env.HTTP_PROXY = `127.0.0.1:${broken}`;

      const onRetry = async ({ attempt }: { attempt: number }) => void (attempt === 4 && follow({ proxy: proxy.url }));
      assert.equal((await ask(model, undefined, { onRetry })).text, 'Done.');
    });

    it('refuses an address that it cannot use, and repeats no part of it', async () => {
      for (const address of [
        'socks4://me:hunter2@127.0.0.1',
        'http://me:hunter2/x@127.0.0.1',
        'me:2024#hunter2@127.0.0.1',
      ]) {
        process.env.HTTPS_PROXY = address;
        const message = await messageOf(secure);
        assert.match(message, /^The proxy in HTTPS_PROXY is not an http:/);
        assert.doesNotMatch(message, /hunter2|2024/);
      }
    });

    it('says so in place of a list of models', async () => {
      process.env.HTTPS_PROXY = (await startProxy(securePort, { refusal: 403 })).url;

      const { message } = await failureOf(listModels({ provider: 'openai-compatible', baseUrl: secure }));
      assert.match(message, /refused to connect.*NO_PROXY/);
    });
  });

  describe('certificates', () => {
    const serveAs = async (name: string, days?: number) =>
      `https://127.0.0.1:${await startTls(portOf(server.url), authority.issue(name, days))}/v1`;

    it('trusts the authorities in NODE_EXTRA_CA_CERTS or SSL_CERT_FILE, and sends nothing without them', async () => {
      const url = await serveAs('127.0.0.1');
      delete process.env.NODE_EXTRA_CA_CERTS;
      assert.match(await messageOf(url), /authority that is not trusted here .* NODE_EXTRA_CA_CERTS/);
      assert.equal(server.requests.length, 0);

      for (const name of ['NODE_EXTRA_CA_CERTS', 'SSL_CERT_FILE']) {
        process.env[name] = authority.file;
        assert.equal(await answerOf(url), 'Done.');
        process.env[name] = '';
      }
    });

    it('names a variable whose file is missing', async () => {
      process.env.NODE_EXTRA_CA_CERTS = `${authority.file}.missing`;

      assert.match(await messageOf(await serveAs('127.0.0.1')), /NODE_EXTRA_CA_CERTS names no readable file/);
    });

    it('says that a certificate is out of date or for another name, or that the server has none', async () => {
      assert.match(await messageOf(await serveAs('127.0.0.1', -1)), /is out of date .* clock/);
      assert.match(await messageOf(await serveAs('other.test')), /is for another name/);
      assert.match(await messageOf(server.url.replace('http:', 'https:')), /does not speak TLS. .* http:\/\//);
    });

    it("checks the server's through a proxy too", async () => {
      process.env.HTTPS_PROXY = (await startProxy(securePort)).url;
      assert.match(await messageOf('https://other.test/v1'), /^The certificate of other.test is for another name/);

      delete process.env.NODE_EXTRA_CA_CERTS;
      assert.match(
        await messageOf(secure),
        /^The certificate of models.test comes from an authority that is not trusted/,
      );
    });
  });
});
