import { resolve } from 'node:path';
import * as z from 'zod';
import { GreenroomError } from '../../../../../shared/errors';
import type { FrameworkOrigin } from '../events/session-kind';
import { FrameworkSessions } from '../frameworks/sessions';
import { locateWorkspace } from '../registry/registry';
import { openStoreInFolder, shareStore, type OpenedStore } from '../storage/shared-store';
import { choiceInForce, openWorkspaceStore } from './stores/open-stores';

const workspaceSchema = z.object({ workspace: z.string().min(1) });

/** Opens a framework's sessions in a folder, or among a workspace's own. `target` is the library's `StoreTarget`. */
export async function openFrameworkSessions(
  target: unknown,
  source: FrameworkOrigin['source'],
): Promise<FrameworkSessions> {
  return new FrameworkSessions(await openTarget(target), source);
}

function openTarget(target: unknown): Promise<OpenedStore> {
  if (typeof target === 'string') return openStoreInFolder('sqlite', target);
  const workspace = workspaceSchema.safeParse(target).data?.workspace;
  if (workspace !== undefined) return openInWorkspace(resolve(workspace));
  throw new GreenroomError('invalid', "Can't open a store: pass the path of a folder, or { workspace: PATH }.");
}

async function openInWorkspace(path: string): Promise<OpenedStore> {
  const query = { kind: 'at', path } as const;
  const location = await locateWorkspace(query);
  const { choice, chosen } = await choiceInForce(location);
  if (choice.kind === 'memory') {
    throw new GreenroomError(
      'refused',
      `Can't save to the memory store of ${path}: it keeps nothing. Choose another store, or pass a folder.`,
    );
  }
  // After a move, even there and back, a store that is open refuses to write. `chosen` differs then, so it is not shared.
  return shareStore(JSON.stringify([location.store, chosen ?? choice]), () =>
    openWorkspaceStore(query, undefined, true),
  );
}
