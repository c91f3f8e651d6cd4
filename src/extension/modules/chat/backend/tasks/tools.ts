/* The tools that only tasks have: `delegate`, `submit_report` and `submit_review`. */
import * as z from 'zod';
import { GreenroomError } from '../../../../../shared/errors';
import { hostedAgentReach } from '../../../../../shared/gates';
import { limits } from '../../../../../shared/limits';
import { counted } from '../../../../../shared/wording';
import { headlineOf } from '../agents/excerpt';
import { OWN_AGENT } from '../agents/hosting/known-agents';
import { makeOutsideCall, userAllowsCall } from '../agents/outside-call';
import { readingTools, workingTools } from '../agents/tools/index';
import { defineRunTool, type RunToolContext, type Toolset } from '../agents/tools/tool';
import { callFinished, type EventOf } from '../events/events';
import { isMerged, latestAttempt, type Task, type TaskSpec } from '../events/tasks';
import { assignedTask, delegationsOf } from './agent-tree';
import { correctionFields } from './outcomes';

/** A text argument, which many models give as a list. */
const prose = z.preprocess(
  (given) => (Array.isArray(given) && given.every((each) => typeof each === 'string') ? given.join('\n') : given),
  z.string().max(limits.taskCharacters),
);

/** Only ever a name. Some models fill in every field, with a blank where they mean none. */
const agentName = z
  .string()
  .max(100)
  .transform((name) => name.trim() || undefined)
  .optional();

const taskInput = z.object({
  goal: prose.refine((goal) => goal.trim() !== '', 'It is blank.').describe('With all that the worker must know.'),
  scope: prose.optional().describe('What it may change.'),
  deliverables: prose.optional(),
  evidence: prose.optional().describe('How it must show that they work.'),
  depends_on: z.array(z.coerce.number().int().positive()).optional().describe('Positions in this list, from 1.'),
  role: z.string().optional().describe('An "architect" may delegate too.'),
  agent: agentName.describe('Only if the user names an agent to do it, such as claude, codex, gemini or opencode.'),
  review_agent: agentName.describe('Likewise, to review it.'),
  // Some models fill in every field, with 0 where they mean none.
  corrects: z.coerce
    .number()
    .int()
    .optional()
    .describe('The number of a failed task, whose changes this one starts from.'),
});

type TaskInput = z.infer<typeof taskInput>;

/** Only stores the tasks. The runner then supervises them, and their outcome becomes the call's result. */
const delegate = defineRunTool({
  name: 'delegate',
  description:
    'Splits a large job among parallel workers, who see only their task. What the user approves is staged with your changes.',
  input: z.object({ tasks: z.array(taskInput).min(1).max(limits.tasks) }),
  subject: ({ tasks }) => counted(tasks.length, 'task'),
  async run({ tasks }, context) {
    const { run, call, state } = context;
    const { log, session } = run;
    const earlier = (await delegationsOf(log, { session, state })).flatMap((delegation) => delegation.tasks);
    const wasDenied = earlier.some(({ end }) => end?.outcome === 'denied');
    const approver = wasDenied ? 'person' : ((await assignedTask(log, state))?.approver ?? 'person');
    const last = state.work.lastTask ?? 0;
    const phaseOf = phaseNamer(tasks, earlier);
    const specs = tasks.map(
      ({ goal, scope, deliverables, evidence, role, agent, review_agent, ...links }, index): TaskSpec => ({
        number: last + index + 1,
        goal,
        role: roleName(role ?? ''),
        phase: phaseOf(index + 1),
        agent,
        reviewAgent: review_agent,
        scope,
        deliverables,
        evidence,
        dependsOn: [...new Set(links.depends_on)].map((position) => last + position),
        approver,
        ...(links.corrects ? correctionOf(earlier, links.corrects) : {}),
      }),
    );
    for (const name of agentsNamedBy(specs)) await run.requireAgent(name);
    // A hosted agent is outside the sandbox already, and could start another one by itself.
    const subject = state.model?.provider === 'agent' ? '' : (await unallowedAgents(run, specs)).join(', ');
    return makeOutsideCall(context, {
      kind: 'agent',
      subject,
      reasonToAsk: async () =>
        subject === '' || (await userAllowsCall(run, { kind: 'agent', subject })) ? undefined : hostedAgentReach,
      act: () =>
        Promise.resolve([{ type: 'tasks-delegated', origin: { kind: 'call', callId: call.id }, tasks: specs }]),
    });
  },
});

/** The agents that are to do or review `tasks` in place of the session's. */
export function agentsNamedBy(tasks: readonly TaskSpec[]): string[] {
  return [...new Set(tasks.flatMap(({ agent, reviewAgent }) => [agent, reviewAgent]))].filter(
    (name) => name !== undefined,
  );
}

/** The hosted agents that `tasks` name, and that the user has not allowed a model or a workflow to start. */
export async function unallowedAgents(
  run: Parameters<typeof userAllowsCall>[0],
  tasks: readonly TaskSpec[],
): Promise<string[]> {
  const unallowed = [];
  for (const name of agentsNamedBy(tasks).sort()) {
    if (name !== OWN_AGENT && !(await userAllowsCall(run, { kind: 'agent', subject: name }))) unallowed.push(name);
  }
  return unallowed;
}

/** Tasks that can run side by side share a phase, and a correction stays in that of the task that it corrects. */
function phaseNamer(tasks: readonly TaskInput[], earlier: readonly Task[]): (position: number) => string {
  const before = new Set(earlier.map(({ phase }) => phase)).size;
  const depths = new Map<number, number>();
  const depthOf = (position: number, chain: readonly number[]): number => {
    const task = tasks[position - 1];
    if (!task) throw invalid(`depends_on names ${position}, but the list has ${tasks.length} tasks`);
    if (chain.includes(position)) throw invalid(`depends_on has a cycle: ${[...chain, position].join(' → ')}`);
    const depth =
      depths.get(position) ??
      1 + Math.max(0, ...(task.depends_on ?? []).map((each) => depthOf(each, [...chain, position])));
    depths.set(position, depth);
    return depth;
  };
  return (position) => {
    const depth = depthOf(position, []);
    return earlier.find((task) => task.number === tasks[position - 1]?.corrects)?.phase ?? `phase ${before + depth}`;
  };
}

/** A role as a model gave it, in a form that fits in an agent's name. */
function roleName(given: string): string {
  const words = given.toLowerCase().match(/[\p{L}\p{N}]{1,20}/gu) ?? ['worker'];
  return words.slice(0, 2).join('-');
}

function correctionOf(earlier: readonly Task[], number: number): Partial<TaskSpec> {
  const named = earlier.find((each) => each.number === number);
  const task = named && latestAttempt(earlier, named);
  if (!task || isMerged(task))
    throw invalid(`corrects names ${number}, which is no failed task, or is corrected already`);
  return correctionFields(task, task.end);
}

function invalid(why: string): GreenroomError {
  return new GreenroomError('invalid', `No task was created: ${why}.`);
}

/** A worker's way to end its task. */
const submitReport = defineRunTool({
  name: 'submit_report',
  description: 'Ends your task. The commands that you ran are attached for you, with their exit codes.',
  input: z.object({
    changes: prose.describe('What you changed or found.'),
    decisions: prose.default('').describe('Your technical decisions, and why.'),
    evidence: prose.default('').describe('How you know that it works.'),
    deviations: prose.default('').describe('Where you departed from the task, and what is left undone.'),
  }),
  subject: ({ changes }) => headlineOf(changes),
  async run(texts, context) {
    const ran = await context.run.log.events(context.run.session, { types: ['command-ended'] });
    const commands = ran.map(({ command, exitCode }) => ({ command, exitCode }));
    return handIn(context, { type: 'report-submitted', report: { ...texts, commands } });
  },
});

/** A reviewer's way to give its verdict. */
const submitReview = defineRunTool({
  name: 'submit_review',
  description: 'Ends your review.',
  input: z.object({
    verdict: z.enum(['approve', 'request_changes']),
    comments: prose.default('').describe('What must change and why, or what the user should know on approving.'),
  }),
  subject: ({ verdict }) => verdict,
  run: (review, context) => handIn(context, { type: 'review-submitted', review }),
});

/** Ends an agent's turn with its result. The calls after this one are not run, since the result would not cover them. */
async function handIn(
  { run, state }: RunToolContext,
  result: EventOf<'report-submitted' | 'review-submitted'>,
): Promise<undefined> {
  const late = { output: 'The call was not run, because it came after your submission.', failed: true };
  const finished = state.work.calls.map(({ id }, index) =>
    callFinished(id, index === 0 ? { output: 'Submitted.' } : late),
  );
  await run.log.append(run.session, ...finished, result);
}

/** What each kind of agent can call. An `architect` is a worker that may delegate in its turn. */
export const toolsets = {
  top: [...workingTools, delegate],
  architect: [...workingTools, delegate, submitReport],
  worker: [...workingTools, submitReport],
  // A review never waits for a person, as a fetch may.
  reviewer: [...readingTools.filter(({ name }) => name !== 'fetch_url'), submitReview],
} satisfies Record<string, Toolset>;

/** The tool of that name, if any agent has one. */
export function toolNamed(name: string): Toolset[number] | undefined {
  return [...toolsets.architect, submitReview].find((tool) => tool.name === name);
}
