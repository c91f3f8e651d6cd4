import { setTimeout as sleep } from 'node:timers/promises';
import { hasCode, messageOf } from '../../../../../shared/errors';
import { Queue, type Tasks } from '../../backend';
import type { MonitorUpdate } from './protocol';

/** Busy tasks change many times a second, and each read takes time from the thread that runs them. */
const restMs = 250;

/** Reads one session for the monitor. Once closed it says nothing more, so a slow read never lands in another session. */
export class MonitorFeed {
  private readonly readings = new Queue();
  private closed = false;

  constructor(
    private readonly tasks: Pick<Tasks, 'monitor'>,
    private readonly session: string,
    private readonly post: (update: MonitorUpdate) => void,
  ) {}

  /** Resolves once the present state was posted. However many calls come during a read, one more read follows it. */
  refresh(): Promise<void> {
    return this.readings.share('monitor', async () => {
      // No other read is waiting yet, so the rest comes straight after this one.
      void this.readings.add(() => sleep(restMs));
      const update = this.closed ? undefined : await this.read();
      if (update && !this.closed) this.post(update);
    });
  }

  close(): void {
    this.closed = true;
  }

  private async read(): Promise<MonitorUpdate> {
    try {
      return { type: 'view', view: await this.tasks.monitor(this.session) };
    } catch (error) {
      return hasCode(error, 'not-found') ? { type: 'deleted' } : { type: 'unreadable', reason: messageOf(error) };
    }
  }
}
