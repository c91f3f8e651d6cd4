/* What an import checks in each event of an archive, and which ids its sessions get here. */
import { hasCode } from '../../../../../../shared/errors';
import { hashOf } from '../../events/blob';
import type { EventOf, SessionEvent } from '../../events/events';
import { fold } from '../../events/fold';
import type { Place } from '../../events/place';
import { initialState, type SessionState } from '../../events/session-state';
import { portableEvent, traitsOf } from '../../events/traits';
import { archiveLimits, newerArchive, type ArchiveReader, type StreamHeading } from '../../storage/archive';
import { decodeEvent, encodeEvent, encodeState, encodeSummary } from '../../storage/session-codec';
import type { NewRecord, StoredRecord, StreamHead } from '../../storage/state-store';
import { checkIsWorkspacePath, isGitName } from '../../vfs/paths';

const ID = /^[0-9a-f]{12}$/;
const HASH = /^[0-9a-f]{64}$/;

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
    const event =
      traitsOf(archived.type).links?.(archived, {
        place: (place) => this.nameOf(place, position),
        agent: (agent) => this.nameOfAgent(agent, position),
        newAgent: (agent) => this.startAgent(agent, position),
      }) ?? archived;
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
    const isStray = event.type === 'session-forked' && event.post && !this.tree.members.has(event.from.session);
    return isStray ? 'starts an agent for a session that it does not follow' : undefined;
  }

  /** Counts an agent that the event at `namedAt` starts among the tree's, and returns its id here. */
  private startAgent(agent: string, namedAt: number): string {
    if (this.tree.members.has(agent) || agent === this.stream.id || !this.tree.claim(agent)) {
      throw this.refusal(namedAt, 'names another session as its agent');
    }
    const id = this.nameOfAgent(agent, namedAt);
    this.agents.push({ id, namedAt });
    return id;
  }

  /** An ancestor's agent is that of the session which this one carries on from. One that was deleted keeps its id. */
  private nameOfAgent(agent: string, namedAt: number): string {
    if (!ID.test(agent)) throw this.refusal(namedAt, 'has a bad session id');
    const top = this.tree.earlier.tops.get(agent);
    if (top === undefined) return agent;
    return agentId(agent, top, top === this.tree.top ? this.tree.id : (this.names.get(top) ?? top));
  }

  /** A fork's first event names its parent first, and the last place that it needs of each earlier ancestor. */
  private nameOf({ session, position }: Place, namedAt: number): string {
    const isOwn = session === this.stream.id;
    const { members, earlier } = this.tree;
    const shared = members.get(session);
    const copies = shared === undefined ? earlier.copies.get(session) : [{ id: this.tree.idOf(session), shared }];
    const copy = copies?.find((each) => each.shared >= position);
    const name = this.names.get(session) ?? copy?.id;
    if (name === undefined || position < 0 || (isOwn ? namedAt === 1 || position > namedAt : !copy)) {
      throw this.refusal(namedAt, 'refers to history that the archive does not hold');
    }
    this.names.set(session, name);
    return name;
  }

  private refusal(position: number, fault: string): Error {
    return this.archive.refusal(`event ${position} of session ${this.stream.id} ${fault}`);
  }
}

/** A session of this workspace, and how many of an archived session's records it has or will have. */
export interface LocalCopy {
  readonly id: string;
  readonly shared: number;
}

/** What is known of the sessions that came earlier in an archive, by their ids there. */
export interface EarlierSessions {
  /** Of top-level sessions only, so that nothing outside its tree can carry on from an agent. */
  readonly copies: Map<string, readonly LocalCopy[]>;
  /** For each agent, the top-level session that it works for. */
  readonly tops: Map<string, string>;
}

/** The archived top-level session `top` and its agents, as they would be named if that became the session `id`. */
export class IncomingTree {
  /** By its id in the archive, how many records each member has that was read. */
  readonly members = new Map<string, number>();

  constructor(
    readonly top: string,
    readonly id: string,
    readonly earlier: EarlierSessions,
  ) {}

  /** A member's id here. */
  idOf(member: string): string {
    return member === this.top ? this.id : agentId(member, this.top, this.id);
  }

  /** Counts an agent among this tree's. False if that id is a session's outside it. */
  claim(agent: string): boolean {
    const { copies, tops } = this.earlier;
    if (agent === this.top || copies.has(agent) || (tops.get(agent) ?? this.top) !== this.top) return false;
    tops.set(agent, this.top);
    return true;
  }
}

/** An agent keeps its id where its top-level session does, and otherwise gets one that follows from that session's. */
function agentId(agent: string, archivedTop: string, top: string): string {
  return top === archivedTop ? agent : hashOf(`${top} ${agent}`).slice(0, 12);
}

/** What is wrong with an event of a top-level session, or of an agent's, if anything, as a phrase. */
function faultOf(event: SessionEvent, position: number, ofAgent: boolean): string | undefined {
  const traits = traitsOf(event.type);
  const starts = event.type === 'session-created' || event.type === 'session-forked';
  if (starts !== (position === 1) && event.type !== 'lost') return 'is out of place';
  if (ofAgent && !traits.in.includes('agent')) return 'is out of place';
  if (event.type === 'flush-started' && !ID.test(event.id)) return 'has a bad flush id';
  if (event.type === 'gate-opened' && !statesItsQuestion(event)) return 'misstates its question';
  const { written = [], read = [] } = traits.paths?.(event) ?? {};
  const path = written.find((each) => !isSafe(each)) ?? read.find((each) => !isReadable(each));
  return path === undefined ? undefined : `has the path ${JSON.stringify(path.slice(0, 120))}, which is not allowed`;
}

/**
 * Otherwise a person would be shown one command and approve another. A task's hash covers its changes too, so it is the
 * supervisor that compares it; here it must only not be the empty one that an imported approval has.
 */
function statesItsQuestion({ kind, subject, hash }: EventOf<'gate-opened'>): boolean {
  return kind === 'task' ? HASH.test(hash) : hash === hashOf(subject);
}

/** The agent may read inside `.git`. */
function isReadable(path: string): boolean {
  return isSafe(path.replace(/[^/]+/g, (name) => (isGitName(name) ? 'git' : name)));
}

/** The archive may go on to Windows, so its separator and its drives count everywhere. */
function isSafe(path: string): boolean {
  if (/^(\\|[a-z]:[\\/])/i.test(path) || path.split(/[\\/]/).some((name) => name === '..' || isGitName(name))) {
    return false;
  }
  try {
    checkIsWorkspacePath(path);
    return true;
  } catch {
    return false;
  }
}
