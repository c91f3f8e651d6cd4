import * as z from 'zod';
import type { FrameworkMessage } from './saved-message';

const partSchema = z
  .object({
    type: z.string(),
    text: z.string().optional(),
    refusal: z.string().optional(),
    transcript: z.string().nullish(),
  })
  .transform(({ type, text, refusal, transcript }) => text ?? refusal ?? transcript ?? `[${type}]`);

const textSchema = z.union([z.string(), partSchema, z.array(partSchema).transform((parts) => parts.join('\n\n'))]);

const shownSchema = z.union([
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
  const shown = shownSchema.safeParse(item);
  return shown.success ? [shown.data] : [];
}
