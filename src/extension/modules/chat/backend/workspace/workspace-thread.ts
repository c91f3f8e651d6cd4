import { untilAborted } from '../agents/providers/model';
import { networkSettings } from '../system/network-settings';
import { startThread, type WorkerThread } from '../system/worker-thread';
import type { WorkspaceEvent, WorkspaceHost } from './services';
import type { StoreRequest } from './stores/change-store';
import type { Workspace, WorkspaceOptions } from './workspace';
import type { ModelWork, StoreWork, WorkspaceWorker } from './workspace-worker';

/** An open workspace, with the other work that its thread can do. */
export interface WorkspaceInWorker extends Workspace {
  readonly stores: Pick<StoreWork, 'lost'>;
}

/** Any of its work may reach a server, so each worker follows this thread's network settings. */
function startWorker(served: object): WorkerThread<Required<WorkspaceWorker>> {
  return startThread(__dirname, 'workspace-worker', { ...served, networkSettings });
}

/** Opens a workspace in a thread of its own, so that nothing it does blocks the caller's. */
export async function openWorkspaceInWorker(
  options: WorkspaceOptions,
  host: WorkspaceHost,
): Promise<WorkspaceInWorker> {
  const { files, models } = host;
  const served = { files, models, onEvent: (event: WorkspaceEvent) => host.onEvent?.(event) };
  const thread = startWorker(served);
  try {
    await thread.remote.open(options, { files: files !== undefined, models: models !== undefined });
  } catch (error) {
    await thread.stop();
    throw error;
  }
  const { workspace, stores } = thread.remote;
  const own = { stores, close: (): Promise<void> => workspace.close().finally(() => thread.stop()) };
  return new Proxy(workspace as WorkspaceInWorker, {
    get: (target, key): unknown => Reflect.get(Object.hasOwn(own, key) ? own : target, key),
  });
}

/** Does `work` with a thread that checks, changes and moves stores, so that no back end is loaded in the caller's. */
export async function withStoresInWorker<Result>(
  work: (stores: StoreWork) => Promise<Result>,
  consent: StoreRequest['consent'] = () => Promise.resolve(false),
): Promise<Result> {
  const thread = startWorker({ consent });
  try {
    return await work(thread.remote.stores);
  } finally {
    await thread.stop();
  }
}

/** Does `work` with a thread that asks model servers. `signal` ends the thread, and with it any request under way. */
export async function withModelsInWorker<Result>(
  work: (models: ModelWork) => Promise<Result>,
  signal: AbortSignal,
): Promise<Result> {
  const thread = startWorker({});
  try {
    return await untilAborted(signal, () => work(thread.remote.models));
  } finally {
    await thread.stop();
  }
}
