import type { RunEnding } from '../agents/run';
import { taskId } from '../model/assignment';
import { initialState } from '../model/run-state';
import { newSessionId } from '../storage/session-log';
import { agentAt, ARCHITECT } from './agent-tree';
import { amendmentsTo, backgroundOf } from './background';
import { briefOf, messageFrom, reportText, type BriefSection } from './briefs';
import { failTask } from './corrections';
import type { TaskContext } from './crew';
import { catchUp, mergeChanges } from './integrator';
import { TaskLocks } from './locks';
import { afterRun } from './restarts';
import { workerChanges, readablePatch } from './task-changes';
import { workerName, taskTitle } from './task-names';

/** Runs a task's worker once, starting it if need be. Returns an ending if the task must wait or pause. */
export async function runWorker(context: TaskContext): Promise<RunEnding | undefined> {
  const { crew, run, task, numbers } = context;
  const { log, session, staging, signal } = run;
  const worker = task.worker ?? newSessionId();
  const locks = new TaskLocks(staging, { supervisor: session, worker, task: numbers }, run.locks);
  const ending = await crew.slots.hold(async () => {
    signal.throwIfAborted();
    if (task.worker === undefined) await log.append(session, { type: 'task-started', task: task.number, worker });
    await ((await agentAt(log, worker)) ? locks.catchUp() : createWorker(context, worker, locks));
    return crew.runAgent(worker, signal, locks);
  });
  const sequel = await afterRun(context, worker, ending);
  if (sequel.kind === 'give-up') await failTask(context, { outcome: 'failed', reason: sequel.reason });
  return sequel.kind === 'halt' ? sequel.ending : undefined;
}

/** Forks a session that has the supervisor's staged files, and for a conversation only the task. */
async function createWorker(context: TaskContext, id: string, locks: TaskLocks): Promise<void> {
  const { run, state, task, numbers } = context;
  const { log, session, staging, window } = run;
  const { corrected, sections } = await backgroundOf(context);
  const attempt = (await agentAt(log, corrected?.worker))?.state;
  const takenOver = attempt ? workerChanges(attempt) : [];
  if (takenOver.length > 0) await locks.reserve(takenOver.map(({ path }) => path));

  const present = await log.state(session);
  const overlay = await staging.open(initialState);
  await catchUp(overlay, present);
  const { changed, conflicts } = await mergeChanges(overlay, takenOver);
  const background: BriefSection[] = [
    ...sections,
    ['The report of the last attempt', attempt?.assignment?.report && reportText(attempt.assignment.report)],
    ['What the user has changed since that report, which must stand', attempt && amendmentsTo(attempt)],
    [
      'Its changes to these files are staged for you; keep, mend or undo them',
      changed.map(({ path }) => path).join('\n'),
    ],
    [
      'Its changes that no longer apply; make them again if they are right, on the files as they are now',
      await readablePatch(conflicts, overlay.contents),
    ],
  ];

  const brief = briefOf(taskId(numbers), task, background, window.room);
  const agent = workerName(task, numbers.slice(0, -1));
  const { events, blobs } = overlay.change();
  await log.create(
    {
      type: 'session-forked',
      title: `${agent}: ${taskTitle(task)}`,
      from: { session, position: present.position },
      post: { duty: 'work', agent, task: numbers },
      work: { ...initialState.work, inbox: [messageFrom(state.assignment?.agent ?? ARCHITECT, brief)] },
    },
    { id, more: events, blobs },
  );
}
