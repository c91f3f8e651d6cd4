import path from 'node:path';
import type { Command } from 'commander';
import {
  doctor,
  lostWorkspaces,
  moveStore,
  OWN_AGENT,
  relinkWorkspace,
  storeInUse,
  useStore,
  type ConsentRequest,
  type DoctorReport,
  type StoreRequest,
  type StoreView,
} from '../../extension/modules/chat/backend';
import { GreenroomError } from '../../shared/errors';
import { visibleCommand } from '../../shared/visible';
import { counted } from '../../shared/wording';
import { exitCodes, wrongUsage, type Invocation } from '../invocation';
import { pick } from '../json';
import { canAsk, confirm } from '../questions';

const storeHelp = 'sqlite, json, json:FOLDER, memory, postgres://USER@HOST/DATABASE, mcp or mcp:FILE';
const consentHelp = "without a terminal: the hash that this command printed with a project's MCP servers";

interface ConsentOptions {
  readonly consent?: string;
}

/** Adds `doctor`, `backup`, `store` and `relink`. */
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
      cli.out.paragraph(agentsInWords(report.agents));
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

  const store = program
    .command('store')
    .description("show or change where this workspace's history is kept")
    .action(async () => reportStore(cli, await storeInUse(cli.query)));

  store
    .command('use')
    .description('use another store from now on, and leave the present history where it is')
    .argument('<store>', storeHelp)
    .option('--consent <hash>', consentHelp)
    .action(async (text: string, options: ConsentOptions) =>
      reportStore(cli, await useStore(storeRequest(cli, text, options))),
    );

  store
    .command('move')
    .description('copy the history to another store, verify it, and use that from now on')
    .argument('<store>', storeHelp)
    .option('--consent <hash>', consentHelp)
    .action(async (text: string, options: ConsentOptions) => {
      const outcome = await moveStore(storeRequest(cli, text, options));
      const { sessions, records, others } = outcome;
      cli.out.line(
        `Copied and verified ${counted(records, 'record')} of ${counted(sessions, 'session')}. The original is unchanged.`,
      );
      if (others > 0) cli.out.line(`That store had ${counted(others, 'other session')} already.`);
      reportStore(cli, outcome);
    });

  program
    .command('relink')
    .description('give this workspace the history of a moved one, or of a backup')
    .argument('[old]', 'the old folder or workspace file, or a backup; leave it out to list candidates')
    .action((old: string | undefined) => (old === undefined ? listCandidates(cli) : relink(cli, old)));
}

function storeRequest(cli: Invocation, store: string, options: ConsentOptions): StoreRequest {
  return { query: cli.query, store, folder: process.cwd(), consent: (request) => consentTo(cli, request, options) };
}

async function consentTo(
  cli: Invocation,
  { file, commands, hash }: ConsentRequest,
  { consent }: ConsentOptions,
): Promise<boolean> {
  if (consent === hash) return true;
  cli.warn([`${file} came with the project. It would give your history to these, and start them on this machine:`]);
  for (const command of commands) cli.err.line('  ', ['bold', visibleCommand(command)]);
  if (canAsk(cli)) return confirm(cli, 'Allow that?');
  throw new GreenroomError('refused', `Nothing was started. To consent, give the same command with --consent ${hash}`);
}

function reportStore(cli: Invocation, view: StoreView): void {
  cli.out.line(`Store: ${view.store}`);
  if (view.overridden) cli.warn(["GREENROOM_STORE is set, and comes before the workspace's own choice."]);
  cli.finish(pick(view, 'store', 'overridden'));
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

function agentsInWords(agents: DoctorReport['agents']): string {
  const names = agents.filter(({ name, installed }) => installed && name !== OWN_AGENT).map(({ name }) => name);
  return names.length > 0
    ? `Agents that can be hosted here: ${names.join(', ')}. Use one with --agent NAME.`
    : 'Greenroom can host Claude Code, Codex, Gemini CLI or opencode. "greenroom agents" says what to install.';
}
