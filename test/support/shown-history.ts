import { createHash } from 'node:crypto';
import fs from 'node:fs';
import { openWorkspace, type Workspace } from '../../src/extension/modules/chat/backend';
import type { Node } from './folders';
import { copyOf } from './frozen';
import { Project } from './workspace';

const WORDS = ['lighthouse', 'flushed.txt', 'guest.txt', 'needed', 'plain', 'good', 'go'];

/** What a workspace shows of its history, as plain data: every transcript, some searches, and `why` for each of `files`. */
export async function shownHistory({ sessions, history }: Workspace, files: string[]) {
  const transcripts: Record<string, unknown> = {};
  for (const { id } of await sessions.list())
    transcripts[id] = (await sessions.transcript(id, { limit: Infinity })).items;
  const searches: Record<string, unknown> = {};
  for (const word of WORDS) {
    // Stores rank hits in their own ways.
    searches[word] = (await history.search(word)).sort((a, b) => (a.place + a.kind < b.place + b.kind ? -1 : 1));
  }
  const why = [];
  for (const file of files) why.push(await history.why(file, 1));
  const authors = (await history.artifacts()).map(({ path, agent }) => `${path}: ${agent}`);
  return JSON.parse(JSON.stringify({ transcripts, searches, why, authors }));
}

/** `shownHistory`, and for each session what its review, its comments, its plan, its tasks and its images show. */
export async function shownWorkspace(workspace: Workspace) {
  const { sessions, review, comments, rounds, checkpoints, tasks, images } = workspace;
  const shown: Record<string, unknown> = {};
  for (const { id, title } of await sessions.list()) {
    const { status, gate, plan, planning, pinned } = await sessions.get(id);
    const { files } = await review.get(id);
    const transcript = (await sessions.transcript(id, { limit: Infinity })).items;
    const pictures = transcript.flatMap((item) => ('images' in item ? (item.images ?? []) : []));
    shown[`${title} ${id}`] = {
      ...{ status, plan, planning, pinned, gate: gate?.subject },
      hunks: files.map(({ change, path, movedFrom, hunks }) =>
        [change, path, movedFrom, ...hunks.map((h) => h.state)].join(' '),
      ),
      patch: Buffer.from(await review.patch(id)).toString(),
      since: (await rounds.get(id)).since?.kind,
      comments: await comments.list(id),
      checkpoints: (await checkpoints.list(id)).map(({ label }) => label),
      tasks: (await tasks.list(id)).map(({ id, status, stage }) => `${id} ${status} ${stage}`),
      images: await Promise.all(pictures.map(async ({ hash }) => sha256(await images.bytes(hash)))),
    };
  }
  const history = await shownHistory(workspace, ['flushed.txt', 'committed.txt']);
  return { ...history, sessions: JSON.parse(JSON.stringify(shown)) };
}

const sha256 = (bytes: Uint8Array) => createHash('sha256').update(bytes).digest('hex');

/** A project with these files that holds only the history of a SQLite store, a JSON store or an archive. */
export async function projectWith(source: string, files: Record<string, Node>) {
  const project = await Project.open(files);
  const { store } = await project.workspace.info();
  await project.workspace.sessions.delete(project.session);
  if (source.endsWith('.greenroom')) {
    await project.workspace.upkeep.importArchive('import', source);
    return project;
  }
  await project.workspace.close();
  if (source.endsWith('.sqlite')) {
    fs.rmSync(`${store}.redo`, { force: true });
    fs.copyFileSync(source, store);
    await project.reopen();
    return project;
  }
  project.workspace = await openWorkspace({ query: project.query, store: `json:${copyOf(source)}` });
  return project;
}
