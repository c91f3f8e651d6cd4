import { Help, type Command, type CommanderError } from 'commander';
import { wrongUsage } from './failure';

/** Makes `command` and those under it throw instead of exiting, each with its own usage for a line that it can't parse. */
export function throwOnWrongUsage(command: Command): void {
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
