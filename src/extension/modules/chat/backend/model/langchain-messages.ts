/* Reads messages in the JSON of LangGraph's default serializer, without loading LangChain. */
import * as z from 'zod';
import type { FrameworkMessage } from './saved-message';

const JSON_LABEL = 'json,';

/** A field that is undefined is serialized as an object, so every field may have the wrong type. */
const text = z.string().catch('');

const fields = z.object({
  content: z.union([z.string(), z.array(z.object({ type: text, text }).catch({ type: '', text: '' }))]),
  name: text,
  status: text,
  tool_call_id: text,
  tool_calls: z.array(z.object({ id: text, name: text, args: z.unknown().optional() })).catch([]),
});

const instance = z.object({
  id: z.tuple([z.literal('langchain_core'), z.literal('messages'), z.string()]),
  kwargs: fields,
});

const message = z.union([
  instance.transform(({ id, kwargs }) => ({ ...kwargs, role: id[2].replace(/Message(Chunk)?$/, '').toLowerCase() })),
  fields.extend({ role: z.string() }),
]);

/** What a person would read in a list's item: nothing unless it is a LangChain message or `{ role, content }`. */
export function messagesOfLangChainItem(serialized: string): FrameworkMessage[] {
  const { data } = message.safeParse(jsonIn(serialized));
  if (!data) return [];
  const { role, content, name, status, tool_call_id: callId, tool_calls: calls } = data;
  const words =
    typeof content === 'string'
      ? content
      : content.flatMap((part) => (part.type === 'text' ? [part.text] : [])).join('\n');
  switch (role) {
    case 'human':
    case 'user':
      return [{ role: 'user', text: words }];
    case 'system':
    case 'developer':
      return [{ role: 'system', text: words }];
    case 'tool':
      return [{ role: 'result', callId, name, text: words, ...(status === 'error' && { failed: true }) }];
    default:
      return [
        ...(words === '' ? [] : [{ role: 'assistant' as const, text: words }]),
        ...calls.map(({ id, name, args = {} }) => ({
          role: 'call' as const,
          callId: id,
          name,
          input: JSON.stringify(args),
        })),
      ];
  }
}

function jsonIn(serialized: string): unknown {
  if (!serialized.startsWith(JSON_LABEL)) return undefined;
  try {
    return JSON.parse(serialized.slice(JSON_LABEL.length));
  } catch {
    // A custom serializer may call anything "json".
    return undefined;
  }
}
