/* Where a window keeps what is not in the store: drafts, and what it was showing. */
import fs from 'node:fs';
import { basename, dirname, join } from 'node:path';
import type { Memento } from 'vscode';

const SUFFIX = '.json';

/**
 * The extension's storage folder for a workspace, the same in each of its windows. The editor gives `ID-1` in place of
 * `ID` while an earlier extension host lives, as one does for hours after its browser tab was closed.
 */
export function sharedFolderOf(storage: string): string {
  const ofWindow = dirname(storage);
  return join(dirname(ofWindow), basename(ofWindow).replace(/(?<=.)-\d$/, ''), basename(storage));
}

/**
 * Keeps each value in a file, at once. The editor saves its own workspace state only every few seconds, so a reload or
 * a crash would lose typing, or bring back a message that was sent.
 */
export class WindowMemory implements Memento {
  constructor(private readonly folder: string) {}

  keys(): string[] {
    const names = fs.existsSync(this.folder) ? fs.readdirSync(this.folder) : [];
    return names.filter((name) => name.endsWith(SUFFIX)).map((name) => decodeURIComponent(basename(name, SUFFIX)));
  }

  get<Value>(key: string, fallback?: Value): Value | undefined {
    try {
      return JSON.parse(fs.readFileSync(this.fileOf(key), 'utf8')) as Value;
    } catch {
      // There is none, or a power cut has left it empty.
      return fallback;
    }
  }

  // eslint-disable-next-line @typescript-eslint/require-await -- It writes before it returns, and a failure must reject.
  async update(key: string, value: unknown): Promise<void> {
    const file = this.fileOf(key);
    if (value === undefined) {
      fs.rmSync(file, { force: true });
      return;
    }
    const partial = `${file}.${process.pid}`;
    fs.mkdirSync(this.folder, { recursive: true });
    fs.writeFileSync(partial, JSON.stringify(value), { mode: 0o600 });
    fs.renameSync(partial, file);
  }

  /** Moves in what Greenroom 0.1 left in the editor's workspace state. Every value is here once this has been called. */
  async moveIn(state: Memento): Promise<void> {
    const keys = state.keys();
    await Promise.all(keys.map((key) => this.update(key, this.get(key) ?? state.get(key))));
    await Promise.all(keys.map((key) => state.update(key, undefined)));
  }

  private fileOf(key: string): string {
    return join(this.folder, encodeURIComponent(key) + SUFFIX);
  }
}
