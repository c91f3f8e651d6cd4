import { noteForModel, rejectionNote } from '../agents/review-notes';
import type { SessionEvent } from '../model/events';
import { GreenroomError } from '../model/errors';
import { counted } from '../model/wording';
import { resolveConflict, type Resolution } from '../vfs/conflicts';
import { decide, type HunkSelection } from '../vfs/decide';
import type { RebasedEntry } from '../vfs/overlay';
import { patchBetween } from '../vfs/patch';
import { checkIsWorkspacePath } from '../vfs/path-guards';
import { isWithin } from '../vfs/paths';
import type { HunkDecision } from '../vfs/ties';
import { Overlaps } from './overlaps';
import { personName } from './person';
import { reviewDocument } from './review-document';
import { asStep, undoStep } from './review-steps';
import { changesIn, toReview } from './reviewable';
import type { Services } from './services';
import { stagedFileView } from './staged-file-view';
import { StagedTexts } from './staged-texts';
import { isChangeable, requireChangeable, requireTopLevel } from './top-level';
import { verificationOf } from './verification';
import type { FileText, FileVersion, ReviewDocument, ReviewView } from './views';
import type { Review } from './workspace';

/** The use cases of a review. */
export class ReviewUseCases implements Review {
  private readonly texts = new StagedTexts();
  private readonly overlaps: Overlaps;

  constructor(private readonly services: Services) {
    this.overlaps = new Overlaps(services.log);
  }

  async get(session: string): Promise<ReviewView> {
    const state = await this.services.log.state(session);
    const alsoStagedBy = await this.overlaps.besides(session);
    const all = await (await this.services.staging.open(state)).all();
    const changes = all.flatMap((rebased) => toReview(rebased, state));
    const held = all.flatMap(({ entry }) => (entry.held && !entry.flushed && !state.assignment ? entry.path : []));
    const step = state.reviewSteps?.at(-1);
    const count = (list: 'pendingHunks' | 'acceptedHunks'): number =>
      changes.reduce((sum, { entry }) => sum + entry[list].length, 0);
    return {
      files: changes.map((change) => stagedFileView(change, alsoStagedBy(change.entry.path))),
      pending: count('pendingHunks'),
      accepted: count('acceptedHunks'),
      rejected: state.work.rejected,
      ...(held.length > 0 && { held }),
      ...(step && { lastStep: step.what }),
      verification: changes.length > 0 ? await verificationOf(this.services.log, session, state, changes) : undefined,
    };
  }

  async document(session: string, path: string): Promise<ReviewDocument | undefined> {
    const state = await this.services.log.state(session);
    const overlay = await this.services.staging.open(state);
    const [change] = overlay.entries.has(path) ? toReview(await overlay.get(path), state) : [];
    return change && reviewDocument(change, await overlay.scopeOf(path));
  }

  async patch(session: string, paths: readonly string[] = ['']): Promise<Uint8Array> {
    const state = await this.services.log.state(session);
    const overlay = await this.services.staging.open(state);
    const parts: Uint8Array[] = [];
    for (const { entry } of await changesIn(overlay, state)) {
      if (paths.some((path) => isWithin(entry.path, path)))
        parts.push(await patchBetween(entry.path, entry.base, entry.staged, overlay.contents));
    }
    return Buffer.concat(parts);
  }

  async read(session: string, path: string, version: FileVersion): Promise<FileText | undefined> {
    checkIsWorkspacePath(path);
    const { log, staging } = this.services;
    const state = await log.state(session);
    const file = await this.texts.read(await staging.open(state), path, version);
    return file && { ...file, editable: file.editable && (await isChangeable(log, session, state)) };
  }

  async edit(session: string, path: string, text: string, revision: string): Promise<void> {
    checkIsWorkspacePath(path);
    await this.services.staging.transact(session, async (overlay, state) => {
      await requireChangeable(this.services.log, session, state);
      return this.texts.edit(overlay, path, text, revision);
    });
  }

  async accept(session: string, selection: HunkSelection): Promise<number> {
    await requireTopLevel(this.services.log, session, 'accept changes');
    return this.decide(session, 'accept', selection);
  }

  reject(session: string, selection: HunkSelection, reason?: string): Promise<number> {
    return this.decide(session, 'reject', selection, reason?.trim() === '' ? undefined : reason);
  }

  async resolve(session: string, path: string, resolution: Resolution): Promise<void> {
    checkIsWorkspacePath(path);
    await requireTopLevel(this.services.log, session, 'resolve a conflict');
    const how =
      'text' in resolution ? 'by hand' : `in favour of ${resolution.keep === 'mine' ? 'their own' : 'your'} version`;
    const told = noteForModel(
      `Your changes to ${path} conflicted with the user's, who resolved that ${how}. Read it again before you change it.`,
    );
    await this.services.staging.transact(session, async (overlay) => {
      await resolveConflict(overlay, path, resolution);
      return {
        result: undefined,
        change: asStep({ kind: 'resolve', what: `resolving the conflict in ${path}` }, overlay.change([told])),
      };
    });
  }

  undo(session: string): Promise<string> {
    return undoStep(this.services, session);
  }

  private decide(session: string, decision: HunkDecision, selection: HunkSelection, reason?: string): Promise<number> {
    return this.services.staging.transact(session, async (overlay, state) => {
      await requireChangeable(this.services.log, session, state);
      const inherited = state.assignment && acceptedIn(await overlay.all());
      const decided = await decide(overlay, decision, selection);
      if (inherited && inherited !== acceptedIn(await overlay.all()))
        throw new GreenroomError(
          'refused',
          'That change is not this task’s own. Reject it in the session that delegated the task.',
        );
      const hunks = decided.flatMap(({ entry, hunks }) =>
        hunks.map(({ id, before }) => ({ path: entry.path, id, line: before.line + 1 })),
      );
      if (hunks.length === 0)
        return {
          result: overlay.changedPaths.length,
          change: asStep(
            { kind: decision, what: `${decision}ing changes that your files hold already` },
            overlay.change(),
          ),
        };
      const after: SessionEvent[] = [{ type: 'hunks-decided', decision, hunks, reason, by: personName() }];
      const before: SessionEvent[] = [];
      if (decision === 'reject') after.push(await rejectionNote(overlay, decided, reason));
      // Rejecting many hunks at once asks for no confirmation, so there must be a way back.
      if (decision === 'reject' && hunks.length > 1 && !state.checkpointed) {
        before.push({ type: 'checkpoint-made', reason: 'reject', label: `Before rejecting ${hunks.length} changes` });
      }
      const paths = [...new Set(hunks.map(({ path }) => path))];
      const what = `${decision}ing ${counted(hunks.length, 'change')} in ${paths.length === 1 ? paths.join() : counted(paths.length, 'file')}`;
      return { result: hunks.length, change: asStep({ kind: decision, what }, overlay.change(after, before)) };
    });
  }
}

function acceptedIn(all: readonly RebasedEntry[]): string {
  return all.flatMap(({ entry }) => entry.acceptedHunks.map(({ id }) => id)).join();
}
