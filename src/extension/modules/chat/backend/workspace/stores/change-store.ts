/* Choosing where a workspace's history is kept. It needs no open workspace, since the present store may be out of reach. */
import { GreenroomError, hasCode } from '../../../../../../shared/errors';
import { isInStagedTree } from '../../agents/commands/environment';
import { Runner } from '../../agents/runner';
import type { WorkspaceLocation, WorkspaceQuery } from '../../registry/known-workspace';
import { locateWorkspace } from '../../registry/registry';
import { SessionLog } from '../../storage/session-log';
import { openStoreInWorker } from '../../storage/sqlite/store-thread';
import type { StateStore } from '../../storage/state-store';
import { hasPassword, parseStoreChoice, storeName, type StoreChoice } from '../../storage/store-choice';
import { sessionsWithTerminals, treesFolder } from '../../tree/trees';
import { Disk } from '../../vfs/disk';
import { Checkout } from '../../vfs/flush/checkout';
import { FlushJournal } from '../../vfs/flush/journal';
import { Roots } from '../../vfs/paths';
import { ChosenStore, readMcpConfig, storeConsent, type ConsentRequest } from './chosen-store';
import { copyHistory, historyIn, type CopyOutcome } from './copy-history';
import { checkIsStillThere, choiceInForce, openBackEnd } from './open-stores';

/** Which store a person wants for a workspace. */
export interface StoreRequest {
  readonly query: WorkspaceQuery;
  /** `sqlite`, `json[:FOLDER]`, `memory`, `postgres://…` or `mcp[:FILE]`. A relative path starts at `folder`. */
  readonly store: string;
  readonly folder: string;
  /** The host's own setting, as in `WorkspaceOptions`. */
  readonly setting?: string;
  /** Asks the person. Without it, or without a yes, a config that needs consent is refused. */
  consent?(request: ConsentRequest): Promise<boolean>;
}

/** Where a workspace's history is. */
export interface StoreView {
  /** The text that chooses it, without any password. */
  readonly store: string;
  /** A setting or GREENROOM_STORE overrides the workspace's own choice. */
  readonly overridden: boolean;
}

/** A store that is about to be chosen, open. */
interface Candidate {
  readonly choice: StoreChoice;
  readonly location: WorkspaceLocation;
  readonly local: StateStore;
  readonly store: StateStore;
}

/** Where a workspace's history is, without opening that store. */
export async function storeInUse(query: WorkspaceQuery, setting?: string): Promise<StoreView> {
  const { choice, chosen } = await choiceInForce(await locateWorkspace(query), setting);
  return { store: storeName(choice), overridden: !chosen };
}

/** Has the workspace use a store from now on, once that has opened. The history in the present one stays there. */
export async function useStore(request: StoreRequest): Promise<StoreView> {
  await withCandidate(request, async ({ location, choice, local, store }) => {
    // An open flush that is left behind would stay half written. Only the local store is checked for one, since the
    // user may be leaving another because it is out of reach.
    const flushing =
      store === local ? undefined : (await new SessionLog(local).summaries()).find((each) => each.flushing);
    if (flushing) throw unendedFlush(flushing.id);
    await store.list('session');
    await ChosenStore.write(location, choice);
  });
  return storeInUse(request.query, request.setting);
}

/** Copies the history to another store, verifies it, and uses that from now on. The original is left as it is. */
export async function moveStore(request: StoreRequest): Promise<StoreView & CopyOutcome> {
  const outcome = await withCandidate(request, async (target) => {
    const { location, local } = target;
    const { choice, chosen } = await choiceInForce(location, request.setting);
    if (choice.kind === 'memory' || target.choice.kind === 'memory')
      throw new GreenroomError(
        'invalid',
        'Memory lasts only as long as its process, so nothing can be moved to it or from it. Export instead.',
      );
    if (storeName(choice) === storeName(target.choice))
      throw new GreenroomError('invalid', `The history is in ${storeName(choice)} already. Name another store.`);
    if (chosen) checkIsStillThere(choice, location);
    return withBackEnd(choice, location, local, (source) => move(source, target));
  });
  return { ...(await storeInUse(request.query, request.setting)), ...outcome };
}

async function move(source: StateStore, { choice, location, local, store }: Candidate): Promise<CopyOutcome> {
  const log = new SessionLog(source);
  const copy = (): Promise<CopyOutcome> => copyHistory(source, store, `${location.store}.scratch`);
  const checkout = await Checkout.of(location.store, local, source);
  return new FlushJournal(log, new Disk(new Roots(location.roots)), checkout).exclusively(async () => {
    await checkIsAtRest(log);
    if (store === local) await Checkout.noteCopyInto(local);
    const before = JSON.stringify(await historyIn(source));
    const outcome = await copy();
    await ChosenStore.write(location, choice);
    // Other windows can write until the choice is stored, and no longer.
    return JSON.stringify(await historyIn(source)) === before ? outcome : copy();
  });
}

async function checkIsAtRest(log: SessionLog): Promise<void> {
  const runner = new Runner(log);
  for (const { id, flushing } of await log.summaries()) {
    if (flushing) throw unendedFlush(id);
    if (await runner.isRunning(id, await log.state(id)))
      throw new GreenroomError('busy', `Session ${id} is running. Stop it, or wait for it, and move the history then.`);
  }
}

function unendedFlush(session: string): GreenroomError {
  return new GreenroomError('busy', `Session ${session} has a flush that has not ended. Run \`greenroom doctor\`.`);
}

async function withCandidate<Result>(
  request: StoreRequest,
  work: (candidate: Candidate) => Promise<Result>,
): Promise<Result> {
  if (isInStagedTree())
    throw new GreenroomError(
      'refused',
      "Can't change the store from inside a command on staged files. Use another terminal.",
    );
  const choice = parseStoreChoice(request.store, request.folder);
  if (hasPassword(choice))
    throw new GreenroomError(
      'invalid',
      'Greenroom stores no password. Leave it out of the address, and put it in ~/.pgpass or PGPASSWORD.',
    );
  const location = await locateWorkspace(request.query);
  // A terminal's changes could be staged in neither store.
  const [inTerminal] = await sessionsWithTerminals(treesFolder(location.store));
  if (inTerminal !== undefined) {
    throw new GreenroomError(
      'busy',
      `Can't change the store while session ${inTerminal} has a staged terminal open. Close that first.`,
    );
  }
  const local = await openLocal(location);
  try {
    const asked = choice.kind === 'mcp' ? (await readMcpConfig(location, local, choice.path)).request : undefined;
    if (asked && (await request.consent?.(asked))) await storeConsent(local, asked);
    return await withBackEnd(choice, location, local, (store) => work({ choice, location, local, store }));
  } finally {
    await local.close();
  }
}

/** A workspace needs its local store wherever its history is, so choosing another is no way round its damage. */
async function openLocal({ store }: WorkspaceLocation): Promise<StateStore> {
  try {
    return await openStoreInWorker(store);
  } catch (cause) {
    if (!hasCode(cause, 'damaged')) throw cause;
    throw new GreenroomError(
      'damaged',
      `Can't change the store: ${store} is damaged, and it keeps what you have allowed whichever store has the history. ` +
        'Repair it with Check Store or `greenroom doctor`, then choose again.',
      { cause },
    );
  }
}

async function withBackEnd<Result>(
  choice: StoreChoice,
  location: WorkspaceLocation,
  local: StateStore,
  work: (store: StateStore) => Promise<Result>,
): Promise<Result> {
  const store = await openBackEnd(choice, location, local, true);
  try {
    return await work(store);
  } finally {
    if (store !== local) await store.close();
  }
}
