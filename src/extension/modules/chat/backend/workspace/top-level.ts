import { taskId } from '../model/assignment';
import { GreenroomError } from '../model/errors';
import type { SessionState } from '../model/run-state';
import type { SessionLog } from '../storage/session-log';
import { assignedTask } from '../workflow/agent-tree';

/**
 * Refuses to do with the session of a worker or a reviewer what would get around its task's gate, or pull it from under
 * its supervisor. `verb` completes "Can't … here".
 */
export async function requireTopLevel(log: SessionLog, session: string, verb: string): Promise<void> {
  if ((await log.summary(session)).agent === undefined) return;
  const { agent, task } = (await log.state(session)).assignment ?? { agent: 'an agent', task: [] };
  throw new GreenroomError(
    'refused',
    `Can't ${verb} here: this is the session of ${agent}, which belongs to task ${taskId(task)}. ` +
      'Approve or deny that task, and go on in the session that delegated it.',
  );
}

/** Tells whether a change to a session's files could still reach a flush: not in a reviewer's, nor after a task's end. */
export async function isChangeable(log: SessionLog, session: string, state: SessionState): Promise<boolean> {
  const task = await assignedTask(log, state);
  return !state.assignment || (task?.worker === session && !task.end);
}

/** Refuses a change that would go nowhere. */
export async function requireChangeable(log: SessionLog, session: string, state: SessionState): Promise<void> {
  if (await isChangeable(log, session, state)) return;
  throw new GreenroomError(
    'refused',
    `These files only show what ${state.assignment?.agent ?? 'an agent'} had, so a change here would go nowhere. ` +
      'Make it in the session that delegated the task.',
  );
}
