import type { SearchText } from '../search/ranking';
import { layout, logPath, patterns } from './layout';
import { LogIndex } from './log-index';
import type { StoreFolder } from './store-folder';

/** The indexes of the logs that this process has read. The caller holds the lock. */
export class LogIndexes {
  private readonly indexes = new Map<string, LogIndex>();

  constructor(private readonly folder: StoreFolder) {}

  /** A stream's log as it is now. */
  of(id: string): Promise<LogIndex> {
    return this.at(logPath(id));
  }

  /** Every log as it is now. */
  async all(): Promise<LogIndex[]> {
    const paths = new Set(this.folder.list(layout.logs, patterns.log));
    for (const path of this.indexes.keys()) if (!paths.has(path)) this.indexes.delete(path);
    const logs: LogIndex[] = [];
    for (const path of paths) logs.push(await this.at(path));
    return logs;
  }

  /** Whether a log that was read holds a blob. Whoever has a hash from a record has read the log that holds it. */
  async areKnownToHold(hash: string): Promise<boolean> {
    for (const { path, blobs } of this.indexes.values()) {
      if (blobs.has(hash) && (await this.at(path)).blobs.has(hash)) return true;
    }
    return false;
  }

  /** Every searchable text, in the order that they were stored. */
  async texts(): Promise<SearchText[]> {
    const all = (await this.all()).flatMap(({ texts }) => texts);
    return all.sort((a, b) => a.change - b.change).map(({ text }) => text);
  }

  private async at(path: string): Promise<LogIndex> {
    const index = this.indexes.get(path) ?? new LogIndex(this.folder, path);
    await index.catchUp();
    if (index.tail.commit) this.indexes.set(path, index);
    else this.indexes.delete(path);
    return index;
  }
}
