/* Artifacts: every version of a file that a flush wrote. */
import { GreenroomError, unlessUnreadable } from '../../../../../../shared/errors';
import { noteForModel } from '../../agents/notes';
import { sameData, type FileContent } from '../../events/files';
import { parsePlaceId, placeId, type Place } from '../../events/place';
import type { SessionLog } from '../../storage/session-log';
import type { Overlay } from '../../vfs/overlay';
import { ancestorsOf, isWithin } from '../../vfs/paths';
import { asStep } from '../review/review-steps';
import type { Services } from '../services';
import type { Difference } from './compare';
import { flushesIn, flushesNewestFirst } from './flush-records';
import { authorsOf } from './past-tasks';
import { findPlace } from './points';
import type { ArtifactView } from './views';

/** What stands for a top-level session's own agent, where a view must name one. */
export const AGENT = 'agent';

/** A file as a flush wrote it, and what it replaced. */
export interface Artifact extends Difference {
  readonly after: FileContent;
}

/** The id of the version that the flush at a place wrote in one of its steps. */
export function artifactId(flush: Place, step: number): string {
  return `${placeId(flush)}.${step}`;
}

/** The files that flushes wrote at and under `folder`, newest first. */
export async function listArtifacts(log: SessionLog, folder = ''): Promise<ArtifactView[]> {
  const found: Omit<ArtifactView, 'version'>[] = [];
  for await (const flush of flushesNewestFirst(log, (path) => isWithin(path, folder))) {
    const files = flush.steps.flatMap(({ path, after }, step) =>
      after?.kind === 'file' && isWithin(path, folder)
        ? [{ id: artifactId(flush, step), path, hash: after.hash, size: after.size }]
        : [],
    );
    const paths = files.map(({ path }) => path);
    const authors = await unlessUnreadable(authorsOf(log, flush, paths));
    const when = { place: placeId(flush), at: new Date(flush.at).toISOString(), undone: flush.kind === 'undone' };
    for (const file of files)
      found.push({ ...file, ...flush.shownIn, agent: AGENT, ...authors?.get(file.path), ...when });
  }
  const versions = new Map<string, number>();
  const numbered = found.toReversed().map((artifact) => {
    const version = (versions.get(artifact.path) ?? 0) + 1;
    versions.set(artifact.path, version);
    return { ...artifact, version };
  });
  return numbered.reverse();
}

/** The version that an id names; with `from`, set against that version. */
export async function findArtifact(log: SessionLog, id: string, from?: string): Promise<Artifact> {
  const [, flushId = '', index] = /^(.+)\.(\d+)$/.exec(id) ?? [];
  const place = parsePlaceId(flushId);
  const [flush] = place ? await flushesIn(log, { ...place, after: place.position - 1, through: place.position }) : [];
  const step = flush?.kind === 'undo' ? undefined : flush?.steps[Number(index)];
  if (step?.after?.kind !== 'file') {
    throw new GreenroomError('not-found', `There is no version "${id}". \`greenroom artifacts\` lists them.`);
  }
  // Refuses what is left of a deleted session.
  await findPlace(log, flushId);
  const before = from === undefined ? step.before : (await findArtifact(log, from)).after;
  return { path: step.path, before, after: step.after };
}

/** Stages a version in a session, and tells whether that changed anything. */
export async function restage({ log, staging }: Services, id: string, session: string): Promise<boolean> {
  const { path, after } = await findArtifact(log, id);
  const bytes = await log.store.blob(after.hash);
  const refuse = (why: string): GreenroomError => new GreenroomError('refused', `Can't stage ${path}: ${why}.`);
  return staging.transact(session, async (overlay) => {
    const blocker = ancestorsOf(path).find((above) => !canHoldFiles(overlay, above));
    if (blocker !== undefined) throw refuse(`${blocker} is no longer a folder. Put that right, and try again`);
    const { entry, conflict } = await overlay.get(path);
    if (conflict !== undefined) throw refuse('it is in conflict. Resolve that first');
    if (entry.staged && entry.staged.kind !== 'file') throw refuse(`a ${entry.staged.kind} is there. Move it first`);
    if (sameData(entry.staged, after)) return { result: false };
    // Adding the bytes anew makes this session hold them, so that they outlive the one that flushed them.
    await overlay.stage(entry, overlay.contents.file(bytes, entry.staged ?? { ...after, inode: undefined }));
    const told = noteForModel(`The user staged an earlier version of ${path}. Read it again before you change it.`);
    return {
      result: true,
      change: asStep({ kind: 'restage', what: `staging an earlier version of ${path}` }, overlay.change([told])),
    };
  });
}

function canHoldFiles({ entries, files }: Overlay, path: string): boolean {
  const entry = entries.get(path);
  return entry ? entry.staged?.kind === 'folder' : (files.disk.kindOf(path) ?? 'folder') === 'folder';
}
