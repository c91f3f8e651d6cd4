/*
 * Checks an archive's streams, and spools the appends that would import them. It changes nothing in the store.
 *
 * 1. A top-level session and its agents, which follow it, are one tree. It is read once to see that all of it fits
 *    the history here, and only then again to be spooled.
 * 2. A tree that does not fit is tried under an id derived from the first record that differs, and its agents under
 *    ids derived from that. So a second import meets the same copy.
 * 3. A fork points at the first of those sessions that has its parent's history up to the fork.
 * 4. No new event names, as its agent, a session that is not that agent's.
 * 5. Nothing is added to a tree whose tasks a reviewer may approve, since anyone can write a review into an archive.
 */
import { hashOf } from '../../model/blob';
import { GreenroomError } from '../../model/errors';
import type { SessionState } from '../../model/run-state';
import type { ArchiveReader } from '../../storage/archive/archive-reader';
import { streamHeadingSchema, type StreamHeading } from '../../storage/archive/format';
import { writeToSpool } from '../../storage/archive/spool';
import { decodeSummary } from '../../storage/session-codec';
import type { SessionLog } from '../../storage/session-log';
import type { Append } from '../../storage/state-store';
import { UNTITLED } from '../sessions';
import { IncomingSession, startsAgent } from './incoming-session';
import { readStream, type ImportContext, type StreamComparison } from './incoming-stream';
import { IncomingTree, type EarlierSessions, type LocalCopy } from './incoming-tree';
import type { ImportedSession } from './upkeep';

type SessionHeading = StreamHeading & { kind: 'session' };

/** How a tree compares with the one here. `here`, `state` and what is `shared` are its top-level session's. */
interface TreeComparison extends StreamComparison {
  readonly state: SessionState;
  /** The ids here of its members, and of the agents that they name. */
  readonly ids: readonly string[];
}

/** What an import will do. */
export class ImportPlan {
  readonly sessions: ImportedSession[] = [];
  readonly notices: string[] = [];
  /** The top-level sessions here that the plan builds on, and whether it extends each one's tree. */
  readonly bases = new Map<string, boolean>();
  private readonly earlier: EarlierSessions = { homes: new Map(), tops: new Map() };
  /** An archive that holds both a session and its copy must not put them in one place. */
  private readonly taken = new Set<string>();
  private readonly context: ImportContext;
  private readonly spool: (append: Append) => void;

  constructor(
    private readonly log: SessionLog,
    private readonly archive: ArchiveReader,
    spool: number,
    onStep: () => Promise<void>,
  ) {
    this.context = { store: log.store, archive, onStep };
    this.spool = (append) => writeToSpool(spool, append);
  }

  /** Reads the archive's next tree or saved state. */
  async addNext(): Promise<void> {
    const stream = this.archive.heading('stream', streamHeadingSchema);
    const { homes, tops } = this.earlier;
    if (homes.has(stream.id) || tops.has(stream.id)) throw this.archive.refusal('it holds a stream twice');
    if (stream.kind === 'session') return this.addTree(stream);
    homes.set(stream.id, []);
    if ((await readStream(this.context, stream, { id: stream.id, spool: this.spool })).difference) {
      this.notices.push(`The ${stream.id} has another history here, which was kept. The archive's was left out.`);
    }
  }

  private async addTree(top: SessionHeading): Promise<void> {
    const start = this.archive.cursor;
    const homes: LocalCopy[] = [];
    let id = top.id;
    for (;;) {
      const { here, difference } = await this.readTree(top, id);
      this.archive.cursor = start;
      if (!difference) break;
      homes.push({ id, shared: difference.shared });
      if (here > 0 && !this.taken.has(id)) this.bases.set(id, false);
      id = hashOf(`${id} ${difference.mark}`).slice(0, 12);
    }

    const reading = await this.readTree(top, id, this.spool);
    if (reading.difference) {
      throw new GreenroomError('stale', `Session ${id} has changed meanwhile. Nothing was imported. Try again.`);
    }
    this.earlier.homes.set(top.id, [...homes, { id, shared: top.records }]);
    for (const each of reading.ids) this.taken.add(each);
    if (reading.here > 0) this.bases.set(id, reading.grew);
    this.report(top, id, reading);
  }

  private report({ id: archived, deleted }: SessionHeading, id: string, { here, grew, state }: TreeComparison): void {
    if (state.hidden || deleted) return;
    const title = state.title ?? UNTITLED;
    const change = here === 0 ? 'added' : grew ? 'extended' : 'unchanged';
    this.sessions.push({ id, title, change, ...(id === archived ? {} : { divergedFrom: archived }) });
    if (id === archived) return;
    this.notices.push(
      `Session ${archived} has diverged from the archive, and was left as it is. The archive's is session ${id}.`,
    );
  }

  /** Reads a whole tree as that of the session `id`. */
  private async readTree(top: SessionHeading, id: string, spool?: (append: Append) => void): Promise<TreeComparison> {
    const tree = new IncomingTree(top.id, id, this.earlier);
    const own = await this.readMember(top, tree, spool);
    const readings = [own];
    for (let agent; (agent = this.nextAgent());) {
      if (tree.members.has(agent.id) || !tree.claim(agent.id)) throw this.archive.refusal('it holds a stream twice');
      readings.push(await this.readMember(agent, tree, spool));
    }

    const whole = { ...own, grew: readings.some(({ grew }) => grew), ids: readings.flatMap(({ ids }) => ids) };
    if (own.difference) return whole;
    const mark = readings.find(({ difference }) => difference)?.difference?.mark ?? (await this.bar(top, id, whole));
    return mark === undefined ? whole : { ...whole, difference: { shared: Math.min(own.here, top.records), mark } };
  }

  private async readMember(
    stream: SessionHeading,
    tree: IncomingTree,
    spool?: (append: Append) => void,
  ): Promise<TreeComparison> {
    const id = tree.idOf(stream.id);
    const session = new IncomingSession(this.archive, stream, tree);
    const reading = await readStream(this.context, stream, { id, session, spool });
    tree.members.set(stream.id, stream.records);
    const member = { ...reading, state: session.finish(), ids: [id, ...session.agents.map((agent) => agent.id)] };
    if (member.ids.some((each) => this.taken.has(each))) return { ...member, difference: { shared: 0, mark: 'taken' } };
    // An agent is named before it is created, so one that a new event names cannot be here.
    for (const agent of session.agents.filter(({ namedAt }) => namedAt > reading.here)) {
      if (member.difference || !(await this.log.store.head(agent.id))) continue;
      return { ...member, difference: { shared: reading.here, mark: agent.id } };
    }
    return member;
  }

  /** Why a tree whose history fits cannot be the session `id` all the same, if so. */
  private async bar(top: SessionHeading, id: string, { grew, state }: TreeComparison): Promise<string | undefined> {
    const head = await this.log.store.head(id);
    if (!head) return undefined;
    // What was deleted here, and is kept only for its forks, comes back as a separate session.
    if (decodeSummary(head).hidden && !top.ancestor && !state.hidden) return 'deleted';
    const tasks = grew ? (await this.log.stateAt(id, head.position)).work.delegation?.tasks : [];
    return tasks?.some(({ approver }) => approver === 'reviewer') ? 'unattended' : undefined;
  }

  /** Reads the next stream's heading, if that is an agent's. */
  private nextAgent(): SessionHeading | undefined {
    const { archive } = this;
    if (archive.isAtEnd) return undefined;
    const before = archive.cursor;
    const stream = archive.heading('stream', streamHeadingSchema);
    const after = archive.cursor;
    const isAgent = stream.kind === 'session' && startsAgent(archive.records(stream.records)[0]);
    archive.cursor = isAgent ? after : before;
    return isAgent ? stream : undefined;
  }
}
