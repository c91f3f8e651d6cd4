import fs from 'node:fs';
import path from 'node:path';
import { openWorkspace } from '../../src/extension/modules/chat/backend';
import type { SessionEvent } from '../../src/extension/modules/chat/backend/events/events';
import { writeTree } from '../../test/support/folders';
import { startModelServer } from '../../test/support/model-server';
import { command, node } from '../../test/support/workspace';
import type { Setup } from '../setup';
import { modelMessage, openLog, queryOf, userMessage } from '../work/history';
import { text } from '../work/text';

/** How large a workspace is. */
export interface Sizes {
  readonly sessions: number;
  readonly messages: number;
  readonly files: number;
}

/** The title of the session that has the long transcript and the change. */
export const LARGE_SESSION = 'The large one';
/** The lines of the change's first file. The others have 200. */
export const LONG_FILE_LINES = 10_000;

const FILE_LINES = 200;
const LINES_PER_HUNK = 50;
const OTHER_SESSION_MESSAGES = 10;
const MESSAGES_PER_APPEND = 100;

const changeEachFile = `
  for (const name of fs.readdirSync('src', { recursive: true })) {
    const file = path.join('src', name);
    if (name.endsWith('.ts')) fs.writeFileSync(file, fs.readFileSync(file, 'utf8').replaceAll('legacy(', 'modern('));
  }`;

/** A project and its history: many sessions, of which the latest has a long transcript and a change to every file. */
export interface LargeWorkspace {
  readonly project: string;
  /** Its GREENROOM_HOME. */
  readonly home: string;
}

/** The large workspace, as it was made, whatever has been done in it since. */
export async function largeWorkspace(setup: Setup, sizes: Sizes): Promise<LargeWorkspace> {
  // A history belongs to its project's path, so the original is made where its copies will be worked in.
  const placesIn = (fixture: string): [string, string] => [path.join(fixture, 'work'), path.join(fixture, 'original')];
  const [work, original] = placesIn(
    await setup.fixture(`editor-${sizes.sessions}`, async (fixture) => {
      const [work, original] = placesIn(fixture);
      await fill(work, sizes);
      fs.cpSync(work, original, { recursive: true });
    }),
  );
  fs.rmSync(work, { recursive: true, force: true });
  fs.cpSync(original, work, { recursive: true });
  return { project: path.join(work, 'project'), home: path.join(work, 'home') };
}

async function fill(folder: string, { sessions, messages, files }: Sizes): Promise<void> {
  for (let number = 0; number < files; number++) {
    const name = `project/src/part${padded(Math.floor(number / 25))}/file${padded(number)}.ts`;
    writeTree(folder, { [name]: source(number, number === 0 ? LONG_FILE_LINES : FILE_LINES) });
  }
  const session = await stageChange(folder);
  const log = await openLog(folder);
  for (let number = 1; number < sessions; number++) {
    const more = conversation(number * OTHER_SESSION_MESSAGES, OTHER_SESSION_MESSAGES, 1);
    await log.create({ type: 'session-created', title: `Session ${number}` }, { more });
  }
  for (let done = 0; done < messages; done += MESSAGES_PER_APPEND) {
    const count = Math.min(MESSAGES_PER_APPEND, messages - done);
    await log.update(session, ({ position }) => ({ events: conversation(done, count, position) }));
  }
  await log.store.close();
}

async function stageChange(folder: string): Promise<string> {
  const workspace = await openWorkspace({ query: queryOf(folder) });
  const server = await startModelServer([{ calls: [command(node(changeEachFile))] }]);
  const session = await workspace.sessions.create(LARGE_SESSION);
  const options = { model: server.access(), allowedCommands: 'all' } as const;
  await workspace.runs.send(session, { text: 'Move to the modern API.' }, options);
  await server.close();
  await workspace.close();
  return session;
}

/** `count` messages, the user's and the model's in turn, for a log that ends at `position`. Each starts with its number. */
function conversation(first: number, count: number, position: number): SessionEvent[] {
  return Array.from({ length: count }, (_, index) => {
    const words = text(first + index, `Message ${first + index + 1}.`);
    return index % 2 === 0 ? userMessage(words) : modelMessage(words, position + index);
  });
}

function source(file: number, lines: number): string {
  const callAt = (line: number): string => (line % LINES_PER_HUNK === 10 ? 'legacy' : 'compute');
  return Array.from({ length: lines }, (_, line) => `export const value${line} = ${callAt(line)}(${file});\n`).join('');
}

function padded(number: number): string {
  return String(number).padStart(3, '0');
}
