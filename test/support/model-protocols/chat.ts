import { event, pieces, textOf, type Json, type Protocol, type SeenMessage } from './protocol';

/** OpenAI's Chat Completions, as compatible servers speak it. */
export const chat: Protocol = {
  name: 'chat',

  read(body) {
    const isSystem = (message: Json) => message.role === 'system' || message.role === 'developer';
    return {
      system: body.messages
        .filter(isSystem)
        .map((message: Json) => textOf(message.content))
        .join('\n'),
      messages: body.messages.filter((message: Json) => !isSystem(message)).map(readMessage),
      tools: (body.tools ?? []).map((tool: Json) => tool.function.name),
    };
  },

  stream({ id, model, text, reasoning, calls, usage, finish }) {
    const chunk = (delta: object, reason: string | null = null) =>
      event({ id, model, object: 'chat.completion.chunk', choices: [{ index: 0, delta, finish_reason: reason }] });
    const reason = { length: 'length', filtered: 'content_filter', done: calls.length > 0 ? 'tool_calls' : 'stop' };
    return {
      head: [
        chunk({ role: 'assistant' }),
        ...pieces(reasoning).map((piece) => chunk({ reasoning_content: piece })),
        ...pieces(text).map((piece) => chunk({ content: piece })),
      ],
      tail: [
        ...calls.flatMap((call, index) => [
          chunk({
            tool_calls: [{ index, id: call.id, type: 'function', function: { name: call.tool, arguments: '' } }],
          }),
          ...pieces(call.json).map((piece) => chunk({ tool_calls: [{ index, function: { arguments: piece } }] })),
        ]),
        chunk({}, reason[finish ?? 'done']),
        event({ id, choices: [], usage: { prompt_tokens: usage.inputTokens, completion_tokens: usage.outputTokens } }),
        'data: [DONE]\n\n',
      ],
    };
  },

  errorBody: ({ message, code }) => ({ error: { message, type: code ?? 'error', code: code ?? null } }),
};

function readMessage(message: Json): SeenMessage {
  const seen: SeenMessage = { role: message.role, text: textOf(message.content) };
  if (message.role === 'tool') seen.callId = message.tool_call_id;
  if (message.reasoning_content) seen.reasoning = message.reasoning_content;
  if (message.tool_calls) {
    seen.calls = message.tool_calls.map((call: Json) => ({
      id: call.id,
      tool: call.function.name,
      args: JSON.parse(call.function.arguments),
    }));
  }
  if (seen.role === 'assistant' && !seen.text && !seen.calls?.length) {
    throw new Error('An assistant message must have content or tool_calls.');
  }
  return seen;
}
