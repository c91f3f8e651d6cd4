import { locateWorkspace } from '../../src/extension/modules/chat/backend/registry/registry';
import { SessionLog } from '../../src/extension/modules/chat/backend/storage/session-log';
import { openSqliteStore } from '../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import type { Append, StateStore } from '../../src/extension/modules/chat/backend/storage/state-store';
import { Contents } from '../../src/extension/modules/chat/backend/vfs/contents';
import { Disk } from '../../src/extension/modules/chat/backend/vfs/disk';
import { Overlay } from '../../src/extension/modules/chat/backend/vfs/overlay';
import { Roots } from '../../src/extension/modules/chat/backend/vfs/paths';
import { UserFiles } from '../../src/extension/modules/chat/backend/vfs/user-files';
import { assembleWorkspace } from '../../src/extension/modules/chat/backend/workspace/open-workspace';
import { makeFolder } from './folders';

/** A workspace on `folder` with one session that has staged these texts, more of them than a model could send. */
export async function openStaged(folder: string, texts: Iterable<readonly [path: string, text: string]>) {
  const location = await locateWorkspace({ kind: 'at', path: folder, home: makeFolder() });
  const sqlite = await openSqliteStore(location.store);
  /** What the workspace has given the store, without the blobs. */
  const appends: Omit<Append, 'blobs'>[] = [];
  const store: StateStore = {
    ...sqlite,
    append: (append) => (appends.push({ ...append, ...{ blobs: [] } }), sqlite.append(append)),
  };
  const log = new SessionLog(sqlite);
  const session = await log.create({ type: 'session-created' });
  const files = await UserFiles.open(new Disk(new Roots(location.roots)));
  const overlay = new Overlay((await log.state(session)).work, files, new Contents(sqlite));
  for (const [path, text] of texts) {
    const { entry } = await overlay.get(path);
    await overlay.stage(entry, overlay.contents.file(Buffer.from(text), entry.staged));
  }
  await log.update(session, () => overlay.change());

  const workspace = await assembleWorkspace({ location, store, host: {} });
  const storedBytes = async () => {
    const { bytes, freeBytes } = await sqlite.usage();
    return bytes - freeBytes;
  };
  return { workspace, session, store: sqlite, appends, storedBytes };
}

/** Source-like lines that do not compress away. With `every`, each line at a multiple of it is changed. */
export function numberedLines(count: number, every = Infinity) {
  const line = (at: number) => `  const value${at} = compute(${(at * 2_654_435_761) % 2 ** 32}, '${at.toString(36)}');`;
  return Array.from({ length: count }, (_, at) => `${line(at)}${(at + 1) % every === 0 ? ' // changed' : ''}\n`).join(
    '',
  );
}
