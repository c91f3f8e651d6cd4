import type { Command } from 'commander';
import type { RestorePreview, ReversalOutcome } from '../../extension/modules/chat/backend';
import { unlessFails } from '../../shared/errors';
import { counted, localTime, pathsInWords } from '../../shared/wording';
import { exitCodes, wrongUsage, type Invocation } from '../invocation';
import { pick } from '../json';
import { printSteps } from '../views/next-steps';
import { printPatch } from '../views/review';

interface RestoreOptions {
  readonly preview?: boolean;
  readonly revertFlushes?: boolean;
}

const pointHelp = 'a session, a checkpoint, or a place from "show --places"';

/** Adds `checkpoint`, `checkpoints`, `restore`, `fork` and `compare`. */
export function addCheckpointCommands(program: Command, cli: Invocation): void {
  program
    .command('checkpoint')
    .description('mark the present state of a session')
    .argument('[label]')
    .action(async (label: string | undefined) => {
      const { workspace, session } = await cli.session();
      const id = await workspace.checkpoints.create(session, label);
      cli.out.line(`Made a checkpoint. To come back to it: ${cli.command('restore', id)}`);
      cli.finish({ id });
    });

  program
    .command('checkpoints')
    .description("list a session's checkpoints, oldest first")
    .action(async () => {
      const found = await cli.sessionIfAny();
      const checkpoints = found ? await found.workspace.checkpoints.list(found.session) : [];
      if (checkpoints.length === 0) cli.err.line('There are no checkpoints yet. Each turn and each flush makes one.');
      cli.out.table(
        checkpoints.map(({ id, createdAt, reason, label, files }) => [
          ['cyan', id],
          ['dim', localTime(createdAt)],
          reason,
          label,
          ['dim', pathsInWords(files)],
        ]),
      );
      cli.finish(checkpoints.map((checkpoint) => pick(checkpoint, 'id', 'label', 'reason', 'files', 'createdAt')));
    });

  program
    .command('restore')
    .description('go back to a checkpoint; your files are not written')
    .argument('<id>', 'a checkpoint, as "checkpoints" lists it')
    .option('--preview', 'only say what would change')
    .option('--revert-flushes', 'also stage the reversal of what was flushed since')
    .action(async (id: string, options: RestoreOptions) => {
      const { checkpoints, history } = await cli.workspace();
      const preview = await history.previewRestore(id);
      const { session, flushes } = preview;
      if (((await cli.namedSession()) ?? session) !== session) {
        throw wrongUsage(
          `Checkpoint ${id} belongs to session ${session}. Leave out --session to restore it there, or carry on from it with \`greenroom fork ${id}\`.`,
        );
      }

      if (options.preview) {
        await printPreview(cli, preview);
        cli.finish({
          ...restoreJson(preview),
          files: preview.files.map((file) => pick(file, 'path', 'effect')),
          messages: pick(preview.messages, 'dropped', 'restored'),
        });
      } else {
        await checkpoints.restore(id);
        cli.out.line(`Restored session ${session}. The state that it had is now its last checkpoint.`);
        cli.finish(restoreJson(preview));
      }
      if (flushes.length === 0) {
        if (options.revertFlushes) cli.out.line('There is nothing to reverse: nothing was flushed since then.');
      } else if (options.revertFlushes && !options.preview)
        reportReversal(cli, preview, await history.stageReversal(id));
      else await warnOfFlushes(cli, id, preview);
    });

  program
    .command('fork')
    .description('start a new session from a point in another')
    .argument('[id]', `${pointHelp} (default: the session as it is now)`)
    .option('--title <title>', "the new session's title")
    .action(async (id: string | undefined, { title }: { title?: string }) => {
      const from = id === undefined ? (await cli.session()).session : await pointNamed(cli, id);
      const session = await (await cli.workspace()).history.fork(from, title);
      cli.out.line(`Forked into session ${session}.`);
      printSteps(cli.out, [
        [cli.commandOn(session, 'run', 'PROMPT'), 'take it another way'],
        [cli.commandOn(undefined, 'compare', from, session), 'see how the two differ'],
      ]);
      cli.finish({ session });
    });

  program
    .command('compare')
    .description('print how the files differ between two points, as a patch')
    .argument('<from>', pointHelp)
    .argument('<to>', 'likewise')
    .action(async (first: string, second: string) => {
      const { history } = await cli.workspace();
      const [from, to] = [await pointNamed(cli, first), await pointNamed(cli, second)];
      if (cli.json) cli.finish((await history.compare(from, to)).map((file) => pick(file, 'path', 'change')));
      else printPatch(cli.out, await history.comparePatch(from, to));
    });
}

function restoreJson({ session, flushes }: RestorePreview): object {
  return { session, flushes: flushes.map((flush) => pick(flush, 'at', 'paths')) };
}

async function printPreview(cli: Invocation, { label, files, messages }: RestorePreview): Promise<void> {
  const paths = await cli.paths();
  cli.out.line(
    ['bold', `Restoring "${label}"`],
    ` would drop ${counted(messages.dropped, 'message')}`,
    ` and bring back ${messages.restored}.`,
  );
  cli.out.line(files.length === 0 ? 'The staged files would stay as they are.' : 'Staged files:');
  cli.out.table(
    files.map(({ effect, path }) => [effect, paths.show(path)]),
    '  ',
  );
}

async function warnOfFlushes(cli: Invocation, id: string, { flushes }: RestorePreview): Promise<void> {
  const paths = await cli.paths();
  cli.warn(['What was flushed since that checkpoint stays in your files:']);
  for (const flush of flushes) {
    cli.err.line('  ', ['dim', localTime(flush.at)], `  ${flush.paths.map((path) => paths.show(path)).join(', ')}`);
  }
  cli.err.line(`To stage its reversal for review: ${cli.command('restore', id, '--revert-flushes')}`);
}

function reportReversal(cli: Invocation, preview: RestorePreview, reversal: ReversalOutcome): void {
  const { staged, conflicts, explanations } = reversal;
  cli.warn(explanations);
  if (staged.length > 0) {
    cli.out.line(`Staged the reversal of ${counted(staged.length, 'flushed file')}. To review: ${cli.command('diff')}`);
  } else if (conflicts.length > 0) cli.out.line('No reversal was staged.');
  else {
    cli.out.line('There is nothing to reverse: the flushed files are as the session saw them at that checkpoint.');
    printSteps(cli.out, [[cli.command('undo'), 'take back the last flush itself']]);
  }
  cli.finish(
    { ...restoreJson(preview), staged, conflicts },
    conflicts.length > 0 ? exitCodes.needsPerson : exitCodes.done,
  );
}

/** A session may be named by the start of its id, as with `--session`. */
async function pointNamed(cli: Invocation, id: string): Promise<string> {
  const { sessions } = await cli.workspace();
  return (await unlessFails(sessions.find(id), 'not-found')) ?? id;
}
