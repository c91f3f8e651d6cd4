/* How the backend and every host word a plan. */

/** One item of the agent's checklist. */
export interface PlanStep {
  readonly text: string;
  readonly state: 'pending' | 'in_progress' | 'done';
}

/** The message that follows a turn in plan mode, once the user agrees. */
export const carryOutPrompt = 'Carry out the plan.';

const boxes = { pending: '[ ]', in_progress: '[>]', done: '[x]' } as const;

/** A step as a line of text: "[x] Write the test". */
export function stepLine({ text, state }: PlanStep): string {
  return `${boxes[state]} ${text}`;
}

/** "2 of 5 done". */
export function planProgress(steps: readonly PlanStep[]): string {
  return `${steps.filter(({ state }) => state === 'done').length} of ${steps.length} done`;
}

/** Tells whether a session's last turn was in plan mode and has come to its end. */
export function isPlanReady(session: { planning?: boolean; resumable: boolean; status: string }): boolean {
  return session.planning === true && !session.resumable && session.status !== 'running';
}
