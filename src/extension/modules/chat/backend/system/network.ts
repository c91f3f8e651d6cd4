/*
 * The one door for HTTP. Node's own `fetch` knows no proxy and no system certificate, VS Code mends it only on the
 * extension host's main thread, and it hangs up on a server that is silent for five minutes.
 */
import { unescape } from 'node:querystring';
import type { SecureContext } from 'node:tls';
import type { Dispatcher, RequestInit as UndiciRequestInit, Response as UndiciResponse } from 'undici';
import { messageOf, systemCode } from '../../../../../shared/errors';
import { certificateVariables, trustedAuthorities, uselessCertificateVariable } from './certificates';
import { networkSettings, proxyFor, type ChosenProxy, type NetworkSettings } from './network-settings';

/** A proxy or a certificate kept a request from its server. It holds no password, and so has no `cause`. */
export class NetworkFailure extends Error {
  constructor(
    /** A sentence without its full stop. */
    readonly reason: string,
    readonly advice: string,
    /** The request may succeed later, with no change of settings. */
    readonly mayPass = false,
  ) {
    super(`${reason}. ${advice}`);
  }
}

/** `fetch`, by the user's proxy and certificates. Once connected it waits without limit, so a caller brings a signal. */
export async function networkFetch(address: string | URL | Request, init: RequestInit = {}): Promise<Response> {
  if (typeof address !== 'string' && !(address instanceof URL))
    throw new TypeError('networkFetch takes an address, not a Request.');
  const url = new URL(address);
  const settings = await networkSettings();
  const chosen = proxyFor(url, settings, process.env);
  const proxy = chosen && parseProxy(chosen);
  const { fetch } = await import('undici');
  const dispatcher = await dispatcherFor(url, proxy, settings);
  const response = await fetch(url, { ...(init as UndiciRequestInit), dispatcher }).catch(async (error: unknown) => {
    if (init.signal?.aborted) throw error;
    const cause = rootCauseOf(error);
    throw (await certificateFailure(cause, url, proxy)) ?? (proxy ? proxyFailure(cause, url, proxy) : error);
  });
  if (proxy && url.protocol === 'http:' && isProxyPage(response)) {
    await response.body?.cancel();
    throw refusalBy(proxy, url, response.status);
  }
  // eslint-disable-next-line @typescript-eslint/no-unsafe-class-instance-assignment -- Node's own is a copy of this class
  return response;
}

/** One of `networkFetch`'s responses, whose body passes through `transform`. */
export function transformed(response: Response, transform: TransformStream<Uint8Array, Uint8Array>): Response {
  const { body, status, headers } = response;
  // Naming Node's own `Response` would load a second copy of undici.
  const Same = response.constructor as typeof Response;
  // A server may send any three digits, but a `Response` cannot be made with them.
  return body ? new Same(body.pipeThrough(transform), { status: Math.min(status, 599), headers }) : response;
}

/** Without a tunnel, a proxy's own refusal arrives as if it were the server's. An API would answer in JSON. */
function isProxyPage({ status, headers }: UndiciResponse): boolean {
  return [403, 502, 503, 504].includes(status) && !headers.get('content-type')?.includes('json');
}

interface Proxy {
  /** Without the user and password, so that it can be shown. */
  readonly uri: string;
  readonly namedBy: string;
  readonly user: string;
  readonly password: string;
}

/** SOCKS 5 proxies are always given the server's name to resolve, which is what `socks5h` asks for. */
const proxySchemes = new Map([
  ['http:', 'http:'],
  ['https:', 'https:'],
  ['socks:', 'socks5:'],
  ['socks5:', 'socks5:'],
  ['socks5h:', 'socks5:'],
]);

function parseProxy({ address, namedBy }: ChosenProxy): Proxy {
  const text = address.includes('://') ? address : `http://${address}`;
  const url = URL.canParse(text) ? new URL(text) : undefined;
  const scheme = url && proxySchemes.get(url.protocol);
  // After an unescaped "/", "?" or "#" in a password, what looks like the host and port is the user and password.
  if (!url || !scheme || url.host === '' || `${url.pathname}${url.search}${url.hash}`.includes('@')) {
    throw new NetworkFailure(
      `The proxy in ${namedBy} is not an http://, https:// or socks5:// address`,
      'Write it like http://user:password@proxy.example.com:8080, with any "/", "?" or "#" in the password percent-encoded.',
    );
  }
  return { uri: `${scheme}//${url.host}`, namedBy, user: unescape(url.username), password: unescape(url.password) };
}

/** A model may think for longer than undici's limits of five minutes. */
const patient = { headersTimeout: 0, bodyTimeout: 0 };
const TUNNEL_TIMEOUT_MS = 30_000;

/** One for each set of settings, so that connections are used again. An idle one keeps no process alive. */
const dispatchers = new Map<string, Promise<Dispatcher>>();

function dispatcherFor(url: URL, proxy: Proxy | undefined, settings: NetworkSettings): Promise<Dispatcher> {
  const { proxyAuthorization, checksProxyCertificates = true, usesSystemCertificates = true } = settings;
  // Reading the authorities takes a tenth of a second, which a plain local server need not wait for.
  const usesTls = url.protocol === 'https:' || proxy?.uri.startsWith('https:');
  const files = certificateVariables.map((name) => process.env[name]);
  const key = JSON.stringify([
    usesTls,
    usesSystemCertificates,
    files,
    proxy,
    proxyAuthorization,
    checksProxyCertificates,
  ]);
  const create = async (): Promise<Dispatcher> => {
    const agent = await createAgent(
      usesTls ? await trustedAuthorities(usesSystemCertificates) : undefined,
      proxy,
      settings,
    );
    // On each request, since the agents for proxies do not pass these options on to their connections.
    return agent.compose((dispatch) => (request, handler) => dispatch({ ...request, ...patient }, handler));
  };
  const dispatcher = dispatchers.get(key) ?? create();
  dispatchers.set(key, dispatcher);
  return dispatcher;
}

async function createAgent(
  secureContext: SecureContext | undefined,
  proxy: Proxy | undefined,
  { proxyAuthorization, checksProxyCertificates = true }: NetworkSettings,
): Promise<Dispatcher> {
  const { Agent, Pool, ProxyAgent } = await import('undici');
  if (!proxy) return new Agent({ connect: { secureContext } });

  const { uri, user, password } = proxy;
  const tls = checksProxyCertificates ? { secureContext } : { secureContext, rejectUnauthorized: false };
  if (uri.startsWith('socks')) {
    // With `proxyTls`, undici would speak TLS to the SOCKS proxy itself.
    const options = { uri, username: user, password, requestTls: tls };
    return new ProxyAgent(options);
  }

  const basic = user === '' ? undefined : `Basic ${Buffer.from(`${user}:${password}`).toString('base64')}`;
  return new ProxyAgent({
    uri,
    token: proxyAuthorization ?? basic,
    // Most proxies open tunnels only to port 443, so plain HTTP is handed to them as it is.
    proxyTunnel: false,
    proxyTls: tls,
    requestTls: tls,
    clientFactory: (origin, options) => new Pool(origin, { ...options, headersTimeout: TUNNEL_TIMEOUT_MS }),
  });
}

function rootCauseOf(error: unknown): unknown {
  return error instanceof Error && error.cause instanceof Error ? rootCauseOf(error.cause) : error;
}

const untrusted = /SELF_SIGNED|UNABLE_TO_(GET_ISSUER|VERIFY_LEAF)|CERT_(UNTRUSTED|SIGNATURE)|INVALID_CA/;

async function certificateFailure(cause: unknown, url: URL, proxy?: Proxy): Promise<NetworkFailure | undefined> {
  const code = systemCode(cause) ?? '';
  const owner = proxy?.uri.startsWith('https:') ? `${url.host}, or of the proxy ${proxy.uri},` : url.host;
  const failure = (what: string, advice: string): NetworkFailure =>
    new NetworkFailure(`The certificate of ${owner} ${what} (${code})`, advice);

  if (untrusted.test(code)) {
    const useless = await uselessCertificateVariable();
    return failure(
      'comes from an authority that is not trusted here',
      useless
        ? `${useless} names no readable file of PEM certificates. Correct it, and restart.`
        : "If your network inspects traffic or the server is your own, add its authority to the system's certificates or name its PEM file in NODE_EXTRA_CA_CERTS, and restart.",
    );
  }
  if (/^CERT_(HAS_EXPIRED|NOT_YET_VALID)$/.test(code)) {
    return failure('is out of date', "Check this machine's clock, or have the certificate renewed.");
  }
  if (code === 'ERR_TLS_CERT_ALTNAME_INVALID') {
    return failure('is for another name', 'Use the name that the certificate was issued for.');
  }
  if (/WRONG_VERSION_NUMBER|PACKET_LENGTH_TOO_LONG/.test(code)) {
    const who = proxy?.uri.startsWith('https:') ? `The proxy ${proxy.uri}` : url.host;
    return new NetworkFailure(`${who} does not speak TLS`, 'Start its address with http:// instead of https://.');
  }
  return undefined;
}

function proxyFailure(cause: unknown, url: URL, proxy: Proxy): NetworkFailure {
  const code = systemCode(cause) ?? '';
  // undici gives an HTTP proxy's status only in its words.
  const status = code.startsWith('UND_ERR_SOCKS5_AUTH')
    ? 407
    : Number(/^Proxy .*\((\d{3})\)/.exec(messageOf(cause))?.[1]);
  if (status > 0) return refusalBy(proxy, url, status);
  return new NetworkFailure(
    `${nameOf(proxy)} gave no connection to ${url.host} (${code || messageOf(cause)})`,
    `Check that the proxy is running and that its address is right. ${wayAround(url)}`,
    true,
  );
}

function refusalBy(proxy: Proxy, url: URL, status: number): NetworkFailure {
  if (status === 407) {
    return new NetworkFailure(
      `${nameOf(proxy)} wants a user name and password, or refused those given`,
      'Put them in its address, as in http://user:password@host:port. For NTLM or Kerberos, use a local relay such as Px.',
    );
  }
  const mayPass = status >= 500 || status === 429;
  return new NetworkFailure(
    `${nameOf(proxy)} ${mayPass ? 'could not reach' : 'refused to connect to'} ${url.host} (HTTP ${status})`,
    `${mayPass ? 'Check the address.' : "Ask the proxy's administrator to allow it."} ${wayAround(url)}`,
    mayPass,
  );
}

function nameOf({ uri, namedBy }: Proxy): string {
  return `The proxy ${uri} (from ${namedBy})`;
}

function wayAround(url: URL): string {
  return `To go around the proxy, add ${url.hostname} to NO_PROXY, or in VS Code to http.noProxy.`;
}
