/* Getting one page from the web: bounded in size and time, and never from a host that the caller has not agreed to. */
import { GreenroomError, messageOf, systemCode } from '../../../../../../shared/errors';
import { limits } from '../../../../../../shared/limits';
import { quotable } from '../../../../../../shared/visible';
import { NetworkFailure, networkFetch } from '../../system/network';
import { isReadable, mediaTypeOf, pageText } from './page-text';

const REDIRECTS = new Set([301, 302, 303, 307, 308]);
const HEADERS = {
  accept: 'text/markdown, text/html;q=0.9, text/plain;q=0.8, */*;q=0.5',
  'user-agent': 'Greenroom (a coding agent)',
};
const LOOPBACK = /^(localhost|127\.[\d.]+|\[::1\])$/;

/** What came of a fetch that reached a server. `url` is where its redirects led. */
export type Fetched =
  | {
      readonly kind: 'page';
      readonly url: URL;
      readonly status: number;
      readonly text: string;
      readonly isCut: boolean;
    }
  | { readonly kind: 'unfollowed'; readonly url: URL };

/** How to fetch. */
export interface FetchOptions {
  readonly signal: AbortSignal;
  /** For the redirects and the page together. */
  readonly seconds: number;
  /** Asked before each redirect that leaves the host that was asked for, or drops TLS. */
  mayFollow(url: URL): Promise<boolean>;
}

/** A web address in the one spelling that is shown, approved and fetched. `base` is the page that redirects to it. */
export function webAddress(given: string, base?: URL): URL {
  const refuse = (why: string): GreenroomError =>
    new GreenroomError('invalid', `Can't fetch ${base ? `where ${base.href} redirects to` : 'that address'}: ${why}.`);
  const url = URL.canParse(given, base?.href) ? new URL(given, base) : undefined;
  if (url?.protocol !== 'https:' && url?.protocol !== 'http:')
    throw refuse('it must be a whole URL that starts with https:// or http://');
  // Such a URL also seems to name one host and names another.
  if (url.username !== '' || url.password !== '') throw refuse('it must not hold a user name or a password');
  url.hash = '';
  if (url.href.length > limits.urlCharacters) throw refuse(`it is over ${limits.urlCharacters} characters`);
  return url;
}

/** Gets a page as text, without cookies or logins. A failure to reach or read it is `refused`. */
export async function fetchPage(first: URL, options: FetchOptions): Promise<Fetched> {
  const timeUp = AbortSignal.timeout(options.seconds * 1000);
  const signal = AbortSignal.any([options.signal, timeUp]);
  let url = first;
  const explain = (error: unknown): never => {
    options.signal.throwIfAborted();
    throw cannotFetch(url, timeUp.aborted ? `it took over ${options.seconds} seconds.` : reasonOf(error, url));
  };

  for (let hops = 0; hops <= limits.redirects; hops++) {
    const response = await networkFetch(url, { headers: HEADERS, redirect: 'manual', signal }).catch(explain);
    const { status, headers, body } = response;
    const location = REDIRECTS.has(status) ? headers.get('location') : null;
    const type = mediaTypeOf(headers.get('content-type'));
    if (location === null && isReadable(type)) {
      const { bytes, isCut } = await readStart(response).catch(explain);
      const text = await pageText(bytes, type, url);
      if (text === undefined) throw cannotFetch(url, `it is not text (HTTP ${status}). Download it with a command.`);
      return { kind: 'page', url, status, text, isCut };
    }
    await body?.cancel().catch(() => undefined);
    if (location === null)
      throw cannotFetch(
        url,
        `it is ${quotable(type?.essence ?? '', 80)} (HTTP ${status}). Download it with a command.`,
      );

    // A header's bytes come as Latin-1, and browsers read this one as UTF-8.
    const next = webAddress(Buffer.from(location, 'latin1').toString(), url);
    const isAgreed = next.host === first.host && (next.protocol === 'https:' || first.protocol === 'http:');
    if (!isAgreed && !(await options.mayFollow(next))) return { kind: 'unfollowed', url: next };
    url = next;
  }
  throw cannotFetch(first, `it redirects more than ${limits.redirects} times.`);
}

/** The bytes are counted after they are unpacked. */
async function readStart({ body }: Response): Promise<{ bytes: Buffer; isCut: boolean }> {
  const chunks: Uint8Array[] = [];
  let size = 0;
  for await (const chunk of (body ?? []) as AsyncIterable<Uint8Array>) {
    chunks.push(chunk);
    size += chunk.length;
    if (size > limits.pageBytes) break;
  }
  return { bytes: Buffer.concat(chunks, Math.min(size, limits.pageBytes)), isCut: size > limits.pageBytes };
}

function reasonOf(error: unknown, url: URL): string {
  if (error instanceof NetworkFailure) return error.message;
  if (error instanceof Error && error.cause instanceof Error) return reasonOf(error.cause, url);
  const code = systemCode(error);
  if (code === 'ENOTFOUND' || code === 'EAI_AGAIN') return `the name ${url.hostname} was not found (${code}).`;
  if (code !== 'ECONNREFUSED') return `the connection failed (${quotable(messageOf(error) || (code ?? ''), 200)}).`;
  const hint = LOOPBACK.test(url.hostname) ? ' Reach a server that runs in the sandbox with a command.' : '';
  return `nothing listens at ${url.host}.${hint}`;
}

function cannotFetch(url: URL, why: string): GreenroomError {
  return new GreenroomError('refused', `Can't fetch ${url.href}: ${why}`);
}
