import assert from 'node:assert/strict';
import fs from 'node:fs';
import path from 'node:path';
import { openWorkspace } from '../../src/extension/modules/chat/backend';
import { makeFolder } from '../../test/support/folders';
import { interleave } from '../measure';
import { ripgrep } from '../peers/ripgrep';
import { ratio, shown, type Result } from '../report';
import type { Setup } from '../setup';
import { largeHistory, messageText, queryOf, RARE_HITS } from '../work/history';
import { rareWord } from '../work/text';

/** Searches a history for a rare word, another one each round. */
export async function measure(setup: Setup): Promise<Result> {
  const messages = setup.scaled(100_000);
  const workspace = await openWorkspace({ query: queryOf(await largeHistory(setup, messages)) });
  const folder = makeFolder();
  const file = fs.openSync(path.join(folder, 'history.jsonl'), 'w');
  for (let number = 0; number < messages; number++) {
    fs.writeSync(file, `${JSON.stringify({ text: messageText(number, messages) })}\n`);
  }
  fs.fsyncSync(file);
  fs.closeSync(file);

  // Neighbouring words are in the same sessions, which a workspace remembers, so the rounds stride over them.
  const word = (round: number): string => rareWord((round * 997) % Math.floor(messages / RARE_HITS));
  const [ours, scan] = await interleave({ rounds: 100, warmUp: 5 }, [
    {
      name: 'Greenroom',
      syncs: '',
      run: async (round) => assert.equal((await workspace.history.search(word(round))).length, RARE_HITS),
    },
    { name: 'ripgrep', syncs: '', run: (round) => assert.equal(ripgrep(folder, word(round)).length, RARE_HITS) },
  ]);
  await workspace.close();

  return {
    work: `History search for a rare word in ${shown(messages)} messages`,
    figures: [ours, scan],
    findings: [ratio(scan, ours, { atLeast: 5 })],
  };
}
