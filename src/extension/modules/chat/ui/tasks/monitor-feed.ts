import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, messageOf, type Tasks } from '../../backend';
import type { MonitorUpdate } from './protocol';

/** A busy hive changes many times a second, and reading it takes time from the thread that runs it. */
const restMs = 250;

/** Reads one session for the monitor. Once closed it says nothing more, so a slow read never lands in another session. */
export class MonitorFeed {
  private reading: Promise<void> | undefined;
  private outdated = false;
  private closed = false;

  constructor(
    private readonly tasks: Pick<Tasks, 'monitor'>,
    private readonly session: string,
    private readonly post: (reading: MonitorUpdate) => void,
  ) {}

  /** Resolves once the present state was posted. However many calls come during a read, one more read follows it. */
  refresh(): Promise<void> {
    const earlier = this.reading;
    if (earlier && this.outdated) return earlier;
    this.outdated = true;
    return (this.reading = this.readAfter(earlier));
  }

  close(): void {
    this.closed = true;
  }

  private async readAfter(earlier: Promise<void> | undefined): Promise<void> {
    if (earlier) await earlier.then(() => sleep(restMs));
    this.outdated = false;
    const reading = this.closed ? undefined : await this.read();
    if (reading && !this.closed) this.post(reading);
  }

  private async read(): Promise<MonitorUpdate> {
    try {
      return { type: 'view', view: await this.tasks.monitor(this.session) };
    } catch (error) {
      return hasCode(error, 'not-found') ? { type: 'deleted' } : { type: 'unreadable', reason: messageOf(error) };
    }
  }
}
