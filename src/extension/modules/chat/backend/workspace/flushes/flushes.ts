import { GreenroomError } from '../../../../../../shared/errors';
import { listInWords, pathsInWords } from '../../../../../../shared/wording';
import { clip } from '../../agents/excerpt';
import { noteForModel } from '../../agents/notes';
import type { EventOf, Logged } from '../../events/events';
import { parsePlaceId, placeId } from '../../events/place';
import { requireTopLevel, topSessionOf } from '../../tasks/agent-tree';
import { putBack } from '../../tree/real-writes';
import { isManifest } from '../../tree/toolchains';
import { undoFlush, writeToDisk, type FlushOutcome } from '../../vfs/flush/flush';
import { nameOf } from '../../vfs/paths';
import type { BisectOptions, BisectView } from '../bisect/bisect';
import { destinationOf, noteBranches, type FlushDestination } from './branches';
import { commitsOf } from './commits';
import type { Review } from '../review/review';
import { undoStep } from '../review/review-steps';
import type { Services } from '../services';
import type { Sessions } from '../sessions';
import type { Verifier } from '../verification';
import type { VerificationView } from '../views';

/** What to do before a flush. */
export interface FlushOptions {
  /** Accepts the pending hunks, unless nothing is written. */
  readonly all?: boolean;
  /** Runs this command on what would be flushed. Unless it passes, nothing is written and `unverified` says why. */
  readonly verify?: string;
}

/** What came of a flush. */
export interface Flushed extends FlushOutcome {
  readonly unverified?: VerificationView;
  /** Names the flush, if anything was written. */
  readonly flush?: string;
  /** Says that an install is due, if the flush changed what the project depends on; or that an undo leaves a commit. */
  readonly advice?: string;
}

/** The only ways to write the user's files. Hosts call them at a person's request alone. */
export class Flushes {
  constructor(
    private readonly services: Services,
    private readonly review: Review,
    private readonly verifier: Verifier,
    private readonly sessions: Sessions,
  ) {}

  /** What a host says before it flushes. */
  destination(session: string): Promise<FlushDestination> {
    return destinationOf(this.services, this.sessions, session);
  }

  /** Writes the accepted hunks. Unsaved editors of those files are saved first. */
  async flush(session: string, { all, verify }: FlushOptions = {}): Promise<Flushed> {
    await requireTopLevel(this.services.log, session, 'flush');
    const before = (await this.services.log.state(session)).position;
    if (all) await this.review.accept(session, { all: true });
    const step = (await this.services.log.state(session)).reviewSteps?.at(-1);
    let outcome: Flushed | undefined;
    try {
      return (outcome = await this.flushAccepted(session, verify));
    } finally {
      const isBlocked = !outcome?.written.length;
      // A flush that writes nothing accepts nothing. If the store has failed, the flush's own error says so.
      if (isBlocked && step?.kind === 'accept' && step.position > before)
        await undoStep(this.services, session, step.position).catch(() => undefined);
    }
  }

  /** Puts back the user's files that changed during a command: as the notice at `place` says, or else the last not yet undone. */
  async undoCommand(session: string, place?: string): Promise<FlushOutcome> {
    const { log, staging, trees } = this.services;
    const named = place === undefined ? undefined : parsePlaceId(place);
    const event = named ? await log.eventAt(named, 'real-files-changed') : await this.lastRealChange(session);
    if (!event)
      throw new GreenroomError('not-found', 'No command of this session has changes to your files left to undo.');
    const outcome = await putBack(
      staging,
      await topSessionOf(log, session),
      trees.asideOf(event.session, event.id),
      event.paths,
    );
    if (outcome.conflicts.length === 0) await log.append(event.session, { type: 'real-files-restored', id: event.id });
    return outcome;
  }

  /** Takes back the session's last flush, around later edits. Its changes become pending again. With `flush`, it rejects with `stale` unless that is the one. */
  async undo(session: string, flush?: string): Promise<Flushed> {
    await requireTopLevel(this.services.log, session, 'undo a flush');
    const position = (await this.services.log.state(session)).flushes.at(-1) ?? 0;
    const outcome = await undoFlush(this.services.staging, session, flush);
    if (outcome.written.length > 0) {
      const paths = clip(outcome.written.join(', '), 2000);
      await this.services.log.append(
        session,
        noteForModel(`The user undid a flush. Your changes to ${paths} are staged again, awaiting review.`),
      );
    }
    const commits = outcome.written.length > 0 ? await commitsOf(this.services.log, session, position) : [];
    if (commits.length === 0) return outcome;
    const names = listInWords(commits.map((commit) => commit.slice(0, 7)));
    return {
      ...outcome,
      advice: `That flush was committed as ${names}, which stays. Git shows the undo as uncommitted changes.`,
    };
  }

  /** Runs `command` on exactly what a flush would leave, and stores the result. It writes nothing. */
  async verify(session: string, command: string): Promise<VerificationView> {
    await requireTopLevel(this.services.log, session, 'verify a flush');
    return this.verifier.verify(session, command);
  }

  /** Like `verify`. If that fails, it runs `command` on subsets of the hunks to find the cause, and decides nothing. */
  async bisect(session: string, command: string, options: BisectOptions = {}): Promise<BisectView> {
    await requireTopLevel(this.services.log, session, 'verify a flush');
    return this.verifier.bisect(session, command, options);
  }

  /** Makes this process's check or search of the session reject. */
  stopVerifying(session: string): Promise<void> {
    return this.verifier.stop(session);
  }

  private async flushAccepted(session: string, verify: string | undefined): Promise<Flushed> {
    const verification = verify === undefined ? undefined : await this.verifyBeforeFlush(session, verify);
    if (verification && verification.state !== 'passed')
      return { written: [], conflicts: [], explanations: [], unverified: verification };
    const { staging, log, trees } = this.services;
    const outcome = await writeToDisk(staging, session, 'flush');
    const position = (await log.state(session)).flushes.at(-1);
    if (outcome.written.length === 0 || position === undefined) return outcome;
    // The flush has succeeded, and must not seem to fail for the lack of a note.
    await noteBranches(this.services, session, position).catch(() => undefined);
    await this.tellOfFlush(session, outcome.written).catch(() => undefined);
    const { stagedFiles, asking } = await log.summary(session);
    // The flush has succeeded, so a tree that cannot be removed is left for a later cleanup.
    if (stagedFiles === 0 && !asking) await trees.remove(session).catch(() => undefined);
    const manifests = outcome.written.filter((path) => isManifest(nameOf(path)));
    const advice = `An install is due: ${pathsInWords(manifests)} changed, and what the agent installed is not among your files.`;
    return { ...outcome, flush: placeId({ session, position }), ...(manifests.length > 0 && { advice }) };
  }

  /** Otherwise the model goes on saying that its work awaits review. A guest reads the user's files for itself. */
  private async tellOfFlush(session: string, written: readonly string[]): Promise<void> {
    await this.services.log.update(session, ({ model, work }) => {
      const rest = work.overlay.size > 0 ? 'Your other changes are still staged.' : 'Nothing is staged any more.';
      const text = `The user flushed accepted changes, which are now in their files: ${pathsInWords(written)}. ${rest}`;
      return model && { events: [noteForModel(text)] };
    });
  }

  /** The last change to the user's files that has not been undone, so that one undo after another goes back through them. */
  private async lastRealChange(session: string): Promise<Logged<EventOf<'real-files-changed'>> | undefined> {
    const { log } = this.services;
    const restored = new Set((await log.events(session, { types: ['real-files-restored'] })).map(({ id }) => id));
    return (await log.events(session, { types: ['real-files-changed'] })).findLast(({ id }) => !restored.has(id));
  }

  /** Undefined where the flush would write nothing anyway, and will say why itself. */
  private async verifyBeforeFlush(session: string, command: string): Promise<VerificationView | undefined> {
    const { files } = await this.review.get(session);
    const accepted = files.filter(({ hunks }) => hunks.some(({ state }) => state === 'accepted'));
    // An earlier pass is not enough: the user may have changed other files since.
    return accepted.length === 0 || accepted.some(({ conflict }) => conflict !== undefined)
      ? undefined
      : this.verify(session, command);
  }
}
