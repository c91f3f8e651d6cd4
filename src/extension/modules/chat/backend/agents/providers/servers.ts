/*
 * What is particular to a server or a model, as data. A quirk is learned from the server's refusal, so that it is also
 * found behind a gateway. An address or a model's name only spares that first refusal, or stands in where none would come.
 */
import type { ServerAccess } from '../../events/messages';

/** A way in which requests must differ from the usual ones. */
export type Quirk =
  /** User and assistant take turns, and the assistant speaks after a tool's result. */
  | 'strict-turns'
  /** Call ids are nine letters and digits. */
  | 'short-call-ids'
  /** Every assistant message has `reasoning_content`, even if that is empty. */
  | 'reasoning-required'
  /** The first call of every step has a thought signature. */
  | 'signatures-required'
  /** Over Chat Completions, nothing is cached without `cache_control`. */
  | 'cache-marks-required'
  /** Over Chat Completions, a request without `max_tokens` gets less than the model can write. */
  | 'output-limit-required'
  /** Gemini shows its thoughts only if asked in a field of its own, which then has to hold the effort too. */
  | 'thinking-config'
  /** An older Claude or Gemini thinks within a budget of tokens, where newer models take an effort. */
  | 'thinking-budget'
  | 'no-thinking-binding'
  | 'no-thinking-config'
  | 'no-reasoning'
  | 'no-reasoning-summary'
  | 'no-effort'
  | 'no-cache-marks'
  | 'no-stream-options';

/** A server that Choose Model offers by name. */
export interface KnownServer {
  readonly name: string;
  readonly provider: ServerAccess['provider'];
  readonly baseUrl: string;
  /** The environment variable that the server's own tools read its key from. */
  readonly keyVariable?: string;
  readonly isLocal: boolean;
  readonly quirks?: readonly Quirk[];
}

function hosted(name: string, baseUrl: string, keyVariable: string, ...quirks: Quirk[]): KnownServer {
  return { name, provider: 'openai-compatible', baseUrl, keyVariable, isLocal: false, quirks };
}

function local(name: string, port: number): KnownServer {
  return { name, provider: 'openai-compatible', baseUrl: `http://localhost:${port}/v1`, isLocal: true };
}

/** The well-known servers, in the order in which they are offered. */
export const knownServers: readonly KnownServer[] = [
  { ...hosted('Anthropic', 'https://api.anthropic.com/v1', 'ANTHROPIC_API_KEY'), provider: 'anthropic' },
  { ...hosted('OpenAI', 'https://api.openai.com/v1', 'OPENAI_API_KEY'), provider: 'openai' },
  hosted('OpenRouter', 'https://openrouter.ai/api/v1', 'OPENROUTER_API_KEY'),
  hosted(
    'Google Gemini',
    'https://generativelanguage.googleapis.com/v1beta/openai',
    'GEMINI_API_KEY',
    'thinking-config',
  ),
  hosted('DeepSeek', 'https://api.deepseek.com/v1', 'DEEPSEEK_API_KEY', 'output-limit-required'),
  hosted('Mistral', 'https://api.mistral.ai/v1', 'MISTRAL_API_KEY', 'strict-turns'),
  hosted('Groq', 'https://api.groq.com/openai/v1', 'GROQ_API_KEY'),
  hosted('xAI', 'https://api.x.ai/v1', 'XAI_API_KEY'),
  local('Ollama', 11434),
  local('LM Studio', 1234),
  local('llama.cpp', 8080),
  local('vLLM', 8000),
];

/** The well-known server on the same host and port as `url`, whatever the path. */
export function knownServerAt(url: string): KnownServer | undefined {
  if (!URL.canParse(url)) return undefined;
  const host = new URL(url).host.replace(/^(127\.0\.0\.1|\[::1\]):/, 'localhost:');
  return knownServers.find(({ baseUrl }) => new URL(baseUrl).host === host);
}

/** What was probably meant by a base URL at which no model server answers. Undefined if that one looks right. */
export function likelyBaseUrl(baseUrl: string): string | undefined {
  if (!URL.canParse(baseUrl)) return undefined;
  const root = baseUrl.replace(/\/(chat\/completions|responses|messages|models)$/, '');
  const { origin, pathname } = new URL(root);
  const known = knownServerAt(root);
  // Any program may be listening on a local server's port, so a path with a version is left as it is.
  const hostedUrl = known?.isLocal === false ? known.baseUrl : undefined;
  const likely = hostedUrl ?? (/\/v\d/.test(pathname) ? root : `${known ? origin : root}/v1`);
  return likely === baseUrl ? undefined : likely;
}

/** Quirks by a model's name: the one that the user gave, or the one that the server answers with. */
export const modelQuirks: readonly (readonly [RegExp, ...Quirk[]])[] = [
  [/claude|^anthropic\//i, 'cache-marks-required', 'output-limit-required'],
  [/claude-(3|\w+-4([-.][015])?([-@]\d{8}|$))/i, 'thinking-budget'],
  [/^models\/gemini-/, 'thinking-config'], // As Google's own list has them
  [/gemini-2/, 'thinking-budget'],
  [/^(ft:)?(chat)?gpt-[34]/i, 'no-reasoning'],
];

/** The words with which servers refuse a request that ignores a quirk. One refusal teaches the first that is new. */
export const refusalQuirks: readonly (readonly [RegExp, Quirk])[] = [
  [/unexpected role|invalid_request_message_order|roles must alternate/i, 'strict-turns'], // Mistral, chat templates
  [/call ids? .{0,80}length (of )?9/i, 'short-call-ids'], // The same
  [/reasoning_content.{0,60}(must be passed back|is missing)|missing .?reasoning_content/i, 'reasoning-required'], // DeepSeek
  [/missing a .?thought_signature/i, 'signatures-required'], // Gemini
  [/extra_body|thinking.(config|level|budget)\b|include_thoughts|thinking is not enabled/i, 'no-thinking-config'],
  [/block_binding|thinking-binding-controls/i, 'no-thinking-binding'],
  [/\badaptive\b|thinking\.display/i, 'thinking-budget'],
  [/reasoning summaries|reasoning\.summary/i, 'no-reasoning-summary'], // OpenAI, to an unverified organization
  [/reasoning[._]effort|effort parameter|output_config|does not support (thinking|reasoning)/i, 'no-effort'],
  [/must start with a thinking block/i, 'no-effort'], // An older Claude, in a turn that began without thinking
  [/encrypted content is not supported|(unsupported|unknown) parameter: .?(reasoning|include)\b/i, 'no-reasoning'],
  [/cache_control/i, 'no-cache-marks'],
  [/stream_options/i, 'no-stream-options'],
];

/** The words with which a server, or the editor, refuses a request over its images. */
export const imageWording = /\bimages?\b|image_|_image|\bvision\b|multi-?modal/i;

/** Those of them that refuse every image. */
export const noImagesWording =
  /image input|variant .?image_url|image_url is only supported|not support (images?|vision)|not a multimodal|takes no images/i;

/** The words with which servers refuse an output limit. The group is the highest that they take. */
export const outputLimitWordings: readonly RegExp[] = [
  /max_tokens: \d+ (?:>|\\u003e) (\d+)/, // Anthropic
  /range of max_tokens (?:is|should be) \[\d+, ?(\d+)\]/i, // DeepSeek
  /supports at most (\d+) completion tokens/i, // OpenAI
];

/** The words with which servers say that a request is too long for the model. */
export const overflowWordings: readonly RegExp[] = [
  /context_length_exceeded|exceeds the context window|maximum context length/i, // OpenAI, vLLM, OpenRouter, Mistral
  /prompt is too long|exceed context limit/i, // Anthropic
  /exceed\w* the available context size|context size has been exceeded/i, // llama.cpp
  /greater than the context length|context the overflows|context length (of|is) only/i, // LM Studio, vLLM
  /prompt too long|(exceeds|longer than) the context length/i, // Ollama
  /(longer than|exceeds) the (model'?s context|maximum model|maximum allowed input) length/i, // SGLang, vLLM, Together
  /input token count.*exceeds the maximum/i, // Gemini
  /maximum prompt length/i, // xAI
  /reduce the length of the messages/i, // Groq
  /input is too long/i, // Bedrock
  /context window exceeds limit/i, // MiniMax
  /range of input length should be/i, // Alibaba
  /context_window_exceeded|prompt exceeds max length/i, // Z.ai
  /exceed(s|ed) (model )?token limit|prompt token count of \d+ exceeds/i, // The editor's models, Moonshot
  /context (length|window|size) (was |is )?(exceeded|too long|full)|context (is )?too long/i,
];

/** A chat template or a missing feature refuses the request. llama.cpp and Ollama give that the status of an accident. */
export const lastingFailureWording = /jinja|raise_exception|chat template|roles must alternate|input is not supported/i;
