import { limits } from '../../model/limits';
import { sizeInWords } from '../../model/wording';
import { EndlessReply, ServerError } from './failure';

/** A `fetch` that throws for a reply that cannot be a model's. */
export const checkedFetch: typeof fetch = async (url, init) => {
  // Following a redirect would take the key and the conversation to a server that the user did not name.
  const response = limited(await fetch(url, { ...init, redirect: 'manual' }));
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
    return new Response(response.body?.pipeThrough(watch), { headers: response.headers });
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
  const { body, status, headers } = response;
  if (!body) return response;
  let received = 0;
  const limit = new TransformStream<Uint8Array, Uint8Array>({
    transform(bytes, controller) {
      received += bytes.length;
      if (received > limits.replyBytes) throw new EndlessReply(sizeInWords(limits.replyBytes));
      controller.enqueue(bytes);
    },
  });
  // A server may send any three digits, but a `Response` cannot be made with them.
  return new Response(body.pipeThrough(limit), { status: Math.min(status, 599), headers });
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
