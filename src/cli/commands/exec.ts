import path from 'node:path';
import type { Command } from 'commander';
import { counted, type TerminalChanges, type TerminalView } from '../../extension/modules/chat/backend';
import { wrongUsage } from '../failure';
import type { Invocation } from '../invocation';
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
      const { session, terminal } = await openTerminal(cli, argv);
      const exitCode = await runProgram(cli, terminal, argv);
      const collected = await workspace.terminals.close(terminal.id);
      await reportStaged(cli, session, collected);
      cli.finish({ session, exitCode, staged: collected.staged }, exitCode);
    });
}

async function openTerminal(cli: Invocation, argv: string[]): Promise<{ session: string; terminal: TerminalView }> {
  const workspace = await cli.workspace();
  const request = { argv, folder: await workspace.pathOf(process.cwd()) };
  const found = await cli.sessionIfAny();
  const title = `exec ${path.basename(argv[0] ?? '').slice(0, 60)}`;
  const session = found?.session ?? (await workspace.sessions.create(title));
  try {
    return { session, terminal: await workspace.terminals.open(session, request) };
  } catch (error) {
    if (!found) await workspace.sessions.delete(session);
    throw error;
  }
}

/** Standard output is the command's alone. */
async function reportStaged(cli: Invocation, session: string, { staged, notes }: TerminalChanges): Promise<void> {
  const paths = await UserPaths.of(await cli.workspace());
  const list = (files: readonly string[]): string => {
    const more = files.length > mostListed ? [`and ${files.length - mostListed} more`] : [];
    return [...files.slice(0, mostListed).map((file) => paths.show(file)), ...more].join(', ');
  };
  cli.warn(notes);
  if (staged.length === 0) return;
  cli.err.line(`Staged ${counted(staged.length, 'change')} in session ${session}: ${list(staged)}`);
  cli.err.line(['dim', `Your files are as they were. To review: ${cli.command('diff')}`]);
}
