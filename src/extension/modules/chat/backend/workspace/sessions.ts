import { GreenroomError, hasCode } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { agentTitle } from '../agents/hosting/known-agents';
import type { RunWatcher } from '../agents/runner';
import { placeId } from '../events/place';
import { sourceNames } from '../events/session-kind';
import { initialState, type SessionState } from '../events/session-state';
import { taskId } from '../events/tasks';
import { isUnfinished } from '../events/working-state';
import { deleteSession, SessionFamily } from '../storage/forks';
import { outlineOf, type SessionOutline, type SessionSummary } from '../storage/session-codec';
import { Queue } from '../system/queue';
import { requireTopLevel, topSessionOf } from '../tasks/agent-tree';
import { firstBranches } from './flushes/branches';
import { openGatesOf } from './gates';
import { changesIn, joinMoves } from './review/review-views';
import type { Services } from './services';
import { readTranscript } from './transcript';
import type { HostedView, SessionStatus, SessionView, TranscriptPage, TranscriptQuery } from './views';

/** What a session without a message or a name is called. */
export const UNTITLED = 'New session';

const ANSWERED = 'The question is answered. Resume to go on.';
const UNBLOCKED = 'No gate is open any more. Resume to go on.';

/** To compare more staged files than this with the user's would hold up a list. */
export const MANY_STAGED_FILES = 50;

/** How exact a list or a count must be. */
interface Exactness {
  /**
   * A resting session that stages many files is taken from its summary. That knows no conflicts, counts a move twice,
   * and counts changes that the user's files hold already.
   */
  readonly estimate?: boolean;
}

/** Sessions and their conversations. */
export class Sessions {
  /** A window that opens asks for several lists at once. In turn, each finds the states and merges of the one before. */
  private readonly listings = new Queue();

  constructor(
    private readonly services: Services,
    private readonly watcher: RunWatcher,
  ) {}

  /** The top-level sessions, the one last worked on first. */
  list({
    offset = 0,
    limit = Infinity,
    estimate = false,
  }: { readonly offset?: number; readonly limit?: number } & Exactness = {}): Promise<SessionView[]> {
    return this.listings.share(`${offset}+${limit} ${estimate}`, () => this.readList(offset, limit, estimate));
  }

  /** How many sessions there are, and how many files they stage between them. */
  totals({ estimate = false }: Exactness = {}): Promise<{ sessions: number; stagedFiles: number }> {
    return this.listings.share(`totals ${estimate}`, () => this.readTotals(estimate));
  }

  private async readList(offset: number, limit: number, estimate: boolean): Promise<SessionView[]> {
    const views: SessionView[] = [];
    for (const summary of (await this.services.log.summaries()).slice(offset, offset + limit)) {
      const view = restingView(summary, estimate) ?? (await this.viewOrDamage(summary));
      if (view) views.push(view);
    }
    return views;
  }

  private async readTotals(estimate: boolean): Promise<{ sessions: number; stagedFiles: number }> {
    const summaries = await this.services.log.summaries();
    let stagedFiles = 0;
    for (const summary of summaries.filter((each) => each.stagedFiles > 0))
      stagedFiles += (restingView(summary, estimate) ?? (await this.viewOrDamage(summary)))?.stagedFiles ?? 0;
    return { sessions: summaries.length, stagedFiles };
  }

  async get(session: string): Promise<SessionView> {
    const view = await this.viewOrDamage(await this.services.log.summary(session));
    return view ?? this.view(session);
  }

  /** The id of the session that `idOrPrefix` names; without it, of the top-level one last worked on. */
  async find(idOrPrefix?: string): Promise<string> {
    const summaries = await this.services.log.summaries({ all: idOrPrefix !== undefined });
    if (idOrPrefix === undefined) {
      const latest = summaries.find(({ kind }) => kind === 'chat');
      if (latest) return latest.id;
      const lack = summaries.length === 0 ? 'no sessions yet' : "only other programs' sessions, which need --session";
      throw new GreenroomError('not-found', `This workspace has ${lack}. Start one with \`greenroom run\`.`);
    }
    const ids = summaries.filter(({ hidden }) => !hidden).map(({ id }) => id);
    const [only, another] = idOrPrefix === '' ? [] : ids.filter((id) => id.startsWith(idOrPrefix));
    if (another !== undefined)
      throw new GreenroomError('invalid', `More than one session starts with ${idOrPrefix}. Give more of its id.`);
    if (only !== undefined) return only;
    throw new GreenroomError('not-found', `There is no session "${idOrPrefix}". \`greenroom sessions\` lists them.`);
  }

  /** Without a title, the first message gives it one. */
  async create(title?: string): Promise<string> {
    return this.services.log.create(
      {
        type: 'session-created',
        title: title === undefined ? undefined : checkedName(title, 'title'),
      },
      { more: await firstBranches(this.services) },
    );
  }

  async rename(session: string, title: string): Promise<void> {
    await this.services.log.append(session, { type: 'session-renamed', title: checkedName(title, 'title') });
  }

  /** Cleanup spares a pinned session. */
  async pin(session: string, pinned: boolean): Promise<void> {
    await this.services.log.append(session, { type: 'session-pinned', pinned });
  }

  /** Refused while the session runs. What its forks need of it is kept, out of sight, until the last of them goes. */
  async delete(session: string): Promise<void> {
    const { log, runner, staging, trees, toolServers, waitingAgents } = this.services;
    await requireTopLevel(log, session, 'delete');
    if (await trees.hasTerminal(session))
      throw new GreenroomError('busy', 'This session has a staged terminal open. Close that first.');
    const agents = (await SessionFamily.around(log, session)).agentsOf(session);
    // The session may hold the only originals of a flush, so none may be under way, and one that can be recovered is.
    await runner.whileIdle(session, () =>
      staging.journal.exclusively(async () => {
        await staging.journal.requireNoForeignFlush(session);
        await deleteSession(log, session);
      }),
    );
    for (const id of [session, ...agents.map((agent) => agent.id)]) {
      await Promise.all([toolServers.end(id), waitingAgents.end(id)]);
      await trees.remove(id, { isGone: true });
    }
  }

  async transcript(session: string, page: TranscriptQuery = {}): Promise<TranscriptPage> {
    const { state, status } = await this.stateOf(session);
    return readTranscript(this.services.log, session, state, { ...page, live: status === 'running' });
  }

  /** Undefined if the session was deleted since it was listed. */
  private async viewOrDamage(summary: SessionSummary): Promise<SessionView | undefined> {
    const { id } = summary;
    try {
      return await this.view(id);
    } catch (error) {
      if (!hasCode(error, 'damaged', 'too-new', 'not-found', 'invalid', 'misconfigured')) throw error;
      if (!(await this.services.log.summaries({ all: true })).some((other) => other.id === id && !other.hidden))
        return undefined;
      return { ...plainView(summary, outlineOf(initialState)), status: 'damaged', reason: error.message };
    }
  }

  private async view(id: string): Promise<SessionView> {
    const { state, status } = await this.stateOf(id);
    const { log, staging } = this.services;
    const { work, assignment } = state;
    const staged = work.overlay.size === 0 ? [] : await changesIn(await staging.open(state), state);
    const [gate] = await openGatesOf(log, { session: id, state });
    const view = plainView({ ...state, id }, outlineOf(state));
    return {
      ...view,
      ...standing(state, status, gate !== undefined),
      stagedFiles: joinMoves(staged).length,
      conflicts: staged.filter(({ conflict }) => conflict !== undefined).length,
      resumable: status === 'interrupted' || (status !== 'running' && view.resumable),
      gate,
      ...(status === 'running' && {
        background: state.background?.map(({ position, command }) => ({
          id: placeId({ session: id, position }),
          command,
        })),
      }),
      ...(work.plan && { plan: work.plan }),
      ...(work.planning && { planning: true }),
      ...(state.model?.provider === 'agent' && { hosted: hostedView(state.model.model, state) }),
      agent: assignment && {
        name: assignment.agent,
        duty: assignment.duty,
        task: taskId(assignment.task),
        session: await topSessionOf(log, id),
      },
      tasks: view.tasks && work.delegation ? 'open' : view.tasks,
    };
  }

  private async stateOf(id: string): Promise<{ state: SessionState; status: SessionStatus }> {
    const { log, runner } = this.services;
    const state = await log.state(id);
    if (state.status !== 'running') return { state, status: state.status };
    // An agent that has handed in its result is not run again, even if a crash kept its run's end from being stored.
    if (state.kind === 'agent' && !isUnfinished(state.work)) return { state, status: 'completed' };
    if (await runner.isRunning(id, state)) {
      this.watcher.watch(id);
      return { state, status: 'running' };
    }
    // A run that ended between the two questions has moved the log on.
    return (await log.state(id)).position === state.position ? { state, status: 'interrupted' } : this.stateOf(id);
  }
}

/**
 * The view of a session that its summary says all about. Staged files also depend on the user's, a gate on its agents'
 * logs, and a run on its process.
 */
function restingView(summary: SessionSummary, estimate: boolean): SessionView | undefined {
  const { outline, stagedFiles, asking } = summary;
  if (!outline || asking || ['running', 'waiting'].includes(outline.status)) return undefined;
  const isCounted = stagedFiles === 0 || (estimate && stagedFiles > MANY_STAGED_FILES);
  return isCounted ? { ...plainView(summary, outline), stagedFiles } : undefined;
}

/** A view with no staged files, gate or open tasks. */
function plainView(
  {
    id,
    title = UNTITLED,
    updatedAt,
    pinned,
    parent,
    origin,
  }: Omit<SessionSummary, 'stagedFiles' | 'flushing' | 'asking'>,
  { status, reason, unfinished, undoable, delegated, model, usage, context }: SessionOutline,
): SessionView {
  return {
    id,
    title,
    status,
    reason,
    updatedAt: new Date(updatedAt).toISOString(),
    stagedFiles: 0,
    conflicts: 0,
    resumable: unfinished,
    undoable,
    gate: undefined,
    pinned,
    parent,
    agent: undefined,
    source: origin && sourceNames[origin.source],
    tasks: delegated ? 'ended' : undefined,
    model,
    usage,
    ...(context && { context }),
  };
}

function hostedView(name: string, { hosted }: SessionState): HostedView {
  const { modes = [], mode, commands = [] } = hosted?.agent === name ? hosted : {};
  return { name, title: agentTitle(name), modes, mode, commands };
}

function standing(
  { reason, assignment, work }: SessionState,
  status: SessionStatus,
  atGate: boolean,
): Pick<SessionView, 'status' | 'reason'> {
  if (assignment) return { status: atGate && status === 'completed' ? 'waiting' : status, reason };
  if (status === 'waiting' && !atGate) return { status: 'paused', reason: work.delegation ? UNBLOCKED : ANSWERED };
  return { status, reason };
}

/** A title or a label, on one line. */
export function checkedName(name: string, what: string): string {
  const line = name.replace(/\s+/g, ' ').trim();
  if (line !== '' && line.length <= limits.titleCharacters) return line;
  throw new GreenroomError('invalid', `A ${what} needs between 1 and ${limits.titleCharacters} characters.`);
}
