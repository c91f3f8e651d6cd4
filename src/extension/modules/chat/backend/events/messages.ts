/* What is said to a model and by it, and which model that is. */
import * as z from 'zod';
import type { PlanStep } from '../../../../../shared/plan';

export const contentPartSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string() }),
  /** Its bytes are the blob `hash`, which is stored with the first event that names it. */
  z.object({
    type: z.literal('image'),
    hash: z.string(),
    mediaType: z.enum(['image/png', 'image/jpeg', 'image/gif', 'image/webp']),
    /** A file's name or path, for people and for the model to refer to. */
    name: z.string().optional(),
    width: z.int().positive().optional(),
    height: z.int().positive().optional(),
  }),
]);

/** A piece of a user's message, or of a tool's result. */
export type ContentPart = z.infer<typeof contentPartSchema>;

/** An image, as an event names it. */
export type ImagePart = Extract<ContentPart, { type: 'image' }>;

/** An image that is ready to be stored, as a blob and a part. `prepareImage` makes one. */
export interface PreparedImage extends Readonly<Required<Omit<ImagePart, 'type'>>> {
  readonly bytes: Uint8Array;
  /** Its size before it was scaled down. */
  readonly original: { readonly width: number; readonly height: number };
}

/** The parts that name some images. */
export function imageParts(images: readonly PreparedImage[]): ImagePart[] {
  return images.map(({ hash, mediaType, name, width, height }) => ({
    type: 'image',
    hash,
    mediaType,
    name,
    width,
    height,
  }));
}

/** The parts of a content that is only text. */
export function textParts(text: string): ContentPart[] {
  return [{ type: 'text', text }];
}

/** Parts as one text, in which a marker stands for each image. */
export function textOfParts(parts: readonly ContentPart[]): string {
  return parts
    .map((part) => (part.type === 'text' ? part.text : part.name ? `[image: ${part.name}]` : '[image]'))
    .join('\n');
}

const attachmentSchema = z.object({
  /** Absent for a file's own text. */
  kind: z.enum(['folder', 'problems', 'review', 'staged']).optional(),
  path: z.string(),
  lines: z.object({ from: z.int(), to: z.int() }).optional(),
  text: z.string(),
  /** It came from outside the workspace, and `path` is only its name. */
  isOutside: z.literal(true).optional(),
});

/** What went with a message, as the model reads it. */
export type StoredAttachment = z.infer<typeof attachmentSchema>;

export const inboxMessageSchema = z.discriminatedUnion('from', [
  z.object({
    from: z.literal('user'),
    parts: z.array(contentPartSchema),
    attachments: z.array(attachmentSchema),
    /** The agent that speaks in the user's place, as an architect does to its worker. */
    agent: z.string().optional(),
  }),
  /** What Greenroom tells the model, such as the outcome of a review. It never starts a step by itself. */
  z.object({
    from: z.literal('greenroom'),
    text: z.string(),
    /** The user's own words in it, which outlive a compaction as their messages do. */
    instruction: z.string().optional(),
  }),
]);

/** Something for the model to read. */
export type InboxMessage = z.infer<typeof inboxMessageSchema>;

/** What a message says, without its attachments. */
export function messageText(message: InboxMessage): string {
  return message.from === 'user' ? textOfParts(message.parts) : message.text;
}

/** What a provider needs back with a part, such as a reasoning signature, by provider name. */
const providerOptions = z.record(z.string(), z.record(z.string(), z.json())).optional();

export const toolCallSchema = z.object({
  type: z.literal('tool-call'),
  /** Unique within its response; some servers reuse ids from one response to the next. */
  id: z.string(),
  name: z.string(),
  input: z.json(),
  /** For a hosted agent's call, what it acts on. Its `name` is then that of the tool of ours that is most like it. */
  subject: z.string().optional(),
  /** Why the arguments could not be read, if they could not. `input` is then an empty object. */
  problem: z.string().optional(),
  providerOptions,
});

export const responsePartSchema = z.discriminatedUnion('type', [
  z.object({ type: z.literal('text'), text: z.string(), providerOptions }),
  z.object({ type: z.literal('reasoning'), text: z.string(), providerOptions }),
  toolCallSchema,
]);

export const planStepSchema = z.object({
  text: z.string(),
  state: z.enum(['pending', 'in_progress', 'done']),
}) satisfies z.ZodType<PlanStep>;

export const usageSchema = z.object({
  inputTokens: z.number(),
  outputTokens: z.number(),
  /** Those of the input tokens that were read from the provider's cache, and those that were written to it. */
  cachedTokens: z.number().optional(),
  cacheWriteTokens: z.number().optional(),
  /** In US dollars. A sum leaves out the requests whose cost is not known. */
  cost: z.number().optional(),
});

export const contextUseSchema = z.object({ tokens: z.number(), window: z.number() });

/** The model's request to run a tool. */
export type ToolCall = z.infer<typeof toolCallSchema>;

/** A piece of a model's response. */
export type ResponsePart = z.infer<typeof responsePartSchema>;

/** What a response says, without its reasoning and its calls. */
export function responseText(parts: readonly ResponsePart[], separator = ''): string {
  return parts.flatMap((part) => (part.type === 'text' ? part.text : [])).join(separator);
}

/** Tokens as the server counted them; 0 where it did not say. */
export type Usage = z.infer<typeof usageSchema>;

/** The sum of some usages. It has an optional figure only if one of them has. */
export function totalUsage(usages: readonly Usage[]): Usage {
  const total: Usage = { inputTokens: 0, outputTokens: 0 };
  for (const usage of usages) {
    for (const key of ['inputTokens', 'outputTokens', 'cachedTokens', 'cacheWriteTokens', 'cost'] as const) {
      if (usage[key] !== undefined) total[key] = (total[key] ?? 0) + usage[key];
    }
  }
  return total;
}

/** How many tokens of the model's context window a request and its response took. */
export type ContextUse = z.infer<typeof contextUseSchema>;

/** An image in a request. */
export interface RequestImage extends Pick<ImagePart, 'width' | 'height'> {
  readonly mediaType: string;
  readonly bytes: Uint8Array;
}

/** One message of a request, in no provider's terms. Its text has a marker for each of its `images`, in their order. */
export type Message =
  | { readonly role: 'user'; readonly text: string; readonly images?: readonly RequestImage[] }
  | { readonly role: 'assistant'; readonly model: ModelChoice; readonly parts: readonly ResponsePart[] }
  | {
      readonly role: 'tool';
      readonly callId: string;
      readonly name: string;
      readonly output: string;
      readonly images?: readonly RequestImage[];
      readonly failed: boolean;
    };

/** The providers that are reached over HTTP. */
export const httpProviders = ['openai', 'anthropic', 'openai-compatible'] as const;

/** How hard a model can be asked to think. */
export const efforts = ['low', 'medium', 'high'] as const;

/** One of `efforts`. */
export type Effort = (typeof efforts)[number];

export const modelChoiceSchema = z.object({
  /** `editor` is a model of VS Code's own; `demo` is the scripted one; `agent` is whatever a hosted agent uses. */
  provider: z.enum([...httpProviders, 'editor', 'demo', 'agent']),
  /** For `editor`: `vendor/id`. For `agent`: the agent's name. */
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
