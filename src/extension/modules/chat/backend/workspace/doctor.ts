import { GreenroomError } from '../../../../../shared/errors';
import { defaultHome } from '../registry/catalog';
import type { WorkspaceQuery } from '../registry/known-workspace';
import { locateWorkspace } from '../registry/registry';
import { readUserAgents } from '../registry/user-choices';
import { SessionLog } from '../storage/session-log';
import { examineStore } from '../storage/sqlite/store-thread';
import { isDiskFull } from '../system/files';
import { probeMachine } from '../tree/sandbox/machine';
import { treesFolder } from '../tree/trees';
import { Disk } from '../vfs/disk';
import { FlushJournal } from '../vfs/flush/journal';
import { blobsOf } from '../vfs/overlay';
import { Roots } from '../vfs/paths';
import { listAgents } from './agents';
import { digestRange, historyIn } from './stores/copy-history';
import { openWorkspaceStore } from './stores/open-stores';
import type { DoctorReport } from './views';

/**
 * Checks a workspace's store and its sessions, its agents' too. A damaged SQLite store is kept aside, and rebuilt from
 * what is readable. Any other is read whole, and left as it is. `setting` is as in `WorkspaceOptions`. The caller
 * trusts the workspace.
 */
export async function doctor(query: WorkspaceQuery, setting?: string): Promise<DoctorReport> {
  const location = await locateWorkspace(query);
  const examined = await examineStore(location.store);
  const problems = new Set(examined.problems);
  const warnings = [...location.notices];
  let name = location.store;
  const noting = async (check: () => Promise<unknown>, subject = ''): Promise<void> => {
    try {
      await check();
    } catch (error) {
      if (!(error instanceof GreenroomError)) throw error;
      problems.add(subject + error.message);
    }
  };

  await noting(async () => {
    const stores = await openWorkspaceStore(query, setting, true);
    const log = new SessionLog(stores.store);
    name = stores.name;
    try {
      for (const head of stores.kind === 'sqlite' ? [] : await historyIn(log.store))
        await noting(() => digestRange(log.store, { head, after: 0, through: head.position }));
      for (const { id, summary } of await log.store.list('session')) {
        // Until a summary that a repair lost is stored again, an agent's session would pass for a top-level one.
        if (summary === '{}') await noting(() => log.append(id), `Session ${id}: `);
      }
      for (const { id, agent, hidden } of await log.summaries({ all: true })) {
        if (!hidden) await noting(() => checkSession(log, id), `Session ${id}${agent ? ` (${agent})` : ''}: `);
      }
      warnings.push(...(await new FlushJournal(log, new Disk(new Roots(location.roots)), stores.checkout).recover()));
    } finally {
      await stores.close();
    }
  });
  let agents = await listAgents([]);
  await noting(async () => (agents = await listAgents((await readUserAgents(query.home ?? defaultHome())).agents)));
  return {
    agents,
    ok: problems.size === 0,
    store: name,
    problems: [...problems],
    warnings,
    sandbox: await checkSandbox(treesFolder(location.store)),
    keptAside: examined.keptAside,
  };
}

async function checkSandbox(folder: string): Promise<DoctorReport['sandbox']> {
  try {
    return (await probeMachine(folder, process.env)).sandbox;
  } catch (error) {
    if (!isDiskFull(error)) throw error;
    const advice = `Can't test the sandbox: the disk of ${folder} is full. Free some space, as with "greenroom cleanup".`;
    return { works: false, advice };
  }
}

async function checkSession(log: SessionLog, id: string): Promise<void> {
  const { work, assignment } = await log.state(id);
  const advice = assignment
    ? 'If its task is unfinished, call it off. Deleting the session that it works for removes it.'
    : 'Reject that file, or restore a checkpoint.';
  for (const entry of work.overlay.values()) {
    const blobs = await Promise.allSettled(blobsOf(entry).map((hash) => log.store.blob(hash)));
    if (blobs.every(({ status }) => status === 'fulfilled')) continue;
    throw new GreenroomError('damaged', `the staged content of ${entry.path} is lost. ${advice}`);
  }
}
