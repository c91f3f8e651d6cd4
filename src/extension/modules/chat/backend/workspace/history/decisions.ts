import { GreenroomError } from '../../../../../../shared/errors';
import { escapeMarkdown } from '../../../../../../shared/markdown';
import { EventOrigins, unlessUnreadable } from '../../agents/past-sessions';
import type { EventOf, Logged } from '../../events/events';
import { messageText } from '../../events/messages';
import { parsePlaceId, placeId, type Place } from '../../events/place';
import { conversationOf } from '../../events/session-state';
import { taskId } from '../../events/tasks';
import type { EventRange } from '../../events/working-state';
import { eventsIn, newestFirst, subtractRanges } from '../../storage/event-ranges';
import { foldText } from '../../storage/search/terms';
import type { SessionLog } from '../../storage/session-log';
import { isWithin } from '../../vfs/paths';
import { AGENT } from './artifacts';
import { agentsDoneIn, taskAt } from './past-tasks';
import { inSession } from './points';
import type { DecisionFilter, DecisionView, InSession } from './views';

/** The decisions that pass a filter, newest first. */
export async function listDecisions(log: SessionLog, filter: DecisionFilter = {}): Promise<DecisionView[]> {
  const { kind, session, path, words = '', since } = filter;
  const earliest = since === undefined ? -Infinity : timeOf(since);
  const wanted = foldText(words).split(/\s+/);

  const passing: DecisionView[] = [];
  for (const decision of await (session === undefined ? ofWorkspace(log) : ofSession(log, session))) {
    if ((kind ?? decision.kind) !== decision.kind || Date.parse(decision.at) < earliest) continue;
    const text = foldText(textOf(decision));
    if (wanted.every((word) => text.includes(word)) && (!path || (await concerns(log, decision, path)))) {
      passing.push(decision);
    }
  }
  return inOrder(passing).reverse();
}

/** Those that a restore took out of the conversation are among them: they were decided all the same. */
async function ofSession(log: SessionLog, session: string): Promise<DecisionView[]> {
  const { work, title, position, assignment } = await log.state(session);
  const visibility = new EventOrigins(log);
  const family = await visibility.family();
  const owner = inSession((assignment && (await visibility.originOf({ session, position }))) ?? { session, title });
  const inherited = work.earlier.filter((stretch) => stretch.session !== session);
  const decisions = await decisionsIn(log, [...inherited, { session, after: 0, through: position }], owner);
  for (const { id, agent, position: through } of [
    ...(await agentsDoneIn(log, family, inherited)),
    ...family.agentsOf(session),
  ]) {
    const reading = decisionsIn(log, [{ session: id, after: 0, through }], { session: id, title: owner.title, agent });
    decisions.push(...((await unlessUnreadable(reading)) ?? []));
  }
  return decisions;
}

async function ofWorkspace(log: SessionLog): Promise<DecisionView[]> {
  const visibility = new EventOrigins(log);
  const shown: DecisionView[] = [];
  for (const summary of (await visibility.family()).all) {
    const { id: session, position } = summary;
    const whole = [{ session, after: 0, through: position }];
    const decisions = await unlessUnreadable(decisionsIn(log, whole, inSession({ ...summary, session })));
    for (const decision of decisions ?? []) {
      const place = parsePlaceId(decision.place);
      const owner = place && (await visibility.labelOf(summary, place.position));
      if (owner) shown.push({ ...decision, ...inSession(owner) });
    }
  }
  return shown;
}

/** `Date.parse` alone would guess at `7` and `01/02/2025`. */
function timeOf(date: string): number {
  const time = /^\d{4}-\d\d-\d\d/.test(date) ? Date.parse(date) : NaN;
  if (Number.isNaN(time)) throw new GreenroomError('invalid', `"${date}" is not a date. Write it as 2025-01-31.`);
  return time;
}

function textOf(decision: DecisionView): string {
  const more =
    decision.kind === 'decision' ? [decision.choice, decision.reasoning, ...decision.alternatives] : [decision.comment];
  return [decision.subject, ...more].join('\n');
}

async function concerns(log: SessionLog, decision: DecisionView, folder: string): Promise<boolean> {
  const within = (path: string): boolean => isWithin(path, folder);
  if (decision.kind === 'rejection') return decision.hunks.some(({ path }) => within(path));
  if ((textOf(decision).match(/[^\s"'`,:;()]*[^\s"'`,:;().]/g) ?? []).some(within)) return true;
  const place = parsePlaceId(decision.place);
  if (decision.kind !== 'decision' || !place) return false;
  const reading = turnAround(log, place).then(({ turn }) => eventsIn(log, turn, ['call-finished']));
  return ((await unlessUnreadable(reading)) ?? []).some(({ changed }) => changed.some(within));
}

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

/** What lies between one message of the user's and the next. */
export interface Turn {
  readonly prompt: string;
  readonly turn: readonly EventRange[];
  /** The conversation before it. */
  readonly earlier: readonly EventRange[];
}

/** The turn that an event belongs to, in the conversation as it was then. */
export async function turnAround(log: SessionLog, { session, position }: Place): Promise<Turn> {
  const sofar = conversationOf(session, await log.stateAt(session, position));
  const rest = { session, after: position, through: await endOfTurn(log, { session, position }) };
  for await (const event of newestFirst(log, sofar, ['messages-sent'])) {
    const prompts = promptsIn(event);
    if (prompts.length === 0) continue;
    const index = sofar.findLastIndex((each) => each.session === event.session && each.after < event.position);
    const turn = sofar.slice(index).map((each, at) => (at === 0 ? { ...each, after: event.position } : each));
    return { prompt: prompts.join('\n\n'), turn: [...turn, rest], earlier: subtractRanges(sofar, turn) };
  }
  return { prompt: '', turn: [...sofar, rest], earlier: [] };
}

async function endOfTurn(log: SessionLog, { session, position }: Place): Promise<number> {
  for (let after = position; ;) {
    const [next] = await log.events(session, { after, types: ['messages-sent', 'checkpoint-restored'], limit: 1 });
    if (!next) return (await log.store.head(session))?.position ?? after;
    if (next.type === 'checkpoint-restored' || promptsIn(next).length > 0) return next.position - 1;
    after = next.position;
  }
}

function promptsIn({ messages }: EventOf<'messages-sent'>): string[] {
  return messages.filter(({ from }) => from === 'user').map(messageText);
}

const HEADINGS: Record<DecisionView['kind'], string> = {
  decision: 'Decision',
  approval: 'Approved',
  denial: 'Denied',
  rejection: 'Rejected',
};

/** Decisions as a Markdown document, in which nothing that a user or a model wrote is markup. */
export function decisionsMarkdown(decisions: readonly DecisionView[]): string {
  const sections = decisions.length === 0 ? ['There are none.'] : decisions.map(sectionOf);
  return `${['# Decisions', ...sections].join('\n\n')}\n`;
}

function sectionOf(decision: DecisionView): string {
  const { kind, subject, at, by, title, session, agent } = decision;
  const fields: [string, string | undefined][] = [
    ['By', by],
    ['Session', `${title} (${session})`],
    ['Agent', agent === by ? undefined : agent],
    ...detailsOf(decision),
  ];
  const items = fields.flatMap(([name, text]) => (text ? [`- **${name}:** ${escapeMarkdown(text, '\\\n  ')}`] : []));
  return [`## ${HEADINGS[kind]}: ${escapeMarkdown(subject, ' ↵ ')}`, '', `- **When:** ${at}`, ...items].join('\n');
}

function detailsOf(decision: DecisionView): [string, string | undefined][] {
  if (decision.kind !== 'decision') return [['Comment', decision.comment]];
  const alternatives = decision.alternatives.map((text): [string, string] => ['Alternative', text]);
  return [['Choice', decision.choice], ['Reasoning', decision.reasoning], ...alternatives];
}
