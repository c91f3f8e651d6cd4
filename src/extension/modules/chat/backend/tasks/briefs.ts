/* What workers and reviewers are told: their duties, their task, and what they must know of the tasks around it. */
import { fitTexts } from '../agents/context/tokens';
import { clip } from '../agents/excerpt';
import { messageText, textParts, type InboxMessage } from '../events/messages';
import type { SessionState } from '../events/session-state';
import {
  dependenciesOf,
  taskId,
  type AgentIdentity,
  type Task,
  type TaskCheck,
  type TaskReport,
  type TaskSpec,
} from '../events/tasks';
import type { TaskContext } from './agent-pool';
import { delegationsOf } from './agent-tree';

/** The share of the context window that the background may take. The rest is for the task, and for the work on it. */
const BACKGROUND_SHARE = 0.6;
const LEAST_SECTION_TOKENS = 40;
const MOST_COMMANDS = 20;

/** A heading and its text. One without text is left out. */
export type BriefSection = readonly [heading: string, text: string | undefined];

/** What follows the system prompt that every agent of the workspace has. */
export function dutiesOf({ duty, agent }: AgentIdentity): string {
  return duty === 'work'
    ? `You are ${agent}, a worker with one task. Other workers do other tasks at the same time, so keep to your scope. ` +
        'A question holds up the whole job, so decide what you can, and say what you decided. Instead of a closing message, end by calling submit_report. ' +
        'Your changes are merged only after a review.'
    : `You are ${agent}, a reviewer, so what is said above about making changes is not for you. You can only read the files. ` +
        'Judge whether the changes meet the task and are correct. The report is the worker’s claim; the commands and ' +
        'the check are facts. Ask for changes only where something is wrong or missing. Instead of a closing message, end by calling submit_review.';
}

/** The first message of an agent: its task in full, and then `background`, the longest of which is cut to fit `room`. */
export function briefOf(id: string, task: TaskSpec, background: readonly BriefSection[], room: number): string {
  const { goal, role, scope, deliverables, evidence, checks, corrects } = task;
  const given: BriefSection[] = [
    ['Role', role],
    ['Scope', scope],
    ['Deliverables', deliverables],
    ['Globs that a changed file must match', checks?.files.join('\n')],
    [
      'The project’s own check',
      checks?.verify &&
        `If the user has set one, it is run on your files, and is expected to ${checks.verify === 'passes' ? 'pass' : 'fail'}.`,
    ],
    ['Evidence', evidence],
    ['Why the last attempt was not merged', corrects?.because],
  ];
  const textsOf = (sections: readonly BriefSection[]): string[] =>
    sections.flatMap(([heading, text]) => (text ? `## ${heading}\n\n${text}` : []));
  const fitted = fitTexts(textsOf(background), room * BACKGROUND_SHARE, LEAST_SECTION_TOKENS);
  return [`# Task ${id}`, goal, ...textsOf(given), ...fitted].join('\n\n');
}

/** A report, for another agent to read. What must not be missed comes first, since a long one is cut at its end. */
export function reportText({ changes, decisions, evidence, deviations, commands }: TaskReport): string {
  const ran = commands
    .slice(-MOST_COMMANDS)
    .map(
      ({ command, exitCode }) =>
        `\n- ${clip(command, 200)} (${exitCode === undefined ? 'cut off' : `exit code ${exitCode}`})`,
    );
  const parts = { Deviations: deviations, Changes: changes, Decisions: decisions, Evidence: evidence };
  const claimed = Object.entries(parts).flatMap(([name, text]) => (text ? `${name}: ${text}` : []));
  return [`Commands really run:${ran.join('') || ' none'}`, ...claimed].join('\n');
}

/** A check, with the end of its output, where a failure is usually explained. */
export function checkText({ command, passed, output }: TaskCheck, characters: number): string {
  return `${command} ${passed ? 'passed' : 'failed'}:\n${output.slice(-characters).replace(/^[\udc00-\udfff]/, '')}`;
}

/** A message that another agent must answer. */
export function messageFrom(agent: string, text: string): InboxMessage {
  return { from: 'user', agent, parts: textParts(text), attachments: [] };
}

/** The task that this one corrects, and the sections that tell of it and of the tasks that this one builds on. */
export async function backgroundOf({
  run,
  state,
  task,
  numbers,
}: TaskContext): Promise<{ corrected?: Task; sections: BriefSection[] }> {
  const tasks = (await delegationsOf(run.log, { session: run.session, state })).flatMap((each) => each.tasks);
  const nameOf = ({ number, phase }: Task): string => `Task ${taskId([...numbers.slice(0, -1), number])} (${phase})`;
  const attempts = earlierAttempts(tasks, task);
  const original = attempts.at(-1);
  const sections = builtUpon(tasks, [task, ...attempts]).map((each): BriefSection => {
    const { decision, report } = each.end ?? {};
    const comment = decision?.comment && `Approved with the comment: ${decision.comment}`;
    return [
      `${nameOf(each)}, which this one builds on`,
      [comment, report && reportText(report)].filter(Boolean).join('\n'),
    ];
  });
  if (original && original.goal !== task.goal) {
    const { goal, scope, deliverables } = original;
    sections.unshift([
      `${nameOf(original)}, which this one corrects`,
      [goal, scope, deliverables].filter(Boolean).join('\n'),
    ]);
  }
  return { corrected: attempts[0], sections };
}

/** What a person has rejected or edited of a worker's changes since its report. The report does not mention that. */
export function amendmentsTo({ work, assignment }: SessionState): string {
  return assignment?.report ? work.inbox.map(messageText).join('\n\n') : '';
}

/** The tasks that one corrects, directly or not, the latest first. */
function earlierAttempts(tasks: readonly Task[], { number, corrects }: Task): Task[] {
  const earlier = tasks.find((each) => each.number === corrects?.task && each.number < number);
  return earlier ? [earlier, ...earlierAttempts(tasks, earlier)] : [];
}

/** The tasks that these depend on, directly or not, in their order. */
function builtUpon(tasks: readonly Task[], dependents: readonly Task[]): Task[] {
  const found = new Set(dependents.flatMap((task) => dependenciesOf(tasks, task)));
  // A set's iteration reaches what is added to it meanwhile.
  for (const each of found) for (const dependency of dependenciesOf(tasks, each)) found.add(dependency);
  return tasks.filter((each) => found.has(each) && !dependents.some(({ number }) => number === each.number));
}
