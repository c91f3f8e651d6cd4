import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openWorkspace, type Workspace } from '../../src/extension/modules/chat/backend';
import { locateWorkspace } from '../../src/extension/modules/chat/backend/registry/registry';
import { makeFolder } from '../../test/support/folders';
import type { Figure } from '../measure';
import { ratio, shown, type Result } from '../report';
import type { Setup } from '../setup';
import { openLog, queryOf, userMessage } from '../work/history';
import { text } from '../work/text';

const ROUNDS = 3;
const WARM_UP = 30;
/** A deletion rewrites a search index of under 2,000 texts. With fewer messages, only the small store would pay for that. */
const MESSAGES = 6;
const MESSAGE_CHARACTERS = 400;

/** Cleans up the oldest tenth of the sessions, and then one more, in a large store and in one of a tenth of its size. */
export async function measure(setup: Setup): Promise<Result> {
  const sessions = setup.scaled(5000);
  const small = await timeCleanups(setup, Math.round(sessions / 10));
  const large = await timeCleanups(setup, sessions);
  return {
    work: 'CPU time of a cleanup for each session that it removes, with its preview and its rewrite of the store',
    figures: [large.each, small.each, large.alone, small.alone],
    findings: [ratio(large.each, small.each, { atMost: 2 }), ratio(large.alone, small.alone)],
  };
}

async function timeCleanups(setup: Setup, sessions: number): Promise<{ each: Figure; alone: Figure }> {
  const filled = await setup.fixture(`sessions-${sessions}`, (folder) => fill(folder, sessions));
  const [each, alone]: [number[], number[]] = [[], []];
  for (let round = 0; round < ROUNDS; round++) {
    const folder = makeFolder();
    fs.mkdirSync(path.join(folder, 'project'));
    await (await openLog(folder)).store.close();
    fs.copyFileSync(await storeIn(filled), await storeIn(folder));
    const workspace = await openWorkspace({ query: queryOf(folder) });
    // Without this, compiling would weigh most on the small store. The cleanup then leaves no free pages.
    for (let count = 0; count < WARM_UP; count++) await workspace.sessions.delete(await workspace.sessions.create());
    await workspace.upkeep.cleanUp('bench', { sessions: [] });
    each.push(await timePerSession(workspace, (bytes) => 0.9 * bytes));
    alone.push(await timePerSession(workspace, (bytes) => bytes - 1));
    await workspace.close();
  }
  const figure = (name: string, samples: number[]): Figure => ({
    name: `${name} of ${shown(sessions)}`,
    syncs: 'yes',
    unit: 'ms',
    samples,
  });
  return { each: figure('each of a tenth', each), alone: figure('only one', alone) };
}

/** Cleans up until the store fits `limit`. The time is that of all threads on the CPU. */
async function timePerSession({ upkeep }: Workspace, limit: (storeBytes: number) => number): Promise<number> {
  const maxBytes = limit((await upkeep.previewCleanup({})).storeBytes);
  const start = process.cpuUsage();
  const { sessions } = await upkeep.cleanUp('bench', await upkeep.previewCleanup({ maxBytes }));
  const { user, system } = process.cpuUsage(start);
  assert.ok(sessions.length > 0);
  return (user + system) / 1000 / sessions.length;
}

async function storeIn(folder: string): Promise<string> {
  return (await locateWorkspace(queryOf(folder))).store;
}

async function fill(folder: string, sessions: number): Promise<void> {
  fs.mkdirSync(path.join(folder, 'project'));
  const log = await openLog(folder);
  for (let session = 0; session < sessions; session++) {
    const more = Array.from({ length: MESSAGES }, (_, index) =>
      userMessage(text(MESSAGES * session + index).slice(0, MESSAGE_CHARACTERS)),
    );
    await log.create({ type: 'session-created', title: `Work ${session}` }, { more });
  }
  await log.store.close();
}
