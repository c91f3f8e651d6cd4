import { hasCode } from '../../model/errors';
import type { SessionEvent } from '../../model/events';
import { fold } from '../../model/fold';
import type { Place } from '../../model/place';
import { initialState, type SessionState } from '../../model/run-state';
import type { ArchiveReader } from '../../storage/archive/archive-reader';
import { archiveLimits, newerArchive, type StreamHeading } from '../../storage/archive/format';
import { decodeEvent, encodeEvent, encodeState, encodeSummary } from '../../storage/session-codec';
import type { NewRecord, StoredRecord, StreamHead } from '../../storage/state-store';
import { agentNamedBy, faultOf, withAgents, withPlaces } from './event-guards';
import { agentId, type IncomingTree } from './incoming-tree';
import { portableEvent } from './portable-event';

/** Tells whether a stream's first record claims to start a worker or a reviewer. */
export function startsAgent(record: NewRecord | undefined): boolean {
  if (record?.type !== 'session-forked') return false;
  try {
    const event = decodeEvent('', { ...record, position: 1 });
    return event.type === 'session-forked' && event.post !== undefined;
  } catch {
    // It is refused when it is read as a session.
    return false;
  }
}

/** Checks and folds an archived session's events, as those of a member of `tree`. */
export class IncomingSession {
  /** The workers and reviewers that it starts, by their ids here. */
  readonly agents: { readonly id: string; readonly namedAt: number }[] = [];
  private readonly id: string;
  private state = initialState;
  private snapshotAt = 0;
  /** By its id in the archive, the id here of each session that it names. */
  private readonly names: Map<string, string>;

  constructor(
    private readonly archive: ArchiveReader,
    private readonly stream: StreamHeading,
    private readonly tree: IncomingTree,
  ) {
    this.id = tree.idOf(stream.id);
    this.names = new Map([[stream.id, this.id]]);
  }

  /** The next record as it would be stored. It is folded in if it `counts`. */
  add(record: StoredRecord, counts: boolean): NewRecord {
    const { position, at } = record;
    const archived = portableEvent(this.decode(record));
    const fault = faultOf(archived, position, this.stream.id !== this.tree.top) ?? this.faultInTree(archived);
    if (fault) throw this.refusal(position, fault);
    const placed = withPlaces(archived, (place) => this.nameOf(place, position));
    const event = withAgents(placed, (agent) => this.nameOfAgent(agent));
    const started = agentNamedBy(event);
    if (started !== undefined) this.agents.push({ id: started, namedAt: position });
    if (counts) this.state = fold(this.state, { ...event, session: this.id, position, at });
    return encodeEvent(event, at);
  }

  head(): Pick<StreamHead, 'summary' | 'updatedAt'> {
    return { summary: encodeSummary(this.state), updatedAt: this.state.updatedAt };
  }

  /** One each time that the distance to the end has halved, which is about as many as the store would keep. */
  snapshotIfDue(): string | undefined {
    const { records } = this.stream;
    if (2 * (records - this.state.position) > records - this.snapshotAt) return undefined;
    this.snapshotAt = this.state.position;
    return encodeState(this.state);
  }

  /** The state after the last event. */
  finish(): SessionState {
    const { openFlush } = this.state;
    // It would be taken for an interrupted flush of this workspace, and its files written here.
    if (openFlush !== undefined) throw this.refusal(openFlush, 'starts a flush that never ends');
    return this.state;
  }

  private decode(record: StoredRecord): SessionEvent {
    if (Buffer.byteLength(record.data) > archiveLimits.eventBytes) throw this.refusal(record.position, 'is too large');
    try {
      return decodeEvent(this.id, record);
    } catch (error) {
      throw hasCode(error, 'too-new') ? newerArchive(this.archive.file) : this.refusal(record.position, 'is not valid');
    }
  }

  private faultInTree(event: SessionEvent): string | undefined {
    if (event.type === 'session-forked' && event.post && !this.tree.members.has(event.from.session)) {
      return 'starts an agent for a session that it does not follow';
    }
    const agent = agentNamedBy(event);
    if (agent === undefined || (!this.tree.members.has(agent) && agent !== this.stream.id && this.tree.claim(agent))) {
      return undefined;
    }
    return 'names another session as its agent';
  }

  /** An ancestor's agent is that of the session which this one carries on from. One that was deleted keeps its id. */
  private nameOfAgent(agent: string): string {
    const top = this.tree.earlier.tops.get(agent);
    if (top === undefined) return agent;
    return agentId(agent, top, top === this.tree.top ? this.tree.id : (this.names.get(top) ?? top));
  }

  /** A fork's first event names its parent first, and the last place that it needs of each earlier ancestor. */
  private nameOf({ session, position }: Place, namedAt: number): string {
    const isOwn = session === this.stream.id;
    const { members, earlier } = this.tree;
    const shared = members.get(session);
    const homes = shared === undefined ? earlier.homes.get(session) : [{ id: this.tree.idOf(session), shared }];
    const home = homes?.find((each) => each.shared >= position);
    const name = this.names.get(session) ?? home?.id;
    if (name === undefined || position < 0 || (isOwn ? namedAt === 1 || position > namedAt : !home)) {
      throw this.refusal(namedAt, 'refers to history that the archive does not hold');
    }
    this.names.set(session, name);
    return name;
  }

  private refusal(position: number, fault: string): Error {
    return this.archive.refusal(`event ${position} of session ${this.stream.id} ${fault}`);
  }
}
