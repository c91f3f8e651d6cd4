/*
 * Find the Breaking Change: the search of `search.ts`, with the user's check on real files.
 *
 * 1. Each run has a throwaway tree, as any check has. So no run sees what another built, and the session's own tree,
 *    with whatever runs in it, is never given a subset.
 * 2. Only the first run is stored, as the session's last check. Nothing else is written to the log.
 */
import type { BisectOutcome, BisectRole } from '../../../../../../shared/bisect';
import { hasCode, messageOf } from '../../../../../../shared/errors';
import { counted } from '../../../../../../shared/wording';
import { commandEnvironment } from '../../agents/commands/environment';
import { runCheck } from '../../agents/commands/launch';
import type { TreeVersion } from '../../tree/version';
import type { Overlay } from '../../vfs/overlay';
import type { Services } from '../services';
import type { VerificationView } from '../views';
import { SearchedChanges, type HunkWithPath } from './changes';
import { expectedRuns, search, type Finding } from './search';
import type { CheckResult } from './trials';

/** What to search. */
export interface BisectOptions {
  /** Takes the pending hunks for accepted, to trace the failure of a flush of everything. */
  readonly all?: boolean;
}

/** A hunk that a search names. */
export interface NamedHunk extends HunkWithPath {
  readonly role: BisectRole;
}

/** What a search has found. */
export interface BisectView {
  readonly outcome: BisectOutcome;
  /** The first run, on the changes as they are. */
  readonly verification: VerificationView;
  /** The check passed without these. */
  readonly breaking: readonly NamedHunk[];
  /** The check passed with these. */
  readonly missing: readonly NamedHunk[];
  /** Others to look at, which are involved or still suspect. */
  readonly related: readonly NamedHunk[];
  readonly runs: number;
}

/** One search. */
export interface BisectRequest extends BisectOptions {
  readonly session: string;
  readonly command: string;
  readonly signal: AbortSignal;
  /** Runs the check as `verify` does, and stores its result. */
  verify(version: TreeVersion, renewed: readonly string[]): Promise<CheckResult & { readonly view: VerificationView }>;
}

/** Runs the check on subsets of a session's hunks. Its progress is reported as that of a job named after the session. */
export async function bisect(services: Services, request: BisectRequest): Promise<BisectView> {
  const { log, staging, trees, host } = services;
  const { session, command, signal, all = false } = request;
  const overlay = async (): Promise<Overlay> => staging.open(await log.state(session));
  const changes = await SearchedChanges.of(await overlay(), all);
  const { space, paths: renewed } = changes;
  const expected = expectedRuns(space);

  let runs = 0;
  const announce = (reversed: readonly number[]): void => {
    signal.throwIfAborted();
    const count = ++runs <= expected ? `Run ${runs} of about ${expected}` : `Run ${runs}`;
    const isAdding = space.pending.includes(reversed[0] ?? -1);
    const what = isAdding
      ? `adding ${reversed.length} of ${counted(space.pending.length, 'pending change')}`
      : `with ${space.accepted.length - reversed.length} of ${counted(space.accepted.length, all ? 'change' : 'accepted change')}`;
    const fraction = (runs - 1) / Math.max(expected, runs);
    host.onEvent?.({ type: 'progress', job: session, fraction, message: `${count}, ${what}` });
  };

  announce([]);
  const first = await request.verify(changes.version([]), renewed);
  const unused: CheckResult[] = [first];
  const finding = await search(space, async (reversed) => {
    const known = unused.pop();
    if (known) return known;
    announce(reversed);
    const subset = { trees, staging, session, version: changes.version(reversed), renewed };
    try {
      return await runCheck(subset, command, { env: commandEnvironment(process.env), signal });
    } catch (error) {
      // A subset that could not be flushed, say for a read-only file, is no fix.
      if (signal.aborted || !hasCode(error, 'refused')) throw error;
      return { passed: false, output: messageOf(error) };
    }
  });
  await changes.requireUnchanged(await overlay(), [...finding.roles.keys()]);

  const named = namedHunks(finding, changes);
  const inRoles = (...roles: BisectRole[]): NamedHunk[] => named.filter(({ role }) => roles.includes(role));
  return {
    outcome: finding.outcome,
    verification: first.view,
    breaking: [...inRoles('breaks', 'breaks-together'), ...inRoles('follows')],
    missing: inRoles('missing'),
    related: inRoles('involved', 'suspect'),
    runs: finding.runs,
  };
}

function namedHunks({ roles }: Finding, changes: SearchedChanges): NamedHunk[] {
  const named = [...roles]
    .sort(([a], [b]) => a - b)
    .flatMap(([change, role]) => changes.hunksOf(change).map((hunk) => ({ ...hunk, role })));
  // The edits of a file whose move is to blame are in the fix only because they go with the move.
  const moved = new Set(named.flatMap(({ move, role, path }) => (move && role === 'breaks' ? path : [])));
  return named.map((hunk) => (moved.has(hunk.path) && !hunk.move ? { ...hunk, role: 'follows' } : hunk));
}
