import path from 'node:path';
import type { Props } from 'editorconfig';
import { parse } from 'jsonc-parser';
import picomatch from 'picomatch';
import * as z from 'zod';
import { GreenroomError, hasCode } from '../../../../../shared/errors';
import { remembered } from '../../../../../shared/maps';
import { hashOf } from '../events/blob';
import { readConfigFile } from '../project/config';
import { readTextOrEmpty } from '../project/small-file';
import { formatNamed } from '../text/encoding';
import { rewriteText, type TextRules } from '../text/rewrite';
import type { Disk, DiskReading } from './disk';

/** An open document whose text differs from its file. */
interface UnsavedDocument {
  /** Absolute, as the editor opened it. */
  readonly file: string;
  readonly text: string;
}

/** What only the editor knows about the user's files. */
export interface EditorFiles {
  unsaved(): Promise<UnsavedDocument[]>;
  /** Has the editor save these documents. Rejects if one stays unsaved. */
  save(files: readonly string[]): Promise<void>;
  /** The files and folders that the editor itself has saved, made, renamed or deleted at or after `time`. */
  savedSince(time: number): Promise<string[]>;
  /** The `files.encoding` that the user set for `file`; undefined where it is only the editor's default. */
  encoding(file: string): Promise<string | undefined>;
}

/** The user's files as they see them during one operation: the disk, under the editor's unsaved text. */
export class UserFiles {
  private constructor(
    readonly disk: Disk,
    private readonly rules: EncodingRules,
    /** By workspace path. */
    private readonly unsaved: ReadonlyMap<string, UnsavedDocument>,
  ) {}

  static async open(disk: Disk, editor?: EditorFiles): Promise<UserFiles> {
    const unsaved = new Map<string, UnsavedDocument>();
    for (const document of (await editor?.unsaved()) ?? []) {
      const path = disk.roots.pathOfAnyName(document.file);
      if (path !== undefined) unsaved.set(path, document);
    }
    return new UserFiles(disk, new EncodingRules(editor), unsaved);
  }

  get unsavedPaths(): string[] {
    return [...this.unsaved.keys()];
  }

  /** The editor's unsaved document of the file at `path`, under any of the file's names. */
  unsavedAt(path: string): UnsavedDocument | undefined {
    if (this.unsaved.size === 0) return undefined;
    const inode = this.disk.inodeOf(path);
    const alias = inode && this.unsavedPaths.find((other) => this.disk.inodeOf(other) === inode);
    return this.unsaved.get(path) ?? this.unsaved.get(alias ?? path);
  }

  async read(path: string): Promise<DiskReading> {
    const reading = this.disk.read(path);
    const document = this.unsavedAt(path);
    if (!document || 'unreadable' in reading || (reading.content && reading.content.kind !== 'file')) return reading;
    try {
      const bytes = rewriteText(reading.bytes, document.text, await this.rulesOf(path));
      return { content: { ...reading.content, kind: 'file', hash: hashOf(bytes), size: bytes.length }, bytes };
    } catch (error) {
      if (!hasCode(error, 'refused', 'invalid', 'misconfigured')) throw error;
      return { unreadable: `has unsaved text that cannot be encoded (${error.message})` };
    }
  }

  /** A value that changes whenever `read` would give something else; undefined while that cannot be relied on. */
  stamp(path: string): string | undefined {
    return this.unsavedAt(path) ? undefined : this.disk.stamp(path);
  }

  /** When the user last changed a file; 0 if there is none. */
  changedAt(path: string): number {
    return this.unsavedAt(path) ? Date.now() : Number(this.disk.stat(path)?.mtimeMs ?? 0);
  }

  async rulesOf(path: string): Promise<TextRules> {
    const place = this.disk.roots.split(path);
    return place ? this.rules.of(place.root.folder, place.inner) : {};
  }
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

/** By the name that `.editorconfig` and `.gitattributes` give them. */
export const LINE_ENDINGS = new Map<string | undefined, '\n' | '\r\n'>([
  ['lf', '\n'],
  ['crlf', '\r\n'],
]);

const editorSettingsSchema = z.object({ 'files.encoding': z.string() });

/** Looks up files' configured encodings. It reads each config once, so an instance should serve one operation. */
export class EncodingRules {
  private readonly projects = once(readProjectEncodings);
  private readonly folderSettings = once(readFolderEncoding);
  private readonly editorConfigs = new EditorConfigs(readTextOrEmpty);

  constructor(private readonly editor?: Pick<EditorFiles, 'encoding'>) {}

  /** The rule for one file: from the project's config, else `.editorconfig`, else the editor's settings. */
  async of(rootFolder: string, relativePath: string): Promise<TextRules> {
    const file = path.join(rootFolder, relativePath);
    const encoding =
      (await this.projects(rootFolder))(relativePath.replaceAll(path.sep, '/')) ??
      (await this.editorConfigs.setting(file, 'charset')) ??
      (await this.fromEditor(rootFolder, file));
    if (encoding && !formatNamed(encoding.value)) {
      throw new GreenroomError(
        'misconfigured',
        `${encoding.source} names the encoding "${encoding.value}", which is not known. ` +
          'Change it to a name such as utf-8, utf-16le, windows-1252 or shift_jis.',
      );
    }
    const lineEnding = await this.editorConfigs.lineEnding(file);
    return { ...(encoding && { encoding: encoding.value }), ...(lineEnding && { lineEnding }) };
  }

  private async fromEditor(rootFolder: string, file: string): Promise<Setting | undefined> {
    if (!this.editor) return this.folderSettings(rootFolder);
    const value = await this.editor.encoding(file);
    return value === undefined ? undefined : { value, source: 'The setting files.encoding' };
  }
}

/** Looks up what `.editorconfig` files say. It reads each once. */
export class EditorConfigs {
  private readonly inFolder = once((folder): Promise<EditorConfig[]> => this.readAll(folder));

  constructor(private readonly read: (file: string) => Promise<string>) {}

  async setting(file: string, key: string): Promise<Setting | undefined> {
    return fromEditorConfig(file, await this.inFolder(path.dirname(file)), key);
  }

  async lineEnding(file: string): Promise<TextRules['lineEnding']> {
    return LINE_ENDINGS.get((await this.setting(file, 'end_of_line'))?.value);
  }

  /** The `.editorconfig` files that apply in a folder, nearest first. */
  private async readAll(folder: string): Promise<EditorConfig[]> {
    const source = path.join(folder, '.editorconfig');
    const lines = relevantLines(await this.read(source));
    const own = lines.length > 0 ? [await parseEditorConfig(source, lines)] : [];
    const isTop = /^root\s*=\s*true$/i.test(lines[0] ?? '') || path.dirname(folder) === folder;
    return isTop ? own : [...own, ...(await this.inFolder(path.dirname(folder)))];
  }
}

async function parseEditorConfig(source: string, lines: readonly string[]): Promise<EditorConfig> {
  // Loading it compiles its WebAssembly.
  const { matcher } = await import('editorconfig');
  return { source, propertiesOf: matcher({ root: path.dirname(source) }, Buffer.from(`${lines.join('\n')}\n`)) };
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
  const document = await readConfigFile(rootFolder);
  const [source, encoding] = [document.file, document.encoding() ?? {}];
  if (typeof encoding === 'string') return () => ({ value: encoding, source });
  const rules = Object.entries(encoding).map(([glob, value]) => ({
    matches: picomatch(glob.includes('/') ? glob.replace(/^\/(?=.)/, '') : `**/${glob}`, { dot: true }),
    setting: { value, source },
  }));
  return (relativePath) => rules.findLast(({ matches }) => matches(relativePath))?.setting;
}

async function readFolderEncoding(rootFolder: string): Promise<Setting | undefined> {
  const source = path.join(rootFolder, '.vscode', 'settings.json');
  const settings = editorSettingsSchema.safeParse(parse(await readTextOrEmpty(source)));
  return settings.success ? { value: settings.data['files.encoding'], source } : undefined;
}

/** Remembers what `load` gives for each folder. */
function once<Value>(load: (folder: string) => Promise<Value>): (folder: string) => Promise<Value> {
  const loaded = new Map<string, Promise<Value>>();
  return (folder) => remembered(loaded, folder, () => load(folder));
}
