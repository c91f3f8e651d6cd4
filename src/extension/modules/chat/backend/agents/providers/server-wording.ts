import * as z from 'zod';
import { EditorError, type ServerError } from './failure';

/** What a server's error is about, whatever its status and wording. */
export interface Complaint {
  readonly about:
    'key' | 'access' | 'quota' | 'context' | 'model' | 'url' | 'redirect' | 'rate' | 'server' | 'reasoning' | 'request';
  readonly message: string;
  readonly status: number | undefined;
}

const contextWordings = [
  /context_length_exceeded|exceeds the context window|maximum context length/i, // OpenAI, vLLM, OpenRouter, Mistral
  /prompt is too long|exceed context limit/i, // Anthropic
  /exceed\w* the available context size|context size has been exceeded/i, // llama.cpp
  /greater than the context length|context the overflows|context length of only/i, // LM Studio
  /prompt too long|exceeds the context length/i, // Ollama
  /(longer than|exceeds) the (model's context|maximum model) length/i, // SGLang, vLLM
  /input token count.*exceeds the maximum/i, // Gemini
  /maximum prompt length/i, // xAI
  /reduce the length of the messages/i, // Groq
  /input is too long/i, // Bedrock
  /exceed(s|ed) (model )?token limit|prompt token count of \d+ exceeds/i, // The editor's models, Moonshot
  /context (length|window|size) (was |is )?(exceeded|too long|full)|context (is )?too long/i,
];
const spentQuota =
  /insufficient_quota|spend_limit|credit_balance|billing_(error|hard_limit)|credit balance is too low/i;
// Gemini words a limit per minute like this too, but then says when to retry.
const quotaWording =
  /exceeded your current quota|quota (is |was |has been )?(exceeded|exhausted)|insufficient (balance|credit)/i;
const retryHint = /(retry|try again) (in|after)/i;
const missingModel =
  /model_not_found|"model: |\bmodel\b.{0,120}(not found|not exist)|(invalid|unknown|valid|such) model/i;

/** The status that an error inside a stream would have had, by its type or its words. */
const impliedStatuses: readonly (readonly [RegExp, number])[] = [
  [/authentication_error|invalid_api_key/i, 401],
  [/permission_error/i, 403],
  [/not_found|unexpected endpoint/i, 404],
  [/rate.?limit/i, 429],
  [/invalid_request|invalid_prompt/i, 400],
  [/overloaded|server.error|timed out|network/i, 500],
];

const detailSchema = z.object({ message: z.string(), code: z.unknown().optional() });
const plainSchema = z.string().transform((message) => ({ message, code: undefined }));
const bodySchema = z.union([
  z.object({ error: detailSchema.or(plainSchema) }).transform(({ error }) => error),
  z.object({ detail: plainSchema }).transform(({ detail }) => detail),
  detailSchema,
]);

/** Reads an error in the shape and the words of any of the known servers. */
export function readComplaint(error: ServerError): Complaint {
  const { message, code } = readBody(error.body);
  const coded = Number(code) >= 400 && Number(code) < 600 ? Number(code) : undefined;
  const implied = impliedStatuses.find(([wording]) => wording.test(error.body))?.[1];
  // The editor mostly fails for want of consent or a sign-in, while a stream that had begun mostly fails by accident.
  const assumed = error instanceof EditorError ? 400 : 500;
  return { about: subjectOf(error, error.status ?? coded ?? implied ?? assumed), message, status: error.status };
}

/** A server's words, made short and safe to show and store. */
export function quote(words: string, apiKey: string): string {
  // A placeholder such as "x" is no secret, and hiding it would garble every word that holds it.
  const hidden = apiKey.length < 4 ? words : words.replaceAll(apiKey, '[key]');
  const line = hidden.replace(/[\s\p{Cc}]+/gu, ' ').trim();
  return line.length > 300 ? `${line.slice(0, 300)}…` : line.replace(/\.$/, '');
}

function subjectOf({ body, retryAfterMs }: ServerError, status: number): Complaint['about'] {
  if (status < 300) return 'url';
  if (status < 400) return 'redirect';
  if (status === 401 || /(incorrect|invalid|valid) api key|api key not valid/i.test(body)) return 'key';
  if (status === 402 || spentQuota.test(body)) return 'quota';
  if (quotaWording.test(body) && retryAfterMs === undefined && !retryHint.test(body)) return 'quota';
  // A request that is larger than the allowance for a whole minute comes with 429, but no wait would help it.
  if (status === 413 || /request.too.large/i.test(body)) return 'context';
  if (status === 429) return 'rate';
  if (contextWordings.some((wording) => wording.test(body))) return 'context';
  if (status === 403) return 'access';
  if (status === 408 || status === 409 || (status >= 500 && status !== 501)) return 'server';
  if (missingModel.test(body)) return 'model';
  if (status === 404 || status === 405 || status === 501) return 'url';
  return /signature|thinking|reasoning|encrypted.content/i.test(body) ? 'reasoning' : 'request';
}

function readBody(body: string): { message: string; code?: unknown } {
  try {
    const json: unknown = JSON.parse(body);
    return bodySchema.parse(Array.isArray(json) ? json[0] : json);
  } catch {
    const isPage = body.trimStart().startsWith('<');
    return { message: isPage ? '' : body };
  }
}
