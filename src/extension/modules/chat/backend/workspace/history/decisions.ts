import { unlessUnreadable, Visibility } from '../../agents/recall/visibility';
import { GreenroomError } from '../../model/errors';
import { placeOf, idOf } from '../../model/place';
import type { Stretch } from '../../model/work';
import type { SessionLog } from '../../storage/session-log';
import { fold } from '../../storage/sqlite/search/words';
import { isWithin } from '../../vfs/paths';
import { AGENT } from './artifacts';
import type { DecisionFilter, DecisionView, InSession } from './history';
import { inSession } from './points';
import { eventsIn } from './stretches';
import { turnAround } from './turns';

const TYPES = ['decision-recorded', 'gate-answered', 'hunks-decided'] as const;

/** The decisions that pass a filter, newest first. */
export async function listDecisions(log: SessionLog, filter: DecisionFilter = {}): Promise<DecisionView[]> {
  const { kind, session, path, words = '', since } = filter;
  const earliest = since === undefined ? -Infinity : timeOf(since);
  const wanted = fold(words).split(/\s+/);

  const passing: DecisionView[] = [];
  for (const decision of await (session === undefined ? ofWorkspace(log) : ofSession(log, session))) {
    if ((kind ?? decision.kind) !== decision.kind || Date.parse(decision.at) < earliest) continue;
    const text = fold(textOf(decision));
    if (wanted.every((word) => text.includes(word)) && (!path || (await concerns(log, decision, path)))) {
      passing.push(decision);
    }
  }
  return passing.sort((a, b) => Date.parse(a.at) - Date.parse(b.at)).reverse();
}

/** The decisions in some stretches, oldest first, as they show under one session. */
export async function decisionsIn(
  log: SessionLog,
  stretches: readonly Stretch[],
  owner: InSession,
): Promise<DecisionView[]> {
  const decisions: DecisionView[] = [];
  for (const event of await eventsIn(log, stretches, TYPES)) {
    const where = { ...owner, place: idOf(event), at: new Date(event.at).toISOString() };
    if (event.type === 'decision-recorded') {
      const { title: subject, choice, reasoning, alternatives } = event;
      decisions.push({ kind: 'decision', subject, choice, reasoning, alternatives, by: AGENT, ...where });
    } else if (event.type === 'gate-answered') {
      const { session, gate, approved, comment, by } = event;
      const subject = (await log.eventAt({ session, position: gate }, 'gate-opened'))?.subject ?? '';
      decisions.push({ kind: approved ? 'approval' : 'denial', subject, comment, by, ...where });
    } else if (event.decision === 'reject') {
      const hunks = event.hunks.map(({ path, line }) => ({ path, line }));
      const subject = hunks.map(({ path, line }) => `${path}:${line}`).join(', ');
      decisions.push({ kind: 'rejection', subject, hunks, comment: event.reason, by: event.by, ...where });
    }
  }
  return decisions;
}

/** Those that a restore took out of the conversation are among them: they were decided all the same. */
async function ofSession(log: SessionLog, session: string): Promise<DecisionView[]> {
  const { work, title, position } = await log.state(session);
  const inherited = work.earlier.filter((stretch) => stretch.session !== session);
  return decisionsIn(log, [...inherited, { session, after: 0, through: position }], inSession({ session, title }));
}

async function ofWorkspace(log: SessionLog): Promise<DecisionView[]> {
  const visibility = new Visibility(log);
  const shown: DecisionView[] = [];
  for (const summary of await visibility.sessions()) {
    const { id: session, title, position } = summary;
    const whole = [{ session, after: 0, through: position }];
    for (const decision of (await unlessUnreadable(decisionsIn(log, whole, inSession({ session, title })))) ?? []) {
      const place = placeOf(decision.place);
      const owner = place && (await visibility.keeperOf(summary, place.position));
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
  const place = placeOf(decision.place);
  if (decision.kind !== 'decision' || !place) return false;
  const reading = turnAround(log, place).then(({ turn }) => eventsIn(log, turn, ['call-finished']));
  return ((await unlessUnreadable(reading)) ?? []).some(({ changed }) => changed.some(within));
}
