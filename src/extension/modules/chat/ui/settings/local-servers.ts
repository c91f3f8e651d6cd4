/* Where a model server on this computer listens, by the settings that the server itself reads. Nothing here connects. */
import fs from 'node:fs/promises';
import os from 'node:os';
import path from 'node:path';
import * as z from 'zod';
import { parseJson } from '../../../../../shared/errors';
import type { KnownServer } from '../../backend';

/** The place where a server's settings are looked for. */
interface Computer {
  readonly env: Readonly<Record<string, string | undefined>>;
  readonly home: string;
}

interface LocalServer {
  /** What to do if it does not answer. */
  readonly advice: string;
  /** Undefined if the server has its usual address. */
  readonly configuredUrl: (computer: Computer) => Promise<string | undefined> | string | undefined;
}

const localServers: Readonly<Record<string, LocalServer | undefined>> = {
  Ollama: { advice: 'Start it with "ollama serve", and fetch a model with "ollama pull".', configuredUrl: ollamaUrl },
  'LM Studio': {
    advice: 'Start its server with "lms server start", and download a model.',
    configuredUrl: lmStudioUrl,
  },
};

/** The base URL at which to look for a local server. */
export async function localBaseUrl(
  { name, baseUrl }: KnownServer,
  computer: Computer = { env: process.env, home: os.homedir() },
): Promise<string> {
  return (await localServers[name]?.configuredUrl(computer)) ?? baseUrl;
}

/** What to do if a local server gives no models. */
export function startAdvice({ name }: KnownServer): string {
  return localServers[name]?.advice ?? 'Start it, or give the address that it listens on.';
}

/** OLLAMA_HOST is a host, a port after a colon, both, or a URL. Only without a scheme is the port 11434 by default. */
function ollamaUrl({ env }: Computer): string | undefined {
  const value = env.OLLAMA_HOST?.replace(/^[\s"']+|[\s"']+$/g, '') ?? '';
  const hasScheme = /^https?:\/\//i.test(value);
  const text = hasScheme ? value : `http://${value === '::' ? '[::]' : value.replace(/^:(?=\d)/, 'localhost:')}`;
  if (!URL.canParse(text)) return undefined;
  const url = new URL(text);
  if (!hasScheme && !/:\d+(\/|$)/.test(value)) url.port = '11434';
  // These make the server listen on every interface. They are no address to connect to.
  if (url.hostname === '0.0.0.0' || url.hostname === '[::]') url.hostname = 'localhost';
  return `${url.origin}${url.pathname.replace(/(\/v1)?\/*$/, '')}/v1`;
}

const lmStudioConfig = z.object({ port: z.int().min(1).max(65_535) });

/** LM Studio keeps its server's port in a file, under one of two folders by the age of the install. */
async function lmStudioUrl({ home }: Computer): Promise<string | undefined> {
  for (const folder of ['.lmstudio', '.cache/lm-studio']) {
    const file = path.join(home, folder, '.internal/http-server-config.json');
    const config = lmStudioConfig.safeParse(parseJson(await fs.readFile(file, 'utf8').catch(() => ''))).data;
    if (config) return `http://localhost:${config.port}/v1`;
  }
  return undefined;
}
