import * as z from 'zod';
import { defineTool } from './tool';

const text = z.string().min(1).max(10_000);
const input = z.object({
  title: text,
  choice: text,
  reasoning: text,
  // Some models send the one alternative that they have without a list around it.
  alternatives: z
    .preprocess((given) => (typeof given === 'string' ? [given] : given), z.array(text).max(50))
    .optional(),
});

export const recordDecision = defineTool({
  name: 'record_decision',
  description: "Records a design decision in the project's history, for whoever works on this code later.",
  input,
  subject: ({ title }) => title,
  run({ alternatives = [], ...decision }, context) {
    context.emit({ type: 'decision-recorded', ...decision, alternatives, guest: context.guest });
    return 'Recorded.';
  },
});

/** The decision in a call's arguments, in the model's own words; undefined if they hold none. */
export function decisionText(given: unknown): string | undefined {
  const decision = input.omit({ alternatives: true }).safeParse(given).data;
  return decision && `- ${decision.title}: ${decision.choice} (${decision.reasoning})`;
}
