import { setImmediate as nextTurn } from 'node:timers/promises';

const SLICE_MS = 10;

/** Lets long work on files, which is several times faster with blocking calls, share its thread and be stopped. */
export class Pace {
  private restedAt = performance.now();

  constructor(private readonly signal?: AbortSignal) {}

  get isDue(): boolean {
    return performance.now() - this.restedAt > SLICE_MS;
  }

  /** Gives way if it is time to, and throws if the work was stopped. */
  async rest(): Promise<void> {
    if (this.isDue) {
      await nextTurn();
      this.restedAt = performance.now();
    }
    this.signal?.throwIfAborted();
  }
}
