import { GreenroomError } from '../../model/errors';
import { withLease } from '../../storage/with-lease';
import type { OpenedStore } from './shared-stores';

const LEASE_WAIT_MS = 30_000;

/** Has the calls on one stream take effect in the order that they were made, without holding up other streams. */
export class OrderedCalls {
  /** Each stream's last call, for as long as it is under way. These never reject. */
  private readonly queues = new Map<string | symbol, Promise<unknown>>();
  private closing: Promise<void> | undefined;

  constructor(private readonly opened: OpenedStore) {}

  /** Has a stream to itself, across processes too. Retrying on `stale` instead would let a busy one starve the others. */
  alone<Result>(stream: string, shownAs: string, work: () => Promise<Result>): Promise<Result> {
    const busy = `Another process is stuck saving ${shownAs}. Resume or end it and retry.`;
    return this.enqueue(stream, this.queues.get(stream), () =>
      withLease(this.opened.store, { name: stream, waitMs: LEASE_WAIT_MS, busy }, work),
    );
  }

  /** Does `work` after every call so far. Later calls do not wait for it. */
  afterAll<Result>(work: () => Promise<Result>): Promise<Result> {
    return this.enqueue(Symbol('no stream'), Promise.all(this.queues.values()), work);
  }

  /** Refuses further calls, waits for those under way, and lets go of the store. */
  close(): Promise<void> {
    this.closing ??= this.afterAll(() => this.opened.close());
    return this.closing;
  }

  private async enqueue<Result>(
    queue: string | symbol,
    earlier: Promise<unknown> | undefined,
    work: () => Promise<Result>,
  ): Promise<Result> {
    if (this.closing) throw new GreenroomError('invalid', 'The store was closed. Open it again.');
    const result = earlier ? earlier.then(work) : work();
    const settled = result.catch(() => undefined);
    this.queues.set(queue, settled);
    try {
      return await result;
    } finally {
      if (this.queues.get(queue) === settled) this.queues.delete(queue);
    }
  }
}
