/* The thread in which the editor's workspace runs, so that no diff, merge or search can stall the extension host. */
import { testModel } from '../agents/providers/create-model';
import { learnFacts, listModels } from '../agents/providers/model-facts';
import { lostWorkspaces, relinkWorkspace } from '../registry/registry';
import { followNetworkSettings, type NetworkSettingsSource } from '../system/network-settings';
import { serveThread } from '../system/worker-thread';
import { doctor } from './doctor';
import { openWorkspace } from './open-workspace';
import type { WorkspaceEvent, WorkspaceHost } from './services';
import { moveStore, storeInUse, useStore, type StoreRequest } from './stores/change-store';
import type { ConsentRequest } from './stores/chosen-store';
import type { Workspace, WorkspaceOptions } from './workspace';

/** The work on a store that needs no open workspace. A function can't cross threads, so a request has no `consent`. */
export interface StoreWork {
  readonly inUse: typeof storeInUse;
  readonly doctor: typeof doctor;
  readonly lost: typeof lostWorkspaces;
  readonly relink: typeof relinkWorkspace;
  use(request: Omit<StoreRequest, 'consent'>): ReturnType<typeof useStore>;
  move(request: Omit<StoreRequest, 'consent'>): ReturnType<typeof moveStore>;
}

/** The questions to a model server that help in choosing a model. They need no open workspace either. */
export interface ModelWork {
  readonly list: typeof listModels;
  readonly facts: typeof learnFacts;
  readonly test: typeof testModel;
}

/** What the thread's starter serves. */
interface Starter extends Omit<WorkspaceHost, 'onEvent'> {
  onEvent(event: WorkspaceEvent): Promise<void>;
  readonly consent: (request: ConsentRequest) => Promise<boolean>;
  readonly networkSettings: NetworkSettingsSource;
}

/** What this thread serves. */
export interface WorkspaceWorker {
  /** Says which of its optional parts the host has, since a proxy seems to have them all. */
  open(options: WorkspaceOptions, has: { readonly files: boolean; readonly models: boolean }): Promise<void>;
  workspace?: Workspace;
  readonly stores: StoreWork;
  readonly models: ModelWork;
}

const worker: WorkspaceWorker = {
  async open(options, has) {
    worker.workspace = await openWorkspace(options, {
      files: has.files ? host.files : undefined,
      models: has.models ? host.models : undefined,
      // A listener that throws is the host's own fault, and must not take this thread down with it.
      onEvent: (event) => void host.onEvent(event).catch(() => undefined),
    });
  },
  stores: {
    inUse: storeInUse,
    doctor,
    lost: lostWorkspaces,
    relink: relinkWorkspace,
    use: (request) => useStore({ ...request, consent: host.consent }),
    move: (request) => moveStore({ ...request, consent: host.consent }),
  },
  models: { list: listModels, facts: learnFacts, test: testModel },
};

const host = serveThread<Starter>(worker);
followNetworkSettings(host.networkSettings);
