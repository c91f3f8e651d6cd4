import fs from 'node:fs';
import path from 'node:path';
import { makeFolder } from '../../test/support/folders';
import { size } from '../measure';
import { shown, type Finding, type Result } from '../report';
import type { Setup } from '../setup';
import { Agent } from '../work/agent';
import { rareWord, text, TEXT_BYTES } from '../work/text';

/** More than two full chains of deltas. */
const EDITS = 40;
const MOST_PERCENT = 2;

/** Has an agent edit one line of a large file at a time, and weighs what each edit adds to the store. */
export async function measure(setup: Setup): Promise<Result> {
  const parts = Math.ceil(setup.scaled(15e6) / TEXT_BYTES);
  const content = Array.from({ length: parts }, (_, part) => text(part, rareWord(part))).join('');
  const folder = makeFolder();
  fs.writeFileSync(path.join(folder, 'large.txt'), content);
  const agent = await Agent.start(folder);
  const storeBytes = async (): Promise<number> => (await agent.workspace.upkeep.previewCleanup({})).storeBytes;

  const added: number[] = [];
  for (let edit = 0; edit <= EDITS; edit++) {
    const [before, line] = [await storeBytes(), rareWord((edit * 7919) % parts)];
    await agent.call('edit_file', { path: 'large.txt', old_text: line, new_text: `edit ${edit}` }, /^Edited /);
    added.push((await storeBytes()) - before);
  }
  await agent.finish();

  const [first = NaN, ...later] = added;
  const percentOf = (bytes: number): number => (100 * bytes) / content.length;
  const share = (name: string, bytes: number): Finding => ({ text: `${name} ÷ file = ${shown(percentOf(bytes))}%` });
  const bounded = (name: string, bytes: number): Finding => ({
    ...share(name, bytes),
    target: { text: `< ${MOST_PERCENT}%`, met: percentOf(bytes) < MOST_PERCENT },
  });
  return {
    work: `Disk for one-line edits of a file of ${shown(content.length / 1e6)} MB`,
    figures: [size('first edit, with the original', 'yes', first), size('later edit', 'yes', ...later)],
    findings: [
      share('first edit', first),
      bounded('mean later edit', later.reduce((sum, bytes) => sum + bytes) / later.length),
      bounded('largest later edit', Math.max(...later)),
    ],
  };
}
