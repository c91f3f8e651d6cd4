import { setImmediate } from 'node:timers/promises';
import { GreenroomError } from '../../../../../../shared/errors';
import {
  cleanUp,
  narrowCleanup,
  previewCleanup,
  type CleanupOutcome,
  type CleanupPreview,
  type CleanupRule,
} from '../cleanup';
import type { ReportProgress, Services } from '../services';
import { exportArchive, type ExportOutcome } from './export-archive';
import { exportReadable } from './export-readable';
import { importArchive, type ImportOutcome } from './import-archive';

const EXPORT_CANCELLED = 'The export was cancelled. Nothing was written.';
const IMPORT_CANCELLED = 'The import was cancelled. Nothing was imported.';
const CLEANUP_CANCELLED = 'The cleanup was cancelled. The sessions that it had removed are gone; the others are whole.';

/**
 * Export, import and cleanup. A long call takes a `job`, any name of the host's choice, under which it reports
 * `progress` events and can be cancelled. Files and folders are absolute.
 */
export class Upkeep {
  private readonly running = new Map<string, AbortController>();

  constructor(private readonly services: Services) {}

  /**
   * Writes an archive of the workspace, or of one session, its agents and what it was forked from. `file` must not
   * exist, unless the user has agreed to `replace` it.
   */
  exportArchive(
    job: string,
    file: string,
    session?: string,
    options?: { readonly replace?: boolean },
  ): Promise<ExportOutcome> {
    return this.run(job, EXPORT_CANCELLED, (progress) =>
      exportArchive(this.services, file, session, progress, options),
    );
  }

  /** Writes Markdown transcripts and JSON files, of the workspace or one session. `folder` must not exist. */
  exportReadable(job: string, folder: string, session?: string): Promise<ExportOutcome> {
    return this.run(job, EXPORT_CANCELLED, (progress) => exportReadable(this.services, folder, session, progress));
  }

  /** Adds all that is new in an archive, or nothing. It never changes history that is already here. */
  importArchive(job: string, file: string): Promise<ImportOutcome> {
    return this.run(job, IMPORT_CANCELLED, (progress) => importArchive(this.services, file, progress));
  }

  /** What a cleanup would remove. It changes nothing. */
  previewCleanup(rule: CleanupRule): Promise<CleanupPreview> {
    return previewCleanup(this.services, rule);
  }

  /** A preview without the sessions that the user wants `kept`, and without those that they were forked from. */
  narrowCleanup(preview: CleanupPreview, kept: readonly string[]): Promise<CleanupPreview> {
    return narrowCleanup(this.services, preview, kept);
  }

  /** Removes the previewed sessions that have not changed since, and what nothing needs; then shrinks the store. */
  cleanUp(job: string, { sessions }: Pick<CleanupPreview, 'sessions'>): Promise<CleanupOutcome> {
    return this.run(job, CLEANUP_CANCELLED, (progress) => cleanUp(this.services, sessions, progress));
  }

  /** Makes the job reject with `refused`, leaving nothing half done. One that is in its last step finishes. */
  cancel(job: string): Promise<void> {
    this.running.get(job)?.abort();
    return Promise.resolve();
  }

  /** Does `work` as the job `job`. If that is cancelled, it rejects with the sentence `cancelled`. */
  private async run<Result>(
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
      if (view !== shown) this.services.host.onEvent?.({ type: 'progress', job, fraction, message });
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
}
