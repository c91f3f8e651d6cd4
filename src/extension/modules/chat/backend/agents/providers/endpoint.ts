/* Reaching a model's server: its address, its key, and a `fetch` that is safe to send the key through. */
import { GreenroomError } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { sizeInWords } from '../../../../../../shared/wording';
import type { ModelAccess, ModelChoice } from '../../events/messages';
import { networkFetch, transformed } from '../../system/network';
import { EndlessReply, ServerError } from './failures';
import { knownServers } from './servers';

/** Where requests go. Both the URL and the key are always given, or the AI SDK would read the environment. */
export interface Endpoint {
  readonly model: string;
  readonly baseUrl: string;
  /** Empty for a server that needs none. */
  readonly apiKey: string;
}

/** Checks `access`. Without a base URL it means the provider's own server, if that has one. */
export function endpointOf(access: ModelAccess): Endpoint {
  const own = knownServers.find(({ provider }) => provider === access.provider && provider !== 'openai-compatible');
  const defaultUrl = own?.baseUrl;
  const url = parseBaseUrl(access.baseUrl ?? defaultUrl);
  const apiKey = access.apiKey?.trim() ?? '';
  if (/[^ -~]/.test(apiKey)) {
    throw invalid('The API key holds a line break or another character that no key has. Copy it again.');
  }
  if (apiKey === '' && defaultUrl !== undefined && url.hostname === new URL(defaultUrl).hostname) {
    throw invalid(`${url.hostname} needs an API key. Set GREENROOM_API_KEY, or in VS Code use Choose Model.`);
  }
  return { model: access.model.trim(), baseUrl: url.origin + url.pathname.replace(/\/+$/, ''), apiKey };
}

// No message repeats the URL, since a wrong one may hold a secret.
function parseBaseUrl(text = ''): URL {
  const url = URL.canParse(text) ? new URL(text) : undefined;
  if (url?.protocol !== 'http:' && url?.protocol !== 'https:') {
    throw invalid(
      'The model needs a base URL that starts with http:// or https://, such as http://localhost:11434/v1.',
    );
  }
  if (url.username !== '' || url.password !== '') {
    throw invalid('The base URL holds a user name or password, which would be stored. Give it as the API key instead.');
  }
  if (url.search !== '' || url.hash !== '') {
    throw invalid('The base URL must end with its path. Remove the part from "?" or "#" on.');
  }
  return url;
}

function invalid(message: string): GreenroomError {
  return new GreenroomError('invalid', message);
}

const ownVariable = 'GREENROOM_API_KEY';

/** Every environment variable that a key is read from. */
export const apiKeyVariables: readonly string[] = [
  ownVariable,
  ...knownServers.flatMap(({ keyVariable }) => keyVariable ?? []),
];

/** The key in GREENROOM_API_KEY, else in the server's usual variable. A blank variable counts as unset. */
export function apiKeyFromEnvironment(
  { provider, baseUrl = '' }: Pick<ModelChoice, 'provider' | 'baseUrl'>,
  env: Readonly<Record<string, string | undefined>>,
): string | undefined {
  if (provider === 'editor' || provider === 'demo') return undefined;
  // Many servers are compatible, and OPENROUTER_API_KEY was set for only one of them.
  const origin = URL.canParse(baseUrl) ? new URL(baseUrl).origin : undefined;
  const usual = knownServers.find((server) =>
    provider === 'openai-compatible' ? new URL(server.baseUrl).origin === origin : server.provider === provider,
  )?.keyVariable;
  const variables = usual === undefined ? [ownVariable] : [ownVariable, usual];
  return variables.map((name) => env[name]?.trim()).find(Boolean);
}

/** A `fetch` that throws for a reply that cannot be a model's. */
export const checkedFetch: typeof fetch = async (url, init) => {
  // Following a redirect would take the key and the conversation to a server that the user did not name.
  const response = limited(await networkFetch(url, { ...init, redirect: 'manual' }));
  if (!response.ok || hasType(response, 'text/html')) throw await errorOf(response);
  return response;
};

/** A `checkedFetch` that reports each arrival of bytes. Its servers always stream, so plain JSON means a wrong URL. */
export function eventStreamFetch(onActivity: () => void): typeof fetch {
  return async (url, init) => {
    const response = await checkedFetch(url, init);
    if (hasType(response, 'application/json')) throw await errorOf(response);
    const watch = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, controller) {
        onActivity();
        controller.enqueue(bytes);
      },
    });
    return transformed(response, watch);
  };
}

/** The lines of a reply as they come. It reports each arrival of bytes. */
export async function* linesOf(response: Response, onActivity: () => void): AsyncGenerator<string> {
  const decoder = new TextDecoder();
  let unfinished = '';
  for await (const bytes of (response.body ?? []) as AsyncIterable<Uint8Array>) {
    onActivity();
    const lines = decoder.decode(bytes, { stream: true }).split(/[\r\n]+/);
    lines[0] = unfinished + (lines[0] ?? '');
    unfinished = lines.pop() ?? '';
    yield* lines;
  }
  yield unfinished;
}

/** The header that carries a key, if there is one. */
export function bearer(apiKey: string): Record<string, string> {
  return apiKey === '' ? {} : { authorization: `Bearer ${apiKey}` };
}

/** Whatever reads the body keeps an unfinished line or call in memory, so the limit is on the bytes themselves. */
function limited(response: Response): Response {
  let received = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, controller) {
      received += bytes.length;
      if (received > limits.replyBytes) throw new EndlessReply(sizeInWords(limits.replyBytes));
      controller.enqueue(bytes);
    },
  });
  return transformed(response, limit);
}

function hasType(response: Response, type: string): boolean {
  return response.headers.get('content-type')?.startsWith(type) ?? false;
}

async function errorOf(response: Response): Promise<ServerError> {
  return new ServerError(await response.text(), response.status, retryAfterMs(response.headers));
}

function retryAfterMs(headers: Headers): number | undefined {
  const after = headers.get('retry-after') ?? '';
  const readings = [
    Number.parseFloat(headers.get('retry-after-ms') ?? ''),
    Number.parseFloat(after) * 1000,
    Date.parse(after) - Date.now(),
  ];
  return readings.find(Number.isFinite);
}
