/*
 * A task's way from its start to its end. Like the agent loop, each turn reads the state, does the one thing that is
 * due, and stores the outcome in one append: work → deliverables → check → review → gate → merge.
 */
import { runCheck } from '../agents/commands/run-on-tree';
import type { RunEnding, Run } from '../agents/run';
import { isUnfinished } from '../model/work';
import { stagedVersion } from '../tree/version';
import { globMatcher } from '../vfs/glob';
import { agentUnder, type Agent } from './agent-tree';
import { seekApproval } from './approval';
import { checkText } from './briefs';
import { failTask } from './corrections';
import type { AgentPool, TaskContext } from './crew';
import { reviewTask } from './reviewer';
import { workerChanges } from './task-changes';
import { runWorker } from './worker';

const CHECK_CHARACTERS = 2000;

/** Takes a task to its end, or returns why it cannot get there yet. */
export async function advanceTask(crew: AgentPool, run: Run, number: number): Promise<RunEnding | undefined> {
  for (;;) {
    run.signal.throwIfAborted();
    const state = await run.log.state(run.session);
    const task = state.work.delegation?.tasks.find((each) => each.number === number);
    if (!task || task.end) return undefined;
    const ending = await takeStep({ crew, run, state, task, numbers: [...(state.assignment?.task ?? []), number] });
    if (ending) return ending;
  }
}

async function takeStep(context: TaskContext): Promise<RunEnding | undefined> {
  const { crew, run, task } = context;
  const worker = await agentUnder(run.log, run.session, task.worker);
  const assignment = worker?.state.assignment;
  if (!worker || !assignment?.report || isUnfinished(worker.state.work)) return runWorker(context);

  const unmet = unmetDeliverable(context, worker);
  if (unmet !== undefined) return failTask(context, { outcome: 'unmet', reason: unmet });
  const isWorthChecking = workerChanges(worker.state).length > 0 || task.checks?.verify !== undefined;
  if (crew.verify !== undefined && isWorthChecking && !assignment.check && assignment.reviewer === undefined)
    return verifyTask(context, worker, crew.verify);
  return assignment.review ? seekApproval(context, worker) : reviewTask(context, worker);
}

function unmetDeliverable({ task: { checks } }: TaskContext, { state }: Agent): string | undefined {
  const paths = workerChanges(state).flatMap(({ path, staged }) => (staged === null ? [] : path));
  const missing = checks?.files.filter((glob) => !paths.some(globMatcher(glob))) ?? [];
  if (missing.length > 0) return `No added or changed file matches ${missing.join(', ')}.`;
  const check = state.assignment?.check;
  if (!check || checks?.verify === undefined || check.passed === (checks.verify === 'passes')) return undefined;
  return `The check must ${check.passed ? 'fail' : 'pass'}, but ${checkText(check, CHECK_CHARACTERS)}`;
}

async function verifyTask({ crew, run }: TaskContext, { session, state }: Agent, command: string): Promise<undefined> {
  const { log, staging, commands, signal } = run;
  const files = { trees: commands.trees, staging, session, version: stagedVersion };
  const check = await crew.slots.hold(() => runCheck(files, command, { env: commands.env, signal }));
  await log.update(session, (now) =>
    now.overlayRevision === state.overlayRevision ? { events: [{ type: 'task-checked', check }] } : undefined,
  );
}
