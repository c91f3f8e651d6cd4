/* A process that resumes a session, for tests to kill. */
import { locateWorkspace } from '../../../../src/extension/modules/chat/backend/registry/registry';
import { openSqliteStore } from '../../../../src/extension/modules/chat/backend/storage/sqlite/sqlite-store';
import { assembleWorkspace } from '../../../../src/extension/modules/chat/backend/workspace/open-workspace';

async function main() {
  const { query, session, options } = JSON.parse(process.argv[2]!);
  const location = await locateWorkspace(query);
  const workspace = await assembleWorkspace({ location, store: await openSqliteStore(location.store), host: {} });
  const { status, reason } = await workspace.runs.resume(session, options);
  await workspace.close();
  if (status !== 'completed') throw new Error(reason);
}

void main();
