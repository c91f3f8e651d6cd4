import type { AssistantContent, ModelMessage } from 'ai';
import type { Message, ResponsePart } from '../../model/message';
import type { ModelChoice } from '../../model/model-choice';
import { CallIds } from './call-ids';
import type { ModelRequest, ToolDeclaration } from './model';

/** A request in the terms of the `ai` package. */
export interface Prompt {
  readonly system: string | undefined;
  readonly messages: ModelMessage[];
  readonly tools: readonly ToolDeclaration[];
}

type AssistantMessage = Extract<Message, { role: 'assistant' }>;

/** Servers refuse empty messages, and some refuse a history that leaves a turn out. */
const nothing = '(empty)';

/** Tells whether one model can read the other's reasoning and signatures. */
export function isSameModel(a: ModelChoice, b: ModelChoice): boolean {
  return a.provider === b.provider && a.model === b.model && a.baseUrl === b.baseUrl;
}

/**
 * Makes `request` valid for `model`, whichever models wrote its history. A message's form depends only on the messages
 * before it, so a history that grows keeps its cached prefix.
 */
export function promptOf(request: ModelRequest, model: ModelChoice, isRefused: (message: Message) => boolean): Prompt {
  const ids = new CallIds();
  const sentIds = new Map<string, string>();

  function contentOf(message: AssistantMessage): AssistantContent {
    const isOwn = isSameModel(message.model, model);
    const parts = message.parts.filter((part) => part.type !== 'text' || part.text.trim() !== '');
    if (parts.every(({ type }) => type === 'reasoning')) return nothing;
    return (isOwn && !isRefused(message) ? parts : withoutReasoning(parts)).map((part) => {
      if (part.type !== 'tool-call') return part;
      const toolCallId = isOwn ? ids.claim(part.id) : ids.fresh();
      sentIds.set(part.id, toolCallId);
      const { type, input, providerOptions } = part;
      return { type, toolCallId, toolName: validName(part.name), input, providerOptions };
    });
  }

  const messages = request.messages.map((message): ModelMessage => {
    switch (message.role) {
      case 'user':
        return { role: 'user', content: validText(message.text) };
      case 'assistant':
        return { role: 'assistant', content: contentOf(message) };
      case 'tool': {
        const toolCallId = sentIds.get(message.callId) ?? message.callId;
        const output = { type: message.failed ? 'error-text' : 'text', value: validText(message.output) } as const;
        return {
          role: 'tool',
          content: [{ type: 'tool-result', toolCallId, toolName: validName(message.name), output }],
        };
      }
    }
  });
  return {
    system: request.system.trim() === '' ? undefined : validText(request.system),
    messages,
    tools: request.tools,
  };
}

function withoutReasoning(parts: ResponsePart[]): ResponsePart[] {
  return parts.filter(({ type }) => type !== 'reasoning').map((part) => ({ ...part, providerOptions: undefined }));
}

/** Text that was cut inside a surrogate pair makes the whole request invalid JSON to some servers. */
function validText(text: string): string {
  return text.trim() === '' ? nothing : text.replace(/\p{Surrogate}/gu, '\uFFFD');
}

/** A model can invent a name that servers refuse, or that the packages would find on any object, like `constructor`. */
function validName(name: string): string {
  const valid = name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
  return valid in Object.prototype ? `${valid}_` : valid;
}
