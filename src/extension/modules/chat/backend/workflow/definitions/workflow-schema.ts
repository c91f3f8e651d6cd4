/* Each message here completes a sentence that starts with the key. */
import * as z from 'zod';
import { limits } from '../../model/limits';

const MAX_RETRIES = 10;
const MAX_GLOBS = 50;
const MAX_DESCRIPTION_CHARACTERS = 500;

const unlessMissing = (message: string): { error: z.core.$ZodErrorMap } => ({
  error: ({ input }) => (input === undefined ? 'is missing' : message),
});

const string = z.string(unlessMissing('must be text'));
const text = (most: number = limits.taskCharacters): z.ZodString =>
  string.trim().min(1, 'must not be blank').max(most, `must be at most ${most} characters long`);

/** A role becomes part of an agent's name. */
const word = string.regex(
  /^[\p{L}\p{N}][\p{L}\p{N}_-]{0,39}$/u,
  'must be one word of up to 40 letters, digits, - and _',
);

/** One step of a workflow, as its file gives it. */
export const phaseSchema = z.strictObject(
  {
    name: word.describe('What other phases, and the lists of tasks, call it.'),
    role: word.default('worker').describe('Who its worker is told to be. Only an architect can delegate.'),
    prompt: text().describe("What to do. {{goal}} stands for the workflow's goal, which otherwise follows the prompt."),
    depends_on: z
      .array(string, 'must be a list of phases, such as ["plan"]')
      .optional()
      .describe('The phases that must be merged first. By default, the one listed before it; [] for none.'),
    retries: z
      .int(`must be a whole number from 0 to ${MAX_RETRIES}, without quotes`)
      .min(0)
      .max(MAX_RETRIES)
      .default(1)
      .describe('How often a failed attempt is repeated before the workflow blocks. A denial uses none.'),
    deliverables: z
      .array(text(), 'must be a list of globs, such as ["docs/*.md"]')
      .max(MAX_GLOBS, `must list at most ${MAX_GLOBS} globs`)
      .default([])
      .describe('Globs, each of which a file that the phase changes must match.'),
    verify: z
      .enum(['passes', 'fails'], 'must be passes or fails')
      .optional()
      .describe("What the user's verify command must do on the result, if there is one."),
    scope: text().optional().describe('What the worker may touch, in words.'),
    evidence: text().optional().describe('What its report must show, in words.'),
    gate: z
      .enum(['person', 'reviewer'], 'must be person or reviewer')
      .default('person')
      .describe("Who approves the result. The flush is always a person's."),
  },
  'must be a phase, with a name and a prompt',
);

/** What a file in `.greenroom/workflows/` may hold. */
export const workflowSchema = z.strictObject(
  {
    $schema: string.optional().describe('Where an editor finds the schema of this file.'),
    description: text(MAX_DESCRIPTION_CHARACTERS).optional().describe('What it is for. Lists of workflows show it.'),
    phases: z
      .array(phaseSchema, unlessMissing('must be a list'))
      .min(1, 'must list at least one phase')
      .max(limits.tasks, `must list at most ${limits.tasks} phases`)
      .describe('Its steps. Each becomes a task.'),
  },
  'must be an object with a list of phases',
);

/** A phase, with its defaults. */
export type Phase = z.output<typeof phaseSchema>;

/** A workflow as it is written. */
export type WorkflowData = z.input<typeof workflowSchema>;

/** What media/workflow.schema.json holds. The two `allow` keywords are VS Code's own. */
export function workflowJsonSchema(): object {
  const schema = z.toJSONSchema(workflowSchema, { target: 'draft-7', io: 'input' });
  return { ...schema, allowComments: true, allowTrailingCommas: true };
}
