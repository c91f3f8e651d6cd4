import type { GraphCheckpointEvent, GraphWritesEvent } from '../../model/thread-events';
import type { RecordRange } from '../../storage/state-store';
import type { FrameworkSession } from '../saved/saved-session';

const PAGE_SIZE = 32;

/** An event that is stored. */
export type Placed<Event> = Event & { readonly position: number };

/** A checkpoint's event, and its tasks' writes from the oldest. Writes may be stored before their checkpoint. */
export interface IndexEntry {
  checkpoint?: Placed<GraphCheckpointEvent>;
  readonly writes: Placed<GraphWritesEvent>[];
}

/**
 * Finds a thread's checkpoints. It reads from the newest backwards, only as far as a question needs, and remembers what
 * it read. LangGraph's ids grow with time, so the latest checkpoint is on the first page; other ids only take longer.
 */
export class CheckpointIndex {
  /** The greatest checkpoint id that the thread mentions. */
  greatest = '';
  private readonly namespaces = new Map<string, { latest?: string; readonly entries: Map<string, IndexEntry> }>();
  private readThrough = 0;
  /** The events that are not read yet, and the greatest id that they may mention. */
  private unread: { readonly through: number; readonly greatest: string } | undefined;

  constructor(private readonly session: FrameworkSession) {}

  /** Reads what was stored since the last call. Call it before asking anything. */
  async catchUp(): Promise<void> {
    if (this.session.position === this.readThrough) return;
    if (this.readThrough === 0) await this.readPage(this.session.position);
    else await this.read({ after: this.readThrough, through: this.session.position });
    this.readThrough = this.session.position;
  }

  /** Takes in an event that was just stored under the thread's lease, which spares reading it back. */
  appended(event: Placed<GraphCheckpointEvent | GraphWritesEvent>): void {
    this.add(event);
    this.readThrough = event.position;
  }

  /** The checkpoint with this id, or without one, the namespace's checkpoint with the greatest id. */
  async find(namespace: string, id?: string): Promise<IndexEntry | undefined> {
    for (;;) {
      const known = this.namespaces.get(namespace);
      const wanted = id ?? known?.latest;
      if (this.unread && (wanted ?? '') <= this.unread.greatest) await this.readPage(this.unread.through);
      else return wanted === undefined ? undefined : known?.entries.get(wanted);
    }
  }

  /** Every checkpoint, in no order. */
  async all(): Promise<Placed<GraphCheckpointEvent>[]> {
    while (this.unread) await this.readPage(this.unread.through);
    const entries = [...this.namespaces.values()].flatMap((known) => [...known.entries.values()]);
    return entries.flatMap(({ checkpoint }) => checkpoint ?? []);
  }

  private async readPage(through: number): Promise<void> {
    const oldest = (await this.read({ through, newestFirst: true, limit: PAGE_SIZE }))[PAGE_SIZE - 1];
    this.unread = oldest && { through: oldest.position - 1, greatest: oldest.greatest };
  }

  private async read(range: Omit<RecordRange, 'types'>): Promise<Placed<GraphCheckpointEvent | GraphWritesEvent>[]> {
    const events = await this.session.events({ ...range, types: ['thread-checkpoint', 'thread-writes'] });
    for (const event of events) this.add(event);
    return events;
  }

  private add(event: Placed<GraphCheckpointEvent | GraphWritesEvent>): void {
    if (event.greatest > this.greatest) this.greatest = event.greatest;
    const known = this.namespaces.get(event.namespace) ?? { entries: new Map<string, IndexEntry>() };
    const entry = known.entries.get(event.checkpoint) ?? { writes: [] };
    this.namespaces.set(event.namespace, known);
    known.entries.set(event.checkpoint, entry);
    if (event.type === 'thread-writes') {
      entry.writes.splice(entry.writes.findLastIndex(({ position }) => position < event.position) + 1, 0, event);
      return;
    }
    if (event.position > (entry.checkpoint?.position ?? 0)) entry.checkpoint = event;
    if (event.checkpoint >= (known.latest ?? '')) known.latest = event.checkpoint;
  }
}
