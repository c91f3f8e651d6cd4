import { Option, type Command } from 'commander';
import {
  commandLineOf,
  type Flushed,
  type FlushOutcome,
  type WorkspaceEvent,
} from '../../extension/modules/chat/backend';
import { counted, pathsInWords } from '../../shared/wording';
import { commitFlushed, mayFlushHere } from '../commit';
import { interruptibly } from '../interrupt';
import { exitCodes, wrongUsage, type Invocation } from '../invocation';
import { bisectionJson, flushJson, verificationJson } from '../json';
import { settingsFor } from '../questions';
import { nameSweptIn } from '../views/diff';
import { mendingSteps, printBisection } from '../views/bisect';
import { bisectSteps, nextSteps, printSteps, sendSteps } from '../views/next-steps';
import { printVerification } from '../views/review';

/** Adds `verify`, and `flush` and `undo`, the only commands that write the user's code. */
export function addFlushCommands(program: Command, cli: Invocation): void {
  program
    .command('verify')
    .description('run a check on exactly what a flush would leave')
    .usage('[options] [-- command...]')
    .argument('[command...]', "a quoted command line, or a program and its arguments (default: the project's)")
    .option('--bisect', 'if it fails, find the accepted hunks that break it, or the pending ones that it lacks')
    .option('--all', 'with --bisect: take the pending hunks for accepted, as "flush --all" does')
    .action(async (words: string[], options: { bisect?: boolean; all?: boolean }) => {
      if (options.all && !options.bisect) throw wrongUsage('--all goes with --bisect. Add that, or leave --all out.');
      const { workspace, session } = await cli.session();
      const command = (words.length > 1 ? commandLineOf(words) : words[0]) ?? (await projectCheck(cli));
      if (command === undefined)
        throw wrongUsage('Give a command to verify with, or set settings.verify in the config.');
      if (options.bisect) return bisect(cli, session, command, options.all);
      const verification = await verifying(cli, session, () => workspace.flushes.verify(session, command));
      printVerification(cli.out, verification);
      printSteps(cli.out, bisectSteps(cli, verification));
      cli.finish(
        { session, ...verificationJson(verification) },
        verification.state === 'passed' ? exitCodes.done : exitCodes.failed,
      );
    });

  program
    .command('flush')
    .description('write the accepted changes to your files, all or nothing')
    .option('--all', 'accept what is pending first')
    .option('--verify <command>', "write only if this passes on the result (default: the project's)")
    .option('--no-verify', 'run no check')
    .option('--commit', 'then commit just what the session has flushed')
    .option('-m, --message <text>', "the commit's message (default: a draft, which a terminal lets you edit)")
    .action(async (options: { all?: boolean; verify?: string | false; commit?: boolean; message?: string }) => {
      const { commit, message } = options;
      if (message !== undefined && !commit) throw wrongUsage('--message is for a commit. Add --commit.');
      const { workspace, session } = await cli.session();
      if (message !== undefined) await workspace.commits.check(message);
      if (!(await mayFlushHere(cli, session))) {
        cli.out.line('Nothing was written.');
        cli.finish(flushJson({ written: [], conflicts: [], explanations: [] }), exitCodes.needsPerson);
        return;
      }
      const verify = options.verify === false ? undefined : (options.verify ?? (await projectCheck(cli)));
      if (options.all) await nameSweptIn(cli, session);
      const outcome = await verifying(cli, session, () =>
        workspace.flushes.flush(session, { all: options.all, verify }),
      );
      if (!outcome.unverified) {
        const commits = commit && outcome.conflicts.length === 0;
        const then = commits ? () => commitFlushed(cli, session, message, flushJson(outcome)) : undefined;
        await report(cli, session, 'Wrote', outcome, then);
        if (outcome.advice !== undefined) cli.warn([outcome.advice]);
        return;
      }
      printVerification(cli.err, outcome.unverified);
      const same = [options.all && '--all', commit && '--commit', message && `--message=${message}`];
      const anyway = cli.command('flush', ...same.filter((word) => typeof word === 'string'), '--no-verify');
      cli.err.line(`Nothing was written. To write it anyway: ${anyway}`);
      printSteps(cli.err, bisectSteps(cli, (await workspace.review.get(session)).verification));
      cli.finish({ ...flushJson(outcome), verification: verificationJson(outcome.unverified) }, exitCodes.failed);
    });

  program
    .command('undo')
    .description('take back the last flush; its changes become pending again')
    .addOption(
      new Option('--review', 'instead, take back the last accept, reject, resolve or restage').conflicts('command'),
    )
    .option('--command', 'instead, put back your files that changed while a command ran')
    .action(async ({ command, review }: { command?: boolean; review?: boolean }) => {
      const { workspace, session } = await cli.session();
      if (review) {
        const undone = await workspace.review.undo(session);
        const { pending, accepted } = await workspace.review.get(session);
        cli.out.line(`Undid ${undone}, in session ${session}.`);
        cli.finish({ session, undone, pending, accepted });
        return;
      }
      const { flushes } = workspace;
      const outcome: Flushed = await (command ? flushes.undoCommand(session) : flushes.undo(session));
      await report(cli, session, 'Took back', outcome);
      if (outcome.advice !== undefined) cli.warn([outcome.advice]);
    });
}

/** The command of the project's `verify` setting, if it has one. */
export async function projectCheck(cli: Invocation): Promise<string | undefined> {
  return (await settingsFor(cli, {}, ['verify'])).values.verify;
}

async function bisect(cli: Invocation, session: string, command: string, isAllGiven?: boolean): Promise<void> {
  const { flushes, review } = await cli.workspace();
  const { accepted, verification } = await review.get(session);
  // After a failed `flush --all` nothing is accepted, and that failure is the only one that can be meant.
  const all = isAllGiven ?? (accepted === 0 && verification?.all);
  const found = await verifying(cli, session, () => flushes.bisect(session, command, { all }));
  const paths = await cli.paths();
  printVerification(cli.out, found.verification);
  printBisection(cli.out, found, paths);
  printSteps(cli.out, mendingSteps(cli, session, found, paths));
  cli.finish({ session, ...bisectionJson(found) }, found.outcome === 'passes' ? exitCodes.done : exitCodes.failed);
}

/** Shows the output of the check that `work` may run. Ctrl+C stops the check. */
export async function verifying<Result>(
  cli: Invocation,
  session: string,
  work: () => Promise<Result>,
): Promise<Result> {
  const { flushes } = await cli.workspace();
  const onEvent = (event: WorkspaceEvent): void => {
    if (event.type === 'verifying') cli.progress.text(event.text);
    if (event.type === 'progress') cli.progress.line(['dim', event.message]);
  };
  const ifCutOff = 'Interrupted. If a flush had begun, the next command finishes it or rolls it back.';
  const result = await interruptibly(cli, { onEvent, stop: () => flushes.stopVerifying(session), ifCutOff }, work);
  cli.progress.endLine();
  return result;
}

/** `commit` follows the list of what was written, and has the last word on the result. */
async function report(
  cli: Invocation,
  session: string,
  verb: 'Wrote' | 'Took back',
  outcome: FlushOutcome,
  commit?: () => Promise<void>,
): Promise<void> {
  cli.finish(flushJson(outcome), outcome.conflicts.length > 0 ? exitCodes.needsPerson : exitCodes.done);
  cli.warn(outcome.explanations);
  if (cli.json) return commit?.();

  const workspace = await cli.workspace();
  const paths = await cli.paths();
  const review = await workspace.review.get(session);
  const { written, conflicts } = outcome;
  // The usual next steps know only of the review's conflicts. For any other obstacle they would name what has just failed.
  const isResolvable = verb === 'Wrote' && review.files.some(({ conflict }) => conflict !== undefined);
  if (conflicts.length > 0 && !isResolvable) {
    const blocked = pathsInWords(conflicts.map((file) => paths.show(file)));
    cli.out.line(`Nothing was written. First deal with ${blocked} as described above, then run this command again.`);
    return;
  }
  if (written.length > 0) cli.out.line(`${verb} ${counted(written.length, 'file')}:`);
  else if (conflicts.length > 0 || verb === 'Took back') cli.out.line('Nothing was written.');
  else if (!commit || review.pending > 0)
    cli.out.line(`Nothing was written: ${review.pending > 0 ? 'no hunk is accepted yet' : 'nothing is staged'}.`);
  for (const file of written) cli.out.line(`  ${paths.show(file)}`);
  await commit?.();
  const steps = nextSteps(cli, await workspace.sessions.get(session), review, paths);
  printSteps(cli.out, [...sendSteps(cli, await workspace.comments.unsent(session)), ...steps]);
}
