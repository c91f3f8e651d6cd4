import type { LanguageModelV3, LanguageModelV3Middleware } from '@ai-sdk/provider';

/** A model object for one attempt, with what its provider needs changed in requests and responses. */
export interface Connection {
  readonly model: LanguageModelV3;
  readonly middleware?: Omit<LanguageModelV3Middleware, 'specificationVersion'>;
}

/** One way to reach a model. The `ai` packages are slow to load, so none is imported before `connect`. */
export interface Provider {
  /** The server, as a message names it at the start of a sentence. */
  readonly label: string;
  /** `onActivity` is for signs of life that carry no content, such as keep-alive comments. */
  connect(onActivity: () => void): Promise<Connection>;
}
