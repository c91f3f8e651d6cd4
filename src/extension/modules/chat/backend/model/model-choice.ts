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
