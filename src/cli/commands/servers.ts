import path from 'node:path';
import type { Command } from 'commander';
import { visibleCommand } from '../../shared/visible';
import { exitCodes, type Invocation } from '../invocation';
import { pick } from '../json';
import { repeated } from '../option-values';
import { askAboutServers, canAsk, printServers } from '../questions';

/** Adds `servers`, for the MCP servers whose tools the agent gets. */
export function addServerCommands(program: Command, cli: Invocation): void {
  const servers = program.command('servers').description("list the agent's MCP servers, or consent to the project's");

  servers
    .command('list', { isDefault: true })
    .description('list them, without starting any')
    .option('--mcp-config <file>', 'list those of this config too; repeatable', repeated)
    .action(({ mcpConfig = [] }: { mcpConfig?: string[] }) => list(cli, mcpConfig));

  servers
    .command('consent')
    .description("let the project's servers start")
    .argument('[hash]', 'without a terminal: the hash that this command printed with them')
    .action((hash: string | undefined) => consentTo(cli, hash));

  servers
    .command('revoke')
    .description('take that consent back')
    .action(async () => {
      await (await cli.workspace()).mcpServers.revoke();
      cli.out.line("The project's MCP servers no longer start.");
      cli.finish({ consented: false });
    });
}

async function list(cli: Invocation, files: readonly string[]): Promise<void> {
  const { mcpServers } = await cli.workspace();
  const { servers, problems, consent } = await mcpServers.list(files.map((file) => path.resolve(file)));
  const rows = servers.map((server) => ({
    ...pick(server, 'name', 'file', 'command'),
    consented: !server.isProjects || consent?.consented === true,
  }));
  if (rows.length === 0) cli.err.line('There is no MCP server. Name one under "mcpServers" in .mcp.json.');
  for (const { name, file, command, consented } of rows) {
    cli.out.line(['bold', visibleCommand(name)], ['dim', `  ${file}`], ['yellow', consented ? '' : '  needs consent']);
    cli.out.line('  ', command);
  }
  cli.warn(problems);
  if (consent?.consented === false) cli.err.line(`To consent: ${cli.commandOn(undefined, 'servers', 'consent')}`);
  cli.finish(rows);
}

async function consentTo(cli: Invocation, hash: string | undefined): Promise<void> {
  const { mcpServers } = await cli.workspace();
  if (hash !== undefined) await mcpServers.consent(hash);
  const { consent } = await mcpServers.list();
  if (!consent) {
    cli.out.line('The project has no MCP server that needs consent.');
    cli.finish({ consented: false });
    return;
  }
  const isAsked = !consent.consented && canAsk(cli);
  if (!isAsked) printServers(cli, consent);
  const consented = isAsked ? await askAboutServers(cli, consent) : consent.consented;
  cli.out.line(
    consented
      ? 'They may start, with your consent, until one of their files changes.'
      : `They do not start. To consent: ${cli.commandOn(undefined, 'servers', 'consent', consent.hash)}`,
  );
  cli.finish({ consented, hash: consent.hash }, consented ? exitCodes.done : exitCodes.needsPerson);
}
