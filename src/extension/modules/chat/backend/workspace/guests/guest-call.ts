import { fitInbox } from '../../agents/context/fit';
import { clip } from '../../agents/excerpt';
import { draftCall, requireTool } from '../../agents/tools/draft-call';
import type { Tool } from '../../agents/tools/tool';
import { GreenroomError } from '../../model/errors';
import { limits } from '../../model/limits';
import type { SessionState } from '../../model/run-state';
import { isUnfinished } from '../../model/work';
import { VirtualFs } from '../../vfs/virtual-fs';
import type { Services } from '../services';
import { requireTopLevel } from '../top-level';
import { alignSeenFiles } from './guest-beliefs';
import { guestTools } from './guest-tools';
import type { GuestCall, GuestResult } from './guests';

/** Long enough for a search by a guest in another process. */
const LEASE_WAIT_MS = (limits.searchSeconds + 5) * 1000;
/** A guest's context window is unknown, so a review's notes are fitted to a small one. */
const ROOM_TOKENS = 32_000;
const LABEL_CHARACTERS = 500;

/** A call whose turn has come. */
export interface DueCall extends GuestCall {
  readonly signal: AbortSignal;
  /** No other call was under way when it arrived. */
  readonly knowsResults: boolean;
}

/** Makes a guest's call under the session's lease, so that no run starts and nothing is restored in the middle of it. */
export async function makeCall(services: Services, session: string, call: DueCall): Promise<GuestResult> {
  const { log, runner } = services;
  call.signal.throwIfAborted();
  await requireTopLevel(log, session, 'let another agent work');
  // Refuses at once, rather than after waiting for a run's lease.
  requireNoRun(session, await log.state(session));
  const leased = async (): Promise<GuestResult> => {
    const state = await log.state(session);
    requireNoRun(session, state);
    await alignSeenFiles(log, session, state, call.knowsResults);
    return storeCall(services, session, call);
  };
  return runner.whileIdle(session, leased, LEASE_WAIT_MS);
}

/** Stores a call's changes, its record and the notes that go out with it in one transaction. */
function storeCall({ log, staging }: Services, session: string, call: DueCall): Promise<GuestResult> {
  const { guest, tool, input, signal } = call;
  const named: Pick<Tool, 'run'> = { run: (given, context) => requireTool(guestTools, tool).run(given, context) };
  const subject = guestTools.find(({ name }) => name === tool)?.subject(input) ?? '';
  return staging.transact(session, async (overlay, { work }) => {
    const vfs = new VirtualFs(overlay, call.allowSecretFiles);
    const context = { session, guest, log, vfs, signal, outputCharacters: limits.outputCharacters };
    const { outcome, events } = await draftCall(named, input, context);
    signal.throwIfAborted();
    const told = fitInbox(work.inbox, ROOM_TOKENS);
    const record = {
      type: 'guest-called',
      guest,
      name: clip(tool, LABEL_CHARACTERS),
      subject: clip(subject, LABEL_CHARACTERS),
      ...outcome,
      told,
      taken: work.inbox.length,
    } as const;
    return { result: { ...outcome, notes: told.map(({ text }) => text) }, change: overlay.change([...events, record]) };
  });
}

/** A run that is only paused or interrupted counts too: its calls and tasks go on from the files as it left them. */
function requireNoRun(session: string, { status, work }: SessionState): void {
  if (status !== 'running' && !isUnfinished(work)) return;
  throw new GreenroomError(
    'busy',
    `Greenroom's own agent is in the middle of a run in session ${session}, so the call was not made. ` +
      'Try again once the user has let that run finish, or use another session.',
  );
}
