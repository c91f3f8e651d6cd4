/* Reading, checking and changing a project's `.greenroom/config.json`. */
import path from 'node:path';
import { getLocation, getNodeValue, parse, type JSONPath, type Node, type ParseError } from 'jsonc-parser';
import type * as z from 'zod';
import { GreenroomError, hasCode, messageOf } from '../../../../../shared/errors';
import { quotable } from '../../../../../shared/visible';
import { shortened } from '../../../../../shared/wording';
import { rewriteText } from '../text/rewrite';
import { nearestName } from '../text/similarity';
import { lineNumberAt, withEnding } from '../text/text-file';
import { configSchema, encodingConfigSchema, valueSchemas, type Config } from './config-schema';
import { editJson, offsetInJson, parseJsonTree } from './jsonc';
import { readSmallFile } from './small-file';

/** Where a root keeps its config. */
export const CONFIG_PATH = '.greenroom/config.json';

/** The shapes of well-known services' keys. */
const SECRET_VALUE =
  /\b(sk-[\w-]{0,100}[A-Za-z0-9]{16}|(gh[pousr]|gsk|hf)_[A-Za-z0-9]{30}|github_pat_\w{30}|AKIA[A-Z0-9]{16}|AIza[\w-]{35})|-----BEGIN [A-Z ]{0,20}PRIVATE KEY/;

const GLOB_PREFIX = 'settings.encoding.';
const SECRET_NAME = /(key|token|secret|password|authorization|credential)$/i;
const knownKeys = ['settings', ...valueSchemas.keys()];

/** Why a secret is refused, and where it belongs. */
const SECRET_REASON =
  'looks like a secret, and everyone who has the project can read this file. ' +
  'Set GREENROOM_API_KEY, or in VS Code use Choose Model';

/** What is wrong in a config, and where. */
export interface ConfigMistake {
  /** The config's absolute location. */
  readonly file: string;
  readonly line: number;
  /** A sentence without its full stop. */
  readonly problem: string;
}

class ConfigError extends GreenroomError {
  constructor(readonly mistake: ConfigMistake) {
    super('misconfigured', `Can't use ${mistake.file}, line ${mistake.line}: ${mistake.problem}. Correct the file.`);
  }
}

/** The checked config of the root at `folder`. */
export async function readConfig(folder: string): Promise<Config> {
  return (await readConfigFile(folder)).config();
}

/** Reads the config of the root at `folder`, and checks its syntax. A missing one reads as empty. */
export async function readConfigFile(folder: string): Promise<ConfigDocument> {
  const file = path.join(folder, CONFIG_PATH);
  const found = await readSmallFile(file).catch((error: unknown) => {
    throw new GreenroomError('misconfigured', `Can't use ${file}: ${messageOf(error)}. Correct the file or remove it.`);
  });
  return new ConfigDocument(file, withEnding(found?.text ?? '', '\n'), found?.bytes);
}

/** The first mistake in the config of the root at `folder`, if it has one that a line can be named for. */
export function findConfigMistake(folder: string): Promise<ConfigMistake | undefined> {
  return readConfig(folder).then(
    () => undefined,
    (error: unknown) => (error instanceof ConfigError ? error.mistake : undefined),
  );
}

/** A config's text as JSON with comments. What it hands out has been checked. */
export class ConfigDocument {
  /** Undefined if the text holds nothing but comments. */
  private readonly tree: Node | undefined;

  /** `text` has LF line endings. `bytes` are those on the disk, if the file exists. */
  constructor(
    readonly file: string,
    readonly text: string,
    readonly bytes?: Uint8Array,
  ) {
    this.tree = parseJsonTree(text, {
      mistake: (offset, problem) => this.mistake(offset, problem),
      keyAt: (offset) => this.keyAt(offset),
    });
  }

  /** The whole config. */
  config(): Config {
    const secret = SECRET_VALUE.exec(this.text);
    if (secret) throw this.mistake(secret.index, `${this.keyAt(secret.index) || 'some text'} ${SECRET_REASON}`);
    return this.validate(configSchema);
  }

  /** `settings.encoding`, whatever else is wrong. */
  encoding(): string | Record<string, string> | undefined {
    return this.validate(encodingConfigSchema).settings?.encoding;
  }

  private validate<Value>(schema: z.ZodType<Value>): Value {
    const result = schema.safeParse(this.tree ? getNodeValue(this.tree) : {});
    if (result.success) return result.data;
    const [issue] = result.error.issues as [z.core.$ZodIssue];
    const isUnknown = issue.code === 'unrecognized_keys';
    const at = [...issue.path, ...(isUnknown ? issue.keys.slice(0, 1) : [])] as JSONPath;
    const problem = isUnknown ? describeUnknownKey(at.join('.')) : `${keyOf(at) || 'the config'} ${issue.message}`;
    throw this.mistake(offsetInJson(this.tree, at), problem);
  }

  private keyAt(offset: number): string {
    return keyOf(getLocation(this.text, offset).path);
  }

  private mistake(offset: number, problem: string): GreenroomError {
    return new ConfigError({ file: this.file, line: lineNumberAt(this.text, offset), problem });
  }
}

/** A key as messages show it: short, and with nothing in it that a terminal would obey or that is a secret. */
function keyOf(path: JSONPath): string {
  const key = path.filter((name) => typeof name === 'string' && name !== '').join('.');
  return SECRET_VALUE.test(key) ? '' : quotable(key, 100);
}

/** The names in a dotted key. Under `settings.encoding` the rest is one glob, dots and all. */
export function pathOfKey(key: string): string[] {
  if (key.startsWith(GLOB_PREFIX)) return ['settings', 'encoding', key.slice(GLOB_PREFIX.length)];
  if (knownKeys.includes(key)) return key.split('.');
  throw new GreenroomError('invalid', `${describeUnknownKey(key)}.`);
}

/** Says what is wrong with a key that a config can't have, and what to use instead. */
function describeUnknownKey(key: string): string {
  const name = lastNameOf(key);
  // The key comes from the project, and is shown in terminals.
  const shown = JSON.stringify(key.slice(0, 100));
  if (name === 'allowsecretfiles') return `${shown} can't come from a project. Only your own settings or flags set it`;
  if (SECRET_NAME.test(name) && !/^(max|context)/.test(name)) return `${shown} ${SECRET_REASON}`;

  const nearest = nearestName(key, knownKeys, lastNameOf);
  const advice = nearest ? `The nearest is ${nearest}` : `The keys are ${[...valueSchemas.keys()].join(', ')}`;
  return `${shown} is not a known key. ${advice}`;
}

function lastNameOf(key: string): string {
  return key
    .slice(key.lastIndexOf('.') + 1)
    .toLowerCase()
    .replace(/[-_ ]/g, '');
}

/** A config after one key is set or removed, and the bytes to write. It must be valid as a whole. */
export function changeConfig(
  before: ConfigDocument,
  key: string,
  given: unknown,
): { config: Config; bytes: Uint8Array } {
  const path = pathOfKey(key);
  if (key === 'settings') {
    throw new GreenroomError('invalid', 'Settings are changed one at a time. Name one, such as settings.maxSteps.');
  }
  if (path.length > 2 && given !== undefined && typeof before.encoding() === 'string') {
    throw new GreenroomError(
      'invalid',
      'settings.encoding names one encoding for all files, which a glob would replace. Remove it first, and set it for "**".',
    );
  }
  const value = typeof given === 'string' ? interpret(key, given) : given;
  const text = editJson(before.text, path, value);
  try {
    return { config: new ConfigDocument(before.file, text).config(), bytes: rewriteText(before.bytes, text) };
  } catch (error) {
    if (error instanceof ConfigError) {
      const { file, line, problem } = error.mistake;
      throw new GreenroomError('invalid', `Can't change ${file}, line ${line}: ${problem}. Nothing was written.`);
    }
    if (!hasCode(error, 'refused')) throw error;
    throw new GreenroomError(
      'refused',
      `Can't change ${before.file}: its encoding lacks a character of the value. Save it as UTF-8.`,
    );
  }
}

/** A command line has only text. So `20` is read as a number and `["npm test"]` as a list, if the key takes one. */
function interpret(key: string, text: string): unknown {
  const errors: ParseError[] = [];
  const spelled: unknown = parse(text, errors, { allowTrailingComma: true });
  const schema = valueSchemas.get(key);
  if (!schema || errors.length > 0 || typeof spelled === 'string') return text;
  return schema.safeParse(spelled).success || !schema.safeParse(text).success ? spelled : text;
}

/** What the agent is told of a config; undefined if it says nothing about the project. `path` is its workspace path. */
export function describeProject(path: string, { projectName, techStack, scenario }: Config): string | undefined {
  const facts = [
    fact('Name', projectName, 200),
    fact('Tech stack', Array.isArray(techStack) ? techStack.join(', ') : techStack, 1000),
    fact('Scenario', scenario, 4000),
  ].flat();
  return facts.length > 0 ? `The project's ${path} says:\n\n${facts.join('\n')}` : undefined;
}

function fact(label: string, value: string | undefined, maxCharacters: number): string[] {
  const text = value?.trim() ?? '';
  return text === '' ? [] : [`${label}: ${shortened(text, maxCharacters)}`];
}
