/* Finds the messages in what a framework stored, for the transcript and search, without loading the framework. */
import * as z from 'zod';
import { parseJson } from '../../../../../shared/errors';

/** What a person is shown of a message in a framework's session, in no framework's terms. */
export type FrameworkMessage =
  | { readonly role: 'user' | 'assistant' | 'system'; readonly text: string }
  | { readonly role: 'call'; readonly callId: string; readonly name: string; readonly input: string }
  | {
      readonly role: 'result';
      readonly callId: string;
      readonly name: string;
      readonly text: string;
      readonly failed?: boolean;
    };

const partSchema = z
  .object({
    type: z.string(),
    text: z.string().optional(),
    refusal: z.string().optional(),
    transcript: z.string().nullish(),
  })
  .transform(({ type, text, refusal, transcript }) => text ?? refusal ?? transcript ?? `[${type}]`);

const textSchema = z.union([z.string(), partSchema, z.array(partSchema).transform((parts) => parts.join('\n\n'))]);

const agentItemSchema = z.union([
  z
    .object({ role: z.enum(['user', 'assistant', 'system']), content: textSchema })
    .transform(({ role, content }): FrameworkMessage => ({ role, text: content })),
  z
    .object({ type: z.literal('function_call'), callId: z.string(), name: z.string(), arguments: z.string() })
    .transform(({ callId, name, arguments: input }): FrameworkMessage => ({ role: 'call', callId, name, input })),
  z
    .object({ type: z.literal('function_call_result'), callId: z.string(), name: z.string(), output: textSchema })
    .transform(({ callId, name, output }): FrameworkMessage => ({ role: 'result', callId, name, text: output })),
]);

/** What an item of the OpenAI Agents SDK shows as: nothing, unless it is a message, a function call or its result. */
export function messagesOfAgentItem(item: unknown): FrameworkMessage[] {
  const shown = agentItemSchema.safeParse(item);
  return shown.success ? [shown.data] : [];
}

/** How a value starts that LangGraph's default serializer made. */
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

const langChainMessageSchema = z.union([
  instance.transform(({ id, kwargs }) => ({ ...kwargs, role: id[2].replace(/Message(Chunk)?$/, '').toLowerCase() })),
  fields.extend({ role: z.string() }),
]);

/** What a person would read in a list's item: nothing unless it is a LangChain message or `{ role, content }`. */
export function messagesOfLangChainItem(serialized: string): FrameworkMessage[] {
  if (!serialized.startsWith(JSON_LABEL)) return [];
  const { data } = langChainMessageSchema.safeParse(parseJson(serialized.slice(JSON_LABEL.length)));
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
