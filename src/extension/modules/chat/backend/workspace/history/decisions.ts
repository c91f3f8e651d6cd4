/* Listing and filtering decisions. `events/decision-log.ts` says which events are decisions. */
import { GreenroomError, unlessUnreadable } from '../../../../../../shared/errors';
import { remembered } from '../../../../../../shared/maps';
import { escapeMarkdown } from '../../../../../../shared/markdown';
import { EventOrigins } from '../../agents/past-sessions';
import {
  decisionDetails,
  decisionHeadings,
  decisionOf,
  startsTurn,
  takenBackBy,
  type Decision,
} from '../../events/decision-log';
import type { EventOf, Logged } from '../../events/events';
import { messageText } from '../../events/messages';
import { parsePlaceId, placeId, type EventRange, type Place } from '../../events/place';
import { typesReadBy } from '../../events/traits';
import { conversationAt, eventsIn, lookupIn, newestFirst, subtractRanges } from '../../storage/event-ranges';
import { foldText } from '../../storage/search/terms';
import type { SessionLog } from '../../storage/session-log';
import { isWithin } from '../../vfs/paths';
import { AGENT } from './artifacts';
import { EventIndex } from './event-index';
import { agentsDoneIn, endedTask } from './past-tasks';
import { inSession } from './points';
import type { DecisionFilter, DecisionView, InSession } from './views';

/** An acceptance is no decision. There is one for nearly every flush, so the index leaves them out. */
const decisionIndex = new EventIndex(typesReadBy('decisions'), (event) =>
  event.type === 'hunks-decided' && event.decision !== 'reject' ? undefined : event,
);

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

/** A session's decisions include those that a restore took out of its conversation, since they were still made. */
async function ofSession(log: SessionLog, session: string): Promise<DecisionView[]> {
  const { work, title, position, assignment } = await log.state(session);
  const origins = new EventOrigins(log);
  const family = await origins.family();
  const label = inSession((assignment && (await origins.originOf({ session, position }))) ?? { session, title });
  const inherited = work.earlier.filter((range) => range.session !== session);
  const decisions = await decisionsIn(log, [...inherited, { session, after: 0, through: position }], label);
  for (const { id, agent, position: through } of [
    ...(await agentsDoneIn(log, family, inherited)),
    ...family.agentsOf(session),
  ]) {
    const reading = decisionsIn(log, [{ session: id, after: 0, through }], { session: id, title: label.title, agent });
    decisions.push(...((await unlessUnreadable(reading)) ?? []));
  }
  return decisions;
}

async function ofWorkspace(log: SessionLog): Promise<DecisionView[]> {
  const origins = new EventOrigins(log);
  const shown: DecisionView[] = [];
  for (const summary of (await origins.family()).all) {
    const { id: session, position } = summary;
    const whole = [{ session, after: 0, through: position }];
    const decisions = await unlessUnreadable(decisionsIn(log, whole, inSession({ ...summary, session })));
    for (const decision of decisions ?? []) {
      const place = parsePlaceId(decision.place);
      const label = place && (await origins.labelOf(summary, place.position));
      if (label) shown.push({ ...decision, ...inSession(label) });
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

function textOf(decision: Decision): string {
  return [decision.subject, ...decisionDetails(decision).map(([, text]) => text)].join('\n');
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

/** The decisions in some ranges, oldest first, as they show under one session. */
export async function decisionsIn(
  log: SessionLog,
  ranges: readonly EventRange[],
  shownIn: InSession,
): Promise<DecisionView[]> {
  const views: DecisionView[] = [];
  const undone = new Map<string, Promise<Set<number>>>();
  for (const event of await decisionIndex.inRanges(log, ranges)) {
    const { type, session, position } = event;
    if (type === 'hunks-decided' && (await remembered(undone, session, () => undoneIn(log, session))).has(position))
      continue;
    const decision = await (event.type === 'task-ended' ? verdictOn(log, event) : decisionOf(event, lookupIn(log)));
    if (!decision) continue;
    const guest = event.type === 'decision-recorded' && decision.by !== undefined && { agent: decision.by };
    const by = decision.by ?? shownIn.agent ?? AGENT;
    views.push({ ...decision, by, ...shownIn, ...guest, place: placeId(event), at: new Date(event.at).toISOString() });
  }
  return views;
}

/** The positions of the events in those steps of a session's review that rejected hunks and were undone. */
async function undoneIn(log: SessionLog, session: string): Promise<Set<number>> {
  const positions = new Set<number>();
  for (const undo of await log.events(session, { types: ['review-step-undone'] })) {
    for (const position of await takenBackBy(undo, lookupIn(log))) positions.add(position);
  }
  return positions;
}

/**
 * How a task was judged, unless that is listed already as the answer at its worker's gate. A reviewer's approval opens
 * no gate, and the worker's session may have been deleted.
 */
async function verdictOn(log: SessionLog, ended: Logged<EventOf<'task-ended'>>): Promise<Decision | undefined> {
  const named = ended.decision && (await endedTask(log, ended));
  if (!ended.decision || !named) return undefined;
  const { approved, by, comment } = ended.decision;
  const { task, label } = named;
  const [answer] = await log.events(task.worker ?? '', { types: ['gate-answered'], newestFirst: true, limit: 1 });
  if (answer?.by === by && answer.approved === approved) return undefined;
  return { kind: approved ? 'approval' : 'denial', subject: `Task ${label.id}: ${label.title}`, comment, by };
}

/** Decisions in the order of their times. */
export function inOrder(decisions: readonly DecisionView[]): DecisionView[] {
  return decisions.toSorted((a, b) => Date.parse(a.at) - Date.parse(b.at));
}

/** What lies between one message of the user's and the next. */
interface Turn {
  readonly prompt: string;
  readonly turn: readonly EventRange[];
  /** The conversation before it. */
  readonly earlier: readonly EventRange[];
}

/** The turn that an event belongs to, in the conversation as it was then. */
export async function turnAround(log: SessionLog, place: Place): Promise<Turn> {
  const before = await conversationAt(log, place);
  const rest = { session: place.session, after: place.position, through: await endOfTurn(log, place) };
  for await (const event of newestFirst(log, before, ['messages-sent'], 2)) {
    if (!startsTurn(event)) continue;
    const prompts = event.messages.filter(({ from }) => from === 'user').map(messageText);
    const index = before.findLastIndex((each) => each.session === event.session && each.after < event.position);
    const turn = before.slice(index).map((each, at) => (at === 0 ? { ...each, after: event.position } : each));
    return { prompt: prompts.join('\n\n'), turn: [...turn, rest], earlier: subtractRanges(before, turn) };
  }
  return { prompt: '', turn: [...before, rest], earlier: [] };
}

async function endOfTurn(log: SessionLog, { session, position }: Place): Promise<number> {
  for (let after = position; ;) {
    const [next] = await log.events(session, { after, types: ['messages-sent', 'checkpoint-restored'], limit: 1 });
    if (!next) return (await log.store.head(session))?.position ?? after;
    if (startsTurn(next)) return next.position - 1;
    after = next.position;
  }
}

/** Decisions as a Markdown document, in which nothing that a user or a model wrote is markup. */
export function decisionsMarkdown(decisions: readonly DecisionView[]): string {
  const sections = decisions.length === 0 ? ['There are none.'] : decisions.map(sectionOf);
  return `${['# Decisions', ...sections].join('\n\n')}\n`;
}

function sectionOf(decision: DecisionView): string {
  const { kind, subject, at, by, title, session, agent } = decision;
  const fields: (readonly [string, string | undefined])[] = [
    ['By', by],
    ['Session', `${title} (${session})`],
    ['Agent', agent === by ? undefined : agent],
    ...decisionDetails(decision),
  ];
  const items = fields.flatMap(([name, text]) => (text ? [`- **${name}:** ${escapeMarkdown(text, '\\\n  ')}`] : []));
  return [`## ${decisionHeadings[kind]}: ${escapeMarkdown(subject, ' ↵ ')}`, '', `- **When:** ${at}`, ...items].join(
    '\n',
  );
}
