import type { Command } from 'commander';
import { wrongUsage, type Invocation } from '../invocation';
import { repeatedFile } from '../option-values';

/** Adds `mcp`. */
export function addMcpCommand(program: Command, cli: Invocation): void {
  program
    .command('mcp')
    .description('let another agent stage its edits here, as an MCP server on stdio')
    .option('--allow-secret-files', 'read likely secrets, such as .env and private keys')
    .option('--allow-secret-file <path>', 'read this one likely secret; repeatable', repeatedFile)
    .action(async (options: { allowSecretFiles?: boolean; allowSecretFile?: string[] }) => {
      const allowSecretFiles = options.allowSecretFiles ?? options.allowSecretFile;
      if (cli.json) throw wrongUsage('"greenroom mcp" keeps standard output for its client. Leave out --json.');
      const session = await cli.namedSession();
      const { serve } = await import('../../mcp/server');
      const { stdin, stdout } = cli.environment;
      const warn = (message: string): void => cli.warn([message]);
      await serve(await cli.workspace(), { session, allowSecretFiles }, { stdin, stdout, warn });
    });
}
