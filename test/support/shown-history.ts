import type { Workspace } from '../../src/extension/modules/chat/backend';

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
