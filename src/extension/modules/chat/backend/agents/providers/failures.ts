/* Why a request to a model failed: the errors that an attempt throws, and what `diagnose` makes of them. */
import * as z from 'zod';
import { GreenroomError, messageOf, parseJson, systemCode } from '../../../../../../shared/errors';
import { NetworkFailure } from '../../system/network';
import { imageWording, lastingFailureWording, likelyBaseUrl, overflowWordings } from './servers';

/** No request will succeed until a person changes the key, the account, the model or the address. */
export class UnusableModel extends GreenroomError {
  constructor(readonly failure: RequestFailure) {
    super('model', `${failure.reason}. ${failure.advice}`);
  }
}

/** A server's refusal, in its own words. They may hold the key, so they reach people only through `diagnose`. */
export class ServerError extends Error {
  constructor(
    readonly body: string,
    /** Absent for an error inside a stream. */
    readonly status?: number,
    readonly retryAfterMs?: number,
  ) {
    super('The server reported an error.');
  }
}

/** A failure of one of the editor's models, which has only words to go by. */
export class EditorError extends ServerError {}

/** The reply ended before the server said that it was complete. */
export class CutReply extends Error {}

/** The reply went past a limit. The message is that limit, in words. */
export class EndlessReply extends Error {}

/** The server sent nothing for too long. */
export class SilentServer extends Error {}

/** What went wrong with an attempt, and so what to do next. */
export interface RequestFailure {
  /**
   * `passing` is retried patiently; `doubtful` and `silent` a few times; `reasoning` once, without earlier reasoning; `images` with fewer of them; the others
   * never. After `set-up`, no other request would fare better.
   */
  readonly kind: 'passing' | 'doubtful' | 'silent' | 'reasoning' | 'images' | 'final' | 'set-up' | 'context-full';
  /** A sentence without its full stop. */
  readonly reason: string;
  /** What a person can do, if retries do not help. */
  readonly advice: string;
  /** Replaces `advice` for a person who is in Choose Model already. */
  readonly adviceWhileChoosing?: string;
  /** The base URL that was probably meant, if the given one looks wrong. */
  readonly likelyUrl?: string;
  readonly retryAfterMs?: number;
}

/** Who was asked. */
export interface AskedServer {
  readonly label: string;
  readonly model: string;
  readonly apiKey: string;
  /** The server has answered before, so its name is right. */
  readonly hasAnswered: boolean;
}

const later = 'Try again later.';
const brokenConnection = /^(ECONNRESET|ECONNABORTED|EPIPE|UND_ERR_SOCKET)$/;
const lostNetwork = /^(ENOTFOUND|EAI_AGAIN|ENETDOWN|ENETUNREACH|EHOSTUNREACH|ETIMEDOUT|UND_ERR_CONNECT_TIMEOUT)$/;

/** Explains whatever an attempt threw, in words that never hold the key. */
export function diagnose(error: unknown, asked: AskedServer): RequestFailure {
  const { label } = asked;
  const causes = causesOf(error);
  const endless = causes.find((cause) => cause instanceof EndlessReply);
  if (endless) {
    const reason = `${label} sent a reply that did not end, so it was cut off at ${endless.message}`;
    return { kind: 'final', reason, advice: 'Ask again in other words, or choose another model.' };
  }
  const refusal = causes.find((cause) => cause instanceof ServerError);
  if (refusal) return { ...explain(readComplaint(refusal), asked), retryAfterMs: refusal.retryAfterMs };

  const code = causes.map(systemCode).findLast(Boolean) ?? '';
  if (error instanceof SilentServer) {
    const advice = 'If the model is only slow, allow it longer with --silence-seconds or greenroom.silenceSeconds.';
    return { kind: 'silent', reason: `${label} went silent`, advice };
  }
  const blocked = causes.find((cause) => cause instanceof NetworkFailure);
  if (blocked) {
    const { reason, advice, mayPass } = blocked;
    return { kind: mayPass ? (asked.hasAnswered ? 'passing' : 'doubtful') : 'set-up', reason, advice };
  }
  if (causes.some((cause) => cause instanceof CutReply) || brokenConnection.test(code)) {
    return { kind: 'passing', reason: `${label} broke off its reply`, advice: later };
  }
  if (code !== '') {
    return {
      kind: asked.hasAnswered && lostNetwork.test(code) ? 'passing' : 'doubtful',
      reason: `Can't reach ${label} (${code})`,
      advice: lostNetwork.test(code)
        ? 'Check the base URL. If your network needs a proxy, name it in HTTPS_PROXY, or in VS Code in http.proxy.'
        : 'Check that the server is running and that the base URL is right.',
    };
  }
  const said = quote(messageOf(causes.at(-1)), asked.apiKey);
  return { kind: 'doubtful', reason: `${label} gave no usable reply (${said})`, ...urlAdvice(label) };
}

/** The server's own words, if it refused the form of a request. They may hold the key, so they are only for matching. */
export function refusalIn(error: unknown): string | undefined {
  const refusal = causesOf(error).find((cause) => cause instanceof ServerError);
  if (!refusal || refusal instanceof EditorError) return undefined;
  const unrelated: Complaint['about'][] = ['key', 'quota', 'rate', 'context'];
  return unrelated.includes(readComplaint(refusal).about) ? undefined : refusal.body;
}

/**
 * The words of a refusal that may be over a request's images: one that mentions them, or a server's that has no known
 * cause. They may hold the key, so they are only for matching.
 */
export function imageRefusalIn(error: unknown, model: string): string | undefined {
  const refusal = causesOf(error).find((cause) => cause instanceof ServerError);
  if (!refusal) return undefined;
  const { about, message } = readComplaint(refusal);
  if (about === 'key' || about === 'quota' || about === 'rate') return undefined;
  const isUnexplained = about === 'request' && !(refusal instanceof EditorError);
  // A model's name may have "vision" in it.
  const mentionsImages = imageWording.test(message.replaceAll(model, '')) && about !== 'context';
  return isUnexplained || mentionsImages ? refusal.body : undefined;
}

function urlAdvice(baseUrl: string): Pick<RequestFailure, 'advice' | 'likelyUrl'> {
  const advice = 'Check the provider and the base URL, which usually ends in /v1.';
  const likelyUrl = likelyBaseUrl(baseUrl);
  return likelyUrl ? { advice: `${advice} Try ${likelyUrl}.`, likelyUrl } : { advice };
}

function explain({ about, message, status }: Complaint, { label, model, apiKey }: AskedServer): RequestFailure {
  const details = [status === undefined ? '' : `HTTP ${status}`, quote(message, apiKey)].filter(Boolean).join(': ');
  const failure = (kind: RequestFailure['kind'], what: string, advice: string): RequestFailure => ({
    kind,
    reason: details === '' ? `${label} ${what}` : `${label} ${what} (${details})`,
    advice,
  });
  switch (about) {
    case 'key':
      // The server's words are left out, since they often hold a part of the key.
      return {
        kind: 'set-up',
        reason: `${label} ${apiKey === '' ? 'needs an API key' : 'refused the API key'}`,
        advice: 'Set GREENROOM_API_KEY, or in VS Code use Choose Model.',
        adviceWhileChoosing: 'Go back, and enter a key that this server has issued.',
      };
    case 'access':
      return failure('set-up', `denied access to "${model}"`, 'Check what the API key or account may use.');
    case 'quota':
      return failure('set-up', 'says that the quota or credit is used up', 'Add more, or choose another model.');
    case 'context':
      return failure(
        'context-full',
        `found the request too long for "${model}"`,
        'Choose a model with a larger window.',
      );
    case 'model':
      return {
        ...failure(
          'set-up',
          `has no model "${model}"`,
          'Check the name, or in VS Code pick another with Choose Model.',
        ),
        adviceWhileChoosing: 'Go back, and pick another.',
      };
    case 'url':
      return { ...failure('set-up', 'does not answer as a model server', ''), ...urlAdvice(label) };
    case 'redirect':
      return failure('set-up', 'redirects to another address', 'Give that address as the base URL.');
    case 'rate':
      return failure('passing', 'is limiting the rate of requests', later);
    case 'server':
      return failure('passing', 'failed', later);
    case 'reasoning':
      return failure('reasoning', 'refused the request', 'Choose another model.');
    case 'template':
      return failure(
        'final',
        `cannot put the request to "${model}"`,
        "Check the server's chat template, or choose another model.",
      );
    case 'request':
      return failure('final', 'refused the request', 'Correct that, or choose another model.');
  }
}

/** `error` and what it wraps, outermost first. */
function causesOf(error: unknown): unknown[] {
  return error instanceof Error && error.cause !== undefined ? [error, ...causesOf(error.cause)] : [error];
}

/** What a server's error is about, whatever its status and wording. */
interface Complaint {
  readonly about:
    | 'key'
    | 'access'
    | 'quota'
    | 'context'
    | 'model'
    | 'url'
    | 'redirect'
    | 'rate'
    | 'server'
    | 'reasoning'
    | 'template'
    | 'request';
  readonly message: string;
  readonly status: number | undefined;
}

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

const detailSchema = z.object({
  message: z.string(),
  code: z.unknown().optional(),
  metadata: z.object({ raw: z.unknown() }).optional().catch(undefined),
});
const plainSchema = z.string().transform((message) => ({ message }));
const bodySchema = z.union([
  z.object({ error: detailSchema.or(plainSchema) }).transform(({ error }) => error),
  z.object({ detail: plainSchema }).transform(({ detail }) => detail),
  detailSchema,
]);

/** Reads an error in the shape and the words of any of the known servers. */
function readComplaint(error: ServerError): Complaint {
  const { message, code } = readBody(error.body);
  const coded = Number(code) >= 400 && Number(code) < 600 ? Number(code) : undefined;
  const implied = impliedStatuses.find(([wording]) => wording.test(error.body))?.[1];
  // The editor mostly fails for want of consent or a sign-in, while a stream that had begun mostly fails by accident.
  const assumed = error instanceof EditorError ? 400 : 500;
  return { about: subjectOf(error, error.status ?? coded ?? implied ?? assumed), message, status: error.status };
}

/** A server's words, made short and safe to show and store. */
function quote(words: string, apiKey: string): string {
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
  if (overflowWordings.some((wording) => wording.test(body))) return 'context';
  if (status === 403) return 'access';
  if (lastingFailureWording.test(body)) return 'template';
  if (status === 408 || status === 409 || (status >= 500 && status !== 501)) return 'server';
  if (missingModel.test(body)) return 'model';
  if (status === 404 || status === 405 || status === 501) return 'url';
  return /signature|thinking|reasoning|encrypted.content/i.test(body) ? 'reasoning' : 'request';
}

function readBody(body: string): { message: string; code?: unknown } {
  const json = parseJson(body);
  const isPage = body.trimStart().startsWith('<');
  const detail: z.infer<typeof detailSchema> | undefined = bodySchema.safeParse(
    Array.isArray(json) ? json[0] : json,
  ).data;
  if (!detail) return { message: isPage ? '' : body };
  // OpenRouter says only "Provider returned error", and passes that provider's own body on beside it.
  const raw = detail.metadata?.raw;
  const reason = raw ? readBody(typeof raw === 'string' ? raw : JSON.stringify(raw)).message : '';
  // llama.cpp quotes the template's source before it says what is wrong.
  return { message: (reason || detail.message).replace(/^.*Jinja Exception: /s, ''), code: detail.code };
}
