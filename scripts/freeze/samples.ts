/* Writes every sample of one version into a folder. `freeze-fixtures.ts` runs it in a network that has only loopback. */
import '../../test/support/environment';
import fs from 'node:fs';
import os from 'node:os';
import { join } from 'node:path';
import { openJsonStore } from '../../src/extension/modules/chat/backend/storage/json/json-store';
import { copyHistory } from '../../src/extension/modules/chat/backend/workspace/stores/copy-history';
import { makeFolder, readTree } from '../../test/support/folders';
import { copyOf } from '../../test/support/frozen';
import { noGitConfig } from '../../test/support/git';
import { projectWith, shownWorkspace } from '../../test/support/shown-history';
import { closeProjects } from '../../test/support/workspace';
import { append } from '../../test/unit/backend/storage/appends';
import { withStore } from '../../test/unit/backend/storage/sqlite/workload';
import { writeHistory } from './history';
import { freezeLibrary } from './library';
import { freezeRegistry } from './registry';
import { freezeServers } from './servers';

async function writeSamples(top: string, version: string): Promise<void> {
  // The log names whoever decides, and this machine's user has no place in a fixture.
  const user = { ...os.userInfo(), username: 'sample' };
  Object.assign(os, { userInfo: () => user });
  Object.assign(process.env, noGitConfig);

  const [folder, library, views] = [join(top, 'frozen'), join(top, 'frozen-library'), join(top, 'frozen-views')];
  for (const each of [folder, library, views]) fs.mkdirSync(each);
  const [store, archive] = [join(folder, 'store.sqlite'), join(folder, 'archive.greenroom')];

  const { workspace, folder: project } = await writeHistory(await freezeLibrary(library));
  await workspace.upkeep.cleanUp('freeze', { sessions: [] });
  await workspace.backup(store);
  await workspace.upkeep.exportArchive('freeze', archive);
  await closeProjects();

  fs.rmSync(join(project, '.git'), { recursive: true });
  const files = readTree(project);
  const writeView = (name: string, view: unknown) =>
    fs.writeFileSync(join(views, `${name}.json`), `${JSON.stringify(view, null, 1)}\n`);
  writeView('files', files);
  for (const [name, source] of Object.entries({ store, archive }))
    writeView(name, await shownWorkspace((await projectWith(source, files)).workspace));
  await closeProjects();

  await freezeRedoLog(store, folder);
  await freezeJson(store, folder);
  await freezeRegistry(folder);
  await freezeServers(store, folder, version);
}

/** A commit that a power cut left in the redo log of that store, and not in its file. */
function freezeRedoLog(history: string, folder: string): Promise<void> {
  const copy = copyOf(history);
  return withStore(copy, async (store) => {
    await store.append(append('logged', 0, { kind: 'settings' }));
    fs.copyFileSync(`${copy}.redo`, join(folder, 'last-commit.redo'));
  });
}

/** The same history in a store of JSON files, without its locks. */
async function freezeJson(history: string, folder: string): Promise<void> {
  const json = await openJsonStore(join(folder, 'json'));
  await withStore(copyOf(history), (sqlite) => copyHistory(sqlite, json, join(makeFolder(), 'spool')));
  // No session has text that must be escaped.
  await json.append(append('sample', 0, { kind: 'settings', summary: '[\n]', snapshot: '{"n":1}' }));
  await json.close();
  fs.rmSync(join(folder, 'json', 'greenroom.lock'), { recursive: true, force: true });
}

const [top = '', version = ''] = process.argv.slice(2);
void writeSamples(top, version);
