import type { GateView } from '../extension/modules/chat/backend';
import { ask } from './ask';
import type { Invocation } from './invocation';
import { printGate } from './views/gate';

/** Has the person at the terminal answer a gate. False if they leave it for later. */
export async function askAtGate(cli: Invocation, gate: GateView): Promise<boolean> {
  const { gates } = await cli.workspace();
  printGate(cli.err, gate);
  for (;;) {
    const answer = await ask(cli, 'Run it? [o]nce, [a]lways, [d]eny, or Enter to decide later:');
    if (!answer) return false;
    if (/^(o|once|y|yes|a|always)$/i.test(answer)) {
      await gates.approve(gate.id, { always: /^a/i.test(answer) });
      return true;
    }
    if (/^(d|deny|n|no)$/i.test(answer)) {
      const reason = await ask(cli, 'Why not? The agent reads this (optional):');
      if (reason !== undefined) await gates.deny(gate.id, reason);
      return reason !== undefined;
    }
  }
}
