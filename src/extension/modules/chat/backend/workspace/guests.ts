import { GreenroomError, unlessUnreadable } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { guestToolNames, toolTraits, type GuestToolName, type ToolTraits } from '../../../../../shared/tools';
import { fitInbox } from '../agents/context/tokens';
import { clip } from '../agents/excerpt';
import { agentTools } from '../agents/tools/index';
import { changeOf, draftCall, requireTool, type Tool } from '../agents/tools/tool';
import type { EventOf, Logged } from '../events/events';
import { messageText } from '../events/messages';
import type { SessionState } from '../events/session-state';
import { isUnfinished } from '../events/working-state';
import type { SessionLog } from '../storage/session-log';
import { requireTopLevel } from '../tasks/agent-tree';
import type { SecretAccess } from '../vfs/secrets';
import { VirtualFs } from '../vfs/virtual-fs';
import { firstBranches } from './flushes/branches';
import type { Services } from './services';
import { checkedName } from './sessions';

/** A tool that a guest can call. */
export interface GuestTool {
  readonly name: GuestToolName;
  readonly description: string;
  /** A JSON Schema of an object. */
  readonly inputSchema: object;
  readonly effect: ToolTraits['effect'];
}

/** A guest's use of a tool. */
export interface GuestCall {
  /** The name under which the call is shown. */
  readonly guest: string;
  readonly tool: string;
  /** Checked against the tool's schema. A path may be absolute. */
  readonly input: unknown;
  /** Lets the tool read likely secrets. Only the user's own settings may set it. */
  readonly allowSecretFiles?: SecretAccess;
  /** Any unique text, by which the call can be cancelled. */
  readonly ticket?: string;
}

/** What a guest is told. */
export interface GuestResult {
  readonly output: string;
  /** What `read_file` gives for an image. */
  readonly images?: readonly { readonly mediaType: string; readonly bytes: Uint8Array }[];
  readonly failed: boolean;
  /** The workspace paths at which the call staged a change. */
  readonly changed: readonly string[];
  /** What the user did since the guest's last result, such as rejecting a change and why. Each is given once. */
  readonly notes: readonly string[];
}

/** All that a guest can call. None is a `RunTool`, so none acts outside the store. */
const guestTools: readonly (Tool & GuestTool)[] = guestToolNames.map((name) => ({
  ...agentTools[name],
  name,
  effect: toolTraits[name].effect,
}));

/** Long enough for a search by a guest in another process. */
const LEASE_WAIT_MS = (limits.searchSeconds + 5) * 1000;
/** A guest's context window is unknown, so a review's notes are fitted to a small one. */
const ROOM_TOKENS = 32_000;
const LABEL_CHARACTERS = 500;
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

/**
 * The use cases of a guest: an agent that is not ours, and works on a session through our tools. It can read and stage,
 * and has no way to accept, flush, approve or run a command. The calls on one session run one at a time, in the order
 * in which they arrived.
 */
export class Guests {
  private readonly calls = new Set<OpenCall>();

  constructor(private readonly services: Services) {}

  /** The tools on offer, under the names, schemas and guards that our own agent has. */
  tools(): Promise<GuestTool[]> {
    return Promise.resolve(
      guestTools.map(({ name, description, inputSchema, effect }) => ({ name, description, inputSchema, effect })),
    );
  }

  /** Starts a session for a guest. Its title is the guest's name unless one is given. */
  async open(guest: string, title = guest): Promise<string> {
    nameOf(guest);
    return this.services.log.create(
      { type: 'session-created', title: checkedName(title, 'title') },
      { more: await firstBranches(this.services) },
    );
  }

  /** The session that a guest of this name was last working in, unless that work is over. */
  async find(guest: string): Promise<string | undefined> {
    const name = nameOf(guest);
    const summaries = await this.services.log.summaries();
    for (const { id } of summaries.filter(({ stagedFiles }, index) => index < LATEST_SESSIONS || stagedFiles > 0)) {
      if (await unlessUnreadable(this.isAtWork(name, id))) return id;
    }
    return undefined;
  }

  /**
   * Makes a call, and stores its change with its record. What the guest got wrong gives a `failed` result. Rejects, and
   * stores nothing, if the session is gone (`not-found`), running or paused in a run (`busy`), or a worker's (`refused`).
   */
  async call(session: string, call: GuestCall): Promise<GuestResult> {
    const controller = new AbortController();
    const earlier = [...this.calls].findLast((each) => each.session === session);
    const due = { ...call, guest: nameOf(call.guest), signal: controller.signal, knowsResults: !earlier };
    const result = Promise.allSettled([earlier?.result]).then(() => makeCall(this.services, session, due));
    const open = { session, ticket: call.ticket, controller, result };
    this.calls.add(open);
    return result.finally(() => this.calls.delete(open));
  }

  /** Makes the call with this ticket reject and store nothing, unless it is stored already. */
  cancel(ticket: string): Promise<void> {
    for (const call of this.calls) if (call.ticket === ticket) abort(call);
    return Promise.resolve();
  }

  /** For the workspace's `close`: cancels the calls under way, and waits until they have let go of the store. */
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

/** A call whose turn has come. */
interface DueCall extends GuestCall {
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
    const drafted = await draftCall(named, input, context);
    signal.throwIfAborted();
    const told = fitInbox(work.inbox, ROOM_TOKENS);
    const shown = { tool: clip(tool, LABEL_CHARACTERS), subject: clip(subject, LABEL_CHARACTERS) };
    const change = changeOf(overlay, { kind: 'guest', guest, ...shown, told, taken: work.inbox.length }, drafted);
    return { result: { ...drafted.outcome, notes: told.map(messageText) }, change };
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

/**
 * Sets the files that a session has seen to what the guest knew when it made the call that is about to run.
 *
 * Our own agent learns of a read or a review before its next response. A guest's responses are out of sight, so:
 * 1. A call that arrives after every earlier result has gone out was made knowing those results. Any other was not.
 * 2. The guest hears of a review with a call's result, so it made that call without knowing of the review.
 */
async function alignSeenFiles(
  log: SessionLog,
  session: string,
  { work }: SessionState,
  knowsResults: boolean,
): Promise<void> {
  const last = work.inbox.length > 0 ? await lastGuestCall(log, session) : undefined;
  const told = last ? (await log.stateAt(session, last.position)).work : work;
  const files: EventOf<'files-seen'>['files'] = [];
  for (const [path, seen] of work.seen) {
    const latest = work.shown.get(path) ?? seen;
    const known = (knowsResults ? told.shown.get(path) : undefined) ?? told.seen.get(path) ?? latest;
    if (known === seen) continue;
    files.push({ path, hash: known });
    if (known !== latest) files.push({ path, hash: latest, later: true });
  }
  // A new file that was rejected no longer counts as seen, though the guest has yet to hear so.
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
