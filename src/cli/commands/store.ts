import path from 'node:path';
import type { Command } from 'commander';
import { doctor } from '../../extension/modules/chat/backend';
import { exitCodes } from '../failure';
import type { Invocation } from '../invocation';
import { pick } from '../json/pick';

/** Adds `doctor` and `backup`. */
export function addStoreCommands(program: Command, cli: Invocation): void {
  program
    .command('doctor')
    .description('check the store and the sandbox; salvage what is readable of a damaged store')
    .action(async () => {
      const report = await doctor(cli.query);
      cli.out.line(`Store: ${report.store}`);
      for (const warning of report.warnings) cli.out.paragraph(warning, 'yellow');
      for (const problem of report.problems) cli.out.paragraph(problem, 'red');
      if (report.keptAside !== undefined) cli.out.line(`The damaged original is kept as ${report.keptAside}`);
      cli.out.paragraph(report.sandbox.advice ?? 'The sandbox works.', report.sandbox.works ? undefined : 'yellow');
      if (report.ok) cli.out.line(['green', 'No problems found.']);
      cli.finish(
        pick(report, 'ok', 'store', 'problems', 'warnings', 'sandbox', 'keptAside'),
        report.ok ? exitCodes.done : exitCodes.failed,
      );
    });

  program
    .command('backup')
    .description("write a consistent copy of this workspace's history")
    .argument('<file>', 'a file that does not exist yet')
    .action(async (typed: string) => {
      const file = path.resolve(typed);
      await (await cli.workspace()).backup(file);
      cli.out.line(`Backed up. To go back to this copy: ${cli.command('relink', file)}`);
      cli.finish({ file });
    });
}
