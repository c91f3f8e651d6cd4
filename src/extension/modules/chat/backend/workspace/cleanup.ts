/* A cleanup is a series of deletions and then a shrink, each a transaction, so it can stop anywhere. */
import { GreenroomError, hasCode } from '../../../../../shared/errors';
import { unsentIn } from '../events/comments';
import { deleteSession, SessionFamily } from '../storage/forks';
import type { SessionSummary } from '../storage/session-codec';
import type { StoreUsage } from '../storage/state-store';
import type { ReportProgress, Services } from './services';
import { UNTITLED } from './sessions';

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

/** What a cleanup did. `spared` are those of the preview that were kept after all, and `storeBytes` is the new size. */
export type CleanupOutcome = CleanupPreview;

const DAY_MS = 24 * 60 * 60 * 1000;
const CHANGED = 'it has changed since the preview';

/** What a cleanup by `rule` would remove and spare. */
export async function previewCleanup(services: Services, rule: CleanupRule): Promise<CleanupPreview> {
  const { olderThanDays = Infinity, maxBytes = Infinity } = rule;
  if (!(olderThanDays >= 0 && maxBytes >= 0)) {
    throw new GreenroomError('invalid', "A cleanup's age and size must be numbers, and not negative.");
  }
  const usage = await services.log.store.usage();
  const family = await SessionFamily.read(services.log);
  const remains = new RemovalForecast(family, usage);
  const sessions: RemovedSession[] = [];
  const spared = new Map<string, SparedSession>();
  const consider = async (summary: SessionSummary): Promise<void> => {
    const { id, title = UNTITLED, position, updatedAt } = summary;
    if (summary.hidden || summary.kind === 'agent') return;
    if (Date.now() - updatedAt < olderThanDays * DAY_MS && usage.bytes - remains.freed <= maxBytes) return;
    const why = (await reasonToKeep(services, summary)) ?? forkReason(family, id);
    if (why !== undefined) return void spared.set(id, { id, title, why });
    spared.delete(id);
    const before = remains.freed;
    const parent = remains.remove(id);
    sessions.push({ id, title, position, updatedAt: new Date(updatedAt).toISOString(), bytes: remains.freed - before });
    if (parent && spared.has(parent.id)) await consider(parent);
  };
  for (const { id } of leftovers(family)) remains.remove(id);
  for (const summary of family.all.toReversed()) await consider(summary);
  const bytes = remains.freed + (await services.trees.prune({ dryRun: true }));
  return { sessions, spared: [...spared.values()], bytes, storeBytes: usage.bytes };
}

/** A preview without the sessions that the user wants `kept`, and without those that they were forked from. */
export async function narrowCleanup(
  { log }: Services,
  preview: CleanupPreview,
  kept: readonly string[],
): Promise<CleanupPreview> {
  const family = await SessionFamily.read(log);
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

/** Removes those of the previewed sessions that still may go, and all that nothing needs. */
export async function cleanUp(
  services: Services,
  previewed: readonly RemovedSession[],
  progress: ReportProgress,
): Promise<CleanupOutcome> {
  const { log, staging, trees } = services;
  const before = (await log.store.usage({ totalsOnly: true })).bytes;
  const sessions: RemovedSession[] = [];
  const spared: SparedSession[] = [];
  for (const [index, session] of previewed.entries()) {
    await progress((0.6 * index) / previewed.length, 'Removing sessions');
    const why = await removeUnlessKept(services, session);
    if (why === undefined) sessions.push(session);
    else spared.push({ id: session.id, title: session.title, why });
  }
  await staging.journal.exclusively(async () => {
    for (const { id } of leftovers(await SessionFamily.read(log))) await deleteSession(log, id);
  });
  // On a full disk, the shrink needs the room that the trees leave.
  const treeBytes = await trees.prune();
  await progress(0.6, 'Shrinking the store');
  await log.store.shrink();
  const storeBytes = (await log.store.usage({ totalsOnly: true })).bytes;
  return { sessions, spared, bytes: Math.max(before - storeBytes, 0) + treeBytes, storeBytes };
}

/** Hidden sessions that no fork needs, and agents whose supervisor a repair lost. */
function leftovers(family: SessionFamily): SessionSummary[] {
  return family.all.filter(({ id, kind, parent, hidden }) =>
    kind === 'agent' ? !family.get(parent) : hidden && family.forksOf(id).length === 0,
  );
}

/** Returns why the session was kept, if it was. */
async function removeUnlessKept(services: Services, { id, position }: RemovedSession): Promise<string | undefined> {
  const { log, runner, staging } = services;
  const remove = async (): Promise<string | undefined> => {
    const family = await SessionFamily.around(log, id);
    const summary = family.get(id);
    if (!summary) return undefined;
    if (summary.position !== position) return CHANGED;
    const why = storedReason(summary) ?? forkReason(family, id) ?? (await services.trees.reasonToKeep(id));
    if (why === undefined) await deleteSession(log, id, position);
    return why;
  };
  try {
    return await runner.whileIdle(id, () => staging.journal.exclusively(remove));
  } catch (error) {
    if (hasCode(error, 'busy', 'stale')) return error.code === 'busy' ? 'it is in use' : CHANGED;
    throw error;
  }
}

async function reasonToKeep({ log, runner, trees }: Services, summary: SessionSummary): Promise<string | undefined> {
  try {
    const state = await log.stateAt(summary.id, summary.position);
    if (await runner.isRunning(summary.id, state)) return 'it is running';
    if (state.work.delegation) return 'it has unfinished tasks';
    if (state.work.comments?.some((each) => unsentIn(each).length > 0)) return 'it has comments that are not sent';
    return storedReason(summary) ?? (await trees.reasonToKeep(summary.id));
  } catch (error) {
    if (hasCode(error, 'damaged', 'too-new')) return 'it cannot be read';
    throw error;
  }
}

function storedReason({ kind, pinned, stagedFiles, flushing, asking }: SessionSummary): string | undefined {
  if (kind === 'framework') return 'another program keeps its state in it';
  if (pinned) return 'it is pinned';
  if (stagedFiles > 0 || flushing) return 'it has changes that are not flushed';
  return asking ? 'it is waiting for an approval' : undefined;
}

function forkReason(family: SessionFamily, id: string): string | undefined {
  return family.forksOf(id).length > 0 ? 'a fork needs it' : undefined;
}

/** The store as it would be after some removals, which it makes in `family` too. */
class RemovalForecast {
  freed: number;
  private readonly shares = new Map<string, { holders: number; readonly bytes: number }[]>();

  constructor(
    private readonly family: SessionFamily,
    usage: StoreUsage,
  ) {
    this.freed = usage.freeBytes;
    for (const { holders, bytes } of usage.shares) {
      const share = { holders: holders.length, bytes };
      if (holders.length === 0) this.freed += bytes;
      for (const holder of holders) this.shares.set(holder, [...(this.shares.get(holder) ?? []), share]);
    }
  }

  /** Removes a session, its agents, and the hidden ancestors that only it needed. Returns the nearest that is left. */
  remove(id: string): SessionSummary | undefined {
    const { family } = this;
    const going = family.get(id);
    if (!going) return undefined;
    for (const member of [going, ...family.agentsOf(id)]) {
      family.forget(member);
      for (const share of this.shares.get(member.id) ?? []) if (--share.holders === 0) this.freed += share.bytes;
    }
    const parent = family.get(going.parent);
    return parent?.hidden && family.forksOf(parent.id).length === 0 ? this.remove(parent.id) : parent;
  }
}
