import * as z from 'zod';
import { defineRunTool } from '../../agents/tools/tool';
import { GreenroomError } from '../../model/errors';
import { limits } from '../../model/limits';
import { isMerged, latestAttempt, type Task, type TaskSpec } from '../../model/task';
import { counted } from '../../model/wording';
import { assignedTask, delegationsOf } from '../agent-tree';
import { correcting } from '../corrections';
import { roleName } from '../task-names';
import { prose } from './hand-in';

const number = z.coerce.number().int().positive();

const taskInput = z.object({
  goal: prose.refine((goal) => goal.trim() !== '', 'It is blank.').describe('With all that the worker must know.'),
  scope: prose.optional().describe('What it may change.'),
  deliverables: prose.optional(),
  evidence: prose.optional().describe('How it must show that they work.'),
  depends_on: z.array(number).optional().describe('Positions in this list, from 1.'),
  role: z.string().optional().describe('An "architect" may delegate too.'),
  // Some models fill in every field, with 0 where they mean none.
  corrects: z.coerce
    .number()
    .int()
    .optional()
    .describe('The number of a failed task, whose changes this one starts from.'),
});

type TaskInput = z.infer<typeof taskInput>;

/** It only stores the tasks. The loop then supervises them, and their outcome becomes the call's result. */
export const delegate = defineRunTool({
  name: 'delegate',
  description:
    'Splits a large job among parallel workers, who see only their task. What the user approves is staged with your changes.',
  input: z.object({ tasks: z.array(taskInput).min(1).max(limits.tasks) }),
  subject: ({ tasks }) => counted(tasks.length, 'task'),
  async run({ tasks }, { run: { log, session }, call, state }) {
    const earlier = (await delegationsOf(log, { session, state })).flatMap((delegation) => delegation.tasks);
    const wasDenied = earlier.some(({ end }) => end?.outcome === 'denied');
    const approver = wasDenied ? 'person' : ((await assignedTask(log, state))?.approver ?? 'person');
    const last = state.work.lastTask ?? 0;
    const phaseOf = phaseNamer(tasks, earlier);
    const specs = tasks.map(({ goal, scope, deliverables, evidence, role, ...links }, index): TaskSpec => ({
      number: last + index + 1,
      goal,
      role: roleName(role ?? ''),
      phase: phaseOf(index + 1),
      scope,
      deliverables,
      evidence,
      dependsOn: [...new Set(links.depends_on)].map((position) => last + position),
      approver,
      ...(links.corrects ? correctionOf(earlier, links.corrects) : {}),
    }));
    await log.append(session, { type: 'tasks-delegated', origin: { kind: 'call', callId: call.id }, tasks: specs });
    return undefined;
  },
});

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

function correctionOf(earlier: readonly Task[], number: number): Partial<TaskSpec> {
  const named = earlier.find((each) => each.number === number);
  const task = named && latestAttempt(earlier, named);
  if (!task || isMerged(task))
    throw invalid(`corrects names ${number}, which is no failed task, or is corrected already`);
  return correcting(task, task.end);
}

function invalid(why: string): GreenroomError {
  return new GreenroomError('invalid', `No task was created: ${why}.`);
}
