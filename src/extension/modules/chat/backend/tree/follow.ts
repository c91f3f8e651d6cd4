/** Between two rounds. Where a round is slow the pause grows, so that they take a small share of the time. */
const PAUSE = { leastMs: 200, timesTheWork: 10 };

/** Keeps a tree in step for as long as a terminal or a background command runs in it. */
export class Follower {
  private timer?: NodeJS.Timeout;
  private round: Promise<void> = Promise.resolve();
  private isStopped = false;

  /** A `step` that fails leaves its work in the tree, so the owner's next collection does it or reports the failure. */
  constructor(private readonly step: () => Promise<void>) {
    this.stepIn(PAUSE.leastMs);
  }

  async stop(): Promise<void> {
    this.isStopped = true;
    clearTimeout(this.timer);
    await this.round;
  }

  private stepIn(pauseMs: number): void {
    const take = async (): Promise<void> => {
      const startedAt = performance.now();
      await this.step().catch(() => undefined);
      if (!this.isStopped) this.stepIn(Math.max(PAUSE.leastMs, (performance.now() - startedAt) * PAUSE.timesTheWork));
    };
    this.timer = setTimeout(() => void (this.round = take()), pauseMs).unref();
  }
}
