import type { Command } from 'commander';
import { counted, sizeInWords, type CleanupPreview } from '../../extension/modules/chat/backend';
import { wrongUsage } from '../failure';
import { followJob } from '../follow-job';
import type { Invocation } from '../invocation';
import { pick } from '../json/pick';
import { bytes, days } from '../option-values';
import { localTime } from '../output/wording';

interface CleanupOptions {
  readonly olderThan?: number;
  readonly maxSize?: number;
  readonly yes?: boolean;
}

/** Adds `cleanup`. */
export function addCleanupCommand(program: Command, cli: Invocation): void {
  program
    .command('cleanup')
    .description('free space; it only previews without --yes')
    .option('--older-than <days>', 'pick the sessions last worked on longer ago', days)
    .option('--max-size <size>', 'pick the oldest until the store is this small, such as 500MB', bytes)
    .option('--yes', 'go ahead, for good')
    .action(async ({ olderThan, maxSize, yes = false }: CleanupOptions) => {
      if (cli.options.session !== undefined) throw wrongUsage('Cleanup covers all sessions. For one, use "delete".');
      const { upkeep } = await cli.workspace();
      const preview = await upkeep.previewCleanup({ olderThanDays: olderThan, maxBytes: maxSize });
      if (!yes) {
        printCleanup(cli, 'Would remove', preview);
        cli.out.line(
          `That would free about ${sizeInWords(preview.bytes)}. Nothing was removed: add --yes to go ahead.`,
        );
        cli.finish({ preview: true, ...cleanupJson(preview) });
        return;
      }
      const done = await followJob(cli, (job) => upkeep.cleanUp(job, preview));
      const outcome = { ...done, spared: [...preview.spared, ...done.spared] };
      printCleanup(cli, 'Removed', outcome);
      cli.out.line(`Freed ${sizeInWords(outcome.bytes)}. The store is now ${sizeInWords(outcome.storeBytes)}.`);
      cli.finish({ preview: false, ...cleanupJson(outcome) });
    });
}

function cleanupJson(cleanup: CleanupPreview): object {
  return {
    sessions: cleanup.sessions.map((session) => pick(session, 'id', 'title', 'updatedAt', 'bytes')),
    spared: cleanup.spared.map(({ id, title, why }) => ({ id, title, reason: why })),
    ...pick(cleanup, 'bytes', 'storeBytes'),
  };
}

function printCleanup(cli: Invocation, verb: string, { sessions, spared }: CleanupPreview): void {
  cli.out.line(['bold', `${verb} ${counted(sessions.length, 'session')}`]);
  cli.out.table(
    sessions.map(({ id, updatedAt, title, ...size }) => [
      ['cyan', id],
      ['dim', localTime(updatedAt)],
      sizeInWords(size.bytes),
      title,
    ]),
    '  ',
  );
  for (const { id, title, why } of spared) cli.out.line(`Keeping ${id} (${title}): ${why}.`);
}
