/* OpenAI and Anthropic, through the AI SDK's packages. */
import type { AnthropicLanguageModelOptions } from '@ai-sdk/anthropic';
import type { OpenAILanguageModelResponsesOptions } from '@ai-sdk/openai';
import type { LanguageModelV3, LanguageModelV3CallOptions } from '@ai-sdk/provider';
import type { ModelAccess } from '../../events/messages';
import { endpointOf, eventStreamFetch } from './endpoint';
import { ServerError } from './failures';
import { cacheMarksOf, type Provider, type ProviderPrompt, type ReplyEvent } from './provider';

/** OpenAI's Responses API, or another server's. */
export function openAiProvider(access: ModelAccess): Provider {
  const { model, baseUrl, apiKey } = endpointOf(access);
  return {
    label: baseUrl,
    async load() {
      const { createOpenAI } = await import('@ai-sdk/openai');
      return (prompt, { signal, onActivity }) =>
        sdkReply(createOpenAI({ baseURL: baseUrl, apiKey, fetch: eventStreamFetch(onActivity) }).responses(model), {
          ...openAiOptions(prompt),
          abortSignal: signal,
        });
    },
  };
}

function openAiOptions({ messages, tools, quirks, effort }: ProviderPrompt): LanguageModelV3CallOptions {
  const openai = {
    store: false,
    // The package asks for encrypted reasoning only if it knows the model's name, but a deployment may have any name.
    forceReasoning: !quirks.has('no-reasoning'),
    // Forcing would also make it `developer`, which not every server takes.
    systemMessageMode: 'system',
    reasoningEffort: effort,
    reasoningSummary: quirks.has('no-reasoning-summary') ? undefined : 'auto',
  } satisfies OpenAILanguageModelResponsesOptions;
  return {
    prompt: messages,
    // Left unsaid, the server makes schemas strict, and the model must then fill in every optional argument.
    tools: tools.map((tool) => ({ ...tool, strict: false })),
    providerOptions: { openai },
  };
}

/** Anthropic's Messages API, or another server's. */
export function anthropicProvider(access: ModelAccess): Provider {
  const { model, baseUrl, apiKey } = endpointOf(access);
  return {
    label: baseUrl,
    async load() {
      const { createAnthropic } = await import('@ai-sdk/anthropic');
      return (prompt, { signal, onActivity }) =>
        sdkReply(createAnthropic({ baseURL: baseUrl, apiKey, fetch: eventStreamFetch(onActivity) }).messages(model), {
          ...anthropicOptions(model, prompt),
          abortSignal: signal,
        });
    },
  };
}

/** For a model whose limit nobody has stated. It is enough for a large file, and a refusal lowers it. */
const assumedOutputTokens = 32_000;

const thinkingBudgets = { low: 2048, medium: 8192, high: 16_384 };
const leastThinkingBudget = 1024;

function anthropicOptions(model: string, prompt: ProviderPrompt): LanguageModelV3CallOptions {
  const { messages, tools, quirks, effort } = prompt;
  const marks = quirks.has('no-cache-marks') ? [] : cacheMarksOf(messages);
  const cached = { anthropic: { cacheControl: { type: 'ephemeral' } } };
  const common = {
    prompt: messages.map((message, index) =>
      marks.includes(index) ? { ...message, providerOptions: cached } : message,
    ),
    tools,
    // The package has the limits of Claude's models, but gives any other model only 4,096 tokens.
    maxOutputTokens: prompt.outputTokens ?? (model.includes('claude-') ? undefined : assumedOutputTokens),
  };
  if (quirks.has('no-reasoning')) return common;
  if (!quirks.has('thinking-budget')) {
    // Thinking is bound to all that precedes it, which a compaction or an edit of AGENTS.md changes.
    const blockBinding = quirks.has('no-thinking-binding')
      ? undefined
      : ({ prefixMismatchBehavior: 'drop_block' } as const);
    const anthropic = {
      thinking: { type: 'adaptive', display: 'summarized', blockBinding },
      effort,
    } satisfies AnthropicLanguageModelOptions;
    return { ...common, providerOptions: { anthropic } };
  }

  const { maxOutputTokens: limit } = common;
  const budgetTokens = effort ? Math.min(thinkingBudgets[effort], Math.floor((limit ?? Infinity) / 2)) : 0;
  if (budgetTokens < leastThinkingBudget) return common;
  const anthropic = { thinking: { type: 'enabled', budgetTokens } } satisfies AnthropicLanguageModelOptions;
  // The package adds the budget to the limit.
  return { ...common, maxOutputTokens: limit && limit - budgetTokens, providerOptions: { anthropic } };
}

/** The reply of one of the AI SDK's models, with its error events thrown. */
async function* sdkReply(model: LanguageModelV3, options: LanguageModelV3CallOptions): AsyncGenerator<ReplyEvent> {
  try {
    const { stream } = await model.doStream({ ...options, toolChoice: { type: 'auto' } });
    for await (const event of stream) {
      if (event.type === 'error') throw event.error;
      yield event;
    }
  } catch (error) {
    throw unwrapped(error);
  }
}

/** The packages pass a server's error event on as plain data, or, if it came first, as the body of an error. */
function unwrapped(error: unknown): Error {
  if (!(error instanceof Error)) return new ServerError(JSON.stringify({ error }));
  const isEvent = error.cause === undefined && 'responseBody' in error;
  return isEvent && typeof error.responseBody === 'string' ? new ServerError(error.responseBody) : error;
}
