/*
 * Writes a sample of each stored format, for every later release to open.
 * Usage: node --require tsx/cjs scripts/freeze-fixtures.ts v1
 */
import fs from 'node:fs';
import os from 'node:os';
import { join } from 'node:path';
import { openJsonStore } from '../src/extension/modules/chat/backend/storage/json/json-store';
import { openSqliteStore } from '../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { copyHistory } from '../src/extension/modules/chat/backend/workspace/stores/copy-history';
import { makeFolder } from '../test/support/folders';
import { frozen } from '../test/support/frozen';
import { agentsScript, delegate, report } from '../test/support/tasks';
import { closeProjects, command, Project, serveModel, write } from '../test/support/workspace';
import { append } from '../test/unit/backend/storage/appends';
import { freezeRegistry } from './freeze/registry';
import { freezeMcp, freezePostgres } from './freeze/servers';

async function freeze(version: string): Promise<void> {
  const folder = join(frozen, version);
  fs.rmSync(folder, { recursive: true, force: true });
  await freezeHistory(folder);
  await freezeRedoLog(folder);
  await copyAsJson(folder);
  await freezeRegistry(folder);
  await freezePostgres(folder, version);
  await freezeMcp(folder, version);
}

/** A SQLite store and its archive. */
async function freezeHistory(folder: string): Promise<void> {
  // The log names whoever decides, and this machine's user has no place in a fixture.
  const user = { ...os.userInfo(), username: 'sample' };
  Object.assign(os, { userInfo: () => user });

  const project = await Project.open();
  const { sessions, checkpoints, history, review, runs, upkeep } = project.workspace;
  const { session } = project;
  const decision = { title: 'Name', choice: 'lighthouse', reasoning: 'It is short.', alternatives: ['beacon'] };
  await sessions.rename(session, 'Sample');
  await project.agent(write('flushed.txt', 'flushed\n'), { tool: 'record_decision', args: decision });
  await project.flushAll();
  const flushed = await checkpoints.create(session, 'Flushed');
  await project.agent(write('abandoned.txt', 'abandoned\n'));
  await checkpoints.restore(flushed);
  await project.attempt([command('echo printed')], { allowedCommands: 'all' });
  await project.agent(...['accepted', 'pending', 'rejected'].map((name) => write(`${name}.txt`, `${name}\n`)));
  const hunks = (await project.hunks()).map(({ id }) => id);
  await review.accept(session, { hunks: hunks.slice(0, 1) });
  await review.reject(session, { hunks: hunks.slice(2) }, 'Not needed.');
  await sessions.pin(await history.fork(session, 'Fork'), true);
  const server = await serveModel(() => ({ calls: [command('npm test')] }));
  await runs.send(session, { text: 'Test it.' }, { model: server.access() });

  await addTasks(project);

  await upkeep.cleanUp('freeze', { sessions: [] });
  await project.workspace.backup(join(folder, 'store.sqlite'));
  await upkeep.exportArchive('freeze', join(folder, 'archive.greenroom'));
  await closeProjects();
}

/** A commit that a power cut left in the redo log of that store, and not in its file. */
async function freezeRedoLog(folder: string): Promise<void> {
  const copy = join(makeFolder(), 'store.sqlite');
  fs.copyFileSync(join(folder, 'store.sqlite'), copy);
  const store = await openSqliteStore(copy);
  await store.append(append('logged', 0, { kind: 'settings' }));
  fs.copyFileSync(`${copy}.redo`, join(folder, 'last-commit.redo'));
  await store.close();
}

/** The same history in a store of JSON files, without its locks. */
async function copyAsJson(folder: string): Promise<void> {
  const scratch = makeFolder();
  fs.copyFileSync(join(folder, 'store.sqlite'), join(scratch, 'store.sqlite'));
  const sqlite = await openSqliteStore(join(scratch, 'store.sqlite'));
  const json = await openJsonStore(join(folder, 'json'));
  await copyHistory(sqlite, json, join(scratch, 'spool'));
  // The sessions have neither a snapshot nor text that must be escaped.
  await json.append(append('sample', 0, { kind: 'settings', summary: '[\n]', snapshot: '{"n":1}' }));
  await Promise.all([sqlite.close(), json.close()]);
  fs.rmSync(join(folder, 'json', 'greenroom.lock'), { recursive: true, force: true });
}

/** A session with one task merged, and one that holds a lock at its gate. */
async function addTasks({ workspace: { sessions, runs, gates, tasks } }: Project): Promise<void> {
  const session = await sessions.create('Hive');
  const server = await serveModel(
    agentsScript({
      architect: [delegate('Write the first', 'Write the second')],
      workers: ({ task }) => [write(`task-${task}.txt`, `task ${task}\n`), report({ decisions: 'Plain text.' })],
    }),
  );
  const options = { model: server.access() };
  await runs.send(session, { text: 'Split the job.' }, options);
  await gates.approve((await tasks.list(session))[0]?.gate ?? '', { comment: 'Good.' });
  await runs.resume(session, options);
}

const [name = ''] = process.argv.slice(2);
if (!/^v\d+$/.test(name)) throw new Error('Name the fixture, such as v1. Never replace one that was released.');
void freeze(name);
