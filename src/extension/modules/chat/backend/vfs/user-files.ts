import { hashOf } from '../model/blob';
import { hasCode } from '../model/errors';
import { rewriteText } from '../text/rewrite';
import type { Disk, DiskReading } from './disk';
import type { EditorFiles, UnsavedDocument } from './editor-files';
import { EncodingRules } from './encoding-rules';

/** How a path's text is to be encoded, where the user or the project has said. */
export type TextRules = Awaited<ReturnType<EncodingRules['of']>>;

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
