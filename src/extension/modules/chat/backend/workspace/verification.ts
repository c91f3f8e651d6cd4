import { GreenroomError } from '../../../../../shared/errors';
import { commandEnvironment } from '../agents/commands/environment';
import { runCheck, type CheckedFiles } from '../agents/commands/launch';
import { checkNote } from '../agents/notes';
import { hashOf } from '../events/blob';
import type { EventOf } from '../events/events';
import { sameContent } from '../events/files';
import type { SessionState } from '../events/session-state';
import type { TaskCheck } from '../events/tasks';
import type { SessionLog } from '../storage/session-log';
import { acceptedVersion } from '../tree/version';
import type { RebasedEntry } from '../vfs/overlay';
import { bisect, type BisectOptions, type BisectView } from './bisect/bisect';
import type { Services } from './services';
import type { VerificationView } from './views';

interface CheckOptions extends BisectOptions, Pick<CheckedFiles, 'version' | 'renewed'> {
  /** It is the first run of a search for the breaking change. */
  readonly isSearch?: true;
}

/** Runs the user's check on exactly what a flush would leave. What the check itself changes is thrown away. */
export class Verifier {
  private readonly active = new Map<
    string,
    { readonly controller: AbortController; readonly ended: Promise<unknown> }
  >();

  constructor(private readonly services: Services) {}

  verify(session: string, command: string): Promise<VerificationView> {
    return this.exclusively(session, command, async (signal) => (await this.check(session, command, signal)).view);
  }

  /** Verifies, and if that fails, searches for the hunks that are to blame. */
  bisect(session: string, command: string, { all }: BisectOptions): Promise<BisectView> {
    return this.exclusively(session, command, (signal) =>
      bisect(this.services, {
        ...{ session, command, signal, all },
        verify: (version, renewed) => this.check(session, command, signal, { version, renewed, all, isSearch: true }),
      }),
    );
  }

  /** Stops the check of one session, or of all. */
  async stop(session?: string): Promise<void> {
    const checks = [...this.active].filter(([id]) => (session ?? id) === id).map(([, check]) => check);
    for (const { controller } of checks) controller.abort(new GreenroomError('refused', 'The check was stopped.'));
    await Promise.allSettled(checks.map(({ ended }) => ended));
  }

  private async exclusively<Result>(
    session: string,
    command: string,
    work: (signal: AbortSignal) => Promise<Result>,
  ): Promise<Result> {
    if (command.trim() === '')
      throw new GreenroomError('invalid', 'There is no command to verify with. Set greenroom.verify, or give one.');
    if (this.active.has(session))
      throw new GreenroomError('busy', 'This session is being verified. Wait for that, or stop it.');
    const controller = new AbortController();
    const ended = work(controller.signal);
    this.active.set(session, { controller, ended });
    return ended.finally(() => this.active.delete(session));
  }

  private async check(
    session: string,
    command: string,
    signal: AbortSignal,
    { all, isSearch, ...files }: CheckOptions = { version: acceptedVersion },
  ): Promise<TaskCheck & { view: VerificationView }> {
    const { log, staging, trees, host } = this.services;
    const changes = async (): Promise<RebasedEntry[]> => (await staging.open(await log.state(session))).all();
    const asChecked = (entries: RebasedEntry[]): RebasedEntry[] => (all ? allAccepted(entries) : entries);
    const before = asChecked(await changes());
    const conflicted = before.find(
      ({ entry, conflict }) => conflict !== undefined && !sameContent(entry.base, entry.accepted),
    );
    if (conflicted)
      throw new GreenroomError(
        'refused',
        `Can't verify while ${conflicted.entry.path} is in conflict. Resolve that first.`,
      );

    const result = await runCheck({ trees, staging, session, ...files }, command, {
      env: commandEnvironment(process.env),
      signal,
      onOutput: (text) => host.onEvent?.({ type: 'verifying', session, text }),
    });
    const [last] = await log.events(session, { types: ['verified'], newestFirst: true, limit: 1 });
    // A pass is news only to a model that was told of a failure.
    const isNews = !result.passed || last?.passed === false;
    // A search begins by repeating the failure that it is to trace.
    const isRepeat =
      isSearch &&
      !result.passed &&
      last?.passed === false &&
      last.command === command &&
      last.fingerprint === fingerprintOf(before);
    const isPartial = before.some(({ entry }) => !sameContent(entry.accepted, entry.staged));
    const notes = isNews && !isRepeat ? [checkNote(result, isPartial)] : [];
    await log.update(session, () => ({
      events: [{ type: 'verified', fingerprint: fingerprintOf(before), ...result }, ...notes],
    }));
    return { ...result, view: viewOf({ ...result, fingerprint: fingerprintOf(before) }, asChecked(await changes())) };
  }
}

/** How the session's last check stands to its `changes` as they are now; undefined if there has been none. */
export async function verificationOf(
  log: SessionLog,
  session: string,
  { verified }: SessionState,
  changes: readonly RebasedEntry[],
): Promise<VerificationView | undefined> {
  const event = verified === undefined ? undefined : await log.eventAt({ session, position: verified }, 'verified');
  return event && viewOf(event, changes);
}

function viewOf(
  { command, output, passed, fingerprint }: Omit<EventOf<'verified'>, 'type'>,
  changes: readonly RebasedEntry[],
): VerificationView {
  if (fingerprint === fingerprintOf(changes)) return { state: passed ? 'passed' : 'failed', command, output };
  // A failed check before a flush of everything leaves the hunks pending, but is still about all of them.
  const isOfAll = !passed && fingerprint === fingerprintOf(allAccepted(changes));
  return isOfAll ? { state: 'failed', command, output, all: true } : { state: 'out-of-date', command, output };
}

function allAccepted(changes: readonly RebasedEntry[]): RebasedEntry[] {
  return changes.map((change) => ({ ...change, entry: { ...change.entry, accepted: change.entry.staged } }));
}

/** Names what a flush would write. */
function fingerprintOf(changes: readonly RebasedEntry[]): string {
  const flushed = changes.filter(({ entry }) => !sameContent(entry.base, entry.accepted));
  return hashOf(
    JSON.stringify(
      flushed.map(({ entry, conflict }) => [entry.path, entry.accepted, conflict]),
      ['kind', 'hash', 'mode', 'target'],
    ),
  );
}
