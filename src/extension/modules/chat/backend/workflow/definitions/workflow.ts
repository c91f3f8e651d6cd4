import type * as z from 'zod';
import { GreenroomError, hasCode } from '../../model/errors';
import { limits } from '../../model/limits';
import type { TaskSpec } from '../../model/task';
import { fillIn, variablesIn } from '../../project/variables';
import { globMatcher } from '../../vfs/glob';
import { describeUnknown, WorkflowMistake, quotedName, type DataPath } from './mistake';
import { orderPhases, type OrderedPhase } from './order-phases';
import { phaseSchema, workflowSchema, type Phase } from './workflow-schema';

const GOAL = 'goal';

/** A workflow that has been checked, and can be run. */
export interface Workflow {
  readonly name: string;
  readonly description?: string;
  /** Each comes after those that it depends on. */
  readonly phases: readonly OrderedPhase[];
}

/** The workflow that `data` describes. Throws a `Mistake` if there is one in it. */
export function defineWorkflow(name: string, data: unknown): Workflow {
  const result = workflowSchema.safeParse(data);
  if (!result.success) throw mistakeAmong(result.error.issues);
  const { description, phases } = result.data;
  for (const [index, phase] of phases.entries()) {
    checkVariables(phase, ['phases', index]);
    phase.deliverables.forEach((glob, item) => checkGlob(glob, ['phases', index, 'deliverables', item]));
  }
  return { name, description, phases: orderPhases(phases) };
}

/** The tasks that carry out `workflow` for `goal`, one for each phase. */
export function workflowTasks({ phases }: Workflow, goal: string): TaskSpec[] {
  const fill = (text: string): string => withGoal(text, goal);
  return phases.map(
    ({ name, role, prompt, scope, evidence, dependsOn, gate, deliverables, verify, retries }, index) => ({
      number: index + 1,
      goal: fill(variablesIn(prompt).length > 0 ? prompt : `${prompt}\n\nThe workflow's goal: {{${GOAL}}}`),
      role,
      phase: name,
      scope: scope && fill(scope),
      evidence: evidence && fill(evidence),
      dependsOn: dependsOn.map((dependency) => phases.findIndex((each) => each.name === dependency) + 1),
      approver: gate,
      checks: { files: deliverables, verify, retries },
    }),
  );
}

function withGoal(text: string, goal: string): string {
  const filled = fillIn(text, new Map([[GOAL, goal]]), limits.taskCharacters);
  if (filled !== undefined) return filled;
  throw new GreenroomError(
    'invalid',
    `The goal would add over ${limits.taskCharacters} characters to a task. Put the details in a file, and name that.`,
  );
}

/** A misspelt key explains a missing one, so it comes first. */
function mistakeAmong(issues: readonly z.core.$ZodIssue[]): WorkflowMistake {
  const [first] = issues as [z.core.$ZodIssue];
  const issue = issues.find(({ code }) => code === 'unrecognized_keys') ?? first;
  const path = issue.path as DataPath;
  if (issue.code === 'unrecognized_keys') {
    const [key = ''] = issue.keys;
    const known = Object.keys((path.length === 0 ? workflowSchema : phaseSchema).shape);
    return new WorkflowMistake(
      [...path, key],
      describeUnknown(
        'key',
        key,
        known.filter((each) => each !== '$schema'),
      ),
    );
  }
  const [last = 'the file', list] = path.toReversed();
  return new WorkflowMistake(
    path,
    `${typeof last === 'number' ? `item ${last + 1} of ${list}` : last} ${issue.message}`,
  );
}

function checkVariables(phase: Phase, path: DataPath): void {
  for (const key of ['prompt', 'scope', 'evidence'] as const) {
    const unknown = variablesIn(phase[key] ?? '').find(({ name }) => name !== GOAL);
    if (!unknown) continue;
    const problem = `there is no variable ${quotedName(unknown.name)}. The only one is {{${GOAL}}}, and \\{{ stands for {{ itself`;
    throw new WorkflowMistake([...path, key], problem, unknown.spelling);
  }
}

function checkGlob(glob: string, path: DataPath): void {
  const refuse = (why: string): WorkflowMistake =>
    new WorkflowMistake(path, `the deliverable ${quotedName(glob)} ${why}`);
  if (variablesIn(glob).length > 0) throw refuse('has a variable, which only prompt, scope and evidence can have');
  if (/^(\/|[a-z]:)|(^|\/)\.\.(\/|$)|\\\w|\\\*/i.test(glob)) {
    throw refuse('can match no file. Start at the top of the workspace, with / between folders');
  }
  if (glob.endsWith('/')) throw refuse('names a folder. Add ** for the files in it');
  try {
    globMatcher(glob);
  } catch (error) {
    throw hasCode(error, 'invalid') ? refuse('is too long or has too many wildcards') : error;
  }
}
