/* `diff --since-review`. */
import type { NewFile } from '../../extension/modules/chat/backend';
import { age, counted, reviewEndInWords } from '../../shared/wording';
import type { Invocation } from '../invocation';
import { newFileJson } from '../json';
import { isFileWithin } from '../user-paths';
import { printMarked } from './diff';
import { printPatch } from './review';
import { printStat } from './stat';

/** Prints what is new in and under `named`. The notes go to standard error, so the patch stays a patch. */
export async function printRound(
  cli: Invocation,
  session: string,
  named: readonly string[] | undefined,
  { stat = false },
): Promise<void> {
  const [{ rounds, review }, paths] = [await cli.workspace(), await cli.paths()];
  const { since, files: all, olderPending } = await rounds.get(session);
  const files = all.filter((file) => isFileWithin(file, named));
  if (files.length > 0 && stat) printStat(cli.out, files, paths);
  else if (files.length > 0 && !cli.json) printPatch(cli.out, await rounds.patch(session, named));

  const last = since && `since ${reviewEndInWords(since.kind)}, ${age(since.at)}`;
  if (!last) cli.err.line('You have not sent comments or flushed in this session yet, so all that is staged is new.');
  else
    cli.err.line(
      `${files.length > 0 ? counted(files.length, 'file') : 'Nothing'} changed${named ? ' there' : ''} ${last}.`,
    );
  const isNew = new Set(files.map(({ path }) => path));
  printMarked(
    cli.err,
    (await review.get(session)).files.filter(({ path }) => isNew.has(path)),
    paths,
  );
  const [first, ...others] = new Set(files.flatMap(pendingIn));
  if (first !== undefined && cli.out.isTerminal) {
    const next = others.length > 0 ? cli.command('review', '--since-review') : cli.command('accept', '--hunk', first);
    cli.err.line(`To decide: ${next}`);
  }
  if (olderPending > 0)
    cli.err.line(`Pending from before: ${counted(olderPending, 'hunk')}. For all: ${cli.command('diff')}`);
  cli.finish(files.map(newFileJson));
}

function pendingIn({ hunks }: NewFile): string[] {
  return hunks.flatMap(({ within }) => within.filter(({ state }) => state === 'pending').map(({ id }) => id));
}
