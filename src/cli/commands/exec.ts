import path from 'node:path';
import type { Command } from 'commander';
import type { Collected } from '../../extension/modules/chat/backend';
import { wrongUsage } from '../failure';
import type { Invocation } from '../invocation';
import { counted } from '../output/wording';
import { runProgram } from '../run-program';
import { UserPaths } from '../user-paths';

const mostListed = 20;

/** Adds `exec`. */
export function addExecCommand(program: Command, cli: Invocation): void {
  program
    .command('exec')
    .description('run your own command on the staged files; what it changes is staged')
    .usage('[options] -- <command...>')
    .argument('<command...>', 'a program and its arguments; no shell reads them')
    .action(async (argv: string[]) => {
      if (argv[0] === '') throw wrongUsage('The command is empty. Name a program after --.');
      const workspace = await cli.workspace();
      const session = (await cli.sessionIfAny())?.session ?? (await workspace.sessions.create(titleFor(argv)));
      const folder = await workspace.pathOf(process.cwd());
      const terminal = await workspace.terminals.open(session, { argv, folder });
      const exitCode = await runProgram(cli, terminal, argv);
      const collected = await workspace.terminals.close(terminal.id);
      await report(cli, session, collected);
      cli.finish({ session, exitCode, ...collected }, exitCode);
    });
}

function titleFor([program = '']: readonly string[]): string {
  return `exec ${path.basename(program).slice(0, 60)}`;
}

/** Standard output is the command's alone. */
async function report(cli: Invocation, session: string, { staged, notes, outdated }: Collected): Promise<void> {
  const paths = await UserPaths.of(await cli.workspace());
  const list = (files: readonly string[]): string => {
    const more = files.length > mostListed ? [`and ${files.length - mostListed} more`] : [];
    return [...files.slice(0, mostListed).map((file) => paths.show(file)), ...more].join(', ');
  };
  cli.warn(notes);
  if (outdated.length > 0) cli.warn([`The command did not see what was staged meanwhile in ${list(outdated)}.`]);
  if (staged.length === 0) return;
  cli.err.line(`Staged ${counted(staged.length, 'change')} in session ${session}: ${list(staged)}`);
  cli.err.line(['dim', `Your files are as they were. To review: ${cli.command('diff')}`]);
}
