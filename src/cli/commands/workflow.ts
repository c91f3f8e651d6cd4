import type { Command } from 'commander';
import type { ExecutionView } from '../../extension/modules/chat/backend';
import { runToEnd } from '../carry-out';
import { wrongUsage } from '../failure';
import type { Invocation } from '../invocation';
import { pick } from '../json/pick';
import { executionJson } from '../json/tasks';
import type { TextSpan } from '../output/printer';
import { localTime } from '../output/wording';
import { runOptionsFrom, withRunFlags, type RunFlags } from '../run-options';
import { printSteps } from '../views/next-steps';

/** Adds `workflow` and its subcommands. */
export function addWorkflowCommand(program: Command, cli: Invocation): void {
  const workflow = program.command('workflow').description('run a job in phases, each reviewed and approved');

  workflow
    .command('list')
    .description('list the built-in workflows and those in .greenroom/workflows')
    .action(async () => {
      const workflows = await (await cli.workspace()).workflows.list();
      for (const { name, path = 'built in', phases, description, problem } of workflows) {
        cli.out.line(['cyan', name], phases.length > 0 ? `  ${phases.join(' → ')}  ` : '  ', ['dim', `(${path})`]);
        if (problem !== undefined) cli.out.line('  ', ['red', problem]);
        else if (description !== undefined) cli.out.line(`  ${description.trim()}`);
      }
      printSteps(cli.out, [[cli.commandOn(undefined, 'workflow', 'run', 'NAME', 'GOAL'), 'run one']]);
      cli.finish(workflows.map((each) => pick(each, 'name', 'phases', 'description', 'path', 'problem')));
    });

  withRunFlags(workflow.command('run'))
    .description('run a workflow in a new session')
    .argument('<name>', 'as "workflow list" gives it')
    .argument('<goal>', 'what it should achieve, in quotes')
    .action((name: string, goal: string, flags: RunFlags) => runWorkflow(cli, name, goal, flags));

  workflow
    .command('history')
    .description('list the runs of workflows, newest first')
    .action(async () => {
      const executions = await (await cli.workspace()).workflows.executions();
      if (executions.length === 0) cli.err.line('No workflow has been run yet.');
      cli.out.table(executions.map(executionRow));
      cli.finish(executions.map(executionJson));
    });
}

async function runWorkflow(cli: Invocation, name: string, goal: string, flags: RunFlags): Promise<void> {
  if (goal.trim() === '') throw wrongUsage('The goal is empty. Say what the workflow should achieve.');
  if (cli.options.session !== undefined) {
    throw wrongUsage(`A workflow starts a new session. To continue that one: ${cli.command('resume')}`);
  }
  const options = await runOptionsFrom(cli, flags);
  const { runs, workflows } = await cli.workspace();
  await runs.check(options);
  const session = await workflows.start(name, goal);
  cli.progress.line(['bold', `Workflow ${name}`], `, in session ${session}`);
  await runToEnd(cli, session, options);
}

function executionRow({
  session,
  workflow,
  goal,
  status,
  phases,
  completedPhases,
  startedAt,
}: ExecutionView): TextSpan[] {
  return [
    ['cyan', session],
    workflow,
    [status === 'completed' ? 'green' : 'yellow', status],
    `${completedPhases.length}/${phases.length} phases`,
    ['dim', localTime(startedAt)],
    goal.trim().split('\n')[0] ?? '',
  ];
}
