import { GreenroomError } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { guestToolNames, toolTraits } from '../../../../../shared/tools';
import { fitInbox } from '../agents/context/tokens';
import { clip } from '../agents/excerpt';
import { unlessUnreadable } from '../agents/past-sessions';
import { agentTools } from '../agents/tools/index';
import { callFinished, draftCall, requireTool, type Tool } from '../agents/tools/tool';
import type { EventOf, Logged } from '../events/events';
import { messageText } from '../events/messages';
import type { SessionState } from '../events/session-state';
import { isUnfinished } from '../events/working-state';
import type { SessionLog } from '../storage/session-log';
import { requireTopLevel } from '../tasks/agent-tree';
import { VirtualFs } from '../vfs/virtual-fs';
import type { GuestCall, GuestResult, Guests, GuestTool } from './guests/guests';
import type { Services } from './services';
import { checkedName } from './sessions';

/** All that a guest can call. None is a `RunTool`, so none acts outside the store. */
const guestTools: readonly (Tool & GuestTool)[] = guestToolNames.map((name) => ({
  ...agentTools[name],
  name,
  effect: toolTraits[name].effect,
}));

/** A guest that comes back this soon may still be going by what it read, though it has staged nothing. */
const RECENT_MS = 60 * 60 * 1000;
/** Past this many sessions, only those with staged files are looked at. */
const LATEST_SESSIONS = 50;

interface OpenCall {
  readonly session: string;
  readonly ticket?: string;
  readonly controller: AbortController;
  readonly result: Promise<GuestResult>;
}

/** The use cases of guests. The calls on one session run one at a time, in the order in which they arrived. */
export class GuestUseCases implements Guests {
  private readonly calls = new Set<OpenCall>();

  constructor(private readonly services: Services) {}

  tools(): Promise<GuestTool[]> {
    return Promise.resolve(
      guestTools.map(({ name, description, inputSchema, effect }) => ({ name, description, inputSchema, effect })),
    );
  }

  async open(guest: string, title = guest): Promise<string> {
    nameOf(guest);
    return this.services.log.create({ type: 'session-created', title: checkedName(title, 'title') });
  }

  async find(guest: string): Promise<string | undefined> {
    const name = nameOf(guest);
    const summaries = await this.services.log.summaries();
    for (const { id } of summaries.filter(({ stagedFiles }, index) => index < LATEST_SESSIONS || stagedFiles > 0)) {
      if (await unlessUnreadable(this.isAtWork(name, id))) return id;
    }
    return undefined;
  }

  async call(session: string, call: GuestCall): Promise<GuestResult> {
    const controller = new AbortController();
    const earlier = [...this.calls].findLast((each) => each.session === session);
    const due = { ...call, guest: nameOf(call.guest), signal: controller.signal, knowsResults: !earlier };
    const result = Promise.allSettled([earlier?.result]).then(() => makeCall(this.services, session, due));
    const open = { session, ticket: call.ticket, controller, result };
    this.calls.add(open);
    return result.finally(() => this.calls.delete(open));
  }

  cancel(ticket: string): Promise<void> {
    for (const call of this.calls) if (call.ticket === ticket) abort(call);
    return Promise.resolve();
  }

  /** Cancels the calls that are under way, and waits until they have let go of the store. */
  async close(): Promise<void> {
    const calls = [...this.calls];
    calls.forEach(abort);
    await Promise.allSettled(calls.map(({ result }) => result));
  }

  private async isAtWork(guest: string, session: string): Promise<boolean> {
    const last = await lastGuestCall(this.services.log, session);
    if (last?.guest !== guest) return false;
    const { overlay, inbox } = (await this.services.log.state(session)).work;
    return overlay.size > 0 || inbox.length > 0 || Date.now() - last.at < RECENT_MS;
  }
}

function nameOf(guest: string): string {
  return checkedName(guest, "guest's name");
}

function abort({ controller }: OpenCall): void {
  controller.abort(new GreenroomError('refused', 'The call was cancelled, and changed nothing.'));
}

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
async function makeCall(services: Services, session: string, call: DueCall): Promise<GuestResult> {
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
    const shown = { tool: clip(tool, LABEL_CHARACTERS), subject: clip(subject, LABEL_CHARACTERS) };
    const finished = callFinished({ kind: 'guest', guest, ...shown, told, taken: work.inbox.length }, outcome);
    return { result: { ...outcome, notes: told.map(messageText) }, change: overlay.change([...events, finished]) };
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

/*
 * Our own agent learns of a read or a review before its next response. A guest's responses are out of sight, so:
 * 1. A call that arrives after every earlier result has gone out was made knowing those results. Any other was not.
 * 2. A review is told of with a call's result, so that call was made without knowing of it.
 */

/** Brings a session's beliefs to what the guest knew when it made the call that is about to run. */
async function alignSeenFiles(
  log: SessionLog,
  session: string,
  { work }: SessionState,
  knowsResults: boolean,
): Promise<void> {
  const last = work.inbox.length > 0 ? await lastGuestCall(log, session) : undefined;
  const told = last ? (await log.stateAt(session, last.position)).work : work;
  const files: EventOf<'files-seen'>['files'] = [];
  for (const [path, believed] of work.seen) {
    const latest = work.shown.get(path) ?? believed;
    const known = (knowsResults ? told.shown.get(path) : undefined) ?? told.seen.get(path) ?? latest;
    if (known === believed) continue;
    files.push({ path, hash: known });
    if (known !== latest) files.push({ path, hash: latest, later: true });
  }
  // A new file that was rejected is gone from the beliefs, though the guest has yet to hear so.
  for (const [path, hash] of told.seen) if (!work.seen.has(path)) files.push({ path, hash });
  if (files.length > 0) await log.append(session, { type: 'files-seen', files });
}

/** A session's last call by a guest, unless our own agent has run since. */
async function lastGuestCall(log: SessionLog, session: string): Promise<(Logged & { guest: string }) | undefined> {
  const [last] = await log.events(session, { types: ['call-finished', 'run-started'], newestFirst: true, limit: 1 });
  return last?.type === 'call-finished' && last.caller.kind === 'guest'
    ? { ...last, guest: last.caller.guest }
    : undefined;
}
