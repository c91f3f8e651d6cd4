import type { Run } from './run';

/** Each stored batch costs a sync, and a crash loses at most this much of a response that is asked for again anyway. */
const STORE_EVERY_MS = 750;
const SHOW_EVERY_MS = 30;

/** One attempt at a response while it streams: shown at once, and stored in batches. */
export class ResponseStream {
  private readonly received = { text: '', reasoning: '' };
  private unstored = { text: '', reasoning: '' };
  private showTimer?: NodeJS.Timeout;
  private storeTimer?: NodeJS.Timeout;
  private storing: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly run: Run,
    readonly step: number,
  ) {}

  add(kind: 'text' | 'reasoning', text: string): void {
    this.received[kind] += text;
    this.unstored[kind] += text;
    this.showTimer ??= setTimeout(() => this.show(), SHOW_EVERY_MS);
    this.storeTimer ??= setTimeout(() => this.store(), STORE_EVERY_MS);
  }

  /** Stops, and waits for the batches under way. With `keep`, what has not been stored yet is stored too. */
  async end(keep: boolean): Promise<void> {
    if (keep && this.storeTimer) this.store();
    if (this.showTimer) this.show();
    clearTimeout(this.storeTimer);
    this.storeTimer = undefined;
    await this.storing;
  }

  private show(): void {
    clearTimeout(this.showTimer);
    this.showTimer = undefined;
    this.run.onStream({ step: this.step, ...this.received });
  }

  private store(): void {
    const { log, session } = this.run;
    const batch = { type: 'response-streamed', step: this.step, ...this.unstored } as const;
    this.unstored = { text: '', reasoning: '' };
    clearTimeout(this.storeTimer);
    this.storeTimer = undefined;
    this.storing = this.storing.then(() => log.append(session, batch));
    // A failure is not lost: `end` rejects with it.
    this.storing.catch(() => undefined);
  }
}
