import type { Command } from 'commander';
import { counted, type RestorePreview, type ReversalOutcome } from '../../extension/modules/chat/backend';
import { exitCodes, wrongUsage } from '../failure';
import type { Invocation } from '../invocation';
import { pick } from '../json/pick';
import { localTime } from '../output/wording';
import { UserPaths } from '../user-paths';

interface RestoreOptions {
  readonly preview?: boolean;
  readonly revertFlushes?: boolean;
}

/** Adds `restore`. */
export function addRestoreCommand(program: Command, cli: Invocation): void {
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
      if (flushes.length === 0) return;
      if (options.revertFlushes && !options.preview) reportReversal(cli, preview, await history.stageReversal(id));
      else await warnOfFlushes(cli, id, preview);
    });
}

function restoreJson({ session, flushes }: RestorePreview): object {
  return { session, flushes: flushes.map((flush) => pick(flush, 'at', 'paths')) };
}

async function printPreview(cli: Invocation, { label, files, messages }: RestorePreview): Promise<void> {
  const paths = await UserPaths.of(await cli.workspace());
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
  const paths = await UserPaths.of(await cli.workspace());
  cli.warn(['What was flushed since that checkpoint stays in your files:']);
  for (const flush of flushes) {
    cli.err.line('  ', ['dim', localTime(flush.at)], `  ${flush.paths.map((path) => paths.show(path)).join(', ')}`);
  }
  cli.err.line(`To stage its reversal for review: ${cli.command('restore', id, '--revert-flushes')}`);
}

function reportReversal(cli: Invocation, preview: RestorePreview, reversal: ReversalOutcome): void {
  cli.warn(reversal.explanations);
  cli.out.line(
    `Staged the reversal of ${counted(reversal.staged.length, 'flushed file')}. To review: ${cli.command('diff')}`,
  );
  cli.finish(
    { ...restoreJson(preview), ...pick(reversal, 'staged', 'conflicts') },
    reversal.conflicts.length > 0 ? exitCodes.needsPerson : exitCodes.done,
  );
}
