/*
 * The flush transaction. Its invariants:
 *
 * 1. One flush runs at a time in a workspace, under a lease that dies with its holder. Where the history is not local
 *    it holds a lease of this machine's too, which a lost connection does not free.
 * 2. `flush-started` is stored, with every original and its access rights, before the first file is touched.
 * 3. `flush-committed` is stored only once every file is durable; `flush-rolled-back` once every original is back.
 * 4. So a flush that started and has not ended, while the lease is free, was interrupted. Whoever takes the lease
 *    next ends it first: it is committed if no step is left to do, and rolled back otherwise.
 * 5. A path that holds neither side of its step is somebody's work. It is left alone and reported.
 * 6. Ending a flush is itself safe to interrupt and repeat.
 * 7. Only the checkout that started a flush ends it. To any other, its steps describe somebody else's files. The
 *    `mark` in `flush-started` shows which checkout that was; see `checkout.ts`.
 */
import { GreenroomError, messageOf, unlessUnreadable } from '../../../../../../shared/errors';
import type { EventOf, Logged } from '../../events/events';
import type { FlushStep } from '../../events/files';
import type { Place } from '../../events/place';
import type { LogChange, SessionLog } from '../../storage/session-log';
import { withLease } from '../../storage/state-store';
import { Contents } from '../contents';
import type { Disk } from '../disk';
import { withAccessRights } from './access-rights';
import type { Checkout } from './checkout';
import { DiskWriter, fileOperations, type FileOperations } from './disk-writer';
import { inverseOf, isFolder, isInPlace, stepStateOf } from './steps';

const flushLease = {
  name: 'flush',
  waitMs: 60_000,
  busy: 'Another window or terminal is flushing this workspace. Try again when it is done.',
};

type Intent = EventOf<'flush-started'>;

/** Carries out stored flushes, and ends those that were interrupted. */
export class FlushJournal {
  private readonly underWay = new Set<Promise<unknown>>();

  constructor(
    private readonly log: SessionLog,
    private readonly disk: Disk,
    readonly checkout: Checkout,
    private readonly operations: FileOperations = fileOperations,
  ) {}

  /** Ends every interrupted flush, waiting for one under way. Returns a sentence on each. */
  async recover(): Promise<string[]> {
    return (await this.unended()).length === 0 ? [] : this.leased(() => this.endInterrupted());
  }

  /** Runs `work` while no other flush is under way, after a recovery. It is given what the recovery reported. */
  exclusively<Result>(work: (reports: readonly string[]) => Promise<Result>): Promise<Result> {
    return this.leased(async () => work(await this.endInterrupted()));
  }

  /**
   * Stores `intent` as this checkout's, after the events of `lead`, inside `exclusively`. Returns it with its
   * access rights, or undefined, with nothing stored, if the overlay has moved on from `overlayRevision`.
   */
  async start(session: string, overlayRevision: number, lead: LogChange, planned: Intent): Promise<Intent | undefined> {
    const steps = await withAccessRights(planned.steps, this.disk, () => this.earlierSteps(session));
    const intent = { ...planned, steps };
    const markOf = await this.checkout.marker();
    const stored = await this.log.update(session, (now) => {
      if (now.overlayRevision !== overlayRevision) return undefined;
      // Each try may land at another position.
      const mark = markOf(subjectOf({ session, position: now.position + lead.events.length + 1 }, intent));
      return { ...lead, events: [...lead.events, { ...intent, mark }] };
    });
    return stored && intent;
  }

  /** Tells whether a person may undo a flush here. In a local history any may be: a restored backup has no key. */
  async mayUndo(intent: Logged<Intent>): Promise<boolean> {
    return this.checkout.isHistoryLocal || this.startedHere(intent);
  }

  /** Rejects if another checkout has yet to end a flush of this session. */
  async requireNoForeignFlush(session: string): Promise<void> {
    if (!(await this.log.summary(session)).flushing) return;
    const position = await this.openFlushOf(session);
    if (position === undefined || !(await this.isForeign({ session, position }))) return;
    throw new GreenroomError(
      'busy',
      `Another checkout began a flush of session ${session} and has not ended it. No file here was touched. Open the workspace there, which ends it. If that checkout is gone, fork the session from its last checkpoint.`,
    );
  }

  /** Waits for this process's flush, if one is under way. Closing the store would free its lease too early. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.underWay);
  }

  /** Carries out the flush that `start` has just returned, inside `exclusively`. */
  async carryOut(session: string, intent: Intent, contents: Contents): Promise<void> {
    const verb = intent.undo ? 'undo' : 'flush';
    try {
      await this.writerFor(intent, contents).write(intent.steps, 'fail');
    } catch (cause) {
      const outcome = await this.rollBack(session, intent, contents).then(
        (leftAlone) => `Nothing was written.${describeLeftAlone(leftAlone)} Put that right, and ${verb} again.`,
        (error: unknown) =>
          `Putting the files back failed too (${messageOf(error)}). They are safe in the store, and Greenroom tries again when it next opens or flushes.`,
      );
      throw new GreenroomError('io', `Can't ${verb}: ${messageOf(cause)}. ${outcome}`, { cause });
    }
    try {
      await this.commit(session, intent, []);
    } catch (cause) {
      const message = `Every file was written, but the ${verb} could not be recorded. Greenroom records it when it next opens or flushes.`;
      throw new GreenroomError('io', `${message} ${messageOf(cause)}`, { cause });
    }
  }

  /** A flush that cannot be ended yet stays open, and holds up only its own session. */
  private async endInterrupted(): Promise<string[]> {
    const reports: string[] = [];
    for (const place of await this.unended()) {
      try {
        const intent = await this.log.eventAt(place, 'flush-started');
        if (intent && (await this.startedHere(intent))) reports.push(await this.end(place.session, intent));
      } catch (error) {
        const why = messageOf(error).replace(/\.$/, '');
        reports.push(
          `Can't recover the interrupted flush of session ${place.session}: ${why}. Greenroom tries again when it next opens or flushes.`,
        );
      }
    }
    return reports;
  }

  private async end(session: string, intent: Intent): Promise<string> {
    const contents = new Contents(this.log.store);
    const writer = this.writerFor(intent, contents);
    const subject = `An interrupted ${intent.undo ? 'undo' : 'flush'}`;
    // A root that has left the workspace cannot be put back, so the flush stays open until it returns.
    for (const { path } of intent.steps) this.disk.roots.fileOf(path);
    const undone: FlushStep[] = [];
    const foreign: FlushStep[] = [];
    for (const step of intent.steps) {
      const state = await stepStateOf(step, this.disk, contents);
      if (state !== 'after') (state === 'other' ? foreign : undone).push(step);
    }
    // A path that somebody has changed does not show whether its step was done. But a temporary file, or a file that
    // is still to be deleted, shows that the flush was cut short. A write in place leaves no such sign, so it is taken
    // to be still due: that keeps its change staged.
    const wasCutShort =
      undone.length > 0 ||
      writer.temporaries(intent.steps).length > 0 ||
      foreign.some((step) => step.after === null || isInPlace(step));
    if (wasCutShort || foreign.length === intent.steps.length) {
      const leftAlone = await this.rollBack(session, intent, contents);
      return `${subject} was rolled back, so you can run it again.${describeLeftAlone(leftAlone)}`;
    }
    const leftAlone = foreign.map(({ path }) => path);
    await writer.sync(intent.steps);
    await this.commit(session, intent, leftAlone);
    return `${subject} was finished.${describeLeftAlone(leftAlone)}`;
  }

  private async rollBack(session: string, intent: Intent, contents: Contents): Promise<string[]> {
    const writer = this.writerFor(intent, contents);
    await writer.sweep(intent.steps);
    const leftAlone = await writer.write(intent.steps.map(inverseOf), 'skip');
    await this.log.append(session, { type: 'flush-rolled-back', leftAlone });
    return leftAlone;
  }

  private async commit(session: string, intent: Intent, leftAlone: string[]): Promise<void> {
    // A path that was left alone may never have been written, so what was staged for it stays staged.
    const entries = intent.entries.filter(({ path }) => !leftAlone.includes(path));
    const committed = { type: 'flush-committed', undo: intent.undo, written: writtenBy(intent), leftAlone } as const;
    await this.log.append(session, committed, { type: 'overlay-changed', entries });
  }

  /** Only those that bear this checkout's mark: an imported archive must not choose a file's owner or ACL. */
  private async earlierSteps(session: string): Promise<FlushStep[]> {
    const markOf = await this.checkout.marker();
    const intents = await this.log.events(session, { types: ['flush-started'] });
    return intents.flatMap((intent) => (intent.mark === markOf(subjectOf(intent, intent)) ? intent.steps : []));
  }

  private writerFor({ id }: Intent, contents: Contents): DiskWriter {
    return new DiskWriter(id, this.disk, contents, this.operations);
  }

  /** The flushes that this checkout has started and not ended. */
  private async unended(): Promise<Place[]> {
    const unended = [];
    for (const { id } of await this.log.flushing()) {
      const position = await this.openFlushOf(id);
      if (position === undefined || (await this.isForeign({ session: id, position }))) continue;
      unended.push({ session: id, position });
    }
    return unended;
  }

  /** One unreadable session must not stop the others from flushing. */
  private async openFlushOf(session: string): Promise<number | undefined> {
    return (await unlessUnreadable(this.log.state(session)))?.openFlush;
  }

  /** Tells whether this checkout started a flush, at the very place where it is stored. */
  private startedHere(intent: Logged<Intent>): Promise<boolean> {
    return this.checkout.made(subjectOf(intent, intent), intent.mark);
  }

  private async isForeign(place: Place): Promise<boolean> {
    const intent = await unlessUnreadable(this.log.eventAt(place, 'flush-started'));
    return intent !== undefined && !(await this.startedHere(intent));
  }

  private leased<Result>(work: () => Promise<Result>): Promise<Result> {
    const done = this.checkout.guarded(flushLease, () => withLease(this.log.store, flushLease, work));
    this.underWay.add(done);
    return done.finally(() => this.underWay.delete(done));
  }
}

/** The paths that a person would say a flush wrote: not the folders that it made only to hold them. */
export function writtenBy({ steps }: Pick<Intent, 'steps'>): string[] {
  const incidental = ({ implied, before, after }: FlushStep): boolean =>
    implied === true && [before, after].every((content) => content === null || isFolder(content));
  return steps.filter((step) => !incidental(step)).map(({ path }) => path);
}

/** What a mark covers: all that a flush's recovery or undo would write, and its place, so that a copy has no valid mark. */
function subjectOf({ session, position }: Place, { id, undo, steps }: Intent): string {
  const fields = ['path', 'before', 'after', 'kind', 'hash', 'mode', 'inode', 'target'];
  const rights = ['rightsBefore', 'rightsAfter', 'owner', 'group', 'attributes', 'inPlace'];
  return JSON.stringify(['flush', session, position, id, undo, steps], [...fields, ...rights]);
}

function describeLeftAlone(paths: readonly string[]): string {
  return paths.length === 0 ? '' : ` Left alone, because it changed meanwhile: ${paths.join(', ')}.`;
}
