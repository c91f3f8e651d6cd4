import fs from 'node:fs';
import { join } from 'node:path';
import { ArchiveWriter } from '../../../../../src/extension/modules/chat/backend/storage/archive';
import { makeFolder } from '../../../../support/folders';
import { lines, Project } from '../../../../support/workspace';

export const tree = { 'a.txt': lines(30) };
export const newFile = () => join(makeFolder(), 'history.greenroom');
export const ids = async ({ workspace }: Project) => (await workspace.sessions.list()).map(({ id }) => id);
export const importing = ({ workspace }: Project, file: string) => workspace.upkeep.importArchive('import', file);
export const changes = async (into: Project, file: string) =>
  (await importing(into, file)).sessions.map((s) => s.change);

export async function exported({ workspace }: Project, session?: string) {
  return (await workspace.upkeep.exportArchive('export', newFile(), session)).path;
}

/** Another folder with the same files and no sessions, whose helpers act on the session of `from`. */
export async function elsewhere(from?: Project) {
  const project = await Project.open(tree);
  await project.workspace.sessions.delete(project.session);
  if (from) project.session = from.session;
  return project;
}

/** An archive with a sound checksum, of sessions with these ids and events. */
export function archiveOf(sessions: [string, object[]][], { version = 1, blob = '' } = {}) {
  const file = newFile();
  const descriptor = fs.openSync(file, 'w');
  const archive = new ArchiveWriter(descriptor);
  archive.frame('manifest', '{"roots":[""]}');
  for (const [id, events] of sessions as [string, { type: string }[]][]) {
    archive.frame('stream', JSON.stringify({ kind: 'session', id, records: events.length, ancestor: false }));
    archive.records(events.map(({ type, ...data }) => ({ type, version, at: 1, data: JSON.stringify(data) })));
  }
  if (blob) archive.frame('blob', blob);
  archive.finish();
  fs.closeSync(descriptor);
  return file;
}
