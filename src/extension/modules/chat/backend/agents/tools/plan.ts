import * as z from 'zod';
import { limits } from '../../../../../../shared/limits';
import { planProgress, type PlanStep } from '../../../../../../shared/plan';
import { planStepSchema } from '../../events/messages';
import { defineTool } from './tool';

/** What other agents' tools, and so the models that were trained on them, call our states. */
const OTHER_STATES: Record<PlanStep['state'], RegExp> = {
  pending: /^(pending|to.?do|not.?started|open)$/i,
  in_progress: /^(in.?progress|doing|active|current|started)$/i,
  done: /^(done|completed?|finished)$/i,
};

const stepInput = z.object({
  text: z
    .string()
    .trim()
    .min(1)
    .max(limits.plan.stepCharacters)
    .overwrite((text) => text.replace(/\s+/g, ' ')),
  state: z.preprocess(
    (given) =>
      Object.entries(OTHER_STATES).find(([, names]) => typeof given === 'string' && names.test(given))?.[0] ?? given,
    planStepSchema.shape.state,
  ),
});

export const updatePlan = defineTool({
  name: 'update_plan',
  description:
    'Sets the checklist that the user sees. For work of several steps: send all of them, and again as each is done.',
  input: z.object({ steps: z.array(stepInput).max(limits.plan.steps) }),
  subject: ({ steps }) => (steps.length > 0 ? planProgress(steps) : 'cleared'),
  run({ steps }, context) {
    context.emit({ type: 'plan-updated', steps });
    return steps.length > 0 ? `Plan updated: ${planProgress(steps)}.` : 'Plan cleared.';
  },
});
