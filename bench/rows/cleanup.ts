import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openWorkspace, type Workspace } from '../../src/extension/modules/chat/backend';
import { locateWorkspace } from '../../src/extension/modules/chat/backend/registry/registry';
import { makeFolder } from '../../test/support/folders';
import type { Figure } from '../measure';
import { ratio, shown, type Result } from '../report';
import type { Setup } from '../setup';
import { modelMessage, openLog, queryOf, userMessage } from '../work/history';
import { text } from '../work/text';

const ROUNDS = 3;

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
    // The store's thread is new, and its first cleanups pay for compiling.
    for (let warmUp = 0; warmUp < 3; warmUp++) await timePerSession(workspace, 1);
    each.push(await timePerSession(workspace, Math.ceil(sessions / 10)));
    alone.push(await timePerSession(workspace, 1));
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

/** Removes the `count` oldest sessions in one cleanup. The time is that of all threads on the CPU. */
async function timePerSession({ upkeep }: Workspace, count: number): Promise<number> {
  const start = process.cpuUsage();
  const sessions = (await upkeep.previewCleanup({ olderThanDays: 0 })).sessions.slice(0, count);
  assert.equal((await upkeep.cleanUp('bench', { sessions })).sessions.length, count);
  const { user, system } = process.cpuUsage(start);
  return (user + system) / 1000 / count;
}

async function storeIn(folder: string): Promise<string> {
  return (await locateWorkspace(queryOf(folder))).store;
}

async function fill(folder: string, sessions: number): Promise<void> {
  fs.mkdirSync(path.join(folder, 'project'));
  const log = await openLog(folder);
  for (let session = 0; session < sessions; session++) {
    const more = [userMessage(text(2 * session)), modelMessage(text(2 * session + 1), 1)];
    await log.create({ type: 'session-created', title: `Work ${session}` }, { more });
  }
  await log.store.close();
}
