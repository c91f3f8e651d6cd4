import { setImmediate } from 'node:timers/promises';
import { GreenroomError } from '../../../../../../shared/errors';
import type { WorkspaceHost } from '../services';

/** Says how far a job has come, from 0 to 1. It rejects if the job was cancelled, so it is called between steps. */
export type ReportProgress = (fraction: number, message: string) => Promise<void>;

/** The long calls under way in this process, by the names that their host gave them. */
export class Jobs {
  private readonly running = new Map<string, AbortController>();

  constructor(private readonly host: WorkspaceHost) {}

  /** Does `work` as the job `job`. If that is cancelled, it rejects with the sentence `cancelled`. */
  async run<Result>(
    job: string,
    cancelled: string,
    work: (progress: ReportProgress) => Promise<Result>,
  ): Promise<Result> {
    if (this.running.has(job)) throw new GreenroomError('busy', `"${job}" is under way. Wait for it, or cancel it.`);
    const controller = new AbortController();
    this.running.set(job, controller);
    let shown: string | undefined;
    const report = (fraction: number, message: string): void => {
      const view = `${Math.floor(fraction * 100)} ${message}`;
      if (view !== shown) this.host.onEvent?.({ type: 'progress', job, fraction, message });
      shown = view;
    };
    try {
      const result = await work(async (fraction, message) => {
        report(fraction, message);
        // A request to cancel may be waiting in this thread's queue.
        await setImmediate();
        if (controller.signal.aborted) throw new GreenroomError('refused', cancelled);
      });
      report(1, 'Done');
      return result;
    } finally {
      this.running.delete(job);
    }
  }

  /** Does nothing if no such job is under way. */
  cancel(job: string): void {
    this.running.get(job)?.abort();
  }
}
