import path from 'node:path';
import type { Command } from 'commander';
import type { CleanupPreview, WorkspaceEvent } from '../../extension/modules/chat/backend';
import { counted, localTime, sizeInWords } from '../../shared/wording';
import { interruptibly } from '../interrupt';
import { wrongUsage, type Invocation } from '../invocation';
import { pick } from '../json';
import { bytes, days } from '../option-values';

interface CleanupOptions {
  readonly olderThan?: number;
  readonly maxSize?: number;
  readonly yes?: boolean;
}

/** Adds `export`, `import` and `cleanup`. */
export function addUpkeepCommands(program: Command, cli: Invocation): void {
  program
    .command('export')
    .description("write an archive of this workspace's history, or of one --session")
    .argument('<file>', 'a name that does not exist yet')
    .option('--readable', 'write a folder of Markdown and JSON instead, which cannot be imported')
    .action(async (typed: string, { readable }: { readable?: boolean }) => {
      const file = fileNamed(typed);
      const { upkeep } = await cli.workspace();
      const session = await cli.namedSession();
      const outcome = await followJob(cli, (job) =>
        readable ? upkeep.exportReadable(job, file, session) : upkeep.exportArchive(job, file, session),
      );
      cli.out.line(`Exported ${counted(outcome.sessions, 'session')} to ${typed} (${sizeInWords(outcome.bytes)}).`);
      cli.finish({ file, ...pick(outcome, 'sessions', 'bytes') });
    });

  program
    .command('import')
    .description("add an archive's sessions to this workspace, all or nothing")
    .argument('<file>', 'an archive that "export" wrote')
    .action(async (typed: string) => {
      const file = fileNamed(typed);
      if (cli.options.session !== undefined) {
        throw wrongUsage('An archive is imported whole. To carry over one session, export it with --session.');
      }
      const { upkeep } = await cli.workspace();
      const outcome = await followJob(cli, (job) => upkeep.importArchive(job, file));
      if (outcome.sessions.length === 0) cli.out.line('The archive holds no sessions.');
      cli.out.table(outcome.sessions.map(({ id, change, title }) => [['cyan', id], change, title]));
      cli.warn(outcome.notices);
      cli.finish({
        sessions: outcome.sessions.map((session) => pick(session, 'id', 'title', 'change', 'divergedFrom')),
      });
    });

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

/** Does a job with its progress on a terminal. Ctrl+C cancels it. The CLI has one job at a time, so any name will do. */
async function followJob<Result>(cli: Invocation, start: (job: string) => Promise<Result>): Promise<Result> {
  const { upkeep } = await cli.workspace();
  const onEvent = (event: WorkspaceEvent): void => {
    if (event.type === 'progress') cli.err.status(`${Math.floor(event.fraction * 100)}% ${event.message}`);
  };
  const ifCutOff = 'Interrupted. Run the command again to finish.';
  const stop = (): Promise<void> => upkeep.cancel('cli');
  return interruptibly(cli, { onEvent, stop, ifCutOff }, () => start('cli')).finally(() => cli.err.endLine());
}

function fileNamed(typed: string): string {
  if (typed === '') throw wrongUsage("The file's name is empty.");
  return path.resolve(typed);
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
