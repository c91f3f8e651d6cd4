import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openWorkspace, type Workspace } from '../../src/extension/modules/chat/backend';
import { startModelServer, type Step } from '../../test/support/model-server';
import type { Setup } from '../setup';

/** A small window keeps each request short, so that a long session is quick to make. */
const CONTEXT_TOKENS = 16_000;

/** The file that a flush wrote. Two flushes in a row write each file: the first adds line 1, and the second line 2. */
export function flushedFile(flush: number): string {
  return `notes/${Math.floor(flush / 2)}.txt`;
}

/** Makes a project whose history has `flushes` turns, each followed by a flush. Returns a function that opens it. */
export async function flushedProject(
  setup: Setup,
  flushes: number,
  perSession: number,
): Promise<() => Promise<Workspace>> {
  const open = (fixture: string): Promise<Workspace> =>
    openWorkspace({ query: { kind: 'at', path: path.join(fixture, 'project'), home: path.join(fixture, 'home') } });
  const fixture = await setup.fixture(`flushes-${flushes}-by-${perSession}`, async (folder) => {
    fs.mkdirSync(path.join(folder, 'project'));
    const workspace = await open(folder);
    await flushMany(workspace, flushes, perSession);
    await workspace.close();
  });
  return () => open(fixture);
}

async function flushMany(workspace: Workspace, flushes: number, perSession: number): Promise<void> {
  const steps: Step[] = [];
  const server = await startModelServer(({ tools }) => (tools.length > 0 && steps.shift()) || { text: 'Done.' });
  let session = '';
  for (let flush = 0; flush < flushes; flush++) {
    if (flush % perSession === 0) session = await workspace.sessions.create();
    const content = flush % 2 === 0 ? 'first\n' : 'first\nsecond\n';
    steps.push({ calls: [{ tool: 'write_file', args: { path: flushedFile(flush), content } }] });
    const options = { model: server.access(), contextTokens: CONTEXT_TOKENS };
    await workspace.runs.send(session, { text: `Turn ${flush}` }, options);
    assert.deepEqual((await workspace.flushes.flush(session, { all: true })).written, [flushedFile(flush)]);
    server.requests.length = 0;
  }
  await server.close();
}
