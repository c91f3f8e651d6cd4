/* Calls that Greenroom stores for a hosted agent, where the agent has reported none. */
import { randomBytes } from 'node:crypto';
import { pathsInWords } from '../../../../../shared/wording';
import type { SessionEvent } from './events';
import type { ToolCall } from './messages';

/** A call with an id of our own. */
export function ownCall(name: string, subject: string): ToolCall {
  return { type: 'tool-call', id: `own-${randomBytes(6).toString('hex')}`, name, input: {}, subject };
}

/** A call for changes that belong to none, so that the chat and `why` know of them. Its `response` goes before them. */
export function callForChanges(
  agent: string,
  step: number,
  changed: readonly string[],
): { readonly id: string; readonly response: SessionEvent } {
  const call = ownCall('edit_file', pathsInWords(changed));
  const [model, usage] = [{ provider: 'agent', model: agent } as const, { inputTokens: 0, outputTokens: 0 }];
  return { id: call.id, response: { type: 'response-finished', step, model, parts: [call], usage } };
}
