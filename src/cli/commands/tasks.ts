import type { Command } from 'commander';
import type { ExecutionView } from '../../extension/modules/chat/backend';
import { counted, localTime } from '../../shared/wording';
import { runToEnd } from '../follow-run';
import { wrongUsage, type Invocation } from '../invocation';
import { executionJson, lockJson, pick, taskJson } from '../json';
import type { TextSpan } from '../printer';
import { runOptionsFrom, withRunFlags, type RunFlags } from '../run-options';
import { answerSteps, gateSteps, printSteps, resumeSteps } from '../views/next-steps';
import { printCard, printLocks, printTasks, taskTally } from '../views/tasks';
import { rememberFirstChoice } from './model';

/** Adds `workflow`, `tasks` and `locks`. */
export function addTaskCommands(program: Command, cli: Invocation): void {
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

  program
    .command('tasks')
    .description("list a session's tasks, or print one's card")
    .argument('[id]', 'a task, such as 2 or 2.1: its goal, report, check, review and diff')
    .option('--call-off', 'give up every unfinished task; what was merged stays staged')
    .action(async (id: string | undefined, options: { callOff?: boolean }) => {
      if (options.callOff && id !== undefined) {
        throw wrongUsage('--call-off ends all unfinished tasks, so it takes no id. Nothing was called off.');
      }
      if (options.callOff) await callOff(cli);
      else if (id === undefined) await listTasks(cli);
      else await showCard(cli, id);
    });

  program
    .command('locks')
    .description('list the paths that only one task may write')
    .option('--release <path>', 'free the locks on this file or folder')
    .action(({ release }: { release?: string }) =>
      release === undefined ? listLocks(cli) : releaseLocks(cli, release),
    );
}

async function runWorkflow(cli: Invocation, name: string, goal: string, flags: RunFlags): Promise<void> {
  if (goal.trim() === '') throw wrongUsage('The goal is empty. Say what the workflow should achieve.');
  if (cli.options.session !== undefined) {
    throw wrongUsage(`A workflow starts a new session. To continue that one: ${cli.command('resume')}`);
  }
  const options = await runOptionsFrom(cli, flags);
  const { runs, workflows } = await cli.workspace();
  await runs.check(options);
  const session = await workflows.start(name, goal, options);
  cli.progress.line(['bold', `Workflow ${name}`], `, in session ${session}`);
  await rememberFirstChoice(cli, flags, await runToEnd(cli, session, options));
}

function executionRow(execution: ExecutionView): TextSpan[] {
  const { session, workflow, goal, status, phases, completedPhases, startedAt } = execution;
  return [
    ['cyan', session],
    workflow,
    [status === 'completed' ? 'green' : 'yellow', status],
    `${completedPhases.length}/${phases.length} phases`,
    ['dim', localTime(startedAt)],
    goal.trim().split('\n')[0] ?? '',
  ];
}

async function listTasks(cli: Invocation): Promise<void> {
  const found = await cli.sessionIfAny();
  const tasks = found ? await found.workspace.tasks.list(found.session) : [];
  cli.finish(tasks.map(taskJson));
  const [first] = tasks;
  if (!found || !first) {
    cli.err.line('There are no tasks. They come from a workflow, or from an agent that delegates.');
    return;
  }
  cli.out.line(...taskTally(tasks));
  printTasks(cli.out, tasks);
  const { gate } = await found.workspace.sessions.get(found.session);
  printSteps(cli.out, gate ? gateSteps(cli, gate) : [[cli.command('tasks', first.id), "read a task's card"]]);
}

async function showCard(cli: Invocation, id: string): Promise<void> {
  const { workspace, session } = await cli.session();
  const card = await workspace.tasks.card(session, id);
  const task = (await workspace.tasks.list(session)).find((each) => each.id === id);
  printCard(cli.out, card);
  cli.finish({ ...(task && taskJson(task)), card });
  if (!cli.out.isTerminal || task?.worker === undefined) return;
  const gate = (await workspace.gates.list()).find((each) => each.id === task.gate);
  printSteps(cli.out, [
    [cli.commandOn(task.worker, 'show'), `read the conversation of ${task.owner}`],
    ...(gate ? answerSteps(cli, gate) : []),
  ]);
}

async function callOff(cli: Invocation): Promise<void> {
  const { workspace, session } = await cli.session();
  const calledOff = await workspace.tasks.callOff(session);
  cli.out.line(
    calledOff > 0
      ? `Called off ${counted(calledOff, 'task')}. What was merged stays staged.`
      : 'No task is unfinished.',
  );
  cli.finish({ session, calledOff });
}

async function listLocks(cli: Invocation): Promise<void> {
  const found = await cli.sessionIfAny();
  const locks = found ? await found.workspace.tasks.locks(found.session) : [];
  if (locks.length === 0) cli.err.line('No path is locked.');
  printLocks(cli.out, locks, await cli.paths());
  cli.finish(locks.map(lockJson));
}

async function releaseLocks(cli: Invocation, typed: string): Promise<void> {
  const { workspace, session } = await cli.session();
  const paths = await cli.paths();
  const released = await workspace.tasks.release(session, await paths.parse(typed));
  cli.out.line(`Released ${counted(released.length, 'lock')}.`);
  printLocks(cli.out, released, paths);
  if (released.some(({ waiting }) => waiting.length > 0)) {
    printSteps(cli.out, resumeSteps(cli, await workspace.sessions.get(session)));
  }
  cli.finish(released.map(lockJson));
}
