import assert from 'node:assert/strict';
import { makeFolder } from '../../test/support/folders';
import { numberedLines, openStaged } from '../../test/support/staged-session';
import { cpuTimes, size } from '../measure';
import { ratio, shown, type Result } from '../report';
import type { Setup } from '../setup';

const LINES_PER_HUNK = 6;
const MOST_BYTES = 4096;

/** Decides every hunk of a file one at a time, beside files of the same size that have a tenth of the hunks. */
export async function measure(setup: Setup): Promise<Result> {
  const hunks = setup.scaled(2000);
  const before = numberedLines(hunks * LINES_PER_HUNK);
  const open = async (files: number) => {
    const names = Array.from({ length: files }, (_, number) => `file${number}.ts`);
    const after = numberedLines(hunks * LINES_PER_HUNK, files * LINES_PER_HUNK);
    const folder = makeFolder(Object.fromEntries(names.map((name) => [name, `// ${name}\n${before}`])));
    const staged = await openStaged(
      folder,
      names.map((name) => [name, `// ${name}\n${after}`]),
    );
    const { review } = staged.workspace;
    const ids = (await review.get(staged.session)).files.flatMap((file) => file.hunks.map(({ id }) => id));
    const decide = async (at: number): Promise<void> => {
      const decided = await review[at % 2 === 0 ? 'accept' : 'reject'](staged.session, {
        hunks: ids.slice(at, at + 1),
      });
      assert.equal(decided, 1);
    };
    return { ...staged, decide };
  };
  const [many, few] = [await open(1), await open(10)];

  const storedBefore = await many.storedBytes();
  const [atMany, atFew] = await cpuTimes({ rounds: 10, each: Math.floor(hunks / 10) }, [
    { name: `among ${shown(hunks)} hunks`, syncs: 'yes', run: many.decide },
    { name: `among ${shown(hunks / 10)}`, syncs: 'yes', run: few.decide },
  ]);
  const stored = (await many.storedBytes()) - storedBefore;
  await Promise.all([many.workspace.close(), few.workspace.close()]);

  const target = { text: `< ${shown(MOST_BYTES)}`, met: stored / hunks < MOST_BYTES };
  return {
    work: `Processor time to accept or reject one hunk of a ${shown(before.length / 1000)} KB file`,
    figures: [atMany, atFew, size(`stored by ${shown(hunks)} decisions`, '', stored)],
    findings: [ratio(atMany, atFew, { atMost: 1.5 }), { text: `${shown(stored / hunks)} bytes a decision`, target }],
  };
}
