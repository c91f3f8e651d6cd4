import type { RunEnding } from '../agents/run';
import { taskId, type TaskReview } from '../model/assignment';
import type { SessionEvent } from '../model/events';
import { initialState } from '../model/run-state';
import { newSessionId } from '../storage/session-log';
import { Contents } from '../vfs/contents';
import { agentUnder, ARCHITECT, type Agent } from './agent-tree';
import { amendmentsTo, backgroundOf } from './background';
import { briefOf, checkText, messageFrom, reportText, type BriefSection } from './briefs';
import type { TaskContext } from './crew';
import { afterRun } from './restarts';
import { workerChanges, workerPatch } from './task-changes';
import { reviewerName, taskTitle } from './task-names';

/** Takes the review of a worker's result one step further. Returns an ending if the task must pause. */
export async function reviewTask(context: TaskContext, worker: Agent): Promise<RunEnding | undefined> {
  const { crew, run } = context;
  const id = worker.state.assignment?.reviewer;
  if (id === undefined) return nameReviewer(context, worker);
  const reviewer = await agentUnder(run.log, worker.session, id);
  if (!reviewer) return createReviewer(context, worker, id);
  const review = reviewer.state.assignment?.review;
  if (review) return passOn(context, worker, review);

  const sequel = await afterRun(context, id, await crew.slots.hold(() => crew.runAgent(id, run.signal)));
  if (sequel.kind === 'give-up') await passOn(context, worker, { verdict: 'none', comments: sequel.reason });
  return sequel.kind === 'halt' ? sequel.ending : undefined;
}

async function nameReviewer({ run }: TaskContext, { session, state }: Agent): Promise<undefined> {
  const started = { type: 'review-started', reviewer: newSessionId() } as const;
  await run.log.update(session, ({ position }) => (position === state.position ? { events: [started] } : undefined));
}

/** Each round has a new reviewer, which sees the files as they are now. */
async function createReviewer(context: TaskContext, { session, state }: Agent, id: string): Promise<undefined> {
  const { run, task, numbers } = context;
  const { report, check } = state.assignment ?? {};
  const earlier = await run.log.events(session, { types: ['review-submitted'] });
  const background: BriefSection[] = [
    ...(await backgroundOf(context)).sections,
    ['The worker’s report', report && reportText(report)],
    ['What the user has changed since that report, which must stand', amendmentsTo(state)],
    ['The check', check ? checkText(check, run.window.outputCharacters(8)) : 'None was run.'],
    ['Earlier reviews', earlier.map(({ review }) => review.comments).join('\n\n')],
    [
      'Changed paths',
      workerChanges(state)
        .map(({ path }) => path)
        .join('\n') || 'None.',
    ],
    ['The diff; if it is cut, read the files', await workerPatch(state, new Contents(run.log.store))],
  ];
  const brief = briefOf(taskId(numbers), task, background, run.window.room);
  const agent = reviewerName(numbers);
  const inbox = [messageFrom(context.state.assignment?.agent ?? ARCHITECT, brief)];
  await run.log.create(
    {
      type: 'session-forked',
      title: `${agent}: ${taskTitle(task)}`,
      from: { session, position: state.position },
      post: { duty: 'review', agent, task: numbers },
      work: { ...initialState.work, overlay: state.work.overlay, inbox },
    },
    { id },
  );
}

/** Stores a review with the work that it is of, unless that has changed, and sends the work back if it asks for that. */
async function passOn(
  { crew, run, numbers }: TaskContext,
  { session, state }: Agent,
  review: TaskReview,
): Promise<undefined> {
  await run.log.update(session, ({ assignment }) => {
    if (!assignment || assignment.reviewer !== state.assignment?.reviewer) return undefined;
    const events: SessionEvent[] = [{ type: 'review-submitted', review }];
    if (review.verdict === 'request_changes' && assignment.objections < crew.limits.reviewRounds) {
      const text = `The review asks for changes. Make them, and call submit_report again.\n\n${review.comments}`;
      events.push({ type: 'message-queued', message: messageFrom(reviewerName(numbers), text) });
    }
    return { events };
  });
}
