import * as z from 'zod';

export const planStepSchema = z.object({ text: z.string(), state: z.enum(['pending', 'in_progress', 'done']) });

/** One item of the agent's checklist. */
export type PlanStep = z.infer<typeof planStepSchema>;
