import { taskId } from '../../model/assignment';
import type { EventOf, Logged } from '../../model/events';
import { placeId } from '../../model/place';
import type { EventRange } from '../../model/work';
import type { SessionLog } from '../../storage/session-log';
import { AGENT } from './artifacts';
import type { DecisionView, InSession } from './history';
import { eventsIn } from './stretches';
import { taskAt } from './tasks-in';

const TYPES = ['decision-recorded', 'gate-answered', 'hunks-decided', 'report-submitted', 'task-ended'] as const;
/** How a report says that it has none. */
const NO_DECISIONS = /^(none|n\/a|-)?\.?$/i;

type Where = InSession & Pick<DecisionView, 'place' | 'at'>;

/** The decisions in some stretches, oldest first, as they show under one session. */
export async function decisionsIn(
  log: SessionLog,
  stretches: readonly EventRange[],
  owner: InSession,
): Promise<DecisionView[]> {
  const decisions: DecisionView[] = [];
  for (const event of await eventsIn(log, stretches, TYPES)) {
    const decision = await decisionOf(log, event, {
      ...owner,
      place: placeId(event),
      at: new Date(event.at).toISOString(),
    });
    if (decision) decisions.push(decision);
  }
  return decisions;
}

/** Decisions in the order of their times. */
export function inOrder(decisions: readonly DecisionView[]): DecisionView[] {
  return decisions.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

async function decisionOf(
  log: SessionLog,
  event: Logged<EventOf<(typeof TYPES)[number]>>,
  where: Where,
): Promise<DecisionView | undefined> {
  const { agent = AGENT } = where;
  switch (event.type) {
    case 'decision-recorded': {
      const { title: subject, choice, reasoning, alternatives, guest } = event;
      const author = guest === undefined ? { by: agent } : { by: guest, agent: guest };
      return { kind: 'decision', subject, choice, reasoning, alternatives, ...where, ...author };
    }
    case 'report-submitted': {
      const choice = event.report.decisions;
      if (NO_DECISIONS.test(choice.trim())) return undefined;
      const { post } = (await log.eventAt({ session: event.session, position: 1 }, 'session-forked')) ?? {};
      const subject = post ? `Report on task ${taskId(post.task)}` : 'Report';
      return { kind: 'decision', subject, choice, reasoning: '', alternatives: [], by: agent, ...where };
    }
    case 'gate-answered': {
      const { session, gate, approved, comment, by } = event;
      const subject = (await log.eventAt({ session, position: gate }, 'gate-opened'))?.subject ?? '';
      return { kind: approved ? 'approval' : 'denial', subject, comment, by, ...where };
    }
    case 'hunks-decided': {
      if (event.decision !== 'reject') return undefined;
      const hunks = event.hunks.map(({ path, line }) => ({ path, line }));
      const subject = hunks.map(({ path, line }) => `${path}:${line}`).join(', ');
      return { kind: 'rejection', subject, hunks, comment: event.reason, by: event.by, ...where };
    }
    case 'task-ended':
      return verdictOn(log, event, where);
  }
}

/** How a task was judged, unless its worker's log tells of that: it has no reviewer's approval, and may be deleted. */
async function verdictOn(
  log: SessionLog,
  ended: Logged<EventOf<'task-ended'>>,
  where: Where,
): Promise<DecisionView | undefined> {
  const named = ended.decision && (await taskAt(log, ended, ended.task));
  if (!ended.decision || !named) return undefined;
  const { approved, by, comment } = ended.decision;
  const { task, label } = named;
  const [answer] = await log.events(task.worker ?? '', { types: ['gate-answered'], newestFirst: true, limit: 1 });
  if (answer?.by === by && answer.approved === approved) return undefined;
  return { kind: approved ? 'approval' : 'denial', subject: `Task ${label.id}: ${label.title}`, comment, by, ...where };
}
