/* What servers say of their models: in the list at /models, and for three local servers in an API of their own. */
import * as z from 'zod';
import type { ListedModel, ModelFacts } from './model';

/** A field that is missing or has another shape tells nothing, and must not spoil the others. */
function lenient<Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> {
  return schema.optional().catch(undefined);
}

const tokens = lenient(z.int().positive());
const flag = lenient(z.boolean());
const words = lenient(z.array(z.string()));
const support = lenient(z.boolean().or(z.object({ supported: z.boolean() }).transform(({ supported }) => supported)));
/** A router whose price depends on the model that it picks says -1. */
const perMillion = lenient(
  z
    .string()
    .regex(/^\d[\d.e-]*$/)
    .transform((perToken) => Number((Number(perToken) * 1e6).toPrecision(10)))
    .pipe(z.number()),
);

const entrySchema = z.object({
  id: z.string().trim(),
  owned_by: lenient(z.string()),
  // OpenRouter; Together and Fireworks have the first too
  context_length: tokens,
  top_provider: lenient(z.object({ context_length: tokens, max_completion_tokens: tokens })),
  architecture: lenient(z.object({ input_modalities: words })),
  supported_parameters: words,
  pricing: lenient(
    z.object({
      prompt: perMillion,
      completion: perMillion,
      input_cache_read: perMillion,
      input_cache_write: perMillion,
    }),
  ),
  // vLLM and SGLang
  max_model_len: tokens,
  // Groq
  context_window: tokens,
  max_completion_tokens: tokens,
  // Anthropic
  max_input_tokens: tokens,
  max_tokens: tokens,
  // Mistral; its capabilities are `vision` and `reasoning`, and Anthropic's are the other two
  max_context_length: tokens,
  capabilities: lenient(z.object({ vision: support, reasoning: support, image_input: support, thinking: support })),
  // llama.cpp, whose `n_ctx_train` is not the window that the server was started with
  meta: lenient(z.object({ n_ctx: tokens })),
});

const entriesSchema = z.array(entrySchema);
const listSchema = z.union([z.object({ data: entriesSchema }).transform(({ data }) => data), entriesSchema]);

/** A model in a server's list. */
export interface ListEntry extends ListedModel {
  readonly owner?: string;
}

/** The models in a reply from /models, or undefined if it is no such list. */
export function readList(json: unknown): ListEntry[] | undefined {
  return listSchema
    .safeParse(json)
    .data?.map((entry) => ({ id: entry.id, owner: entry.owned_by, facts: factsIn(entry) }));
}

function factsIn(entry: z.infer<typeof entrySchema>): ModelFacts {
  const { top_provider: top, capabilities: can, pricing } = entry;
  const {
    prompt: input,
    completion: output,
    input_cache_read: cacheRead,
    input_cache_write: cacheWrite,
  } = pricing ?? {};
  return {
    contextTokens:
      top?.context_length ??
      entry.max_model_len ??
      entry.meta?.n_ctx ??
      entry.max_input_tokens ??
      entry.context_length ??
      entry.context_window ??
      entry.max_context_length,
    // Alone, `max_tokens` is the window on some servers.
    outputTokens:
      top?.max_completion_tokens ?? entry.max_completion_tokens ?? (entry.max_input_tokens && entry.max_tokens),
    takesImages: entry.architecture?.input_modalities?.includes('image') ?? can?.vision ?? can?.image_input,
    reasons: entry.supported_parameters?.some((name) => name.includes('reasoning')) ?? can?.reasoning ?? can?.thinking,
    prices:
      input === undefined || output === undefined ? undefined : { input, output, ...known({ cacheRead, cacheWrite }) },
  };
}

/** `values` without those that are undefined, so that it can be spread over others. */
export function known<Values extends object>(values: Values): Partial<Values> {
  return Object.fromEntries(Object.entries(values).filter(([, value]) => value !== undefined)) as Partial<Values>;
}

/** Gets the JSON at a path of the server's own API, or posts `body` to it. Undefined if that fails. */
export type AskServer = (path: string, body?: object) => Promise<unknown>;

/** What the server's own API adds about a model. A list shows by its owners and ids which server it comes from. */
export function factsFromOwnApi({ id, owner }: ListEntry, ask: AskServer): Promise<ModelFacts> {
  if (owner === 'llamacpp') return llamaCppFacts(id, ask);
  if (owner === 'organization_owner') return lmStudioFacts(id, ask);
  if (owner !== undefined && id.includes(':')) return ollamaFacts(id, ask);
  return Promise.resolve({});
}

const propsSchema = z.object({
  default_generation_settings: lenient(z.object({ n_ctx: tokens })),
  modalities: lenient(z.object({ vision: flag })),
});

async function llamaCppFacts(id: string, ask: AskServer): Promise<ModelFacts> {
  // A server that routes between models would otherwise load each one that is asked about.
  const props = propsSchema.safeParse(await ask(`/props?model=${encodeURIComponent(id)}&autoload=false`)).data;
  return { contextTokens: props?.default_generation_settings?.n_ctx, takesImages: props?.modalities?.vision };
}

const lmStudioSchema = z.object({
  data: z.array(z.object({ id: z.string(), type: lenient(z.string()), loaded_context_length: tokens })),
});

/** Its `max_context_length` is not used, since a model is usually loaded with much less. */
async function lmStudioFacts(id: string, ask: AskServer): Promise<ModelFacts> {
  const model = lmStudioSchema.safeParse(await ask('/api/v0/models')).data?.data.find((each) => each.id === id);
  return { contextTokens: model?.loaded_context_length, takesImages: model?.type ? model.type === 'vlm' : undefined };
}

const showSchema = z.object({ capabilities: words, parameters: lenient(z.string()) });
const loadedSchema = z.object({ models: z.array(z.object({ name: z.string(), context_length: tokens })) });

/** Unless the model sets `num_ctx`, its window depends on the machine's memory, and is known only while it is loaded. */
async function ollamaFacts(id: string, ask: AskServer): Promise<ModelFacts> {
  const [shown, loaded] = await Promise.all([ask('/api/show', { model: id }), ask('/api/ps')]);
  const { capabilities, parameters = '' } = showSchema.safeParse(shown).data ?? {};
  const models = loadedSchema.safeParse(loaded).data?.models;
  const running = models?.find(({ name }) => name === id);
  return {
    contextTokens: tokens.parse(Number(/^num_ctx\s+(\d+)/m.exec(parameters)?.[1])) ?? running?.context_length,
    dropsMessages: models && true,
    takesImages: capabilities?.includes('vision'),
    reasons: capabilities?.includes('thinking'),
  };
}
