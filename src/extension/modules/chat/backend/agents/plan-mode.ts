/*
 * A turn in plan mode stages nothing.
 *
 * 1. The mode is stored with the message that starts the turn, and is part of the work. So a resume, a restore and a fork
 *    keep it, and neither steering nor the answer to a question changes it.
 * 2. A tool is refused unless its traits say otherwise, so a new tool is safe by default. A server's tool is refused
 *    unless the server calls it read-only. That is only a claim, so it keeps its gate, and a program runs on a copy.
 * 3. Requests declare the same tools in either mode, so that the provider's cache holds when the plan is carried out.
 */
import { GreenroomError } from '../../../../../shared/errors';
import { toolTraitsOf } from '../../../../../shared/tools';
import type { WorkingState } from '../events/working-state';

const PLANNING =
  'The user wants a plan first, so this turn is in plan mode and cannot change any file. Read and search what you need. ' +
  'Commands run on a throwaway copy. Use ask_user where the choice is theirs. Then set the steps with update_plan, all ' +
  'pending, and end your turn by explaining the plan briefly. The user will say when to carry it out.';
const NOT_PLANNING = 'Plan mode is over: you can change files again. Keep the plan current with update_plan.';

/** What the model is told ahead of a message that starts a turn in plan mode, or ends that mode. */
export function planModeNote(planning: boolean): string {
  return planning ? PLANNING : NOT_PLANNING;
}

/** Throws if plan mode rules out a call of this tool. */
export function requireAllowedByMode({ planning }: WorkingState, tool: string): void {
  const { effect, inPlanMode } = toolTraitsOf(tool);
  if (planning && effect !== 'reads' && !inPlanMode) throw refusedInPlanMode(tool);
}

/** `what` is the subject of "… is not available". */
export function refusedInPlanMode(what: string): GreenroomError {
  return new GreenroomError(
    'refused',
    `${what} is not available in plan mode, so nothing was done. Make it a step of your plan.`,
  );
}
