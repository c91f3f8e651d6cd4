import { Command } from 'commander';
import { version } from '../../package.json';
import { GreenroomError, isInStagedTree } from '../extension/modules/chat/backend';
import { addCheckpointCommands } from './commands/checkpoints';
import { addDecideCommands } from './commands/decide';
import { addDeleteCommand } from './commands/delete';
import { addDemoCommand } from './commands/demo';
import { addDiffCommand } from './commands/diff';
import { addExecCommand } from './commands/exec';
import { addFlushCommands } from './commands/flush';
import { addGateCommands } from './commands/gates';
import { addRelinkCommand } from './commands/relink';
import { addResolveCommand } from './commands/resolve';
import { addRunCommands } from './commands/run';
import { addSessionCommands } from './commands/sessions';
import { addStatusCommand } from './commands/status';
import { addStoreCommands } from './commands/store';
import { Invocation, type GlobalOptions } from './invocation';
import type { Surroundings } from './surroundings';

const groups = [
  { heading: 'Ask the agent:', commands: [addRunCommands, addDemoCommand] },
  { heading: 'Commands on the staged files:', commands: [addExecCommand, addGateCommands] },
  {
    heading: 'Review and write its changes:',
    commands: [addStatusCommand, addDiffCommand, addDecideCommands, addResolveCommand, addFlushCommands],
  },
  { heading: 'Sessions:', commands: [addSessionCommands, addCheckpointCommands, addDeleteCommand] },
  { heading: 'Look after the history:', commands: [addStoreCommands, addRelinkCommand] },
];

const footer = `
Exit codes: 0 done, 1 failed, 2 wrong usage, 3 needs a person (a conflict, a gate, a paused run).
New here? "greenroom demo" needs no model.`;

/** Carries out a command line, and gives its exit code. */
export async function runCli(args: readonly string[], surroundings: Surroundings): Promise<number> {
  const cli = new Invocation(args.find((word) => word === '--json' || word === '--') === '--json', surroundings);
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
function createProgram(cli: Invocation): Command {
  const program = new Command('greenroom')
    .description('A coding agent whose sessions survive any crash and whose edits wait for your review.')
    .option('-C <dir>', 'the workspace: a folder or a .code-workspace file (default: the one around this folder)')
    .option('--session <id>', 'a session id, or its start (default: the session last worked on)')
    .option('--json', 'print one JSON value; progress goes to standard error')
    .version(version, '--version')
    .addHelpText('after', footer)
    .hook('preAction', refuseInStagedTree)
    .exitOverride()
    .configureHelp({ showGlobalOptions: true })
    .configureOutput({
      writeOut: (text) => cli.inform(text),
      writeErr: (text) => cli.err.text(text),
      outputError: () => undefined,
    });
  cli.options = program.opts<GlobalOptions>();

  for (const { heading, commands } of groups) {
    program.commandsGroup(heading);
    for (const add of commands) add(program, cli);
  }
  return program.commandsGroup('Help:').helpCommand(true);
}

/**
 * Even looking is refused. A mirror's folder would be registered as a new workspace, and in an overlay the staged
 * files would pass for the user's.
 */
function refuseInStagedTree(): void {
  if (!isInStagedTree()) return;
  throw new GreenroomError(
    'refused',
    'Greenroom refuses to flush, approve or do anything else from inside a command on staged files. Use another terminal.',
  );
}
