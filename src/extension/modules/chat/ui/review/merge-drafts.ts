import { createHash, randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import { dirname, join } from 'node:path';
import * as z from 'zod';
import type { StagedPath } from './uris';

const draftSchema = z.object({
  text: z.string(),
  /** Names the text with conflict markers that the merge started from. */
  revision: z.string(),
  /** False until the user has saved a change. */
  edited: z.boolean(),
});

/** A merge by hand that is not finished. */
export type MergeDraft = z.infer<typeof draftSchema>;

/** The unfinished merges, as files under `folder`, so that a saved one outlives a reload and a crash. */
export class MergeDrafts {
  constructor(private readonly folder: string) {}

  async get(stagedPath: StagedPath): Promise<MergeDraft | undefined> {
    try {
      return draftSchema.parse(JSON.parse(await fs.readFile(this.fileOf(stagedPath), 'utf8')));
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code === 'ENOENT') return undefined;
      throw error;
    }
  }

  async put(stagedPath: StagedPath, draft: MergeDraft): Promise<void> {
    const file = this.fileOf(stagedPath);
    const partial = `${file}.${randomUUID()}`;
    await fs.mkdir(dirname(file), { recursive: true });
    await fs.writeFile(partial, JSON.stringify(draft), { mode: 0o600, flush: true });
    await fs.rename(partial, file);
  }

  async remove(stagedPath: StagedPath): Promise<void> {
    await fs.rm(this.fileOf(stagedPath), { force: true });
  }

  /** Tells whether `session` ever had a draft. */
  async has(session: string): Promise<boolean> {
    return (await fs.stat(this.folderOf(session)).catch(() => undefined)) !== undefined;
  }

  async removeAll(session: string): Promise<void> {
    await fs.rm(this.folderOf(session), { recursive: true, force: true });
  }

  private fileOf({ session, path }: StagedPath): string {
    return join(this.folderOf(session), `${nameFor(path)}.json`);
  }

  private folderOf(session: string): string {
    return join(this.folder, nameFor(session));
  }
}

/** Sessions and paths come from URIs, so they can hold anything. */
function nameFor(text: string): string {
  return createHash('sha256').update(text).digest('hex').slice(0, 32);
}
