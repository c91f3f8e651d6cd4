import type { AssistantPart, ProviderPrompt, PromptMessage } from '../prompt';

/** The key under which a compatible server's signatures, OpenRouter's and Gemini's, are stored with a part. */
export const SIGNATURES = 'compatible';

/** The body of a streaming Chat Completions request. */
export function chatRequest(model: string, { messages, tools }: ProviderPrompt): object {
  const functions = tools.map(({ name, description, inputSchema }) => ({
    type: 'function',
    function: { name, description, parameters: inputSchema },
  }));
  return {
    model,
    messages: messages.flatMap(chatMessages),
    ...(functions.length > 0 && { tools: functions, tool_choice: 'auto' }),
    stream: true,
    stream_options: { include_usage: true },
  };
}

function chatMessages(message: PromptMessage): object[] {
  switch (message.role) {
    case 'system':
      return [message];
    case 'user':
      return [{ role: 'user', content: message.content[0].text }];
    case 'assistant':
      return [assistantMessage(message.content)];
    case 'tool':
      return message.content.map(({ toolCallId, output }) => ({
        role: 'tool',
        tool_call_id: toolCallId,
        content: output.value,
      }));
  }
}

function assistantMessage(parts: readonly AssistantPart[]): object {
  const said = (type: 'text' | 'reasoning'): string =>
    parts.map((part) => (part.type === type ? part.text : '')).join('');
  const calls = parts.filter((part) => part.type === 'tool-call').map(chatCall);
  return {
    role: 'assistant',
    content: said('text') || null,
    reasoning_content: said('reasoning') || undefined,
    reasoning_details: parts.map((part) => part.providerOptions?.[SIGNATURES]?.reasoningDetails).find(Boolean),
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

function chatCall(call: Extract<AssistantPart, { type: 'tool-call' }>): object {
  const signature = call.providerOptions?.[SIGNATURES]?.thoughtSignature;
  return {
    id: call.toolCallId,
    type: 'function',
    function: { name: call.toolName, arguments: JSON.stringify(call.input) },
    extra_content: signature ? { google: { thought_signature: signature } } : undefined,
  };
}
