import { event, pieces, textOf, type Json, type Protocol, type SeenMessage } from './protocol';

/** Google's `streamGenerateContent`, which only Gemini CLI speaks here. */
export const gemini: Protocol = {
  name: 'gemini',

  read(body) {
    return {
      system: textOf(body.systemInstruction?.parts),
      messages: body.contents.flatMap(({ role, parts }: Json) =>
        role === 'model' ? [readModel(parts)] : parts.map(readUserPart),
      ),
      tools: (body.tools ?? []).flatMap((tool: Json) => tool.functionDeclarations ?? []).map((tool: Json) => tool.name),
    };
  },

  stream({ text, reasoning, calls, usage, finish }) {
    const candidate = (parts: object[], finishReason?: string) => ({
      candidates: [{ content: { role: 'model', parts }, finishReason }],
    });
    const called = calls.map(({ id, tool, json }) => ({ functionCall: { id, name: tool, args: JSON.parse(json) } }));
    const reason = { length: 'MAX_TOKENS', filtered: 'SAFETY', done: 'STOP' }[finish ?? 'done'];
    const usageMetadata = {
      promptTokenCount: usage.inputTokens,
      candidatesTokenCount: usage.outputTokens,
      totalTokenCount: usage.inputTokens + usage.outputTokens,
    };
    return {
      head: [
        ...(reasoning ? [event(candidate([{ text: reasoning, thought: true }]))] : []),
        ...pieces(text).map((piece) => event(candidate([{ text: piece }]))),
      ],
      tail: [event({ ...candidate(called.length > 0 ? called : [{ text: '' }], reason), usageMetadata })],
    };
  },

  errorBody: ({ status, message, code }) => ({ error: { code: status, message, status: code ?? 'INVALID_ARGUMENT' } }),
};

function readModel(parts: Json[]): SeenMessage {
  const seen: SeenMessage = { role: 'assistant', text: textOf(parts.filter((part) => !part.thought)) };
  for (const { functionCall: call } of parts) {
    if (call) (seen.calls ??= []).push({ id: call.id, tool: call.name, args: call.args });
  }
  return seen;
}

function readUserPart({ text, functionResponse: result }: Json): SeenMessage {
  return result
    ? { role: 'tool', text: Object.values(result.response).join('\n'), callId: result.id }
    : { role: 'user', text: text ?? '' };
}
