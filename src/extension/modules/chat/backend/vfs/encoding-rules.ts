import fs from 'node:fs/promises';
import path from 'node:path';
import { matcher, type Props } from 'editorconfig';
import { parse, printParseErrorCode, type ParseError } from 'jsonc-parser';
import picomatch from 'picomatch';
import { z } from 'zod';
import { GreenroomError, messageOf, systemCode } from '../model/errors';
import { decodeText } from '../text/decode';
import { formatNamed } from '../text/encoding';
import { lineNumberAt } from '../text/lines';
import type { EditorFiles } from './editor-files';

/** What the project and the editor say about how a file is written. */
export interface EncodingRule {
  encoding?: string;
  lineEnding?: '\n' | '\r\n';
}

/** A setting's value, and the place to name if it is wrong. */
interface Setting {
  readonly value: string;
  readonly source: string;
}

interface EditorConfig {
  readonly source: string;
  readonly propertiesOf: (file: string) => Props;
}

type PathSetting = (relativePath: string) => Setting | undefined;

const MAX_CONFIG_BYTES = 1024 * 1024;
const LINE_ENDINGS = new Map<string | undefined, '\n' | '\r\n'>([
  ['lf', '\n'],
  ['crlf', '\r\n'],
]);

const projectSchema = z.object({
  settings: z.object({ encoding: z.union([z.string(), z.record(z.string(), z.string())]).optional() }).optional(),
});
const editorSettingsSchema = z.object({ 'files.encoding': z.string() });

/** Looks up files' configured encodings. It reads each config once, so an instance should serve one operation. */
export class EncodingRules {
  private readonly projects = once(readProjectEncodings);
  private readonly folderSettings = once(readFolderEncoding);
  private readonly editorConfigs = once((folder): Promise<EditorConfig[]> => this.readEditorConfigs(folder));

  constructor(private readonly editor?: Pick<EditorFiles, 'encoding'>) {}

  /** The rule for one file: from the project's config, else `.editorconfig`, else the editor's settings. */
  async of(rootFolder: string, relativePath: string): Promise<EncodingRule> {
    const file = path.join(rootFolder, relativePath);
    const configs = await this.editorConfigs(path.dirname(file));
    const encoding =
      (await this.projects(rootFolder))(relativePath.replaceAll(path.sep, '/')) ??
      fromEditorConfig(file, configs, 'charset') ??
      (await this.fromEditor(rootFolder, file));
    if (encoding && !formatNamed(encoding.value)) {
      throw new GreenroomError(
        'invalid',
        `${encoding.source} names the encoding "${encoding.value}", which is not known. ` +
          'Change it to a name such as utf-8, utf-16le, windows-1252 or shift_jis.',
      );
    }
    const lineEnding = LINE_ENDINGS.get(fromEditorConfig(file, configs, 'end_of_line')?.value);
    return { ...(encoding && { encoding: encoding.value }), ...(lineEnding && { lineEnding }) };
  }

  private async fromEditor(rootFolder: string, file: string): Promise<Setting | undefined> {
    if (!this.editor) return this.folderSettings(rootFolder);
    const value = await this.editor.encoding(file);
    return value === undefined ? undefined : { value, source: 'The setting files.encoding' };
  }

  /** The `.editorconfig` files that apply in a folder, nearest first. */
  private async readEditorConfigs(folder: string): Promise<EditorConfig[]> {
    const source = path.join(folder, '.editorconfig');
    const lines = relevantLines((await readOthersConfig(source)) ?? '');
    const contents = Buffer.from(`${lines.join('\n')}\n`);
    const own = lines.length > 0 ? [{ source, propertiesOf: matcher({ root: folder }, contents) }] : [];
    const isTop = /^root\s*=\s*true$/i.test(lines[0] ?? '') || path.dirname(folder) === folder;
    return isTop ? own : [...own, ...(await this.editorConfigs(path.dirname(folder)))];
  }
}

function fromEditorConfig(file: string, configs: readonly EditorConfig[], key: string): Setting | undefined {
  for (const { source, propertiesOf } of configs) {
    const found = propertiesOf(file)[key];
    const value = typeof found === 'string' || typeof found === 'number' ? String(found).toLowerCase() : undefined;
    if (value !== undefined) return value === 'unset' ? undefined : { value, source };
  }
  return undefined;
}

/** The parser gives up on a whole file for one malformed line, where editors skip that line. */
function relevantLines(editorConfig: string): string[] {
  return editorConfig
    .split(/[\r\n]+/)
    .flatMap((line) => /^(\[.+\]|(root|charset|end_of_line)\s*=\s*[\w-]+)/i.exec(line.trim())?.[0] ?? []);
}

async function readProjectEncodings(rootFolder: string): Promise<PathSetting> {
  const source = path.join(rootFolder, '.greenroom', 'config.json');
  const broken = (problem: string): GreenroomError =>
    new GreenroomError('invalid', `Can't use ${source}: ${problem}. Correct the file or remove it.`);
  const text = await readConfig(source).catch((error: unknown) => {
    throw broken(messageOf(error));
  });

  const errors: ParseError[] = [];
  const json: unknown = parse(text ?? '', errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [error] = errors;
  if (error) {
    throw broken(`line ${lineNumberAt(text ?? '', error.offset)} is not JSON (${printParseErrorCode(error.error)})`);
  }
  const config = projectSchema.safeParse(json ?? {});
  if (!config.success) throw broken('settings.encoding must be a name, or an object that maps globs to names');

  const encoding = config.data.settings?.encoding ?? {};
  if (typeof encoding === 'string') return () => ({ value: encoding, source });
  if ('' in encoding) throw broken('settings.encoding has an empty glob');
  const rules = Object.entries(encoding).map(([glob, value]) => ({
    matches: picomatch(glob.includes('/') ? glob.replace(/^\/(?=.)/, '') : `**/${glob}`, { dot: true }),
    setting: { value, source },
  }));
  return (relativePath) => rules.findLast(({ matches }) => matches(relativePath))?.setting;
}

async function readFolderEncoding(rootFolder: string): Promise<Setting | undefined> {
  const source = path.join(rootFolder, '.vscode', 'settings.json');
  const settings = editorSettingsSchema.safeParse(parse((await readOthersConfig(source)) ?? ''));
  return settings.success ? { value: settings.data['files.encoding'], source } : undefined;
}

/** Another tool's config that can't be read is passed over, as that tool would do. */
function readOthersConfig(file: string): Promise<string | undefined> {
  return readConfig(file).catch(() => undefined);
}

/** A config's text; undefined if there is no such file. */
async function readConfig(file: string): Promise<string | undefined> {
  try {
    // Opening a pipe would wait for a writer.
    const stats = await fs.stat(file);
    if (!stats.isFile()) throw new Error('it is not a regular file');
    if (stats.size > MAX_CONFIG_BYTES) throw new Error('it is larger than 1 MB');
    const text = decodeText(await fs.readFile(file));
    if (text === undefined) throw new Error('it is not text');
    return text;
  } catch (error) {
    if (systemCode(error) === 'ENOENT' || systemCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Remembers what `load` gives for each folder. */
function once<Value>(load: (folder: string) => Promise<Value>): (folder: string) => Promise<Value> {
  const loaded = new Map<string, Promise<Value>>();
  return (folder) => {
    const value = loaded.get(folder) ?? load(folder);
    loaded.set(folder, value);
    return value;
  };
}
