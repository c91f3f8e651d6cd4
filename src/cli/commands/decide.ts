import { Option, type Command } from 'commander';
import { counted, GreenroomError, hasCode, type HunkSelection } from '../../extension/modules/chat/backend';
import { wrongUsage } from '../failure';
import type { Invocation } from '../invocation';
import { repeated } from '../option-values';
import { isWithin, UserPaths } from '../user-paths';
import { nextSteps, printSteps } from '../views/next-steps';
import { printHeld, hunkTally } from '../views/staged-files';

interface DecideOptions {
  readonly hunk?: string[];
  readonly all?: boolean;
  readonly reason?: string;
}

/** Adds `accept` and `reject`. */
export function addDecideCommands(program: Command, cli: Invocation): void {
  withSelection(program.command('accept'))
    .description('accept pending hunks, for the next flush to write')
    .action(async (typed: string[], options: DecideOptions) => {
      const selection = await selectionOf(cli, typed, options);
      const { workspace, session } = await cli.session();
      await decide(cli, session, 'Accepted', () => workspace.review.accept(session, selection));
    });

  withSelection(program.command('reject'))
    .description('drop pending hunks, or an accepted one by its id')
    .option('--reason <text>', 'why; the model reads it on its next turn')
    .action(async (typed: string[], options: DecideOptions) => {
      const selection = await selectionOf(cli, typed, options);
      const { workspace, session } = await cli.session();
      await decide(cli, session, 'Rejected', () => workspace.review.reject(session, selection, options.reason));
    });
}

function withSelection(command: Command): Command {
  return command
    .argument('[paths...]', 'the pending hunks of these files or folders')
    .option('--hunk <id>', 'one hunk, as "status" lists it; repeatable', repeated)
    .addOption(new Option('--all', 'every pending hunk').conflicts('hunk'));
}

/** Paths narrow the other two ways to select, so that giving more never decides more. */
async function selectionOf(
  cli: Invocation,
  typed: string[],
  { hunk: hunks, all }: DecideOptions,
): Promise<HunkSelection> {
  if (typed.length === 0 && !hunks && !all) throw wrongUsage('Say which changes: a PATH, --hunk ID or --all.');
  const { workspace, session } = await cli.session();
  const paths = await (await UserPaths.of(workspace)).parseAll(typed);
  if (!hunks) return paths ? { paths } : { all: true };

  const files = paths ? (await workspace.review.get(session)).files : [];
  const stray = files.find((file) => !isWithin(file.path, paths) && file.hunks.some(({ id }) => hunks.includes(id)));
  if (stray) throw wrongUsage(`That hunk is in ${stray.path}, not in ${typed.join(', ')}. Nothing was decided.`);
  return { hunks };
}

async function decide(cli: Invocation, session: string, verb: string, work: () => Promise<number>): Promise<void> {
  const decided = await work().catch((error: unknown) => {
    if (!hasCode(error, 'not-found', 'stale')) throw error;
    throw new GreenroomError(
      error.code,
      `${error.message}\nFor the paths, and the ids that --hunk takes: ${cli.command('status')}`,
    );
  });
  const workspace = await cli.workspace();
  const review = await workspace.review.get(session);
  cli.out.line(`${verb} ${counted(decided, 'hunk')}. Now ${hunkTally(review)}.`);
  const paths = await UserPaths.of(workspace);
  printHeld(cli.out, review, paths);
  if (review.pending === 0) {
    printSteps(cli.out, nextSteps(cli, await workspace.sessions.get(session), review, paths));
  }
  cli.finish({ session, decided, pending: review.pending, accepted: review.accepted });
}
