import { GreenroomError, unlessUnreadable } from '../../../../../../shared/errors';
import { RecentMap } from '../../../../../../shared/maps';
import { counted } from '../../../../../../shared/wording';
import { editNote, noteForModel, rejectionNote } from '../../agents/notes';
import type { SessionEvent } from '../../events/events';
import { isUnchanged, unchangedEntry, type Content, type FileContent } from '../../events/files';
import type { SessionState } from '../../events/session-state';
import type { SessionSummary } from '../../storage/session-codec';
import type { SessionLog } from '../../storage/session-log';
import { isChangeable, requireChangeable, requireTopLevel } from '../../tasks/agent-tree';
import { rewriteText } from '../../text/rewrite';
import { decodeText } from '../../text/text-file';
import { markedMerge, resolveConflict, revisionOfMerge, type Resolution } from '../../vfs/conflicts';
import { decide, type DecidedHunks, type HunkDecision, type HunkSelection } from '../../vfs/decisions';
import { fitsText, patchBetween, reviseEntry } from '../../vfs/hunks';
import type { Overlay, PreparedChange, RebasedEntry } from '../../vfs/overlay';
import { checkIsWorkspacePath } from '../../vfs/paths';
import { mergeContents } from '../../vfs/rebase';
import { describeContent, imagesOf, reviewDocument } from './review-document';
import { asStep, undoStep } from './review-steps';
import {
  pathsOf,
  showChanges,
  shownFileAt,
  shownFiles,
  shownHunks,
  stagedFileView,
  toReview,
  type ShownFile,
} from './review-views';
import { personName, type Services } from '../services';
import { UNTITLED } from '../sessions';
import { verificationOf } from '../verification';
import type { FileText, FileVersion, HunkView, ReviewDocument, ReviewView, StagedFileView } from '../views';

/** Looking at staged changes and deciding on them. Nothing here writes the working tree. */
export class Review {
  private readonly texts = new StagedTexts();
  private readonly overlaps: Overlaps;

  constructor(private readonly services: Services) {
    this.overlaps = new Overlaps(services.log);
  }

  async get(session: string): Promise<ReviewView> {
    const state = await this.services.log.state(session);
    const alsoStagedBy = await this.overlaps.besides(session);
    const overlay = await this.services.staging.open(state);
    const all = await overlay.all();
    const changes = all.flatMap((rebased) => toReview(rebased, state));
    const held = all.flatMap(({ entry }) => (entry.held && !entry.flushed && state.kind !== 'agent' ? entry.path : []));
    const step = state.reviewSteps?.at(-1);
    const files: StagedFileView[] = [];
    for (const file of await showChanges(changes, overlay)) {
      const others = pathsOf(file).flatMap(alsoStagedBy);
      files.push(await stagedFileView(file, overlay, [...new Map(others.map((other) => [other.id, other])).values()]));
    }
    const hunks = files.flatMap((file) => file.hunks);
    const count = (wanted: HunkView['state']): number => hunks.filter((hunk) => hunk.state === wanted).length;
    return {
      files,
      pending: count('pending'),
      accepted: count('accepted'),
      rejected: state.work.rejected,
      ...(held.length > 0 && { held }),
      ...(step && { lastStep: step.what }),
      verification: changes.length > 0 ? await verificationOf(this.services.log, session, state, changes) : undefined,
    };
  }

  /** Undefined if nothing is staged at `path`. The old path of a move gives the review at its new one. */
  async document(session: string, path: string, { unfold = false } = {}): Promise<ReviewDocument | undefined> {
    const { overlay, file } = await this.shownAt(session, path);
    return file && reviewDocument(file, overlay, unfold);
  }

  /** The bytes of one of the `images` of a file's document. Undefined if it no longer has that one. */
  async image(session: string, path: string, hash: string): Promise<Uint8Array | undefined> {
    const { overlay, file } = await this.shownAt(session, path);
    const images = file && (await imagesOf(file.entry, await overlay.scopeOf(file.entry.path)));
    return [images?.before?.hash, images?.after?.hash].includes(hash) ? overlay.contents.blob(hash) : undefined;
  }

  /** The staged changes, everywhere or in and under `paths`, as a patch for `git apply`. */
  async patch(session: string, paths: readonly string[] = ['']): Promise<Uint8Array> {
    const state = await this.services.log.state(session);
    const overlay = await this.services.staging.open(state);
    const parts: Uint8Array[] = [];
    for (const { entry, move } of await shownFiles(overlay, state, paths)) {
      // A new file that was accepted and then moved is not among the user's files yet.
      const { base, path: oldPath } = move?.origin ?? entry;
      parts.push(await patchBetween(entry.path, base, entry.staged, overlay.contents, base ? oldPath : undefined));
    }
    return Buffer.concat(parts);
  }

  /** Undefined if the path is absent in that version. A path with nothing staged reads through to the disk. */
  async read(session: string, path: string, version: FileVersion): Promise<FileText | undefined> {
    checkIsWorkspacePath(path);
    const { log, staging } = this.services;
    const state = await log.state(session);
    const file = await this.texts.read(await staging.open(state), path, version);
    return file && { ...file, editable: file.editable && (await isChangeable(log, session, state)) };
  }

  /** Stages the user's own edit of the staged text that they read at `revision`. */
  async edit(session: string, path: string, text: string, revision: string): Promise<void> {
    checkIsWorkspacePath(path);
    await this.services.staging.transact(session, async (overlay, state) => {
      await requireChangeable(this.services.log, session, state);
      return this.texts.edit(overlay, path, text, revision);
    });
  }

  /** Returns how many hunks were decided. An id that is gone rejects with `stale`, and decides nothing. */
  async accept(session: string, selection: HunkSelection): Promise<number> {
    await requireTopLevel(this.services.log, session, 'accept changes');
    return this.decide(session, 'accept', selection);
  }

  /** Like `accept`. By id, it also takes back an accepted hunk. The model is told on its next step. */
  reject(session: string, selection: HunkSelection, reason?: string): Promise<number> {
    return this.decide(session, 'reject', selection, reason?.trim() === '' ? undefined : reason);
  }

  /** Ends a conflict. What then differs from the user's file is staged for review. */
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

  /** Takes back the last accept, reject, resolve, edit or restage, and says what that was, as `lastStep` does. */
  undo(session: string): Promise<string> {
    return undoStep(this.services, session);
  }

  private async shownAt(session: string, path: string): Promise<{ overlay: Overlay; file?: ShownFile }> {
    const state = await this.services.log.state(session);
    const overlay = await this.services.staging.open(state);
    return { overlay, file: await shownFileAt(overlay, state, path) };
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
      const earlier = await this.services.staging.open(state, overlay.contents);
      const hunks = await asShown(decided, decision, { earlier, overlay, state });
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

/** The hunks that the review showed in place of those that were decided. The two differ in a move and a folded file. */
async function asShown(
  decided: readonly DecidedHunks[],
  decision: HunkDecision,
  { earlier, overlay, state }: { earlier: Overlay; overlay: Overlay; state: SessionState },
): Promise<{ path: string; id: string; line: number }[]> {
  const byPath = new Map(decided.map(({ entry, hunks }) => [entry.path, hunks]));
  const files = await shownFiles(earlier, state, [...byPath.keys()]);
  const joined = files.filter(({ move, folded }) => move ?? folded);
  const idsIn = (hunks: readonly HunkView[]): string[] =>
    hunks.flatMap(({ id, state }) => (decision === 'reject' || state === 'pending' ? id : []));
  const left = new Set(idsIn((await shownFiles(overlay, state, joined.flatMap(pathsOf))).flatMap(shownHunks)));
  return files.flatMap((file) => {
    const { path } = file.entry;
    if (!file.move && !file.folded)
      return (byPath.get(path) ?? []).map(({ id, before }) => ({ path, id, line: before.line + 1 }));
    const hunks = shownHunks(file).filter((hunk) => idsIn([hunk]).some((id) => !left.has(id)));
    return hunks.map(({ id, line }) => ({ path, id, line }));
  });
}

/** What a worker has inherited from its supervisor is its accepted hunks, which it must not lose. */
function acceptedIn(all: readonly RebasedEntry[]): string {
  return all.flatMap(({ entry }) => entry.acceptedHunks.map(({ id }) => id)).join();
}

/** A text that was merged with the user's file when it was read is in no store, so the latest are kept here. */
const KEPT_REVISIONS = 32;

/** Hands out a path's versions as text, and takes back the user's edits of the staged one. */
class StagedTexts {
  private readonly revisions = new RecentMap<Uint8Array>(KEPT_REVISIONS);

  async read(overlay: Overlay, path: string, version: FileVersion): Promise<FileText | undefined> {
    const content =
      version === 'conflict' ? await markedMerge(overlay, path) : (await overlay.get(path)).entry[version];
    if (content === null) return undefined;
    const bytes = await overlay.contents.bytes(fitsText(content) ? content : null);
    const text = fitsText(content) ? decodeText(bytes, (await overlay.scopeOf(path)).encoding) : undefined;
    const revision = content.kind === 'file' ? content.hash : describeContent(content);
    if (text === undefined) return { text: `This is ${describeContent(content)}.`, editable: false, revision };
    if (version === 'staged') this.revisions.set(revision, bytes);
    if (version === 'conflict') return { text, editable: true, revision: revisionOfMerge(bytes) };
    return { text, editable: version === 'staged', revision };
  }

  async edit(overlay: Overlay, path: string, text: string, revision: string): Promise<PreparedChange<void>> {
    const { entry } = await overlay.get(path);
    const scope = await overlay.scopeOf(path);
    const read = await this.revisionOf(overlay, revision, entry.staged);
    const mine = overlay.contents.file(
      rewriteText(await overlay.contents.bytes(read), text, await overlay.files.rulesOf(path)),
      read,
    );
    const merged = await mergeContents({ base: read, mine, theirs: entry.staged }, scope);
    if ('conflict' in merged) {
      throw new GreenroomError(
        'stale',
        `Can't save ${path}: ${merged.conflict}, and that has changed in the staged file too. Copy your edit, and reopen the file.`,
      );
    }
    this.revisions.set(mine.hash, await overlay.contents.bytes(mine));
    const edit = await reviseEntry(unchangedEntry(path, entry.staged), { staged: merged.content }, scope);
    if (edit.pendingHunks.length === 0) return { result: undefined };
    await overlay.stage(entry, merged.content);
    return {
      result: undefined,
      change: asStep(
        { kind: 'edit', what: `editing ${path}` },
        overlay.change([await editNote(overlay, { entry: edit, hunks: edit.pendingHunks })]),
      ),
    };
  }

  private async revisionOf({ contents }: Overlay, revision: string, like: Content): Promise<FileContent> {
    const current = like?.kind === 'file' && like.hash === revision;
    return current ? like : contents.file(this.revisions.get(revision) ?? (await contents.blob(revision)), like);
  }
}

interface StagedPaths {
  readonly id: string;
  readonly title: string;
  readonly position: number;
  readonly paths: ReadonlySet<string>;
}

/** Knows which sessions stage which paths, reading again only the sessions that have changed. */
class Overlaps {
  private known = new Map<string, StagedPaths>();

  constructor(private readonly log: SessionLog) {}

  /** A look-up of the top-level sessions other than `session` that stage a path. For an agent's there are none. */
  async besides(session: string): Promise<(path: string) => { id: string; title: string }[]> {
    const summaries = await this.log.summaries();
    if (!summaries.some(({ id }) => id === session)) return () => [];
    const others: StagedPaths[] = [];
    for (const summary of summaries) {
      if (summary.stagedFiles > 0) others.push(await this.pathsStagedBy(summary));
    }
    this.known = new Map(others.map((other) => [other.id, other]));
    return (path) =>
      others.filter(({ id, paths }) => id !== session && paths.has(path)).map(({ id, title }) => ({ id, title }));
  }

  private async pathsStagedBy({ id, title = UNTITLED, position }: SessionSummary): Promise<StagedPaths> {
    const known = this.known.get(id);
    if (known?.position === position) return known;
    const state = await unlessUnreadable(this.log.state(id));
    const entries = [...(state?.work.overlay.values() ?? [])].filter((entry) => !isUnchanged(entry));
    return { id, title, position, paths: new Set(entries.map(({ path }) => path)) };
  }
}
