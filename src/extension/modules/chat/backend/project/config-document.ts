import path from 'node:path';
import { getLocation, getNodeValue, type JSONPath, type Node } from 'jsonc-parser';
import type * as z from 'zod';
import { GreenroomError, messageOf } from '../model/errors';
import { lineNumberAt, withEnding } from '../text/lines';
import { describeUnknownKey, SECRET_REASON } from './config-keys';
import { configSchema, encodingConfigSchema, type Config } from './config-schema';
import { offsetInJson, parseJsonTree } from './json-tree';
import { readSmallFile } from './small-file';

/** Where a root keeps its config. */
export const CONFIG_PATH = '.greenroom/config.json';

/** The shapes of well-known services' keys. */
const SECRET_VALUE =
  /\b(sk-[\w-]{0,100}[A-Za-z0-9]{16}|(gh[pousr]|gsk|hf)_[A-Za-z0-9]{30}|github_pat_\w{30}|AKIA[A-Z0-9]{16}|AIza[\w-]{35})|-----BEGIN [A-Z ]{0,20}PRIVATE KEY/;

/** What is wrong in a config, and where. */
export interface ConfigMistake {
  readonly line: number;
  /** A sentence without its full stop. */
  readonly problem: string;
}

/** A config's text as JSON with comments. What it hands out has been checked. */
export class ConfigDocument {
  /** Undefined if the text holds nothing but comments. */
  readonly tree: Node | undefined;

  /** `text` has LF line endings. `errorFor` makes the error for a mistake. */
  constructor(
    readonly text: string,
    private readonly errorFor: (mistake: ConfigMistake) => GreenroomError,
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
    return this.errorFor({ line: lineNumberAt(this.text, offset), problem });
  }
}

/** A key as messages show it: short, and with nothing in it that a terminal would obey or that is a secret. */
function keyOf(path: JSONPath): string {
  const key = path.filter((name) => typeof name === 'string' && name !== '').join('.');
  return SECRET_VALUE.test(key) ? '' : key.slice(0, 100).replace(/\p{C}/gu, '?');
}

/** A root's config as it is on the disk. A missing one reads as empty, and has no `bytes`. */
export interface ConfigFile {
  readonly file: string;
  readonly bytes?: Uint8Array;
  readonly document: ConfigDocument;
}

/** Reads the config of the root at `folder`. */
export async function readConfigFile(folder: string): Promise<ConfigFile> {
  const file = path.join(folder, CONFIG_PATH);
  const found = await readSmallFile(file).catch((error: unknown) => {
    throw new GreenroomError('misconfigured', `Can't use ${file}: ${messageOf(error)}. Correct the file or remove it.`);
  });
  const document = new ConfigDocument(
    withEnding(found?.text ?? '', '\n'),
    ({ line, problem }) =>
      new GreenroomError('misconfigured', `Can't use ${file}, line ${line}: ${problem}. Correct the file.`),
  );
  return { file, bytes: found?.bytes, document };
}

/** The checked config of the root at `folder`. */
export async function readConfig(folder: string): Promise<Config> {
  return (await readConfigFile(folder)).document.config();
}
