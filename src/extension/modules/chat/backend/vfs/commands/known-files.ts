import fs from 'node:fs';
import { join } from 'node:path';
import type { Content, FileContent } from '../../model/content';
import { hashesOf, type Contents } from '../contents';
import { namesIn } from './folders';

/**
 * What a tree is known to hold where that is not the user's saved file: what was put there, and what was harvested.
 * It is the base of a merge, and its bytes are kept beside the tree, since the store may never have had them.
 */
export class KnownFiles {
  readonly contents = new Map<string, Content>();

  constructor(private readonly folder: string) {
    fs.mkdirSync(folder, { recursive: true });
  }

  /** The file in which a content's bytes are kept, after fetching them from `source` if need be. */
  async keep(content: FileContent, source: Contents): Promise<string> {
    const file = join(this.folder, content.hash);
    if (fs.statSync(file, { throwIfNoEntry: false })?.size !== content.size) {
      fs.writeFileSync(file, await source.bytes(content));
    }
    return file;
  }

  /** Makes a known content's bytes available to an operation. */
  lend(content: Content, borrower: Contents): void {
    for (const hash of hashesOf(content)) borrower.add({ hash, bytes: fs.readFileSync(join(this.folder, hash)) });
  }

  /** Deletes the bytes that no path is known to hold. */
  tidy(): void {
    const needed = new Set([...this.contents.values()].flatMap((content) => hashesOf(content)));
    for (const hash of namesIn(this.folder)) if (!needed.has(hash)) fs.rmSync(join(this.folder, hash));
  }
}
