import type { Command } from 'commander';
import type { TranscriptItem } from '../../extension/modules/chat/backend';
import { agentInWords, withOtherAgent } from '../agent-options';
import { attachOption, type AttachFlags } from '../attach';
import { Chat } from '../chat/chat';
import { wrongUsage, type Invocation } from '../invocation';
import { canAsk } from '../questions';
import { runOptionsFrom, withRunFlags, type RunFlags } from '../run-options';
import { printItem } from '../views/session';
import { rememberFirstChoice } from './model';

interface ChatFlags extends RunFlags, AttachFlags {
  readonly continue?: boolean;
  readonly plan?: boolean;
}

/** How many rows of an earlier conversation are shown again. */
const RECALLED_ITEMS = 12;

/** Adds `chat`, whose slash commands are carried out by a program of their own. */
export function addChatCommand(program: Command, cli: Invocation, createProgram: (cli: Invocation) => Command): void {
  withRunFlags(program.command('chat'))
    .description('talk with the agent, in a new session unless --continue or --session names one')
    .argument('[prompt]', 'a first message, in quotes')
    .optionsGroup('The conversation:')
    .option('--continue', 'in the session last worked on, with its agent and model')
    .option('--plan', 'start in plan mode, which stages nothing')
    .addOption(attachOption())
    .action(async (first: string | undefined, flags: ChatFlags) => {
      if (cli.json || !canAsk(cli) || !cli.out.isTerminal) {
        throw wrongUsage(
          `"chat" needs a terminal, and has no --json. In a script or a pipe, use: ${cli.command('run', 'PROMPT')}`,
        );
      }
      const workspace = await cli.workspace();
      const isEarlier = flags.continue === true || cli.options.session !== undefined;
      const earlier = isEarlier ? await workspace.sessions.get((await cli.session()).session) : undefined;
      if (earlier?.agent) {
        throw wrongUsage(
          `That is the session of ${earlier.agent.name}. Talk in its job's: ${cli.commandOn(earlier.agent.session, 'chat')}`,
        );
      }
      const options = await runOptionsFrom(cli, flags, earlier?.model);
      await workspace.runs.check(options);
      const items = earlier ? (await workspace.sessions.transcript(earlier.id)).items : [];

      cli.out.line(['bold', earlier?.title ?? 'New session'], ['dim', `, with ${agentInWords(options)}`]);
      cli.out.line(['dim', 'Edits are staged until you /flush. /help lists the commands; Ctrl+D leaves.']);
      cli.out.line();
      if (earlier) recall(cli, earlier.id, items);
      const chat = new Chat(cli, {
        workspace,
        options,
        optionsWith: (agent, last) => runOptionsFrom(cli, withOtherAgent(flags, agent), last),
        session: earlier?.id,
        isPlanning: flags.plan ?? earlier?.planning ?? false,
        history: items.flatMap((item) => (item.kind === 'user' && item.agent === undefined ? item.text : [])),
        runCommand: (session, words) => cli.carryOut(createProgram, session, words),
        onTurnEnded: (outcome) => (earlier ? Promise.resolve() : rememberFirstChoice(cli, flags, outcome)),
      });
      await chat.run(flags.attach ?? [], first);
    });
}

function recall(cli: Invocation, session: string, items: readonly TranscriptItem[]): void {
  if (items.length > RECALLED_ITEMS) cli.out.line(['dim', `For what came before: ${cli.commandOn(session, 'show')}`]);
  for (const item of items.slice(-RECALLED_ITEMS)) printItem(cli.out, item);
}
