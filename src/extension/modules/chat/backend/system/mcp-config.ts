import { dirname, resolve } from 'node:path';
import { getNodeValue, parseTree, printParseErrorCode, type ParseError } from 'jsonc-parser';
import * as z from 'zod';
import { GreenroomError } from '../../../../../shared/errors';
import { visibleCommand } from '../../../../../shared/visible';

/** A server that is a program to start. */
export interface StdioServer {
  readonly name: string;
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string;
}

/** A server that is reached over Streamable HTTP. */
export interface HttpServer {
  readonly name: string;
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
}

/** How to reach a server. */
export type McpServerConfig = StdioServer | HttpServer;

/** Which server keeps which kind of data. */
export interface McpStoreConfig {
  readonly file: string;
  /** Keeps this history apart from others on the same servers. */
  readonly namespace: string;
  readonly timeoutMs: number;
  readonly logs: McpServerConfig;
  readonly blobs: McpServerConfig;
  /** Without one, the graph goes to the server of `logs` if that is the memory server. */
  readonly decisions?: McpServerConfig;
}

const literal = z.string().refine((text) => !text.includes('${'), 'variables are not expanded, so write the value');
const literals = z.record(z.string(), literal).default({});
const entries = z.record(z.string(), z.unknown()).default({});

const fileSchema = z.object({
  mcpServers: entries,
  servers: entries,
  greenroom: z
    .strictObject({
      logs: z.string().optional(),
      blobs: z.string().optional(),
      decisions: z.string().optional(),
      namespace: z
        .string()
        .regex(/^[a-z][a-z0-9_]{0,39}$/, 'use up to 40 of a-z, 0-9 and _, starting with a letter')
        .default('greenroom'),
      timeoutSeconds: z.number().positive().max(600).default(20),
    })
    .prefault({}),
});

const programSchema = z.object({
  type: z.literal('stdio').optional(),
  command: literal.min(1),
  args: z.array(literal).default([]),
  env: literals,
  envFile: z.never('it is not read, so put the variables in "env"').optional(),
  cwd: literal.default('.'),
});

const httpSchema = z.object({
  type: z.enum(['http', 'streamable-http']).optional(),
  url: literal.pipe(z.url({ protocol: /^https?$/ })),
  headers: literals,
});

const remoteSchema = z.object({ url: z.string() });
const disabledSchema = z.object({ disabled: z.literal(true) });

interface Entry {
  readonly section: string;
  readonly name: string;
  readonly value: unknown;
}

/** Reads the usual MCP config. Only the servers that a route names are looked at. */
export function parseMcpConfig(text: string, file: string): McpStoreConfig {
  const { mcpServers, servers, greenroom } = checked(fileSchema, parseWithComments(text, file), file, []);
  const usable = Object.entries({ mcpServers, servers })
    .flatMap(([section, named]) => Object.entries(named).map(([name, value]) => ({ section, name, value })))
    .filter(({ value }) => !disabledSchema.safeParse(value).success);
  const [first] = usable;
  if (!first) throw configMistake(file, 'mcpServers', 'there is no enabled server');

  const routed = (route: string, name: string | undefined): McpServerConfig => {
    const entry = usable.find((each) => each.name === name);
    if (entry) return serverOf(entry, file);
    const names = usable.map((each) => JSON.stringify(each.name)).join(', ');
    throw configMistake(file, `greenroom.${route}`, `it must name one of the enabled servers (${names})`);
  };
  const logs = routed('logs', greenroom.logs ?? (usable.length === 1 ? first.name : undefined));
  return {
    file,
    namespace: greenroom.namespace,
    timeoutMs: greenroom.timeoutSeconds * 1000,
    logs,
    blobs: routed('blobs', greenroom.blobs ?? logs.name),
    decisions: greenroom.decisions === undefined ? undefined : routed('decisions', greenroom.decisions),
  };
}

/** What opening the store would start or connect to, a line for each server, for a person to consent to. */
export function commandsOf({ logs, blobs, decisions = logs }: McpStoreConfig): string[] {
  return [...new Set([logs, blobs, decisions].map(commandOf))];
}

/** The error for a mistake at `key`. `problem` is a sentence without its full stop. */
export function configMistake(file: string, key: string, problem: string): GreenroomError {
  return new GreenroomError(
    'misconfigured',
    visibleCommand(`Can't use ${file}: ${key}: ${problem}. Correct the file.`),
  );
}

/** The environment is shown too, as a variable such as NODE_OPTIONS decides what runs. */
function commandOf(server: McpServerConfig): string {
  if ('url' in server) return `connect to ${quoted(maskUrls(server.url))}`;
  const variables = maskVariables(server.env, server.args).map(([name, value]) => `${quoted(name)}=${quoted(value)}`);
  const words = [server.command, ...server.args.map(maskUrls)].map(quoted);
  return `${[...variables, ...words].join(' ')} (in ${quoted(server.cwd)})`;
}

function quoted(word: string): string {
  return /^[\w@%+:,./\\-]+$/.test(word) ? word : visibleCommand(JSON.stringify(word));
}

function serverOf({ section, name, value }: Entry, file: string): McpServerConfig {
  if (remoteSchema.safeParse(value).success) {
    const { url, headers } = checked(httpSchema, value, file, [section, name]);
    return { name, url, headers };
  }
  const { command, args, env, cwd } = checked(programSchema, value, file, [section, name]);
  return { name, command, args, env, cwd: resolve(dirname(file), cwd) };
}

function checked<Value>(schema: z.ZodType<Value>, value: unknown, file: string, at: readonly string[]): Value {
  const result = schema.safeParse(value);
  if (result.success) return result.data;
  const [issue] = result.error.issues as [z.core.$ZodIssue];
  const isUnknown = issue.code === 'unrecognized_keys';
  const key = [...at, ...issue.path, ...(isUnknown ? issue.keys.slice(0, 1) : [])].join('.');
  const problem = isUnknown ? 'there is no such setting' : issue.message.replace(/^Invalid \w+: /, '');
  throw configMistake(file, key || 'the top level', problem);
}

function parseWithComments(text: string, file: string): unknown {
  const errors: ParseError[] = [];
  const tree = parseTree(text.replace(/^\uFEFF/, ' '), errors, { allowTrailingComma: true });
  const [error] = errors;
  if (!error) return tree && getNodeValue(tree);
  const what = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
  const line = text.slice(0, error.offset).split('\n').length;
  throw configMistake(file, `line ${line}`, `this is not JSON (${what.toLowerCase()})`);
}

/* Keeps secrets out of what a person consents to. Where a secret could also decide what runs, it is shown. */

const MASK = '***';
/** Not `GIT_ASKPASS`, `TOKEN_COMMAND` or `KEY_FILE`, which name something to run or load. */
const SECRET_NAME = /(key|token|secret|password|passwd|passphrase|(^|[_-])(pass|auth))$/i;
/** A password or a parameter's value has nothing that starts a command in a shell, or that ends a URL's host. */
const URL_PASSWORD = /(:\/\/[^\s/?#\\:]*:)[^\s/?#\\;|&`<>()'"]+@/g;
const URL_PARAMETER = /(?<=\?|[^&]&)([\w-]+)=[\w%+=.~-]+/g;

/** `text` without the passwords and secret parameters of its URLs. */
function maskUrls(text: string): string {
  return text
    .replace(URL_PASSWORD, `$1${MASK}@`)
    .replace(URL_PARAMETER, (parameter, name: string) => (SECRET_NAME.test(name) ? `${name}=${MASK}` : parameter));
}

/** A server's variables, masked. One that a script names may be code, unlike one that is passed on (`-e NAME`). */
function maskVariables(
  env: Readonly<Record<string, string>>,
  args: readonly string[],
): [name: string, value: string][] {
  const words = [...args, ...Object.values(env)];
  return Object.entries(env).map(([name, value]) => {
    const isInScript = words.some((word) => word !== name && word.includes(name));
    return [name, SECRET_NAME.test(name) && !isInScript ? MASK : maskUrls(value)];
  });
}
