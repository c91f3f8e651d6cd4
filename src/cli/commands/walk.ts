import type { Command } from 'commander';
import type { RunOptions } from '../../extension/modules/chat/backend';
import { wrongUsage, type Invocation } from '../invocation';
import { canAsk } from '../questions';
import { walkReview } from '../review/walk';
import { runOptionsFrom, withRunFlags, type RunFlags } from '../run-options';
import { nextSteps, printSteps, replySteps } from '../views/next-steps';
import { hunkTally } from '../views/review';

/** Adds `review`, whose `flush` and `commit` are carried out by a program of their own. */
export function addWalkCommand(program: Command, cli: Invocation, createProgram: (cli: Invocation) => Command): void {
  const command = program
    .command('review')
    .description('go through the hunks one by one: accept, reject, comment or edit')
    .argument('[paths...]', 'only these files or folders')
    .option('--since-review', 'only what is new since you last sent comments or flushed');

  withRunFlags(command).action(
    async (paths: string[], { sinceReview = false, ...flags }: RunFlags & { sinceReview?: boolean }) => {
      if (cli.json || !canAsk(cli) || !cli.out.isTerminal) {
        throw wrongUsage(
          `"review" needs a terminal, and has no --json. In a script or a pipe, read ${cli.command('diff')}, and then use "accept", "reject" and "comment".`,
        );
      }
      const found = await cli.sessionIfAny();
      if (!found) {
        cli.out.line(`Nothing is staged. Start with: ${cli.command('run', 'PROMPT')}`);
        return;
      }
      const { workspace, session } = found;
      const runOptions = async (): Promise<RunOptions> =>
        runOptionsFrom(cli, flags, (await workspace.sessions.get(session)).model);
      const runCommand = (words: readonly string[]): Promise<void> => cli.carryOut(createProgram, session, words);
      await walkReview(
        cli,
        { workspace, session, runOptions, runCommand, check: flags.verify },
        { paths, sinceReview },
      );

      const [view, review] = [await workspace.sessions.get(session), await workspace.review.get(session)];
      cli.out.line(review.files.length > 0 ? `Now ${hunkTally(review)}.` : 'Nothing is staged.');
      printSteps(cli.out, [...nextSteps(cli, view, review, await cli.paths()), ...replySteps(cli, view)]);
      // The failure of one step was shown then, and is not the review's.
      cli.finish(undefined);
    },
  );
}
