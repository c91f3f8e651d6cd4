import assert from 'node:assert/strict';
import { createModel } from '../../../../../src/extension/modules/chat/backend/agents/providers/create-model';
import type {
  Model,
  ModelResponse,
  RequestControl,
} from '../../../../../src/extension/modules/chat/backend/agents/providers/model';
import type { RetryTimings } from '../../../../../src/extension/modules/chat/backend/agents/providers/retrying-model';
import {
  responsePartSchema,
  type httpProviders,
  type Message,
} from '../../../../../src/extension/modules/chat/backend/events/messages';
import { GreenroomError } from '../../../../../src/shared/errors';
import { startModelServer, type ModelServer, type Script } from '../../../../support/model-server';

export const hello: Message = { role: 'user', text: 'Hello' };
export const quickRetries = { attempts: 5, firstDelayMs: 1, maxDelayMs: 4 };
export const tools = [{ name: 'read_file', description: 'Reads a file.', inputSchema: { type: 'object' } }];
export const readA = { tool: 'read_file', args: { path: 'a.ts' } };

/** Gives a function that starts a scripted server, which is closed after the test, and a model that asks it. */
export function useServers() {
  const servers: ModelServer[] = [];
  afterEach(() => Promise.all(servers.splice(0).map((server) => server.close())));
  return async (provider: (typeof httpProviders)[number], script: Script, timings?: Partial<RetryTimings>) => {
    const server = await startModelServer(script);
    servers.push(server);
    return { server, model: createModel(server.access(provider), undefined, { ...quickRetries, ...timings }) };
  };
}

/** Asks, and records what the caller is told on the way. */
export async function ask(model: Model, messages: Message[] = [hello], control: Partial<RequestControl> = {}) {
  const deltas: [string, string][] = [];
  const retries: Parameters<RequestControl['onRetry']>[0][] = [];
  const response = await model.ask(
    { system: 'Be brief.', messages, tools },
    {
      signal: new AbortController().signal,
      onDelta: (kind, text) => deltas.push([kind, text]),
      onRetry: async (retry) => void retries.push(retry),
      ...control,
    },
  );
  const text = response.parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
  return { ...response, text, calls: response.parts.filter((part) => part.type === 'tool-call'), deltas, retries };
}

/** The error that `asking` must end with. */
export async function failureOf(asking: Promise<unknown>) {
  const error = await asking.then(
    () => assert.fail('The request succeeded.'),
    (thrown: unknown) => thrown,
  );
  assert.ok(error instanceof GreenroomError, String(error));
  return error;
}

/** `response` as it comes back from the store, and a result for each of its calls. */
export function stored(model: Model, response: Pick<ModelResponse, 'parts'>): Message[] {
  const parts = responsePartSchema.array().parse(JSON.parse(JSON.stringify(response.parts)));
  assert.deepEqual(parts, response.parts);
  const results = parts
    .filter((part) => part.type === 'tool-call')
    .map(({ id, name }): Message => ({ role: 'tool', callId: id, name, output: `Result of ${id}`, failed: false }));
  return [{ role: 'assistant', model: model.choice, parts }, ...results];
}
