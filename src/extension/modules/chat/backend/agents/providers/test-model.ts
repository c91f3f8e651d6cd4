import type { ModelAccess } from '../../model/model-choice';
import { createModel } from './create-model';
import type { ModelRequest } from './model';

/** It declares a tool, so that a server refuses now a model that cannot call any. */
const testRequest: ModelRequest = {
  system: 'This is a connection test.',
  messages: [{ role: 'user', text: 'Reply with OK.' }],
  tools: [{ name: 'ping', description: 'Does nothing.', inputSchema: { type: 'object', properties: {} } }],
};

/** A local server may first have to load the model. */
const silenceMs = 120_000;

/** Asks the model once, and hangs up at its first word. Rejects with what a run would have been told. */
export async function testModel(access: ModelAccess): Promise<void> {
  const answered = new AbortController();
  try {
    await createModel(access, undefined, { attempts: 1, silenceMs }).ask(testRequest, {
      signal: answered.signal,
      onDelta: () => answered.abort(),
      onRetry: () => Promise.resolve(),
    });
  } catch (error) {
    if (!answered.signal.aborted) throw error;
  }
}
