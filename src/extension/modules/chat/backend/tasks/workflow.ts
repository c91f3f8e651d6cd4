/*
 * A workflow is a list of tasks that no model had to write. This file has its schema, its checks, and the tasks that it
 * becomes. Each message in the schemas completes a sentence that starts with the key.
 */
import * as z from 'zod';
import { AGENT_NAME, AGENT_NAME_RULE } from '../../../../../shared/agents';
import { GreenroomError, hasCode } from '../../../../../shared/errors';
import { limits } from '../../../../../shared/limits';
import { quotable } from '../../../../../shared/visible';
import type { TaskSpec } from '../events/tasks';
import { fillIn, variablesIn } from '../project/template';
import { nearestName } from '../text/similarity';
import { globMatcher } from '../vfs/globs';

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

const agentName = string.regex(AGENT_NAME, AGENT_NAME_RULE).optional();

/** One step of a workflow, as its file gives it. */
const phaseSchema = z.strictObject(
  {
    name: word.describe('What other phases, and the lists of tasks, call it.'),
    role: word.default('worker').describe('Who its worker is told to be. Only an architect can delegate.'),
    agent: agentName.describe("Which agent does it, such as claude, codex or greenroom. By default, the session's."),
    review_agent: agentName.describe("Which agent reviews it. By default, the session's."),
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
const workflowSchema = z.strictObject(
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
type Phase = z.output<typeof phaseSchema>;

/** A workflow as it is written. */
export type WorkflowData = z.input<typeof workflowSchema>;

/** What media/workflow.schema.json holds. The two `allow` keywords are VS Code's own. */
export function workflowJsonSchema(): object {
  const schema = z.toJSONSchema(workflowSchema, { target: 'draft-7', io: 'input' });
  return { ...schema, allowComments: true, allowTrailingCommas: true };
}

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
    (
      { name, role, agent, review_agent, prompt, scope, evidence, dependsOn, gate, deliverables, verify, retries },
      index,
    ) => ({
      number: index + 1,
      goal: fill(variablesIn(prompt).length > 0 ? prompt : `${prompt}\n\nThe workflow's goal: {{${GOAL}}}`),
      role,
      phase: name,
      agent,
      reviewAgent: review_agent,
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
    const known = Object.keys((path.length === 0 ? workflowSchema : phaseSchema).shape).filter(
      (each) => each !== '$schema',
    );
    return new WorkflowMistake([...path, key], describeUnknown('key', key, known));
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

/** A phase that names all that it depends on. */
type OrderedPhase = Phase & { readonly dependsOn: readonly string[] };

/** Puts each phase after those that it depends on, and otherwise keeps their order. */
function orderPhases(listed: readonly Phase[]): OrderedPhase[] {
  const names = listed.map(({ name }) => name);
  const phases = listed.map((phase, index) => {
    checkNames(phase, index, names);
    return { ...phase, dependsOn: [...new Set(phase.depends_on ?? names.slice(0, index).slice(-1))] };
  });

  const ordered = new Set<OrderedPhase>();
  const place = (phase: OrderedPhase, waiting: readonly OrderedPhase[]): void => {
    if (ordered.has(phase)) return;
    if (waiting.includes(phase)) throw cycleMistake(waiting.slice(waiting.indexOf(phase)), names);
    for (const dependency of phases.filter(({ name }) => phase.dependsOn.includes(name))) {
      place(dependency, [...waiting, phase]);
    }
    ordered.add(phase);
  };
  for (const phase of phases) place(phase, []);
  return [...ordered];
}

function checkNames({ name, depends_on = [] }: Phase, index: number, names: readonly string[]): void {
  if (names.indexOf(name) < index)
    throw new WorkflowMistake(['phases', index, 'name'], `two phases are called ${name}`);
  for (const [item, dependency] of depends_on.entries()) {
    if (names.includes(dependency)) continue;
    throw new WorkflowMistake(['phases', index, 'depends_on', item], describeUnknown('phase', dependency, names));
  }
}

/** Points at the cycle's first phase in the file, which can be in it only by its own `depends_on`. */
function cycleMistake(cycle: readonly OrderedPhase[], names: readonly string[]): WorkflowMistake {
  const members = cycle.map(({ name }) => name);
  const first = names.findIndex((name) => members.includes(name));
  const start = members.findIndex((name) => name === names[first]);
  const chain = [...members.slice(start), ...members.slice(0, start + 1)].join(' → ');
  const implied = cycle.find(({ depends_on }) => !depends_on);
  const hint = implied ? `. Without a depends_on, ${implied.name} depends on the phase before it` : '';
  return new WorkflowMistake(
    ['phases', first, 'depends_on'],
    `the phases depend on each other in a cycle: ${chain}${hint}`,
  );
}

const MAX_SHOWN_CHARACTERS = 60;

/** The keys and positions that lead to a part of a workflow. */
export type DataPath = readonly (string | number)[];

/** What is wrong in a workflow's data, and where. */
export class WorkflowMistake extends Error {
  /** `problem` is a sentence without its full stop. `excerpt` is the wrong part of a text that may span lines. */
  constructor(
    readonly path: DataPath,
    problem: string,
    readonly excerpt?: string,
  ) {
    super(problem);
  }
}

/** A name as messages show it: short, and with nothing in it that a terminal would obey. */
export function quotedName(name: string): string {
  return `"${quotable(name, MAX_SHOWN_CHARACTERS)}"`;
}

/** Says that there is no such key, phase or workflow, and what to use instead. */
export function describeUnknown(kind: string, name: string, known: readonly string[]): string {
  const nearest = nearestName(name, known);
  const advice = nearest ? `The nearest is ${nearest}` : `The ${kind}s are ${known.join(', ')}`;
  return `there is no ${kind} ${quotedName(name)}. ${advice}`;
}
