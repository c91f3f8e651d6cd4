import { EventEmitter, once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { text as readText } from 'node:stream/consumers';
import type { httpProviders, ModelAccess } from '../../src/extension/modules/chat/backend/events/messages';
import { anthropic } from './model-protocols/anthropic';
import { chat } from './model-protocols/chat';
import { gemini } from './model-protocols/gemini';
import type { Conversation, Json, Protocol, Reply, SeenMessage, Step } from './model-protocols/protocol';
import { responses } from './model-protocols/responses';

export type { SeenMessage, Step };

/** A valid request that the server received. */
export interface SeenRequest extends Conversation {
  protocol: Protocol['name'];
  headers: http.IncomingHttpHeaders;
  body: Json;
  /** Resolves when the reply has ended or the client has hung up. */
  closed: Promise<unknown>;
}

/**
 * In a list, the number of assistant messages in the request picks the step, so a repeated request gets the same one;
 * past the end the model says "Done.". A function also gets the request's index in `requests`.
 */
export type Script = Step[] | ((request: SeenRequest, index: number) => Step | Promise<Step>);

/** A running scripted model. */
export type ModelServer = Awaited<ReturnType<typeof startModelServer>>;

/** The server's list of models. */
interface ModelList {
  /** Without one, a request for the list is left waiting. */
  reply: Step['raw'];
  /** The headers of each request for it. */
  asked: http.IncomingHttpHeaders[];
}

const protocols: [address: RegExp, Protocol][] = [
  [/^\/v1\/chat\/completions$/, chat],
  [/^\/v1\/responses$/, responses],
  [/^\/v1\/messages(\?beta=true)?$/, anthropic],
  [/^\/v1beta\/models\/[^/]+:streamGenerateContent\?alt=sse$/, gemini],
];

/** Starts a scripted model on loopback that speaks Chat Completions, OpenAI Responses, Anthropic Messages and Gemini's API. */
export async function startModelServer(script: Script) {
  const requests: SeenRequest[] = [];
  const models: ModelList = { reply: { body: '{"object":"list","data":[{"id":"scripted"}]}' }, asked: [] };
  const arrivals = new EventEmitter().setMaxListeners(0);

  async function answer(protocol: Protocol, incoming: http.IncomingMessage, response: http.ServerResponse) {
    const closed = new Promise((resolve) => response.once('close', resolve));
    const body = JSON.parse(await readText(incoming));
    const request = { protocol: protocol.name, headers: incoming.headers, body, closed, ...protocol.read(body) };
    checkResults(request.messages);
    const index = requests.push(request) - 1;
    arrivals.emit('request');
    const step = Array.isArray(script)
      ? (script[request.messages.filter(({ role }) => role === 'assistant').length] ?? { text: 'Done.' })
      : await script(request, index);
    await play(step, protocol, replyOf(step, request, index), response);
  }

  const server = http.createServer((incoming, response) => {
    const protocol = protocols.find(([address]) => address.test(incoming.url ?? ''))?.[1];
    if (incoming.method === 'GET' && incoming.url?.split('?')[0] === '/v1/models') {
      const { reply, asked } = models;
      asked.push(incoming.headers);
      if (!reply) return;
      response.writeHead(reply.status ?? 200, { 'content-type': 'application/json', ...reply.headers }).end(reply.body);
    } else if (incoming.method === 'POST' && protocol) {
      answer(protocol, incoming, response).catch((error: Error) => {
        if (response.headersSent) response.destroy();
        else sendJson(response, 400, protocol.errorBody({ status: 400, message: error.message }));
      });
    } else {
      response.writeHead(404, { 'content-type': 'text/plain' }).end('404 page not found');
    }
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}/v1`;

  return {
    url,
    requests,
    models,
    access(provider: (typeof httpProviders)[number] = 'openai-compatible'): ModelAccess {
      return { provider, model: 'scripted', baseUrl: url, apiKey: 'sk-scripted-test-key' };
    },
    /** Waits until `count` requests have come, and gives the last of them. */
    async received(count: number) {
      while (requests.length < count) await once(arrivals, 'request');
      return requests[count - 1]!;
    },
    async close() {
      const closed = new Promise((resolve) => server.close(resolve));
      server.closeAllConnections();
      await closed;
    },
  };
}

function checkResults(messages: SeenMessage[]) {
  let waiting = new Set<string | undefined>();
  for (const message of [...messages, undefined]) {
    if (message?.role === 'tool') {
      if (!waiting.delete(message.callId)) throw new Error(`The result for ${message.callId} answers no open call.`);
      continue;
    }
    if (waiting.size > 0) throw new Error(`No result follows the calls ${[...waiting].join(', ')}.`);
    const calls = message?.calls ?? [];
    waiting = new Set(calls.map(({ id }) => id));
    if (waiting.size < calls.length) throw new Error('Two calls of one message have the same id.');
  }
}

function replyOf(step: Step, request: SeenRequest, index: number): Reply {
  const tokens = (...counted: unknown[]) => Math.ceil(JSON.stringify(counted).length / 4);
  return {
    ...step,
    id: String(index),
    model: request.body.model,
    calls: (step.calls ?? []).map(({ tool, args, id, isCustom }, position) => ({
      id: id ?? `call_${index}_${position}`,
      tool,
      isCustom,
      json: typeof args === 'string' ? args : JSON.stringify(args ?? {}),
    })),
    usage: step.usage ?? {
      inputTokens: tokens(request.body),
      outputTokens: tokens(step.text, step.reasoning, step.calls),
    },
  };
}

async function play(step: Step, protocol: Protocol, reply: Reply, response: http.ServerResponse) {
  if (step.error) return sendJson(response, step.error.status, protocol.errorBody(step.error), step.error.headers);
  response.writeHead(step.raw?.status ?? 200, { 'content-type': 'text/event-stream', ...step.raw?.headers });
  if (step.raw) return void response.end(step.raw.body);

  const { head, tail } = protocol.stream(reply);
  for (const event of head) await new Promise((resolve) => response.write(event, resolve));
  await step.hold;
  if (step.cut) return void response.destroy();
  for (const event of tail) response.write(event);
  response.end();
}

function sendJson(response: http.ServerResponse, status: number, body: object, headers?: Record<string, string>) {
  response.writeHead(status, { 'content-type': 'application/json', ...headers }).end(JSON.stringify(body));
}
