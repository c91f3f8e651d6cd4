import { hasCode, type GateView } from '../extension/modules/chat/backend';
import { ask } from './ask';
import type { Invocation } from './invocation';
import { printCard } from './views/card';
import { printGate } from './views/gate';

/** How a question ended. `quit` is Ctrl+C or Ctrl+D. */
export type GateReply = 'answered' | 'later' | 'quit';

const dialogues = {
  command: {
    question: 'Run it? [o]nce, [a]lways, [d]eny, or Enter to decide later:',
    yes: /^(o|once|y|yes|a|always)$/i,
    why: 'Why not? The agent reads this (optional):',
  },
  task: {
    question: 'Approve it? [y]es, [n]o, or Enter to decide later:',
    yes: /^(y|yes|approve)$/i,
    why: 'What should change? The next attempt starts from this:',
  },
} as const;

/** Has the person at the terminal answer a gate. One that was closed elsewhere meanwhile counts as answered. */
export async function askAtGate(cli: Invocation, gate: GateView): Promise<GateReply> {
  const { tasks } = await cli.workspace();
  if (gate.kind === 'task' && gate.task) {
    cli.err.line();
    printCard(cli.err, await tasks.card(gate.session, gate.task.id));
    cli.err.line();
  }
  printGate(cli.err, gate);
  try {
    return await takeAnswer(cli, gate);
  } catch (error) {
    if (!hasCode(error, 'stale')) throw error;
    cli.warn([error.message]);
    return 'answered';
  }
}

async function takeAnswer(cli: Invocation, { id, kind, rules = [] }: GateView): Promise<GateReply> {
  const { gates } = await cli.workspace();
  const { question, yes, why } = dialogues[kind];
  if (rules.length > 0) cli.err.line(['dim', `[p]refix always allows ${rules.join(', ')}`]);
  for (;;) {
    const answer = await ask(cli, question);
    if (!answer) return answer === undefined ? 'quit' : 'later';
    const isPrefix = rules.length > 0 && /^p(refix)?$/i.test(answer);
    if (isPrefix || yes.test(answer)) {
      await gates.approve(id, { always: isPrefix ? 'prefix' : /^a(lways)?$/i.test(answer) });
      return 'answered';
    }
    if (/^(d|deny|n|no)$/i.test(answer)) {
      const reason = await ask(cli, why);
      if (reason === undefined) return 'quit';
      await gates.deny(id, reason);
      return 'answered';
    }
  }
}
