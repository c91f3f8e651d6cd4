import { BatchTimer } from './batch-timer';
import type { Run } from './run';

/** Each stored batch costs a sync, and a crash loses at most this much of a response that is asked for again anyway. */
const STORE_EVERY_MS = 750;
const SHOW_EVERY_MS = 30;

/** One attempt at a response while it streams: shown at once, and stored in batches. */
export class ResponseStream {
  private readonly received = { text: '', reasoning: '' };
  private unstored = { text: '', reasoning: '' };
  private readonly showing = new BatchTimer(SHOW_EVERY_MS, () => this.show());
  private readonly storing = new BatchTimer(STORE_EVERY_MS, () => this.store());

  constructor(
    private readonly run: Run,
    readonly step: number,
  ) {}

  add(kind: 'text' | 'reasoning', text: string): void {
    this.received[kind] += text;
    this.unstored[kind] += text;
    this.showing.touch();
    this.storing.touch();
  }

  /** Stops, and waits for the batches under way. With `keep`, what has not been stored yet is stored too. */
  async end(keep: boolean): Promise<void> {
    await this.showing.end(true);
    await this.storing.end(keep);
  }

  private show(): void {
    this.run.onStream({ session: this.run.session, step: this.step, ...this.received });
  }

  private async store(): Promise<void> {
    const batch = { type: 'response-streamed', step: this.step, ...this.unstored } as const;
    this.unstored = { text: '', reasoning: '' };
    await this.run.log.append(this.run.session, batch);
  }
}
