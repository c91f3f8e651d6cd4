/** Stores what has piled up at most once per interval, one batch after another. */
export class BatchTimer {
  private timer?: NodeJS.Timeout;
  private storing: Promise<void> = Promise.resolve();

  constructor(
    private readonly intervalMs: number,
    private readonly store: () => Promise<void> | void,
  ) {}

  /** Says that there is something new to store. */
  touch(): void {
    this.timer ??= setTimeout(() => this.fire(), this.intervalMs);
  }

  /** Stops, and waits for the batches under way. With `keep`, what is still waiting is stored too. */
  async end(keep: boolean): Promise<void> {
    if (keep && this.timer) this.fire();
    this.cancel();
    await this.storing;
  }

  private fire(): void {
    this.cancel();
    this.storing = this.storing.then(this.store);
    // A failure is not lost: `end` rejects with it.
    this.storing.catch(() => undefined);
  }

  private cancel(): void {
    clearTimeout(this.timer);
    this.timer = undefined;
  }
}
