import fs from 'node:fs/promises';
import { Option, type Command } from 'commander';
import type { HunkSelection, Resolution } from '../../extension/modules/chat/backend';
import { GreenroomError, hasCode, messageOf } from '../../shared/errors';
import { counted } from '../../shared/wording';
import { wrongUsage, type Invocation } from '../invocation';
import { filesJson, gateJson, headingJson, monitorJson, planJson, spendingJson, verificationJson } from '../json';
import { repeated } from '../option-values';
import { isFileWithin } from '../user-paths';
import { nameSweptIn, printDiff } from '../views/diff';
import { printMonitor } from '../views/monitor';
import { nextSteps, printSteps, replySteps } from '../views/next-steps';
import { printPlan } from '../views/plan';
import { hunkTally, printHeld, printHunks, printStagedFiles, printVerification } from '../views/review';
import { printRound } from '../views/round';
import { printSessionHeading } from '../views/session';
import { printStat } from '../views/stat';
import { printGate } from '../views/tasks';

interface DecideOptions {
  readonly hunk?: string[];
  readonly all?: boolean;
  readonly reason?: string;
}

interface ResolveOptions {
  readonly mine?: boolean;
  readonly agent?: boolean;
  readonly file?: string;
}

/** More ids than this would push the list of files off the screen. */
const FEW_HUNKS = 10;

/** Adds `status`, `diff`, `accept`, `reject` and `resolve`. */
export function addReviewCommands(program: Command, cli: Invocation): void {
  program
    .command('status')
    .description('list the tasks and the staged files, and what to do next')
    .option('--hunks', "also list every hunk's id (default: if there are only a few)")
    .action(async ({ hunks }: { hunks?: boolean }) => {
      const found = await cli.sessionIfAny();
      if (!found) {
        cli.out.line(`No sessions yet. Start one with: ${cli.command('run', 'PROMPT')}`);
        cli.finish({ session: null, files: [], pending: 0, accepted: 0, gates: [] });
        return;
      }
      const { workspace, session } = found;
      const view = await workspace.sessions.get(session);
      printSessionHeading(cli.out, view);
      printPlan(cli.out, view);
      const review = await workspace.review.get(session);
      const paths = await cli.paths();
      const monitor = view.tasks && !view.agent ? await workspace.tasks.monitor(session) : undefined;
      if (monitor) printMonitor(cli.out, monitor, paths);
      printStagedFiles(cli.out, review, paths);
      if (hunks || review.pending + review.accepted <= FEW_HUNKS) printHunks(cli.out, review, paths);
      else cli.out.line(['dim', `For the ids of the hunks: ${cli.command('status', '--hunks')}`]);
      if (review.verification) printVerification(cli.out, review.verification);
      const gates = monitor?.gates ?? (view.gate ? [view.gate] : []);
      for (const gate of gates) printGate(cli.out, gate);
      printSteps(cli.out, [...nextSteps(cli, view, review, paths), ...replySteps(cli, view)]);
      cli.finish({
        ...headingJson(view),
        ...spendingJson(view),
        ...planJson(view),
        files: filesJson(review.files),
        pending: review.pending,
        accepted: review.accepted,
        verification: review.verification && verificationJson(review.verification),
        gates: gates.map(gateJson),
        monitor: monitor && monitorJson(monitor),
      });
    });

  program
    .command('diff')
    .description('print the staged changes as a patch that "git apply" takes')
    .argument('[paths...]', 'only these files or folders')
    .option('--stat', 'only how many lines change in each file')
    .option('--since-review', 'only what is new since you last sent comments or flushed')
    .action(async (typed: string[], { stat, sinceReview }: { stat?: boolean; sinceReview?: boolean }) => {
      const found = await cli.sessionIfAny();
      if (!found) {
        cli.err.line('Nothing is staged.');
        cli.finish([]);
        return;
      }
      const { workspace, session } = found;
      const paths = await (await cli.paths()).parseAll(typed);
      if (sinceReview) return printRound(cli, session, paths, { stat });
      const nothing = `No file is staged${paths ? ` at ${typed.join(', ')}` : ''} in session ${session}.`;
      if (cli.json || stat) {
        const files = (await workspace.review.get(session)).files.filter((file) => isFileWithin(file, paths));
        if (files.length > 0) printStat(cli.out, files, await cli.paths());
        else if (!cli.json) cli.err.line(nothing);
        cli.finish(filesJson(files));
        return;
      }
      if (!(await printDiff(cli, session, paths))) cli.err.line(nothing);
    });

  withSelection(program.command('accept'))
    .description('accept pending hunks, for the next flush to write')
    .action(async (typed: string[], options: DecideOptions) => {
      const selection = await selectionOf(cli, typed, options);
      const { workspace, session } = await cli.session();
      if (!('hunks' in selection)) await nameSweptIn(cli, session, 'paths' in selection ? selection.paths : undefined);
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

  program
    .command('resolve')
    .description('end a conflict; with no option, print both sides with conflict markers')
    .argument('<path>', 'the file in conflict')
    .addOption(new Option('--mine', 'keep your lines where the two collide').conflicts(['agent', 'file']))
    .addOption(new Option('--agent', "keep the agent's lines where the two collide").conflicts('file'))
    .option('--file <file>', 'use this UTF-8 text, merged by hand')
    .action(async (typed: string, options: ResolveOptions) => {
      const resolution = await resolutionOf(options);
      const { workspace, session } = await cli.session();
      const paths = await cli.paths();
      const path = await paths.parse(typed);
      if (!resolution) {
        await printConflict(cli, session, path);
        return;
      }
      await workspace.review.resolve(session, path, resolution);
      const review = await workspace.review.get(session);
      cli.out.line(`Resolved ${paths.show(path)}. Your file is unchanged until you flush.`);
      printSteps(cli.out, nextSteps(cli, await workspace.sessions.get(session), review, paths));
      cli.finish({ session, path });
    });
}

function withSelection(command: Command): Command {
  return command
    .argument('[paths...]', 'the pending hunks of these files or folders')
    .option('--hunk <id>', 'one hunk, as "status --hunks" lists it; repeatable', repeated)
    .addOption(new Option('--all', 'every pending hunk').conflicts('hunk'));
}

/** Paths narrow `--all` and `--hunk`, so that adding an argument never widens a decision. */
async function selectionOf(
  cli: Invocation,
  typed: string[],
  { hunk: hunks, all }: DecideOptions,
): Promise<HunkSelection> {
  if (typed.length === 0 && !hunks && !all) throw wrongUsage('Say which changes: a PATH, --hunk ID or --all.');
  const { workspace, session } = await cli.session();
  const paths = await (await cli.paths()).parseAll(typed);
  if (!hunks) return paths ? { paths } : { all: true };

  const files = paths ? (await workspace.review.get(session)).files : [];
  const stray = files.find((file) => !isFileWithin(file, paths) && file.hunks.some(({ id }) => hunks.includes(id)));
  if (stray) throw wrongUsage(`That hunk is in ${stray.path}, not in ${typed.join(', ')}. Nothing was decided.`);
  return { hunks };
}

async function decide(cli: Invocation, session: string, verb: string, work: () => Promise<number>): Promise<void> {
  const decided = await work().catch((error: unknown) => {
    if (!hasCode(error, 'not-found', 'stale')) throw error;
    throw new GreenroomError(
      error.code,
      `${error.message}\nFor the paths, and the ids that --hunk takes: ${cli.command('status', '--hunks')}`,
    );
  });
  const workspace = await cli.workspace();
  const review = await workspace.review.get(session);
  cli.out.line(`${verb} ${counted(decided, 'hunk')}. Now ${hunkTally(review)}.`);
  if (verb === 'Rejected' && decided === 0 && review.accepted > 0)
    cli.warn([`An accepted hunk is rejected only by --hunk ID. For the ids: ${cli.command('status', '--hunks')}`]);
  const paths = await cli.paths();
  printHeld(cli.out, review, paths);
  if (review.pending === 0) {
    printSteps(cli.out, nextSteps(cli, await workspace.sessions.get(session), review, paths));
  }
  cli.finish({ session, decided, pending: review.pending, accepted: review.accepted });
}

async function resolutionOf({ mine, agent, file }: ResolveOptions): Promise<Resolution | undefined> {
  if (mine) return { keep: 'mine' };
  if (agent) return { keep: 'agent' };
  if (file === undefined) return undefined;
  try {
    return { text: new TextDecoder('utf-8', { fatal: true }).decode(await fs.readFile(file)) };
  } catch (error) {
    throw wrongUsage(`Can't read ${file} as UTF-8 text: ${messageOf(error)}. Nothing was resolved.`);
  }
}

async function printConflict(cli: Invocation, session: string, path: string): Promise<void> {
  const { review } = await cli.workspace();
  const conflict = (await review.get(session)).files.find((file) => file.path === path)?.conflict;
  if (conflict === undefined) {
    throw new GreenroomError('not-found', `${path} has no conflict. "greenroom status" lists those that do.`);
  }
  const text = (await review.read(session, path, 'conflict'))?.text ?? '';
  cli.out.document(text);
  cli.warn([conflict, 'End it with --mine or --agent, or edit a copy of this text and give that with --file.']);
  cli.finish({ session, path, conflict, text });
}
