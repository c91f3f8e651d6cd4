import path from 'node:path';
import type { Command } from 'commander';
import { counted, sizeInWords } from '../../extension/modules/chat/backend';
import { wrongUsage } from '../failure';
import { followJob } from '../follow-job';
import type { Invocation } from '../invocation';
import { pick } from '../json/pick';

/** Adds `export` and `import`. */
export function addArchiveCommands(program: Command, cli: Invocation): void {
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
}

function fileNamed(typed: string): string {
  if (typed === '') throw wrongUsage("The file's name is empty.");
  return path.resolve(typed);
}
