import type { Command } from 'commander';
import type { GateView } from '../../extension/modules/chat/backend';
import { visibleCommand } from '../../shared/visible';
import { wrongUsage, type Invocation } from '../invocation';
import { gateJson } from '../json';
import { gateSteps, printSteps, type NextStep } from '../views/next-steps';
import { printGate } from '../views/tasks';

/** Adds `gates`, `approve`, `deny`, `answer` and `allowed`. */
export function addGateCommands(program: Command, cli: Invocation): void {
  program
    .command('gates')
    .description('list the commands, calls, questions and tasks that wait for you')
    .action(async () => {
      const only = await cli.namedSession();
      const open = await (await cli.workspace()).gates.list();
      const gates = open.filter(({ session, task }) => only === undefined || only === session || only === task?.worker);
      if (gates.length === 0) cli.err.line('Nothing is waiting for you.');
      for (const gate of gates) printGate(cli.out, gate);
      if (gates[0]) printSteps(cli.out, gateSteps(cli, gates[0]));
      cli.finish(gates.map(gateJson));
    });

  program
    .command('approve')
    .description('let a waiting command or call run, or a task be merged')
    .argument('<id>', 'a gate, as "gates" lists it')
    .option('--always', 'never ask again about this exact command, or this tool or host, here')
    .option('--prefix', 'never ask again about a command that starts like this one')
    .option('--comment <text>', 'a word for the agent and the decision log')
    .action(async (id: string, options: { always?: boolean; prefix?: boolean; comment?: string }) => {
      const always = options.prefix ? 'prefix' : options.always;
      const { gates } = await cli.workspace();
      if (always && (await gates.list()).some((gate) => gate.id === id && gate.kind === 'task')) {
        throw wrongUsage('--always is for commands and calls. Each task is approved by itself. Nothing was approved.');
      }
      const gate = await gates.approve(id, { always, comment: options.comment });
      if (options.prefix) cli.out.line(`Always allowed: ${(gate.rules ?? []).join(', ')}`);
      const isWider = always === true && gate.permission !== gate.subject;
      if (isWider) cli.out.line(`Always allowed: ${visibleCommand(gate.permission ?? '')}`);
      await report(cli, always === true && !isWider ? 'Always allowed' : 'Approved', gate);
    });

  program
    .command('deny')
    .description('refuse a waiting command, call or question, or a task as it stands')
    .argument('<id>', 'a gate, as "gates" lists it')
    .option('--comment <text>', 'why; the agent reads it')
    .action(async (id: string, { comment }: { comment?: string }) => {
      await report(cli, 'Denied', await (await cli.workspace()).gates.deny(id, comment));
    });

  program
    .command('answer')
    .description("answer the agent's question")
    .argument('<id>', 'a gate, as "gates" lists it')
    .argument('<text>', 'one of its options, or anything else, in quotes')
    .action(async (id: string, text: string) => {
      if (text.trim() === '') throw wrongUsage('The answer is empty. To let the agent decide, deny the question.');
      await report(cli, 'Answered', await (await cli.workspace()).gates.answer(id, text));
    });

  program
    .command('allowed')
    .description('list the commands and tools that you always allow')
    .option('--revoke <command>', 'ask about this one again')
    .action(async ({ revoke }: { revoke?: string }) => {
      const { gates } = await cli.workspace();
      if (revoke !== undefined) await gates.revoke(revoke);
      const allowed = await gates.allowed();
      if (allowed.length === 0) cli.err.line('No command or tool is always allowed.');
      for (const command of allowed) cli.out.line(visibleCommand(command));
      cli.finish(allowed);
    });
}

async function report(cli: Invocation, verb: string, gate: GateView): Promise<void> {
  const session = await (await cli.workspace()).sessions.get(gate.session);
  cli.out.line(`${verb}${gate.task ? ` for ${gate.task.owner}` : ''}: ${visibleCommand(gate.subject)}`);
  const steps: NextStep[] = session.gate ? [[cli.commandOn(session.id, 'gates'), 'see what else is waiting']] : [];
  if (session.status === 'running') cli.out.line('The run under way acts on it.');
  else steps.push([cli.commandOn(session.id, 'resume'), 'continue, with the same flags']);
  printSteps(cli.out, steps);
  cli.finish(gateJson(gate));
}
