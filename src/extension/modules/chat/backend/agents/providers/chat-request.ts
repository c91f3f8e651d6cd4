/* The body of a Chat Completions request. */
import {
  cacheMarksOf,
  type AssistantPart,
  type PromptMessage,
  type Prose,
  type ProviderPrompt,
  type UserPart,
} from './provider';
import type { Quirk } from './servers';

/** The key under which a part stores what a compatible server needs back with it. */
export const COMPATIBLE = 'compatible';

/**
 * Where a server puts reasoning: in one of two fields, in blocks of the content, or between tags in the text. Gemini's
 * `thought` is only a summary for people, and is never sent back.
 */
export type ReasoningPlace = 'reasoning_content' | 'reasoning' | 'blocks' | 'tags' | 'thought';

/** What Gemini takes in place of a signature, for a call that another model made. */
const foreignSignature = 'skip_thought_signature_validator';

interface ChatMessage {
  readonly role: PromptMessage['role'];
  readonly content: string | object[] | null;
  readonly [field: string]: unknown;
}

/** The body of a streaming request. */
export function chatRequest(model: string, { messages, tools, quirks, effort, outputTokens }: ProviderPrompt): object {
  const functions = tools.map(({ name, description, inputSchema }) => ({
    type: 'function',
    function: { name, description, parameters: inputSchema },
  }));
  const marks = quirks.has('cache-marks-required') && !quirks.has('no-cache-marks') ? cacheMarksOf(messages) : [];
  return {
    model,
    messages: messages.flatMap((message, index) => {
      const sent = chatMessages(message, quirks);
      return marks.includes(index) ? changeLast(sent, withCacheMark) : sent;
    }),
    ...(functions.length > 0 && { tools: functions, tool_choice: 'auto' }),
    ...thinkingFields(quirks, effort),
    // Elsewhere the default is the model's limit, and a stated one may count against the rate limit.
    max_tokens: quirks.has('output-limit-required') ? outputTokens : undefined,
    stream: true,
    stream_options: quirks.has('no-stream-options') ? undefined : { include_usage: true },
  };
}

/** What Google itself makes of each `reasoning_effort`. */
const geminiBudgets = { low: 1024, medium: 8192, high: 24_576 };

function thinkingFields(quirks: ReadonlySet<Quirk>, effort: ProviderPrompt['effort']): object {
  if (!quirks.has('thinking-config') || quirks.has('no-thinking-config') || quirks.has('no-reasoning')) {
    return { reasoning_effort: effort };
  }
  const amount = quirks.has('thinking-budget')
    ? { thinking_budget: effort && geminiBudgets[effort] }
    : { thinking_level: effort };
  return { extra_body: { google: { thinking_config: { include_thoughts: true, ...amount } } } };
}

function chatMessages(message: PromptMessage, quirks: ReadonlySet<Quirk>): ChatMessage[] {
  switch (message.role) {
    case 'system':
      return [message];
    case 'user':
      return [{ role: 'user', content: userContent(message.content) }];
    case 'assistant':
      return [assistantMessage(message.content, quirks)];
    case 'tool':
      return message.content.map(({ toolCallId, output }) => ({
        role: 'tool',
        tool_call_id: toolCallId,
        content: output.value,
      }));
  }
}

function withCacheMark(message: ChatMessage): ChatMessage {
  const blocks = typeof message.content === 'string' ? [{ type: 'text', text: message.content }] : message.content;
  const content = blocks && changeLast(blocks, (block) => ({ ...block, cache_control: { type: 'ephemeral' } }));
  return { ...message, content };
}

function changeLast<T>(items: readonly T[], change: (item: T) => T): T[] {
  return items.map((item, index) => (index === items.length - 1 ? change(item) : item));
}

/** Some servers take only a string, so a message without images is sent as one. */
function userContent(parts: readonly UserPart[]): string | object[] {
  if (parts.every((part) => part.type === 'text')) return parts.map(({ text }) => text).join('\n\n');
  return parts.map((part) => {
    if (part.type === 'text') return part;
    const url = `data:${part.mediaType};base64,${Buffer.from(part.data).toString('base64')}`;
    return { type: 'image_url', image_url: { url } };
  });
}

function assistantMessage(parts: readonly AssistantPart[], quirks: ReadonlySet<Quirk>): ChatMessage {
  const text = parts.map((part) => (part.type === 'text' ? part.text : '')).join('');
  const calls = parts
    .filter((part) => part.type === 'tool-call')
    .map((call, index) => chatCall(call, index === 0 && quirks.has('signatures-required')));
  return {
    role: 'assistant',
    content: contentOf(text, reasoningIn(parts, 'tags'), reasoningIn(parts, 'blocks')),
    reasoning_content: reasoningIn(parts, 'reasoning_content') ?? (quirks.has('reasoning-required') ? '' : undefined),
    reasoning: reasoningIn(parts, 'reasoning'),
    reasoning_details: parts.map((part) => part.providerOptions?.[COMPATIBLE]?.reasoningDetails).find(Boolean),
    tool_calls: calls.length > 0 ? calls : undefined,
  };
}

/** A server reads reasoning only from the place where it puts it. Undefined if none came in `place`. */
function reasoningIn(parts: readonly AssistantPart[], place: ReasoningPlace): string | undefined {
  const found = parts.filter((part): part is Prose => {
    const { place: its = 'reasoning_content', reasoningDetails } = part.providerOptions?.[COMPATIBLE] ?? {};
    return part.type === 'reasoning' && its === place && !reasoningDetails;
  });
  return found.length > 0 ? found.map(({ text }) => text).join('') : undefined;
}

function contentOf(text: string, inTags: string | undefined, inBlocks: string | undefined): ChatMessage['content'] {
  if (inTags) return `<think>${inTags}</think>${text}`;
  if (!inBlocks) return text || null;
  const thinking = { type: 'thinking', thinking: [{ type: 'text', text: inBlocks }] };
  return text === '' ? [thinking] : [thinking, { type: 'text', text }];
}

function chatCall(call: Extract<AssistantPart, { type: 'tool-call' }>, needsSignature: boolean): object {
  const signature = call.providerOptions?.[COMPATIBLE]?.thoughtSignature ?? (needsSignature && foreignSignature);
  return {
    id: call.toolCallId,
    type: 'function',
    function: { name: call.toolName, arguments: JSON.stringify(call.input) },
    extra_content: signature ? { google: { thought_signature: signature } } : undefined,
  };
}
