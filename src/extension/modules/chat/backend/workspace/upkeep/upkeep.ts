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
import type { ReportProgress, Services, WorkspaceHost } from '../services';
import { exportArchive, type ExportOutcome } from './export-archive';
import { exportReadable } from './export-readable';
import { importArchive, type ImportOutcome } from './import-archive';

/**
 * Export, import and cleanup. A long call takes a `job`, any name of the host's choice, under which it reports
 * `progress` events and can be cancelled. Files and folders are absolute.
 */
export interface Upkeep {
  /**
   * Writes an archive of the workspace, or of one session, its agents and what it was forked from. `file` must not
   * exist, unless the user has agreed to `replace` it.
   */
  exportArchive(
    job: string,
    file: string,
    session?: string,
    options?: { readonly replace?: boolean },
  ): Promise<ExportOutcome>;
  /** Writes Markdown transcripts and JSON files, of the workspace or one session. `folder` must not exist. */
  exportReadable(job: string, folder: string, session?: string): Promise<ExportOutcome>;
  /** Adds all that is new in an archive, or nothing. It never changes history that is already here. */
  importArchive(job: string, file: string): Promise<ImportOutcome>;
  /** What a cleanup would remove. It changes nothing. */
  previewCleanup(rule: CleanupRule): Promise<CleanupPreview>;
  /** A preview without the sessions that the user wants `kept`, and without those that they were forked from. */
  narrowCleanup(preview: CleanupPreview, kept: readonly string[]): Promise<CleanupPreview>;
  /** Removes the previewed sessions that have not changed since, and what nothing needs; then shrinks the store. */
  cleanUp(job: string, preview: Pick<CleanupPreview, 'sessions'>): Promise<CleanupOutcome>;
  /** Makes the job reject with `refused`, leaving nothing half done. One that is in its last step finishes. */
  cancel(job: string): Promise<void>;
}

const EXPORT_CANCELLED = 'The export was cancelled. Nothing was written.';
const IMPORT_CANCELLED = 'The import was cancelled. Nothing was imported.';
const CLEANUP_CANCELLED = 'The cleanup was cancelled. The sessions that it had removed are gone; the others are whole.';

/** The use cases that move history out of a workspace, into one, and away. */
export function upkeepUseCases(services: Services): Upkeep {
  const jobs = new Jobs(services.host);
  return {
    exportArchive: (job, file, session, options) =>
      jobs.run(job, EXPORT_CANCELLED, (progress) => exportArchive(services, file, session, progress, options)),
    exportReadable: (job, folder, session) =>
      jobs.run(job, EXPORT_CANCELLED, (progress) => exportReadable(services, folder, session, progress)),
    importArchive: (job, file) =>
      jobs.run(job, IMPORT_CANCELLED, (progress) => importArchive(services, file, progress)),
    previewCleanup: (rule) => previewCleanup(services, rule),
    narrowCleanup: (preview, kept) => narrowCleanup(services, preview, kept),
    cleanUp: (job, { sessions }) =>
      jobs.run(job, CLEANUP_CANCELLED, (progress) => cleanUp(services, sessions, progress)),
    cancel: (job) => jobs.cancel(job),
  };
}

/** The long calls under way in this process, by the names that their host gave them. */
class Jobs {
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
  cancel(job: string): Promise<void> {
    this.running.get(job)?.abort();
    return Promise.resolve();
  }
}
