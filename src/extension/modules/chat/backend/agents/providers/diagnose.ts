import { messageOf, systemCode } from '../../model/errors';
import { CutReply, EndlessReply, ServerError, SilentServer, type RequestFailure } from './failure';
import { quote, readComplaint, type Complaint } from './server-wording';

/** Who was asked. */
export interface AskedServer {
  readonly label: string;
  readonly model: string;
  readonly apiKey: string;
  /** The server has answered before, so its name is right. */
  readonly hasAnswered: boolean;
}

const later = 'Try again later.';
const checkUrl = 'Check the provider and the base URL, which usually ends in /v1.';
const brokenConnection = /^(ECONNRESET|ECONNABORTED|EPIPE|UND_ERR_(SOCKET|HEADERS_TIMEOUT|BODY_TIMEOUT))$/;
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
  if (error instanceof SilentServer) return { kind: 'passing', reason: `${label} went silent`, advice: later };
  if (causes.some((cause) => cause instanceof CutReply) || brokenConnection.test(code)) {
    return { kind: 'passing', reason: `${label} broke off its reply`, advice: later };
  }
  if (code !== '') {
    return {
      kind: asked.hasAnswered && lostNetwork.test(code) ? 'passing' : 'doubtful',
      reason: `Can't reach ${label} (${code})`,
      advice: 'Check that the server is running and that the base URL is right.',
    };
  }
  const said = quote(messageOf(causes.at(-1)), asked.apiKey);
  return { kind: 'doubtful', reason: `${label} gave no usable reply (${said})`, advice: checkUrl };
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
      return failure(
        'set-up',
        `has no model "${model}"`,
        'Check the name, or in VS Code pick another with Choose Model.',
      );
    case 'url':
      return failure('set-up', 'does not answer as a model server', checkUrl);
    case 'redirect':
      return failure('set-up', 'redirects to another address', 'Give that address as the base URL.');
    case 'rate':
      return failure('passing', 'is limiting the rate of requests', later);
    case 'server':
      return failure('passing', 'failed', later);
    case 'reasoning':
      return failure('reasoning', 'refused the request', 'Choose another model.');
    case 'request':
      return failure('final', 'refused the request', 'Correct that, or choose another model.');
  }
}

/** `error` and what it wraps, outermost first. */
function causesOf(error: unknown): unknown[] {
  return error instanceof Error && error.cause !== undefined ? [error, ...causesOf(error.cause)] : [error];
}
