import { GreenroomError } from '../../../../../shared/errors';
import type { Blob } from '../events/blob';
import type { Place } from '../events/place';
import { frameworkRefusal } from '../events/session-kind';
import type { WorkingState } from '../events/working-state';
import { decodeSummary, type SessionSummary } from './session-codec';
import type { SessionLog } from './session-log';
import { withLease } from './state-store';

/** Forking and deleting take turns, so that no fork is made of a session that is going. */
const lineage = {
  name: 'lineage',
  waitMs: 30_000,
  busy: 'Another window or terminal is deleting sessions. Try again when it is done.',
};

/** Which sessions are forks of which, and which work for which, at one moment. */
export class SessionFamily {
  private readonly sessions = new Map<string, SessionSummary>();
  private readonly children = new Map<string, SessionSummary[]>();

  private constructor(
    /** With agents and hidden sessions. `read` puts the one last worked on first. */
    readonly all: readonly SessionSummary[],
  ) {
    for (const summary of all.toSorted((a, b) => (a.id < b.id ? -1 : 1))) {
      this.sessions.set(summary.id, summary);
      if (summary.parent !== undefined)
        this.children.set(summary.parent, [...this.childrenOf(summary.parent), summary]);
    }
  }

  static async read(log: SessionLog): Promise<SessionFamily> {
    return new SessionFamily(await log.summaries({ all: true }));
  }

  /** Only the sessions that deleting `id` concerns: itself, its hidden ancestors, their forks and all their agents. */
  static async around(log: SessionLog, id: string): Promise<SessionFamily> {
    const members = new Map<string, SessionSummary>();
    const addChildren = async (parent: string): Promise<void> => {
      for (const child of await log.childrenOf(parent)) {
        members.set(child.id, child);
        if (child.agent !== undefined) await addChildren(child.id);
      }
    };
    for (let next: string | undefined = id; next !== undefined;) {
      const head = await log.store.head(next);
      const summary: SessionSummary | undefined = head?.kind === 'session' ? decodeSummary(head) : undefined;
      if (!summary || (next !== id && !summary.hidden)) break;
      members.set(next, summary);
      await addChildren(next);
      next = summary.parent;
    }
    return new SessionFamily([...members.values()]);
  }

  get(id: string | undefined): SessionSummary | undefined {
    return id === undefined ? undefined : this.sessions.get(id);
  }

  /** Its own forks. An agent is not one. */
  forksOf(id: string): SessionSummary[] {
    return this.childrenOf(id).filter(({ kind }) => kind !== 'agent');
  }

  /** Every agent that works for it, directly or not: by id, but each before its own agents. */
  agentsOf(id: string): SessionSummary[] {
    return this.childrenOf(id).flatMap((child) => (child.kind === 'agent' ? [child, ...this.agentsOf(child.id)] : []));
  }

  /** Leaves a session out from now on, except from `all`. */
  forget({ id, parent }: SessionSummary): void {
    this.sessions.delete(id);
    if (parent === undefined) return;
    const siblings = this.childrenOf(parent).filter((each) => each.id !== id);
    this.children.set(parent, siblings);
  }

  private childrenOf(id: string): SessionSummary[] {
    return this.children.get(id) ?? [];
  }
}

/** Starts a session that carries on from `from`, with the `work` that it had there. It copies no history: it points at its parent's. */
export function forkSession(
  log: SessionLog,
  from: Place,
  title: string,
  { work, blobs }: { readonly work: WorkingState; readonly blobs: readonly Blob[] },
): Promise<string> {
  return withLease(log.store, lineage, async () => {
    // A hidden session can be forked from, since its messages show in its forks.
    if (!(await log.store.head(from.session)))
      throw new GreenroomError('not-found', `There is no session ${from.session}. It may have been deleted.`);
    const { kind, model, assignment, origin, branches } = await log.stateAt(from.session, from.position);
    if (kind === 'framework') throw frameworkRefusal(origin, 'fork');
    // What an agent's overlay holds as accepted was accepted by no person, and a fork could flush it.
    if (kind === 'agent') {
      const why = "its changes reach a review only through its task's approval";
      const message = `Can't fork the session of ${assignment.agent}: ${why}. Fork the session that it works for.`;
      throw new GreenroomError('refused', message);
    }
    const more = branches ? [{ type: 'branches-noted', branches } as const] : [];
    return log.create({ type: 'session-forked', title, from, model, work }, { blobs, more });
  });
}

/**
 * Deletes a session and its agents. One that forks still need is only hidden, and goes with the last of them. With
 * `expected`, it rejects with `stale` rather than remove a session that has moved on from that position.
 */
export function deleteSession(log: SessionLog, session: string, expected?: number): Promise<void> {
  return withLease(log.store, lineage, async () => {
    const family = await SessionFamily.around(log, session);
    const summary = family.get(session);
    if (summary && expected !== undefined && summary.position !== expected) {
      throw new GreenroomError('stale', `Session ${session} has changed meanwhile, and was not deleted.`);
    }
    const isNeeded = (id: string): boolean => family.forksOf(id).length > 0;
    if (isNeeded(session)) {
      await deleteAgents(log, family, session);
      await log.append(session, { type: 'session-hidden' });
      return;
    }
    for (let going = summary; going && !isNeeded(going.id);) {
      await deleteAgents(log, family, going.id);
      await log.store.delete(going.id, going.id === session ? expected : undefined);
      family.forget(going);
      const parent = family.get(going.parent);
      going = parent?.hidden ? parent : undefined;
    }
  });
}

/** The deepest first, so that a crash leaves no agent without its supervisor, which does without any that are gone. */
async function deleteAgents(log: SessionLog, family: SessionFamily, session: string): Promise<void> {
  for (const { id } of family.agentsOf(session).reverse()) await log.store.delete(id);
}
