import type { Command } from 'commander';
import {
  counted,
  GreenroomError,
  moveStore,
  storeInUse,
  useStore,
  type ConsentRequest,
  type StoreRequest,
  type StoreView,
} from '../../extension/modules/chat/backend';
import { canAsk, confirm } from '../ask';
import type { Invocation } from '../invocation';
import { pick } from '../json/pick';
import { visibleCommand } from '../output/visible';

const storeHelp = 'sqlite, json, json:FOLDER, memory, postgres://USER@HOST/DATABASE, mcp or mcp:FILE';
const consentHelp = "without a terminal: the hash that this command printed with a project's MCP servers";

interface ConsentOptions {
  readonly consent?: string;
}

/** Adds `store`, `store use` and `store move`. */
export function addStoreChoiceCommands(program: Command, cli: Invocation): void {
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
      const { streams, records, others } = outcome;
      cli.out.line(
        `Copied and verified ${counted(records, 'record')} of ${counted(streams, 'session')}. The original is unchanged.`,
      );
      if (others > 0) cli.out.line(`That store had ${counted(others, 'other session')} already.`);
      reportStore(cli, outcome);
    });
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
