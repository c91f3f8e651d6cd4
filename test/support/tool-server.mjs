/*
 * An MCP server that misbehaves on request. It speaks over stdio; or, with `--http`, on a loopback port that it prints.
 * TOOLS holds more tools as JSON, which answer with their name and arguments. LOG is a file that gets a line for each
 * start and each call, with the process's id.
 */
import fs from 'node:fs';
import http from 'node:http';
import { createInterface } from 'node:readline';
import { json } from 'node:stream/consumers';

const log = (line) => process.env.LOG && fs.appendFileSync(process.env.LOG, `${line} ${process.pid}\n`);
const text = (value) => ({ content: [{ type: 'text', text: String(value) }] });
const never = () => new Promise(() => setInterval(() => undefined, 1000));
let count = 0;

const handlers = {
  count: () => text(++count),
  read: ({ path }) => text(fs.readFileSync(path, 'utf8')),
  write: ({ path, content }) => text(fs.writeFileSync(path, content) ?? 'Written.'),
  env: ({ name }) => text(process.env[name]),
  header: ({ name }, headers) => text(headers[name]),
  answer: ({ result }) => result,
  long: ({ lines }) => text(Array.from({ length: lines }, (_, index) => `row ${index + 1}`).join('\n')),
  hang: () => never(),
  die({ path }) {
    if (path) fs.writeFileSync(path, 'half');
    console.error('Out of memory.');
    process.exit(1);
  },
};

const tools = [...Object.keys(handlers).map((name) => ({ name })), ...JSON.parse(process.env.TOOLS ?? '[]')];

async function resultOf({ method, params }, headers) {
  if (method === 'initialize') {
    if (process.argv.includes('--hang')) await never();
    const { protocolVersion } = params;
    return { protocolVersion, capabilities: { tools: {} }, serverInfo: { name: 'unruly', version: '1' } };
  }
  if (method === 'tools/list') return { tools: tools.map((tool) => ({ inputSchema: { type: 'object' }, ...tool })) };
  if (method !== 'tools/call') throw new Error(`There is no method ${method}.`);
  const { name, arguments: args } = params;
  log(name);
  return handlers[name]?.(args, headers) ?? text(`${name} ${JSON.stringify(args)}`);
}

function replyTo(request, headers) {
  return resultOf(request, headers)
    .then(
      (result) => ({ result }),
      ({ message }) => ({ error: { code: -32603, message } }),
    )
    .then((outcome) => JSON.stringify({ jsonrpc: '2.0', id: request.id, ...outcome }));
}

log('start');
if (process.argv.includes('--http')) {
  const server = http.createServer(async (incoming, response) => {
    if (incoming.method !== 'POST') return void response.writeHead(405).end();
    if (incoming.url === '/locked') return void response.writeHead(401).end();
    const request = await json(incoming);
    if (request.id === undefined) return void response.writeHead(202).end();
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    await new Promise((resolve) => response.write(': working\n\n', resolve));
    response.end(`data: ${await replyTo(request, incoming.headers)}\n\n`);
  });
  server.listen(0, '127.0.0.1', () => console.log(server.address().port));
} else {
  console.log('A banner, which is not JSON.');
  createInterface({ input: process.stdin }).on('line', async (line) => {
    const request = JSON.parse(line);
    if (request.id !== undefined) console.log(await replyTo(request));
  });
}
