import path from 'node:path';
import type { Command } from 'commander';
import { lostWorkspaces, relinkWorkspace } from '../../extension/modules/chat/backend';
import { wrongUsage } from '../failure';
import type { Invocation } from '../invocation';
import { pick } from '../json/pick';

/** Adds `relink`. */
export function addRelinkCommand(program: Command, cli: Invocation): void {
  program
    .command('relink')
    .description('give this workspace the history of a moved one, or of a backup')
    .argument('[old]', 'the old folder or workspace file, or a backup; leave it out to list candidates')
    .action((old: string | undefined) => (old === undefined ? listCandidates(cli) : relink(cli, old)));
}

async function listCandidates(cli: Invocation): Promise<void> {
  const lost = await lostWorkspaces(cli.query);
  if (lost.length === 0) cli.err.line('No history has lost its workspace.');
  for (const { was, store } of lost) {
    cli.out.line(['bold', was]);
    cli.out.line(`  ${cli.command('relink', store)}`);
  }
  cli.finish(lost.map((workspace) => pick(workspace, 'was', 'store')));
}

async function relink(cli: Invocation, old: string): Promise<void> {
  if (old === '') throw wrongUsage('The old path is empty. Leave it out to list the candidates.');
  const { store, notices } = await relinkWorkspace(cli.query, path.resolve(old));
  cli.warn(notices);
  cli.out.line(`This workspace now has the history of ${old}. If it is open in the editor, reload that window.`);
  cli.finish({ store });
}
