import type { Command } from 'commander';
import { wrongUsage, type Invocation } from '../invocation';
import { withSecretOptions, type SecretOptions } from '../option-values';

/** Adds `mcp`. */
export function addMcpCommand(program: Command, cli: Invocation): void {
  withSecretOptions(program.command('mcp'))
    .description('let another agent stage its edits here, as an MCP server on stdio')
    .action(async (options: SecretOptions) => {
      const allowSecretFiles = options.allowSecretFiles ?? options.allowSecretFile;
      if (cli.json) throw wrongUsage('"greenroom mcp" keeps standard output for its client. Leave out --json.');
      const session = await cli.namedSession();
      const { serve } = await import('../../mcp/server');
      const { stdin, stdout } = cli.environment;
      const warn = (message: string): void => cli.warn([message]);
      await serve(await cli.workspace(), { session, allowSecretFiles }, { stdin, stdout, warn });
    });
}
