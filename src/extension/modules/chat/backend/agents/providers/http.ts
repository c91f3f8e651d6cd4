import { ServerError } from './failure';

/** A `fetch` that reports each arrival of bytes, and throws for a reply that cannot be a model's. */
export function checkedFetch(onActivity: () => void): typeof fetch {
  return async (url, init) => {
    // Following a redirect would take the key and the conversation to a server that the user did not name.
    const response = await fetch(url, { ...init, redirect: 'manual' });
    if (!response.ok || hasType(response, 'text/html')) throw await errorOf(response);
    const watch = new TransformStream<Uint8Array, Uint8Array>({
      transform(bytes, controller) {
        onActivity();
        controller.enqueue(bytes);
      },
    });
    return new Response(response.body?.pipeThrough(watch), { headers: response.headers });
  };
}

/** Like `checkedFetch`, for a protocol whose servers always stream, so that plain JSON means a wrong URL. */
export function eventStreamFetch(onActivity: () => void): typeof fetch {
  const send = checkedFetch(onActivity);
  return async (url, init) => {
    const response = await send(url, init);
    if (hasType(response, 'application/json')) throw await errorOf(response);
    return response;
  };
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
