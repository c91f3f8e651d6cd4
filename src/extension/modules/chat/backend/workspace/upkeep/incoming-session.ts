import { hasCode } from '../../model/errors';
import type { SessionEvent } from '../../model/events';
import { fold } from '../../model/fold';
import type { Place } from '../../model/place';
import { initialState, type RunState } from '../../model/run-state';
import type { ArchiveReader } from '../../storage/archive/archive-reader';
import { archiveLimits, newerArchive, type StreamHeading } from '../../storage/archive/format';
import { decodeEvent, encodeEvent, encodeState, encodeSummary } from '../../storage/session-codec';
import type { NewRecord, StoredRecord, StreamHead } from '../../storage/state-store';
import { faultOf, withPlaces } from './event-guards';
import { portableEvent } from './portable-event';

/** A session of this workspace, and how many of an archived session's records it has or will have. */
export interface Home {
  readonly id: string;
  readonly shared: number;
}

/** Checks and folds an archived session's events, as those of the session `id`. */
export class IncomingSession {
  private state = initialState;
  private snapshotAt = 0;
  /** By its id in the archive, the id here of each session that it names. */
  private readonly names: Map<string, string>;

  /** `homes` are those of the archive's earlier sessions. */
  constructor(
    private readonly archive: ArchiveReader,
    private readonly stream: StreamHeading,
    private readonly id: string,
    private readonly homes: ReadonlyMap<string, readonly Home[]>,
  ) {
    this.names = new Map([[stream.id, id]]);
  }

  /** The next record as it would be stored. It is folded in if it `counts`. */
  add(record: StoredRecord, counts: boolean): NewRecord {
    const { position, at } = record;
    const archived = portableEvent(this.decode(record));
    const fault = faultOf(archived, position);
    if (fault) throw this.refusal(position, fault);
    const event = withPlaces(archived, (place) => this.nameOf(place, position));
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
  finish(): RunState {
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

  /** A fork's first event names its parent first, and the last place that it needs of each earlier ancestor. */
  private nameOf({ session, position }: Place, namedAt: number): string {
    const isOwn = session === this.stream.id;
    const home = this.homes.get(session)?.find(({ shared }) => shared >= position);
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
