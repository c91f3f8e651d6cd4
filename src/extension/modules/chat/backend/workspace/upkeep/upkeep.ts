/* The use cases that move history out of a workspace, into one, and away. Their views are plain data. */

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

/** What an export wrote. */
export interface ExportOutcome {
  /** The file or the folder. */
  readonly path: string;
  /** Not counting their agents. */
  readonly sessions: number;
  readonly bytes: number;
}

/** What an import did with one of the archive's sessions. */
export interface ImportedSession {
  /** Its id in this workspace. */
  readonly id: string;
  readonly title: string;
  /** `extended` was here, and got the archive's later events; `unchanged` had them all. */
  readonly change: 'added' | 'extended' | 'unchanged';
  /** The session here that has its id but another history. That one was left as it is, and this is a separate one. */
  readonly divergedFrom?: string;
}

/** What an import did. */
export interface ImportOutcome {
  /** Without agents, and those that are kept only for their forks. */
  readonly sessions: readonly ImportedSession[];
  /** What the user should hear, as sentences: diverged history, a folder that this workspace lacks. */
  readonly notices: readonly string[];
}

/** Which sessions a cleanup picks: those that either limit picks, and with neither, none. */
export interface CleanupRule {
  /** Those last worked on more than this many days ago. */
  readonly olderThanDays?: number;
  /** The oldest, until the store would be about this small. */
  readonly maxBytes?: number;
}

/** A session that a cleanup removes, with its agents. */
export interface RemovedSession {
  readonly id: string;
  readonly title: string;
  readonly updatedAt: string;
  /** How long its log was at the preview. */
  readonly position: number;
  /** About how much its removal frees. */
  readonly bytes: number;
}

/** A session that the rule picks and the cleanup keeps. */
export interface SparedSession {
  readonly id: string;
  readonly title: string;
  /** A phrase such as "it is pinned". */
  readonly why: string;
}

/** What a cleanup would do. */
export interface CleanupPreview {
  /** Oldest first, but a fork before its parent. */
  readonly sessions: readonly RemovedSession[];
  readonly spared: readonly SparedSession[];
  /** About how much it frees in all: those sessions, unused content, empty space in the store and stale trees. */
  readonly bytes: number;
  /** The store's present size. */
  readonly storeBytes: number;
}

/** What a cleanup did. */
export interface CleanupOutcome {
  readonly sessions: readonly RemovedSession[];
  /** Those of the preview that were kept after all. */
  readonly spared: readonly SparedSession[];
  /** How much it freed. */
  readonly bytes: number;
  /** The store's new size. */
  readonly storeBytes: number;
}
