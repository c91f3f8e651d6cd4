import { Command, Help, type CommanderError } from 'commander';
import { version } from '../../package.json';
import { isInStagedTree } from '../extension/modules/chat/backend';
import { GreenroomError } from '../shared/errors';
import { addAgentsCommand } from './commands/agents';
import { addChatCommand } from './commands/chat';
import { addCheckpointCommands } from './commands/checkpoints';
import { addCommentCommands } from './commands/comments';
import { addExecCommand } from './commands/exec';
import { addFlushCommands } from './commands/flush';
import { addGateCommands } from './commands/gates';
import { addHistoryCommands } from './commands/history';
import { addMcpCommand } from './commands/mcp';
import { addModelCommand } from './commands/model';
import { addProjectCommands } from './commands/project';
import { addReviewCommands } from './commands/review';
import { addRunCommands } from './commands/run';
import { addServerCommands } from './commands/servers';
import { addSessionCommands } from './commands/sessions';
import { addStoreCommands } from './commands/store';
import { addTaskCommands } from './commands/tasks';
import { addUpkeepCommands } from './commands/upkeep';
import { addWalkCommand } from './commands/walk';
import { Invocation, wrongUsage, type CliEnvironment, type GlobalOptions } from './invocation';

/** Adds some commands to the program. One that carries out others makes a program for them with `create`. */
type AddCommands = (program: Command, cli: Invocation, create: typeof createProgram) => void;

const groups: readonly { heading: string; commands: readonly AddCommands[] }[] = [
  {
    heading: 'Ask the agent:',
    commands: [addChatCommand, addRunCommands, addAgentsCommand, addModelCommand, addMcpCommand],
  },
  { heading: 'Several agents on one job:', commands: [addTaskCommands] },
  { heading: 'Approve commands and tasks:', commands: [addGateCommands] },
  {
    heading: 'Review and write its changes:',
    commands: [addWalkCommand, addReviewCommands, addCommentCommands, addExecCommand, addFlushCommands],
  },
  { heading: 'Sessions:', commands: [addSessionCommands] },
  { heading: 'Go back, or another way:', commands: [addCheckpointCommands] },
  { heading: 'Ask the history:', commands: [addHistoryCommands] },
  { heading: 'Set up the project:', commands: [addProjectCommands, addServerCommands] },
  { heading: 'Look after the history:', commands: [addUpkeepCommands, addStoreCommands] },
];

const footer = `
Exit codes: 0 done, 1 failed, 2 wrong usage, 3 needs a person.

New here? "greenroom demo" needs no model. The usual way is:
  greenroom run "Fix the totals" --agent claude  # or --provider anthropic --model NAME
  greenroom review                               # or: greenroom diff
  greenroom flush`;

/** Carries out a command line, and gives its exit code. */
export async function runCli(args: readonly string[], environment: CliEnvironment): Promise<number> {
  const cli = new Invocation(args.find((word) => word === '--json' || word === '--') === '--json', environment);
  try {
    try {
      await createProgram(cli).parseAsync(args, { from: 'user' });
    } finally {
      await cli.close();
    }
  } catch (error) {
    cli.fail(error);
  }
  return cli.end();
}

/** The `greenroom` command with all its subcommands. It throws instead of exiting. */
export function createProgram(cli: Invocation): Command {
  const program = new Command('greenroom')
    .description('A coding agent whose sessions survive any crash and whose edits wait for your review.')
    .option('-C <dir>', 'the workspace: a folder or a .code-workspace file (default: the one around this folder)')
    .option('--session <id>', 'a session id, or its start (default: the session last worked on)')
    .option('--json', 'print one JSON value; progress goes to standard error')
    .version(version, '--version')
    .addHelpText('after', footer)
    .hook('preAction', refuseInStagedTree)
    .configureHelp({ showGlobalOptions: true, subcommandTerm })
    .configureOutput({
      writeOut: (text) => cli.printHelp(text),
      writeErr: (text) => cli.err.text(text),
      outputError: () => undefined,
    });
  cli.options = program.opts<GlobalOptions>();

  for (const { heading, commands } of groups) {
    program.commandsGroup(heading);
    for (const add of commands) add(program, cli, createProgram);
  }
  program.commandsGroup('Help:').helpCommand(true);
  throwOnWrongUsage(program);
  return program;
}

/** A command and its arguments. Nearly all have options, so saying that would only crowd the list. */
function subcommandTerm(command: Command): string {
  return new Help().subcommandTerm(command).replace(' [options]', '');
}

/**
 * Even commands that only read are refused. Where the tree has a path of its own, it would be registered as a new
 * workspace. Where it is shown at the real path, the staged files would be taken for the user's.
 */
function refuseInStagedTree(): void {
  if (!isInStagedTree()) return;
  throw new GreenroomError(
    'refused',
    'Greenroom refuses to flush, approve or do anything else from inside a command on staged files. Use another terminal.',
  );
}

/** Makes `command` and those under it throw instead of exiting, each with its own usage for a line that it can't parse. */
function throwOnWrongUsage(command: Command): void {
  command.exitOverride((error) => {
    throw error.exitCode === 0 ? error : wrongUsage(explainWrongUsage(error, command));
  });
  command.commands.forEach(throwOnWrongUsage);
}

function explainWrongUsage({ code, message }: CommanderError, command: Command): string {
  // Commander has just printed the list.
  if (code === 'commander.help') return 'Name one of these commands.';
  const usage = new Help().commandUsage(command);
  const lines = [message.replace(/^error: /, '')];
  if (code === 'commander.excessArguments' && command.registeredArguments.length > 0) {
    lines.push('Put text that has spaces in quotes.');
  }
  return [...lines, `Usage: ${usage}`, 'Add --help for more.'].join('\n');
}
