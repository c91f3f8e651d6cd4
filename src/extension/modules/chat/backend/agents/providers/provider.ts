/* What every provider is given and gives back. Both are in the AI SDK's terms, even where its packages are not used. */
import type { LanguageModelV3StreamPart } from '@ai-sdk/provider';
import type { Message, ModelChoice, RequestImage, ResponsePart, ToolCall } from '../../events/messages';
import type { RequestForm } from './dialect';
import type { ModelRequest, ToolDeclaration } from './model';

/** An event of a reply, in the AI SDK's terms for every provider. */
export type ReplyEvent = LanguageModelV3StreamPart;

/** How an attempt is ended and watched. */
export interface SendControl {
  readonly signal: AbortSignal;
  /** For signs of life that carry no content, such as keep-alive comments. */
  readonly onActivity: () => void;
}

/** Sends a prompt once, and gives the reply as it comes. */
export type Send = (prompt: ProviderPrompt, sending: SendControl) => AsyncIterable<ReplyEvent>;

/** One way to reach a model. */
export interface Provider {
  /** The server, as a message names it at the start of a sentence. */
  readonly label: string;
  /** The AI SDK's packages are slow to load, so none is imported before this. */
  load(): Promise<Send>;
  /** Puts right what shows only once a reply is whole. */
  amend?(parts: ResponsePart[]): ResponsePart[];
}

/** The event that ends a whole reply, for a provider that makes its own events. */
export function finishEvent(
  unified: 'stop' | 'length' | 'content-filter',
  counts: Partial<Record<'input' | 'output' | 'cacheRead' | 'cacheWrite' | 'cost', number>> = {},
): ReplyEvent {
  const { input, output, cacheRead, cacheWrite, cost } = counts;
  return {
    type: 'finish',
    finishReason: { unified, raw: undefined },
    usage: {
      inputTokens: { total: input, noCache: undefined, cacheRead, cacheWrite },
      outputTokens: { total: output, text: undefined, reasoning: undefined },
      raw: { cost },
    },
  };
}

/** Text or reasoning. */
export type Prose = Exclude<ResponsePart, ToolCall>;

/** A piece of an earlier response. */
export type AssistantPart =
  | Prose
  | (Pick<ToolCall, 'type' | 'input' | 'providerOptions'> & { readonly toolCallId: string; readonly toolName: string });

/** A piece of a user's message. */
export type UserPart =
  | { readonly type: 'text'; readonly text: string }
  | { readonly type: 'file'; readonly mediaType: string; readonly data: Uint8Array };

interface ToolResult {
  readonly type: 'tool-result';
  readonly toolCallId: string;
  readonly toolName: string;
  readonly output: { readonly type: 'text' | 'error-text'; readonly value: string };
}

/** The kinds of the AI SDK's messages that Greenroom sends. */
export type PromptMessage =
  | { readonly role: 'system'; readonly content: string }
  | { readonly role: 'user'; readonly content: UserPart[] }
  | { readonly role: 'assistant'; readonly content: AssistantPart[] }
  | { readonly role: 'tool'; readonly content: ToolResult[] };

/** A request that its server takes, in the AI SDK's terms. */
export interface ProviderPrompt extends RequestForm {
  readonly messages: PromptMessage[];
  readonly tools: (ToolDeclaration & { readonly type: 'function' })[];
}

type AssistantMessage = Extract<Message, { role: 'assistant' }>;

/** Servers refuse empty messages, and some refuse a history that leaves a turn out. */
const emptyText = '(empty)';
const afterResultsText = 'I have the results.';

/** What a request may put in the model's mouth. A model that imitates one of them has said nothing. */
export const fillerReplies: readonly string[] = [emptyText, afterResultsText];

/** Tells whether one model can read the other's reasoning and signatures. */
export function isSameModel(a: ModelChoice, b: ModelChoice): boolean {
  return a.provider === b.provider && a.model === b.model && a.baseUrl === b.baseUrl;
}

/**
 * Makes `request` valid for `model`, whichever models wrote its history. A message's form depends only on the messages
 * before it, so a history that grows keeps its cached prefix.
 */
export function promptOf(
  request: ModelRequest,
  model: ModelChoice,
  form: RequestForm,
  isRefused: (message: Message) => boolean,
): ProviderPrompt {
  const { quirks } = form;
  const ids = new CallIds();
  const sentIds = new Map<string, string>();

  function contentOf(message: AssistantMessage): AssistantPart[] {
    const isOwn = isSameModel(message.model, model);
    const parts = message.parts.filter((part) => part.type !== 'text' || part.text.trim() !== '');
    if (parts.every(({ type }) => type === 'reasoning')) return [{ type: 'text', text: emptyText }];
    return (isOwn && !isRefused(message) ? parts : withoutReasoning(parts)).map((part) => {
      if (part.type !== 'tool-call') return part;
      const toolCallId = isOwn && !quirks.has('short-call-ids') ? ids.claim(part.id) : ids.fresh();
      sentIds.set(part.id, toolCallId);
      const { type, input, providerOptions } = part;
      return { type, toolCallId, toolName: validName(part.name), input, providerOptions };
    });
  }

  function resultOf({ callId, name, output, failed }: Extract<Message, { role: 'tool' }>): ToolResult {
    return {
      type: 'tool-result',
      toolCallId: sentIds.get(callId) ?? callId,
      toolName: validName(name),
      output: { type: failed ? 'error-text' : 'text', value: validText(output) },
    };
  }

  function userMessage(text: string, images: readonly RequestImage[] = []): PromptMessage {
    const files = images.map(({ mediaType, bytes }): UserPart => ({ type: 'file', mediaType, data: bytes }));
    return { role: 'user', content: [{ type: 'text', text: validText(text) }, ...files] };
  }

  const { system, tools } = request;
  const messages: PromptMessage[] = system.trim() === '' ? [] : [{ role: 'system', content: validText(system) }];
  let results: ToolResult[] | undefined;
  for (const message of request.messages) {
    if (message.role !== 'tool') results = undefined;
    switch (message.role) {
      case 'user':
        messages.push(userMessage(message.text, message.images));
        break;
      case 'assistant':
        messages.push({ role: 'assistant', content: contentOf(message) });
        break;
      case 'tool':
        if (!results) messages.push({ role: 'tool', content: (results = []) });
        results.push(resultOf(message));
        // Not every server takes an image in a result, so it follows the step's results in a message of its own.
        if (message.images) messages.push(userMessage(`From the result of ${message.name}:`, message.images));
    }
  }
  return {
    ...form,
    messages: quirks.has('strict-turns') ? inStrictTurns(messages) : messages,
    tools: tools.map(({ name, description, inputSchema }) => ({ type: 'function', name, description, inputSchema })),
  };
}

/** Puts filler between messages that may not follow each other, and joins the user's. */
function inStrictTurns(messages: readonly PromptMessage[]): PromptMessage[] {
  const turns: PromptMessage[] = [];
  for (const message of messages) {
    const last = turns.at(-1);
    if (message.role === 'user' && last?.role === 'user') {
      turns[turns.length - 1] = { role: 'user', content: [...last.content, ...message.content] };
      continue;
    }
    if (message.role === 'user' && last?.role === 'tool') {
      turns.push({ role: 'assistant', content: [{ type: 'text', text: afterResultsText }] });
    } else if (message.role === 'assistant' && last?.role !== 'user' && last?.role !== 'tool') {
      turns.push({ role: 'user', content: [{ type: 'text', text: 'Go on.' }] });
    }
    turns.push(message);
  }
  return turns;
}

/**
 * The positions of the messages to mark for Claude's cache: the system prompt, which outlives a compaction; where the
 * previous request ended, since the server looks back only a few blocks from a mark; and the end, for the next request.
 */
export function cacheMarksOf(messages: readonly PromptMessage[]): number[] {
  const system = messages.findIndex(({ role }) => role === 'system');
  const previousEnd = messages.findLastIndex(({ role }) => role === 'assistant') - 1;
  return [system, previousEnd, messages.length - 1].filter((index) => index >= 0);
}

function withoutReasoning(parts: ResponsePart[]): ResponsePart[] {
  return parts.filter(({ type }) => type !== 'reasoning').map((part) => ({ ...part, providerOptions: undefined }));
}

/** Text that was cut inside a surrogate pair makes the whole request invalid JSON to some servers. */
function validText(text: string): string {
  return text.trim() === '' ? emptyText : text.replace(/\p{Surrogate}/gu, '\uFFFD');
}

/** A model can invent a name that servers refuse, or that the packages would find on any object, like `constructor`. */
function validName(name: string): string {
  const valid = name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
  return valid in Object.prototype ? `${valid}_` : valid;
}

/** Hands out call ids, each only once. */
export class CallIds {
  private readonly taken = new Set<string>();

  /** `id` itself if it is usable and still free, else a fresh one. */
  claim(id: string): string {
    if (id === '' || this.taken.has(id)) return this.fresh();
    this.taken.add(id);
    return id;
  }

  /** Nine letters and digits, which is the only form that every server takes. */
  fresh(): string {
    for (let number = this.taken.size; ; number++) {
      const id = `call${String(number).padStart(5, '0')}`;
      if (!this.taken.has(id)) return this.claim(id);
    }
  }
}
