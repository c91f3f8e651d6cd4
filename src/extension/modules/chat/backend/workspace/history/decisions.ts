import { unlessUnreadable, EventOrigins } from '../../agents/recall/visibility';
import { GreenroomError } from '../../model/errors';
import { parsePlaceId } from '../../model/place';
import type { SessionLog } from '../../storage/session-log';
import { foldText } from '../../storage/search/words';
import { isWithin } from '../../vfs/paths';
import { decisionsIn, inOrder } from './decisions-in';
import type { DecisionFilter, DecisionView } from './history';
import { inSession } from './points';
import { eventsIn } from './stretches';
import { agentsDoneIn } from './tasks-in';
import { turnAround } from './turns';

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
  const reading = turnAround(log, place).then(({ turn }) => eventsIn(log, turn, ['call-finished', 'guest-called']));
  return ((await unlessUnreadable(reading)) ?? []).some(({ changed }) => changed.some(within));
}
