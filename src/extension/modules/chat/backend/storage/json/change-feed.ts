/*
 * 1. A writer raises the number in `last-change.json` before it changes anything else. That file is never synced: a
 *    number is at least the time in milliseconds, so numbers go on rising after it is lost.
 * 2. While someone listens, the feed glances at that number, without the lock. If another writer has raised it, the
 *    feed takes the lock and compares the logs' sizes and times with those that it knows.
 */
import { Listeners, poller } from '../store-rules';
import { readTail } from './logs';
import { layout, logPath, patterns, type StoreFolder } from './store-folder';

/** The number of the newest change that anyone began. */
export function lastChange(folder: StoreFolder): number {
  return Number(/^\d{1,15}\n/.exec(folder.read(layout.lastChange)?.toString() ?? '')?.[0] ?? 0);
}

/** Announces the changes up to this number. The caller holds the lock. */
export function raiseLastChange(folder: StoreFolder, change: number): void {
  folder.write(layout.lastChange, 0, Buffer.from(`${change}\n`));
}

/** Tells listeners which streams any process has changed. */
export class JsonChangeFeed {
  readonly listeners = new Listeners((watching) => this.setWatching(watching));
  /** By the path of its log: each stream as the listeners know it. */
  private known = new Map<string, { readonly id: string; readonly stamp: string }>();
  private seenChange?: number;
  private readonly setPolling = poller(() => this.look());

  constructor(
    private readonly folder: StoreFolder,
    private readonly transaction: (work: () => void) => Promise<void>,
  ) {}

  /** Reports this store's own change of `ids`, which raised the number from `before` to `after`. Never throws. */
  report(ids: readonly string[], before: number, after: number): void {
    if (!this.listeners.isWatched) return;
    if (ids.length > 0) this.listeners.notify(ids);
    try {
      for (const id of ids) this.note(logPath(id), id);
      if (this.seenChange === before) this.seenChange = after;
    } catch {
      // The change is stored, and must not look failed. The next glance compares every log.
    }
  }

  private setWatching(watching: boolean): void {
    this.setPolling(watching);
    this.known = new Map();
    this.seenChange = undefined;
    try {
      if (watching) this.changed();
    } catch {
      // The first glance then reports more than has changed.
    }
  }

  private async look(): Promise<void> {
    if (lastChange(this.folder) !== this.seenChange) await this.transaction(() => this.catchUp());
  }

  private catchUp(): void {
    const before = new Map(this.known);
    try {
      const ids = this.changed();
      this.seenChange = lastChange(this.folder);
      if (ids.length > 0) this.listeners.notify(ids);
    } catch (error) {
      this.known = before;
      throw error;
    }
  }

  /** The streams that are not as they were known, which they are from now on. */
  private changed(): string[] {
    const paths = new Set([...this.known.keys(), ...this.folder.list(layout.logs, patterns.log)]);
    return [...paths].flatMap((path) => {
      const id = this.known.get(path)?.id ?? readTail(this.folder, path).commit?.head.id;
      return id !== undefined && this.note(path, id) ? [id] : [];
    });
  }

  /** Notes how a log is now, and tells whether that is news. */
  private note(path: string, id: string): boolean {
    const stats = this.folder.stat(path);
    if (!stats) return this.known.delete(path);
    const stamp = `${stats.ino}:${stats.size}:${stats.mtimeMs}`;
    const isNews = stamp !== this.known.get(path)?.stamp;
    this.known.set(path, { id, stamp });
    return isNews;
  }
}
