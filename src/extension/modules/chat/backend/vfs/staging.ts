import { GreenroomError } from '../model/errors';
import type { SessionState } from '../model/run-state';
import type { LogChange, SessionLog } from '../storage/session-log';
import { Contents } from './contents';
import type { Disk } from './disk';
import type { EditorFiles } from './editor-files';
import type { FlushJournal } from './flush/journal';
import { Overlay } from './overlay';
import { UserFiles } from './user-files';

/** What an operation on the overlay hands back, and what it stores; by default, just the draft. */
export interface PreparedChange<Result> {
  readonly result: Result;
  readonly change?: LogChange;
}

/** Opens sessions' overlays, and stores changes to them atomically. */
export class Staging {
  constructor(
    readonly log: SessionLog,
    readonly disk: Disk,
    readonly journal: FlushJournal,
    readonly editor?: EditorFiles,
  ) {}

  /** A draft of the overlay in `state`, to look at. Drafts that share their `contents` can take from one another. */
  async open(state: SessionState, contents = new Contents(this.log.store)): Promise<Overlay> {
    return new Overlay(state.work, await UserFiles.open(this.disk, this.editor), contents);
  }

  /** Runs `prepare` on a draft and stores its change in one transaction, starting over if the overlay moved meanwhile. */
  async transact<Result>(
    session: string,
    prepare: (overlay: Overlay, state: SessionState) => Promise<PreparedChange<Result>>,
  ): Promise<Result> {
    for (;;) {
      const state = await this.log.state(session);
      if (state.openFlush !== undefined) {
        // Merging with a tree that is half flushed would bake in files that may yet be rolled back.
        await this.journal.exclusively((reports) => this.requireNoOpenFlush(session, reports));
        continue;
      }
      const overlay = await this.open(state);
      const { result, change = overlay.change() } = await prepare(overlay, state);
      if (change.events.length === 0) return result;
      const stored = await this.log.update(session, (now) =>
        now.overlayRevision === state.overlayRevision ? change : undefined,
      );
      if (stored) return result;
    }
  }

  /** Rejects, with what its recovery reported, if the session has a flush that could not be ended. */
  async requireNoOpenFlush(session: string, reports: readonly string[]): Promise<void> {
    if ((await this.log.state(session)).openFlush === undefined) return;
    await this.journal.requireNoForeignFlush(session);
    throw new GreenroomError(
      'io',
      reports.join(' ') || 'The last flush of this session is unreadable. Run `greenroom doctor`.',
    );
  }
}
