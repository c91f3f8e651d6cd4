import * as z from 'zod';

/** The providers that are reached over HTTP. */
export const httpProviders = ['openai', 'anthropic', 'openai-compatible'] as const;

export const modelChoiceSchema = z.object({
  /** `editor` is a model of VS Code's own; `demo` is the scripted one. */
  provider: z.enum([...httpProviders, 'editor', 'demo']),
  /** For `editor`: `vendor/id`. */
  model: z.string(),
  baseUrl: z.string().optional(),
});

/** Which model to ask. It is stored in the log, so it holds no key. */
export type ModelChoice = z.infer<typeof modelChoiceSchema>;

/** A model choice with the key that unlocks it. It is never stored or logged. */
export interface ModelAccess extends ModelChoice {
  readonly apiKey?: string;
}

/** A server and its key, before one of its models is chosen. */
export interface ServerAccess extends Omit<ModelAccess, 'model'> {
  readonly provider: (typeof httpProviders)[number];
}

/** What a provider needs back with a part, such as a reasoning signature, by provider name. */
const providerOptions = z.record(z.string(), z.record(z.string(), z.json())).optional();

export const toolCallSchema = z.object({
  type: z.literal('tool-call'),
  /** Unique within its response; some servers reuse ids from one response to the next. */
  id: z.string(),
  name: z.string(),
  input: z.json(),
  /** Why the arguments could not be read, if they could not. `input` is then an empty object. */
  problem: z.string().optional(),
  providerOptions,
});

export const responsePartSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string(), providerOptions }),
  z.object({ type: z.literal('reasoning'), text: z.string(), providerOptions }),
  toolCallSchema,
]);

export const usageSchema = z.object({ inputTokens: z.number(), outputTokens: z.number() });

/** The model's request to run a tool. */
export type ToolCall = z.infer<typeof toolCallSchema>;

/** A piece of a model's response. */
export type ResponsePart = z.infer<typeof responsePartSchema>;

/** Tokens as the server counted them; 0 where it did not say. */
export type Usage = z.infer<typeof usageSchema>;

/** One message of a request, in no provider's terms. */
export type Message =
  | { readonly role: 'user'; readonly text: string }
  | { readonly role: 'assistant'; readonly model: ModelChoice; readonly parts: readonly ResponsePart[] }
  | {
      readonly role: 'tool';
      readonly callId: string;
      readonly name: string;
      readonly output: string;
      readonly failed: boolean;
    };
