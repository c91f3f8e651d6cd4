/* Which proxy a request goes through, by the host's settings and else by the usual variables. */
import { BlockList, isIP } from 'node:net';

/** A host's own settings. Where one is absent, the usual variables decide. */
export interface NetworkSettings {
  readonly proxy?: string;
  /** The hosts that are reached directly. Any entry here replaces all of NO_PROXY. */
  readonly noProxy?: readonly string[];
  /** False to use no proxy, whatever names one. */
  readonly usesProxy?: boolean;
  /** The value of the Proxy-Authorization header. */
  readonly proxyAuthorization?: string;
  /** False to accept any certificate on the way through a proxy. */
  readonly checksProxyCertificates?: boolean;
  /** False to leave out the operating system's certificates. */
  readonly usesSystemCertificates?: boolean;
}

/** It is asked for each request, so a change applies at once. */
export type NetworkSettingsSource = () => NetworkSettings | Promise<NetworkSettings>;

/** One for the thread, like the environment that it overrides. */
let source: NetworkSettingsSource = () => ({});

/** Has every request of this thread, and of the backend's workers that it starts, follow `settings`. */
export function followNetworkSettings(settings: NetworkSettingsSource): void {
  source = settings;
}

/** The settings in force in this thread. */
export const networkSettings: NetworkSettingsSource = () => source();

/** A proxy as the user gave it. */
export interface ChosenProxy {
  /** It may hold a password, and may be no URL at all. */
  readonly address: string;
  /** The setting or variable that named it. */
  readonly namedBy: string;
}

type Environment = Readonly<Record<string, string | undefined>>;

/** The proxy for `url`, or undefined if it is reached directly. */
export function proxyFor(url: URL, settings: NetworkSettings, env: Environment): ChosenProxy | undefined {
  const host = hostOf(url);
  if (settings.usesProxy === false || isLoopback(host)) return undefined;

  const isSecure = url.protocol === 'https:';
  const port = url.port || (isSecure ? '443' : '80');
  const listed = settings.noProxy?.length ? settings.noProxy : [env.no_proxy, env.NO_PROXY].filter(Boolean).slice(0, 1);
  const exceptions =
    listed
      .join(',')
      .toLowerCase()
      .match(/[^\s,]+/g) ?? [];
  if (exceptions.some((exception) => covers(exception, host, port))) return undefined;

  // As in VS Code, a secure request falls back to HTTP_PROXY, since many people set no other.
  const variables = (isSecure ? ['https_proxy', 'all_proxy', 'http_proxy'] : ['http_proxy', 'all_proxy'])
    .flatMap((name) => [name, name.toUpperCase()])
    .map((name) => [name, env[name]] as const);
  return [['http.proxy', settings.proxy] as const, ...variables]
    .map(([namedBy, address = '']) => ({ namedBy, address: address.trim() }))
    .find(({ address }) => address !== '');
}

/** An exception is `*`, a range such as `10.0.0.0/8`, an address, or a domain with all below it. The last two may have a port. */
function covers(exception: string, host: string, port: string): boolean {
  if (exception === '*') return true;
  if (exception.includes('/')) return isInRange(host, exception);
  const [, name = exception, onlyPort = port] = /^(\[.*\]|[^:]*):(\d+)$/.exec(exception) ?? [];
  const bare = name.replace(/^\*?\.|[[\]]/g, '');
  return onlyPort === port && (host === bare || (isIP(host) === 0 && host.endsWith(`.${bare}`)));
}

const loopbackRanges = ['127.0.0.0/8', '0.0.0.0/32', '::1/128', '::/128'];
/** The last IPv4 range is that of VPNs such as Tailscale. */
const privateRanges = ['10.0.0.0/8', '172.16.0.0/12', '192.168.0.0/16', '100.64.0.0/10', 'fc00::/7'];

/** Tells whether `url` is on this machine or, by its look, on the user's own network. */
export function isLocalHost(url: URL): boolean {
  const host = hostOf(url);
  if (isLoopback(host)) return true;
  if (isIP(host) !== 0) return privateRanges.some((range) => isInRange(host, range));
  return /^[^.]+$|\.(local|lan|internal|home\.arpa|ts\.net)$/.test(host);
}

function isLoopback(host: string): boolean {
  return /(^|\.)localhost$/.test(host) || loopbackRanges.some((range) => isInRange(host, range));
}

function isInRange(host: string, range: string): boolean {
  const [start = '', bits = ''] = range.split('/');
  const familyOf = (address: string): 'ipv4' | 'ipv6' => (isIP(address) === 6 ? 'ipv6' : 'ipv4');
  const mostBits = isIP(start) === 6 ? 128 : 32;
  if (isIP(host) === 0 || isIP(start) === 0 || !/^\d+$/.test(bits) || Number(bits) > mostBits) return false;
  const list = new BlockList();
  list.addSubnet(start, Number(bits), familyOf(start));
  return list.check(host, familyOf(host));
}

/** Without an IPv6 address's brackets, or a name's final dot. */
function hostOf(url: URL): string {
  return url.hostname.replace(/[[\]]|\.$/g, '');
}
