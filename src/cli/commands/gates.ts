import type { Command } from 'commander';
import type { GateView } from '../../extension/modules/chat/backend';
import type { Invocation } from '../invocation';
import { visibleCommand } from '../output/visible';
import { printGate } from '../views/gate';
import { gateSteps, printSteps } from '../views/next-steps';

/** Adds `gates`, `approve`, `deny` and `allowed`. */
export function addGateCommands(program: Command, cli: Invocation): void {
  program
    .command('gates')
    .description('list the commands that wait for your approval')
    .action(async () => {
      const only = await cli.namedSession();
      const gates = (await (await cli.workspace()).gates.list()).filter(({ session }) => (only ?? session) === session);
      if (gates.length === 0) cli.out.line('Nothing is waiting for you.');
      for (const gate of gates) printGate(cli.out, gate);
      if (gates[0]) printSteps(cli.out, gateSteps(cli, gates[0]));
      cli.finish(gates);
    });

  program
    .command('approve')
    .description('let a waiting command run at the next resume')
    .argument('<id>', 'a gate, as "gates" lists it')
    .option('--always', 'never ask again about this exact command in this workspace')
    .option('--comment <text>', 'a word for the agent and the decision log')
    .action(async (id: string, options: { always?: boolean; comment?: string }) => {
      const gate = await (await cli.workspace()).gates.approve(id, options);
      report(cli, options.always ? 'Always allowed' : 'Approved', gate);
    });

  program
    .command('deny')
    .description('refuse a waiting command')
    .argument('<id>', 'a gate, as "gates" lists it')
    .option('--comment <text>', 'why; the agent reads it')
    .action(async (id: string, { comment }: { comment?: string }) => {
      report(cli, 'Denied', await (await cli.workspace()).gates.deny(id, comment));
    });

  program
    .command('allowed')
    .description('list the commands that you always allow')
    .option('--revoke <command>', 'ask about this one again')
    .action(async ({ revoke }: { revoke?: string }) => {
      const { gates } = await cli.workspace();
      if (revoke !== undefined) await gates.revoke(revoke);
      const allowed = await gates.allowed();
      if (allowed.length === 0) cli.err.line('No command is always allowed.');
      for (const command of allowed) cli.out.line(visibleCommand(command));
      cli.finish(allowed);
    });
}

function report(cli: Invocation, verb: string, gate: GateView): void {
  cli.out.line(`${verb}: ${visibleCommand(gate.subject)}`);
  printSteps(cli.out, [[cli.commandOn(gate.session, 'resume'), 'continue the run']]);
  cli.finish(gate);
}
