import * as vscode from 'vscode';
import { messageOf } from '../../../../../shared/errors';
import type { ReviewView, RoundView } from '../../backend';
import { DisposableOwner } from '../disposable-owner';
import type { EditorWindow } from '../window';

const refreshDelayMs = 150;
/** Past this many files, as in a checkout or an install, refreshing is cheaper than asking about each. */
const mostFilesToCheck = 100;

/**
 * The sessions' reviews as the views show them, and the one signal to show them again. A review depends on the store,
 * the disk and unsaved text, so all three are watched.
 */
export class StagedChanges extends DisposableOwner {
  private readonly reviews = new Map<string, Promise<ReviewView>>();
  private readonly touchedFiles = new Set<string>();
  private outdated = false;
  private timer: NodeJS.Timeout | undefined;

  private readonly changed = this.own(new vscode.EventEmitter<void>());
  readonly onDidChange = this.changed.event;

  constructor(private readonly window: EditorWindow) {
    super();
    const touch = (uri: vscode.Uri): void => {
      if (uri.scheme !== 'file' || this.reviews.size === 0) return;
      this.touchedFiles.add(uri.fsPath);
      this.schedule();
    };
    const outdate = (): void => {
      this.outdated = true;
      this.schedule();
    };
    const disk = this.own(vscode.workspace.createFileSystemWatcher('**'));
    for (const event of [disk.onDidCreate, disk.onDidChange, disk.onDidDelete]) this.own(event(touch));
    this.own(vscode.workspace.onDidChangeTextDocument(({ document }) => touch(document.uri)));
    this.own(vscode.workspace.onDidCloseTextDocument((document) => touch(document.uri)));
    // The watcher skips excluded folders, so coming back from another program is a reason to look again.
    this.own(vscode.window.onDidChangeWindowState(({ focused }) => focused && outdate()));
    this.own(window.onDidReceive((event) => event.type === 'changed' && outdate()));
    this.own(window.onDidChange(() => this.refresh()));
    this.own({ dispose: () => clearTimeout(this.timer) });
  }

  /** The review of `session`, shared by all views until the next change. Its files are watched from now on. */
  get(session: string): Promise<ReviewView> {
    const review = this.reviews.get(session) ?? this.window.workspace().then((open) => open.review.get(session));
    this.reviews.set(session, review);
    return review;
  }

  /** What is new in `session` since its last review. */
  async round(session: string): Promise<RoundView> {
    return (await this.window.workspace()).rounds.get(session);
  }

  /** Has every view ask again, now. */
  refresh(): void {
    this.outdated = false;
    this.reviews.clear();
    this.changed.fire();
  }

  private schedule(): void {
    this.timer ??= setTimeout(() => void this.check(), refreshDelayMs);
  }

  private async check(): Promise<void> {
    try {
      // Waiting for the reviews under way keeps refreshes from piling up behind a slow one.
      const reviews = await Promise.allSettled(this.reviews.values());
      const staged = reviews.flatMap((review) => (review.status === 'fulfilled' ? review.value.files : []));
      const touched = [...this.touchedFiles];
      this.touchedFiles.clear();
      if (this.outdated || (await this.overlaps(touched, staged))) this.refresh();
    } catch (error) {
      this.window.log.warn(`Couldn't check for changed files: ${messageOf(error)}`);
    } finally {
      this.timer = undefined;
      if (this.outdated || this.touchedFiles.size > 0) this.schedule();
    }
  }

  private async overlaps(files: readonly string[], staged: ReviewView['files']): Promise<boolean> {
    if (staged.length === 0) return false;
    if (files.length > mostFilesToCheck) return true;
    const workspace = await this.window.workspace();
    const paths = await Promise.all(files.map((file) => workspace.pathOf(file)));
    // Deleting or renaming a folder is reported for the folder alone.
    const watched = staged.flatMap(({ path, movedFrom }) => (movedFrom === undefined ? [path] : [path, movedFrom]));
    return paths.some((path) => path !== undefined && watched.some((each) => `${each}/`.startsWith(`${path}/`)));
  }
}
