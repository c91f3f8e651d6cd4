import { EventOrigins, unlessUnreadable } from '../../agents/past-sessions';
import type { FlushStep } from '../../events/files';
import type { Place } from '../../events/place';
import type { SessionLog } from '../../storage/session-log';
import { inSession } from './points';
import type { InSession } from './views';

/** A flush, or the undo of one, that was committed. Its place is that of its commit. */
export interface FlushRecord extends Place {
  /** The position of its journal. */
  readonly started: number;
  readonly at: number;
  /** Without those that a recovery left alone. */
  readonly steps: readonly FlushStep[];
  readonly kind: 'standing' | 'undone' | 'undo';
}

/** A flush, and the session under which it shows. */
export interface ShownFlush extends FlushRecord {
  readonly owner: InSession;
}

/** A session's own flushes and undos, oldest first. */
export async function flushesOf(log: SessionLog, session: string): Promise<FlushRecord[]> {
  const events = await log.events(session, { types: ['flush-started', 'flush-committed'] });
  const flushes: FlushRecord[] = [];
  for (const [index, event] of events.entries()) {
    const intent = events[index - 1];
    if (event.type !== 'flush-committed' || intent?.type !== 'flush-started') continue;
    const last = flushes.findLast(({ kind }) => kind === 'standing');
    if (event.undo && last) flushes[flushes.lastIndexOf(last)] = { ...last, kind: 'undone' };
    flushes.push({
      session,
      position: event.position,
      started: intent.position,
      at: event.at,
      steps: intent.steps.filter(({ path }) => !event.leftAlone.includes(path)),
      kind: event.undo ? 'undo' : 'standing',
    });
  }
  return flushes;
}

/** The workspace's flushes, without the undos, oldest first. */
export async function allFlushes(log: SessionLog): Promise<ShownFlush[]> {
  const visibility = new EventOrigins(log);
  const owned: ShownFlush[] = [];
  for (const summary of (await visibility.family()).all.filter(({ agent }) => agent === undefined)) {
    for (const flush of (await unlessUnreadable(flushesOf(log, summary.id))) ?? []) {
      const owner = flush.kind === 'undo' ? undefined : await visibility.labelOf(summary, flush.position);
      if (owner) owned.push({ ...flush, owner: inSession(owner) });
    }
  }
  return owned.sort((a, b) => a.at - b.at);
}
