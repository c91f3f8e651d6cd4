/*
 * Importing an archive. "Here" is this workspace's store.
 *
 * 1. The whole archive is checked, and what is new in it spooled to a nameless file, before the store is touched.
 * 2. One transaction then stores the spool, so a crash or a full disk leaves all of it or none.
 */
import fs from 'node:fs';
import { GreenroomError, systemCode } from '../../../../../../shared/errors';
import { blobNamesIn, blobOf, hashOf, type Blob } from '../../events/blob';
import type { SessionState } from '../../events/session-state';
import {
  ArchiveReader,
  manifestSchema,
  streamHeadingSchema,
  type SessionHeading,
  type StreamHeading,
} from '../../storage/archive';
import { decodeSummary, encodeEvent, portableRecord } from '../../storage/session-codec';
import type { SessionLog } from '../../storage/session-log';
import { writeToSpool } from '../../storage/spool';
import type { Append, NewRecord, StateStore } from '../../storage/state-store';
import { explainFileError } from '../../storage/store-errors';
import { openScratch } from '../../system/files';
import type { ReportProgress, Services } from '../services';
import { UNTITLED } from '../sessions';
import { IncomingSession, IncomingTree, startsAgent, type EarlierSessions, type LocalCopy } from './incoming-session';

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

/** Adds all that is new in the archive `file`, or nothing. */
export async function importArchive(
  services: Services,
  file: string,
  progress: ReportProgress,
): Promise<ImportOutcome> {
  const { log, location } = services;
  const descriptors: number[] = [];
  try {
    const descriptor = openArchive(file);
    descriptors.push(descriptor);
    const archive = new ArchiveReader(descriptor, file);
    for (const fraction of archive.verify()) await progress(0.1 * fraction, 'Checking the archive');
    const notices = compareRoots(file, archive.heading('manifest', manifestSchema).roots, services);

    const spool = openScratch(`${location.store}.scratch`);
    descriptors.push(spool);
    let furthest = 0;
    const onStep = (): Promise<void> => {
      furthest = Math.max(furthest, archive.fraction);
      return progress(0.1 + 0.6 * furthest, 'Reading the archive');
    };
    const plan = new ImportPlan(log, archive, spool, onStep);
    while (!archive.isAtEnd) await plan.addNext();
    await progress(0.7, 'Storing the sessions');
    await storePlan(services, plan, spool);
    return { sessions: plan.sessions, notices: [...notices, ...plan.notices] };
  } catch (error) {
    throw explainFileError(location.store, error);
  } finally {
    for (const descriptor of descriptors) fs.closeSync(descriptor);
  }
}

function openArchive(file: string): number {
  try {
    if (fs.statSync(file).isFile()) return fs.openSync(file, 'r');
  } catch (error) {
    if (systemCode(error) !== 'ENOENT') throw explainFileError(file, error);
  }
  throw new GreenroomError('not-found', `Can't import ${file}: it is not a file. Name one that an export wrote.`);
}

/** Paths start with their folder's name only in a multi-root workspace, so in the other kind they name other files. */
function compareRoots(file: string, archived: readonly string[], { location }: Services): string[] {
  const missing = archived.filter((name) => !location.roots.some((root) => root.name === name));
  const quoted = missing.map((name) => JSON.stringify(name.slice(0, 120))).join(', ');
  if (missing.length < archived.length) {
    return missing.length === 0 ? [] : [`This workspace lacks the folders ${quoted}. Add them to review their files.`];
  }
  const advice = archived.includes('')
    ? 'it comes from a single folder, and this is a multi-root workspace. Open that folder alone'
    : `it comes from a multi-root workspace with the folders ${quoted}. Open one with those folders`;
  throw new GreenroomError('refused', `Can't import ${file}: ${advice}, and import it there. Nothing was imported.`);
}

/** No session that the plan extends runs meanwhile. A deletion needs the flush lease, so none that it builds on can go. */
function storePlan({ log, runner, staging }: Services, plan: ImportPlan, spool: number): Promise<void> {
  const commit = (): Promise<void> =>
    staging.journal.exclusively(async () => {
      for (const id of plan.bases.keys()) {
        if (await log.store.head(id)) continue;
        throw new GreenroomError('stale', `Session ${id} was deleted meanwhile. Nothing was imported. Try again.`);
      }
      await log.store.appendAll(spool);
    });
  const whileIdle = ([id, ...others]: readonly string[]): Promise<void> =>
    id === undefined ? commit() : runner.whileIdle(id, () => whileIdle(others));
  return whileIdle([...plan.bases].flatMap(([id, grows]) => (grows ? [id] : [])));
}

/** How a tree compares with the one here. `here`, `state` and what is `shared` are its top-level session's. */
interface TreeComparison extends StreamComparison {
  readonly state: SessionState;
  /** The ids here of its members, and of the agents that they name. */
  readonly ids: readonly string[];
}

/**
 * Checks an archive's streams, and spools the appends that would import them. It changes nothing in the store.
 *
 * 1. A top-level session and its agents, which follow it, are one tree. It is read once to see that all of it fits
 *    the history here, and only then again to be spooled.
 * 2. A tree that does not fit is tried under an id derived from the first record that differs, and its agents under
 *    ids derived from that. So a second import meets the same copy.
 * 3. A fork points at the first of those sessions that has its parent's history up to the fork.
 * 4. No new event names, as its agent, a session that is not that agent's.
 * 5. Nothing is added to a tree whose tasks a reviewer may approve, since anyone can write a review into an archive.
 */
class ImportPlan {
  readonly sessions: ImportedSession[] = [];
  readonly notices: string[] = [];
  /** The top-level sessions here that the plan builds on, and whether it extends each one's tree. */
  readonly bases = new Map<string, boolean>();
  private readonly earlier: EarlierSessions = { copies: new Map(), tops: new Map() };
  /** An archive that holds both a session and its copy must not put them in one place. */
  private readonly taken = new Set<string>();
  private readonly context: ImportContext;
  private readonly spool: (append: Append) => void;

  constructor(
    private readonly log: SessionLog,
    private readonly archive: ArchiveReader,
    spool: number,
    onStep: () => Promise<void>,
  ) {
    this.context = { store: log.store, archive, onStep };
    this.spool = (append) => writeToSpool(spool, append);
  }

  /** Reads the archive's next tree or saved state. */
  async addNext(): Promise<void> {
    const stream = this.archive.heading('stream', streamHeadingSchema);
    const { copies, tops } = this.earlier;
    if (copies.has(stream.id) || tops.has(stream.id)) throw this.archive.refusal('it holds a stream twice');
    if (stream.kind === 'session') return this.addTree(stream);
    copies.set(stream.id, []);
    if ((await readStream(this.context, stream, { id: stream.id, spool: this.spool })).difference) {
      this.notices.push(`The ${stream.id} has another history here, which was kept. The archive's was left out.`);
    }
  }

  private async addTree(top: SessionHeading): Promise<void> {
    const start = this.archive.cursor;
    const copies: LocalCopy[] = [];
    let id = top.id;
    for (;;) {
      const { here, difference } = await this.readTree(top, id);
      this.archive.cursor = start;
      if (!difference) break;
      copies.push({ id, shared: difference.shared });
      if (here > 0 && !this.taken.has(id)) this.bases.set(id, false);
      id = hashOf(`${id} ${difference.mark}`).slice(0, 12);
    }

    const comparison = await this.readTree(top, id, this.spool);
    if (comparison.difference) {
      throw new GreenroomError('stale', `Session ${id} has changed meanwhile. Nothing was imported. Try again.`);
    }
    this.earlier.copies.set(top.id, [...copies, { id, shared: top.records }]);
    for (const each of comparison.ids) this.taken.add(each);
    if (comparison.here > 0) this.bases.set(id, comparison.grew);
    this.report(top, id, comparison);
  }

  private report({ id: archived, deleted }: SessionHeading, id: string, { here, grew, state }: TreeComparison): void {
    if (state.hidden || deleted) return;
    const title = state.title ?? UNTITLED;
    const change = here === 0 ? 'added' : grew ? 'extended' : 'unchanged';
    this.sessions.push({ id, title, change, ...(id === archived ? {} : { divergedFrom: archived }) });
    if (id === archived) return;
    this.notices.push(
      `Session ${archived} has diverged from the archive, and was left as it is. The archive's is session ${id}.`,
    );
  }

  /** Reads a whole tree as that of the session `id`. */
  private async readTree(top: SessionHeading, id: string, spool?: (append: Append) => void): Promise<TreeComparison> {
    const tree = new IncomingTree(top.id, id, this.earlier);
    const own = await this.readMember(top, tree, spool);
    const comparisons = [own];
    for (let agent; (agent = this.nextAgent());) {
      if (tree.members.has(agent.id) || !tree.claim(agent.id)) throw this.archive.refusal('it holds a stream twice');
      comparisons.push(await this.readMember(agent, tree, spool));
    }

    const whole = { ...own, grew: comparisons.some(({ grew }) => grew), ids: comparisons.flatMap(({ ids }) => ids) };
    if (own.difference) return whole;
    const mark =
      comparisons.find(({ difference }) => difference)?.difference?.mark ?? (await this.obstacle(top, id, whole));
    return mark === undefined ? whole : { ...whole, difference: { shared: Math.min(own.here, top.records), mark } };
  }

  private async readMember(
    stream: SessionHeading,
    tree: IncomingTree,
    spool?: (append: Append) => void,
  ): Promise<TreeComparison> {
    const id = tree.idOf(stream.id);
    const session = new IncomingSession(this.archive, stream, tree);
    const comparison = await readStream(this.context, stream, { id, session, spool });
    tree.members.set(stream.id, stream.records);
    const member = { ...comparison, state: session.finish(), ids: [id, ...session.agents.map((agent) => agent.id)] };
    if (member.ids.some((each) => this.taken.has(each))) return { ...member, difference: { shared: 0, mark: 'taken' } };
    // An agent is named before it is created, so one that a new event names cannot be here.
    for (const agent of session.agents.filter(({ namedAt }) => namedAt > comparison.here)) {
      if (member.difference || !(await this.log.store.head(agent.id))) continue;
      return { ...member, difference: { shared: comparison.here, mark: agent.id } };
    }
    return member;
  }

  /** Why a tree whose history fits cannot be the session `id` all the same, if so. */
  private async obstacle(
    top: SessionHeading,
    id: string,
    { grew, state }: TreeComparison,
  ): Promise<string | undefined> {
    const head = await this.log.store.head(id);
    if (!head) return undefined;
    // What was deleted here, and is kept only for its forks, comes back as a separate session.
    if (decodeSummary(head).hidden && !top.ancestor && !state.hidden) return 'deleted';
    const tasks = grew ? (await this.log.stateAt(id, head.position)).work.delegation?.tasks : [];
    return tasks?.some(({ approver }) => approver === 'reviewer') ? 'unattended' : undefined;
  }

  /** Reads the next stream's heading, if that is an agent's. */
  private nextAgent(): SessionHeading | undefined {
    const { archive } = this;
    if (archive.isAtEnd) return undefined;
    const before = archive.cursor;
    const stream = archive.heading('stream', streamHeadingSchema);
    const after = archive.cursor;
    const isAgent = stream.kind === 'session' && startsAgent(archive.records(stream.records)[0]);
    archive.cursor = isAgent ? after : before;
    return isAgent ? stream : undefined;
  }
}

/** What a stream is read from and compared with. */
interface ImportContext {
  readonly store: StateStore;
  readonly archive: ArchiveReader;
  readonly onStep: () => Promise<void>;
}

/** How a stream's history compares with the one here. */
interface StreamComparison {
  /** How many records are here. */
  readonly here: number;
  readonly grew: boolean;
  /** Set if the histories differ: how many records they share, and what stands for the first that they do not. */
  readonly difference?: { readonly shared: number; readonly mark: string };
}

/**
 * Compares the archive's next stream with the stream `id` here, and gives `spool` the appends that would import the rest
 * of it. A saved state has no `session`, and a first reading, which only compares, has no `spool`.
 */
async function readStream(
  context: ImportContext,
  stream: StreamHeading,
  { id, session, spool }: { id: string; session?: IncomingSession; spool?: (append: Append) => void },
): Promise<StreamComparison> {
  const { store, archive } = context;
  const here = (await store.head(id))?.position ?? 0;
  let difference: StreamComparison['difference'];
  let expected = here;
  let isCut = false;
  const emptyAppend = (updatedAt: number): Omit<Append, 'expected'> => ({
    ...(session?.head() ?? { summary: '{}', updatedAt }),
    id,
    kind: stream.kind,
    records: [],
    blobs: [],
  });

  for (let after = 0; after < stream.records;) {
    const records: NewRecord[] = [];
    const batch = archive.records(stream.records - after);
    const local = after < here ? await store.read(id, { after, limit: batch.length }) : [];
    for (const [index, archived] of batch.entries()) {
      const position = ++after;
      // An import never deletes: a session that is here stays in sight.
      isCut ||= here > 0 && position > here && archived.type === 'session-hidden';
      const record = session ? session.add({ ...archived, position }, !isCut) : archived;
      const own = local[index];
      if (position > here && !isCut) records.push(record);
      else if (own && !difference && fingerprintOf(record) !== fingerprintOf(session ? portableRecord(id, own) : own)) {
        difference = { shared: position - 1, mark: hashOf(fingerprintOf(record)) };
      }
    }
    const keep = difference || records.length === 0 ? undefined : spool;
    const base = emptyAppend(records.at(-1)?.at ?? 0);
    keep?.({ ...base, expected, records, snapshot: session?.snapshotIfDue() });
    expected += records.length;
    for await (const blob of blobsAfter(context, batch)) keep?.({ ...base, expected, blobs: [blob] });
  }

  if (session && here === 0 && stream.kind === 'session' && stream.deleted) {
    const { updatedAt } = session.head();
    const hiding = session.add({ ...encodeEvent({ type: 'session-hidden' }, updatedAt), position: expected + 1 }, true);
    spool?.({ ...emptyAppend(updatedAt), expected, records: [hiding] });
  }
  return { here, grew: expected > here, difference };
}

async function* blobsAfter({ archive, onStep }: ImportContext, batch: readonly NewRecord[]): AsyncGenerator<Blob> {
  const named = new Set(batch.flatMap(({ data }) => blobNamesIn(data)));
  for (;;) {
    await onStep();
    const bytes = archive.take('blob');
    if (!bytes) return;
    const blob = blobOf(bytes);
    if (!named.delete(blob.hash)) throw archive.refusal('it holds content that does not match its hash');
    yield blob;
  }
}

function fingerprintOf({ type, at, data }: NewRecord): string {
  return `${type} ${at} ${data}`;
}
