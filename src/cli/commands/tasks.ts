import type { Command } from 'commander';
import { counted } from '../../extension/modules/chat/backend';
import { wrongUsage } from '../failure';
import type { Invocation } from '../invocation';
import { lockJson, taskJson } from '../json/tasks';
import { UserPaths } from '../user-paths';
import { printCard } from '../views/card';
import { answerSteps, gateSteps, printSteps, resumeSteps } from '../views/next-steps';
import { printLocks, printTasks, taskTally } from '../views/tasks';

/** Adds `tasks` and `locks`. */
export function addTaskCommands(program: Command, cli: Invocation): void {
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
  printLocks(cli.out, locks, await UserPaths.of(await cli.workspace()));
  cli.finish(locks.map(lockJson));
}

async function releaseLocks(cli: Invocation, typed: string): Promise<void> {
  const { workspace, session } = await cli.session();
  const paths = await UserPaths.of(workspace);
  const released = await workspace.tasks.release(session, await paths.parse(typed));
  cli.out.line(`Released ${counted(released.length, 'lock')}.`);
  printLocks(cli.out, released, paths);
  if (released.some(({ waiting }) => waiting.length > 0)) {
    printSteps(cli.out, resumeSteps(cli, await workspace.sessions.get(session)));
  }
  cli.finish(released.map(lockJson));
}
