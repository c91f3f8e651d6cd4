/* The MCP config file that editors and agents share (`mcpServers`, or VS Code's `servers`), and how to show a server. */
import { dirname, resolve } from 'node:path';
import { getNodeValue, parseTree, printParseErrorCode, type ParseError } from 'jsonc-parser';
import * as z from 'zod';
import { GreenroomError } from '../../../../../shared/errors';
import { visibleCommand } from '../../../../../shared/visible';

interface NamedServer {
  readonly name: string;
  /** The environment variables that were filled into its entry, some of which may be secrets. */
  readonly variables?: Readonly<Record<string, string>>;
}

/** A server that is a program to start. */
export interface StdioServer extends NamedServer {
  readonly command: string;
  readonly args: readonly string[];
  readonly env: Readonly<Record<string, string>>;
  readonly cwd: string;
  /** The environment that `env` adds to. By default, only PATH, HOME and the like. */
  readonly inherited?: Readonly<Record<string, string>>;
}

/** A server that is reached over Streamable HTTP. */
interface HttpServer extends NamedServer {
  readonly url: string;
  readonly headers: Readonly<Record<string, string>>;
  /** It speaks the older transport, HTTP with server-sent events. */
  readonly usesSse?: boolean;
}

/** How to reach a server. */
export type McpServerConfig = StdioServer | HttpServer;

const literal = z.string().refine((text) => !text.includes('${'), 'variables are not expanded, so write the value');
const literals = z.record(z.string(), literal).default({});
const entries = z.record(z.string(), z.unknown()).default({});

const fileSchema = z.looseObject({ mcpServers: entries, servers: entries });

const stdioSchema = z.object({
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

/** A parsed config file. A server's entry is checked only when it is asked for, as others may be for other programs. */
export class McpConfig {
  private readonly sections: z.infer<typeof fileSchema>;
  private readonly enabled: readonly { section: string; name: string; value: unknown }[];

  /** Throws `misconfigured`, as every method does, for a mistake in the file. */
  constructor(
    readonly file: string,
    text: string,
  ) {
    this.sections = this.checked(fileSchema, this.parse(text), []);
    const { mcpServers, servers } = this.sections;
    this.enabled = Object.entries({ mcpServers, servers })
      .flatMap(([section, named]) => Object.entries(named).map(([name, value]) => ({ section, name, value })))
      .filter(({ value }) => !disabledSchema.safeParse(value).success);
  }

  /** The names of the enabled servers. */
  get names(): string[] {
    return this.enabled.map(({ name }) => name);
  }

  /** Undefined if no enabled server has this name. */
  server(name: string): McpServerConfig | undefined {
    const entry = this.enabled.find((each) => each.name === name);
    if (!entry) return undefined;
    if (remoteSchema.safeParse(entry.value).success) {
      const { url, headers } = this.checked(httpSchema, entry.value, [entry.section, name]);
      return { name, url, headers };
    }
    const { command, args, env, cwd } = this.checked(stdioSchema, entry.value, [entry.section, name]);
    return { name, command, args, env, cwd: resolve(dirname(this.file), cwd) };
  }

  /** The checked entry of an enabled server, for a reader that knows more of its keys than `server` does. */
  entry<Value>(name: string, schema: z.ZodType<Value>): Value {
    const entry = this.enabled.find((each) => each.name === name);
    return this.checked(schema, entry?.value, [entry?.section ?? 'mcpServers', name]);
  }

  /** The checked value of another key at the top of the file. */
  section<Value>(key: string, schema: z.ZodType<Value>): Value {
    return this.checked(schema, this.sections[key], [key]);
  }

  private checked<Value>(schema: z.ZodType<Value>, value: unknown, at: readonly string[]): Value {
    const result = schema.safeParse(value);
    if (result.success) return result.data;
    const [issue] = result.error.issues as [z.core.$ZodIssue];
    const isUnknown = issue.code === 'unrecognized_keys';
    const key = [...at, ...issue.path, ...(isUnknown ? issue.keys.slice(0, 1) : [])].join('.');
    const problem = isUnknown ? 'there is no such setting' : issue.message.replace(/^Invalid \w+: /, '');
    throw mcpConfigError(this.file, key || 'the top level', problem);
  }

  private parse(text: string): unknown {
    const errors: ParseError[] = [];
    const tree = parseTree(text.replace(/^\uFEFF/, ' '), errors, { allowTrailingComma: true });
    const [error] = errors;
    if (!error) return tree && getNodeValue(tree);
    const what = printParseErrorCode(error.error).replace(/\B[A-Z]/g, ' $&');
    const line = text.slice(0, error.offset).split('\n').length;
    throw mcpConfigError(this.file, `line ${line}`, `this is not JSON (${what.toLowerCase()})`);
  }
}

/** The error for a mistake at `key`. `problem` is a sentence without its full stop. */
export function mcpConfigError(file: string, key: string, problem: string): GreenroomError {
  return new GreenroomError(
    'misconfigured',
    visibleCommand(`Can't use ${file}: ${key}: ${problem}. Correct the file.`),
  );
}

/**
 * What would be started or connected to, in one line for a person to consent to. It includes the environment, since a
 * variable such as NODE_OPTIONS decides what runs. A secret is masked, unless it too could decide what runs.
 */
export function describeServer(server: McpServerConfig): string {
  if ('url' in server) return `connect to ${quoted(maskUrls(server.url))}`;
  const variables = maskVariables(server).map(([name, value]) => `${quoted(name)}=${quoted(value)}`);
  const words = [server.command, ...server.args.map(maskUrls)].map(quoted);
  return `${[...variables, ...words].join(' ')} (in ${quoted(server.cwd)})`;
}

function quoted(word: string): string {
  return /^[\w@%+:,./\\-]+$/.test(word) ? word : visibleCommand(JSON.stringify(word));
}

const MASK = '***';
/** Not `GIT_ASKPASS`, `TOKEN_COMMAND` or `KEY_FILE`, which name something to run or load. */
const SECRET_NAME = /(key|token|secret|password|passwd|passphrase|(^|[_-])(pass|auth))$/i;
/** These match no character that could start a shell command or end a URL's host, so a mask never hides either. */
const URL_PASSWORD = /(:\/\/[^\s/?#\\:]*:)[^\s/?#\\;|&`<>()'"]+@/g;
const URL_PARAMETER = /(?<=\?|[^&]&)([\w-]+)=[\w%+=.~-]+/g;

/** A shorter value may be an ordinary word, which a mask would take out of any text. */
const LEAST_KEY_LENGTH = 12;

/** `text` without the keys that a server was given. It changes nothing else, so it suits what a tool returns. */
export function withoutKeys(text: string, server: McpServerConfig): string {
  return Object.entries({ ...server.variables, ...('url' in server ? server.headers : server.env) })
    .filter(([name]) => SECRET_NAME.test(name) || /^authorization$/i.test(name))
    .map(([, value]) => value.replace(/^Bearer /i, ''))
    .filter((key) => key.length >= LEAST_KEY_LENGTH)
    .reduce((rest, key) => rest.replaceAll(key, MASK), text);
}

/** `text` without the passwords and secret parameters of its URLs. */
function maskUrls(text: string): string {
  return text
    .replace(URL_PASSWORD, `$1${MASK}@`)
    .replace(URL_PARAMETER, (parameter, name: string) => (SECRET_NAME.test(name) ? `${name}=${MASK}` : parameter));
}

/** A variable that an argument's script names may hold code, so it is shown. One that is passed on (`-e NAME`) is not. */
function maskVariables({ env, args }: StdioServer): [name: string, value: string][] {
  const words = [...args, ...Object.values(env)];
  return Object.entries(env).map(([name, value]) => {
    const isInScript = words.some((word) => word !== name && word.includes(name));
    return [name, SECRET_NAME.test(name) && !isInScript ? MASK : maskUrls(value)];
  });
}
