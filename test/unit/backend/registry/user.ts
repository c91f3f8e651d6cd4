import fs from 'node:fs';
import path from 'node:path';
import type { WorkspaceQuery } from '../../../../src/extension/modules/chat/backend/registry/known-workspace';
import { locateWorkspace } from '../../../../src/extension/modules/chat/backend/registry/registry';
import { openSqliteStore } from '../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { makeFolder, writeTree, type Node } from '../../../support/folders';

/** One person's computer: projects, an editor's storage and a Greenroom home folder. */
export class User {
  private readonly top = makeFolder();
  readonly home = path.join(this.top, 'home');
  readonly editor = path.join(this.top, 'workspaceStorage');

  constructor(projects: Record<string, Node>) {
    writeTree(this.path('.'), projects);
  }

  path(name: string) {
    return path.join(this.top, 'projects', name);
  }

  storage(tab = 'first') {
    return path.join(this.editor, tab, 'greenroom.greenroom-agent');
  }

  at(name: string): WorkspaceQuery {
    return { kind: 'at', path: this.path(name), home: this.home };
  }

  around(name: string): WorkspaceQuery {
    return { kind: 'around', path: this.path(name), home: this.home };
  }

  window(name: string, tab?: string): WorkspaceQuery {
    return { kind: 'window', folders: [this.folder(name)], storage: this.storage(tab), home: this.home };
  }

  /** A multi-root window. A folder is its path, or its path and the name that it was given. */
  multiRoot(file: string, folders: (string | [string, string])[], tab?: string): WorkspaceQuery {
    return {
      kind: 'window',
      workspaceFile: file.startsWith('untitled:') ? file : this.path(file),
      folders: folders.map((given) => (typeof given === 'string' ? this.folder(given) : this.folder(...given))),
      storage: this.storage(tab),
      home: this.home,
    };
  }

  move(from: string, to: string) {
    fs.mkdirSync(path.dirname(this.path(to)), { recursive: true });
    fs.renameSync(this.path(from), this.path(to));
  }

  copy(from: string, to: string) {
    fs.cpSync(this.path(from), this.path(to), { recursive: true, preserveTimestamps: true });
  }

  /** Waits for the file system's clock to tick, as it would before any person's next step. */
  waitForTick() {
    const probe = path.join(this.top, 'clock');
    const tick = () => (fs.writeFileSync(probe, 'x'), fs.statSync(probe).mtimeMs);
    for (const start = tick(); tick() === start;);
  }

  remove(name: string) {
    this.waitForTick();
    fs.rmSync(this.path(name), { recursive: true });
  }

  make(name: string) {
    fs.mkdirSync(this.path(name), { recursive: true });
  }

  /** Saves as editors do: to a new file, which then takes the name. */
  saveAtomically(name: string, text: string) {
    fs.writeFileSync(this.path(`${name}.tmp`), text);
    this.move(`${name}.tmp`, name);
  }

  private folder(folder: string, name = path.basename(folder)) {
    return { name, path: this.path(folder) };
  }
}

/** The store that `query` reaches. */
export async function storeOf(query: WorkspaceQuery) {
  return (await locateWorkspace(query)).store;
}

/** Opens the workspace and adds the session `id` to its real store, whose path it returns. */
export async function work(query: WorkspaceQuery, id = 'first') {
  const file = await storeOf(query);
  const store = await openSqliteStore(file);
  const records = [{ type: 'note', version: 1, at: 1, data: '{}' }];
  await store.append({ id, kind: 'session', expected: 0, updatedAt: 1, summary: '{}', records, blobs: [] });
  await store.close();
  return file;
}

/** The ids of the sessions that the workspace has. */
export async function sessionsOf(query: WorkspaceQuery) {
  const store = await openSqliteStore(await storeOf(query));
  const heads = await store.list('session');
  await store.close();
  return heads.map(({ id }) => id).sort();
}

/** The text of a workspace file that lists `folders`. */
export function listing(...folders: string[]) {
  return JSON.stringify({ folders: folders.map((path) => ({ path })) });
}
