import { SessionFamily } from '../../storage/forks';
import { cleanUp, previewCleanup } from '../cleanup';
import type { Services } from '../services';
import { exportArchive } from './export-archive';
import { exportReadable } from './export-readable';
import { importArchive } from './import-archive';
import { Jobs } from './jobs';
import type { CleanupOutcome, CleanupPreview, CleanupRule, ExportOutcome, ImportOutcome, Upkeep } from './upkeep';

const EXPORT_CANCELLED = 'The export was cancelled. Nothing was written.';
const IMPORT_CANCELLED = 'The import was cancelled. Nothing was imported.';
const CLEANUP_CANCELLED = 'The cleanup was cancelled. The sessions that it had removed are gone; the others are whole.';

/** The use cases of export, import and cleanup. */
export class UpkeepUseCases implements Upkeep {
  private readonly jobs: Jobs;

  constructor(private readonly services: Services) {
    this.jobs = new Jobs(services.host);
  }

  exportArchive(
    job: string,
    file: string,
    session?: string,
    options?: { readonly replace?: boolean },
  ): Promise<ExportOutcome> {
    return this.jobs.run(job, EXPORT_CANCELLED, (progress) =>
      exportArchive(this.services, file, session, progress, options),
    );
  }

  exportReadable(job: string, folder: string, session?: string): Promise<ExportOutcome> {
    return this.jobs.run(job, EXPORT_CANCELLED, (progress) => exportReadable(this.services, folder, session, progress));
  }

  importArchive(job: string, file: string): Promise<ImportOutcome> {
    return this.jobs.run(job, IMPORT_CANCELLED, (progress) => importArchive(this.services, file, progress));
  }

  previewCleanup(rule: CleanupRule): Promise<CleanupPreview> {
    return previewCleanup(this.services, rule);
  }

  async narrowCleanup(preview: CleanupPreview, kept: readonly string[]): Promise<CleanupPreview> {
    const family = await SessionFamily.read(this.services.log);
    const needed = new Set<string>();
    for (const id of kept) {
      for (let at = family.get(id)?.parent; at !== undefined && !needed.has(at); at = family.get(at)?.parent)
        needed.add(at);
    }
    const staying = preview.sessions.filter(({ id }) => kept.includes(id) || needed.has(id));
    const forForks = staying.filter(({ id }) => !kept.includes(id));
    return {
      ...preview,
      sessions: preview.sessions.filter((session) => !staying.includes(session)),
      spared: [...forForks.map(({ id, title }) => ({ id, title, why: 'a fork needs it' })), ...preview.spared],
      bytes: staying.reduce((bytes, session) => bytes - session.bytes, preview.bytes),
    };
  }

  cleanUp(job: string, preview: Pick<CleanupPreview, 'sessions'>): Promise<CleanupOutcome> {
    return this.jobs.run(job, CLEANUP_CANCELLED, (progress) => cleanUp(this.services, preview.sessions, progress));
  }

  cancel(job: string): Promise<void> {
    this.jobs.cancel(job);
    return Promise.resolve();
  }
}
