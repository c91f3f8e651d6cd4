/* The thread in which the editor's workspace runs, so that no diff, merge or search can stall the extension host. */
import { serveThread } from '../threads/thread';
import { openWorkspace } from './open-workspace';
import type { Workspace, WorkspaceEvent, WorkspaceHost, WorkspaceOptions } from './workspace';

/** What this thread serves. */
export interface WorkspaceWorker {
  /** Says which of its optional parts the host has, since a proxy seems to have them all. */
  open(options: WorkspaceOptions, has: { readonly files: boolean; readonly models: boolean }): Promise<void>;
  workspace?: Workspace;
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
};

const host = serveThread<Omit<WorkspaceHost, 'onEvent'> & { onEvent(event: WorkspaceEvent): Promise<void> }>(worker);
