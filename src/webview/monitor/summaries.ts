import type {
  LaneView,
  MonitorView,
  SessionStatus,
  SpanView,
  TaskView,
} from '../../extension/modules/chat/backend/workspace/views';
import { counted, durationInWords, listInWords, usageFigures } from '../../shared/wording';
import { extentOf, intervalOf } from './time-axis';

/** What an agent does during a span of each kind, in the legend's order. */
export const spanNames: Record<SpanView['kind'], string> = {
  working: 'Working',
  delegating: 'Supervising',
  verifying: 'Verifying',
  reviewing: 'In review',
  'at-gate': 'At a gate',
  'locked-out': 'Waiting for a lock',
  'backing-off': 'Backing off',
};

/** A session's status, in a word. */
export const statusNames: Record<SessionStatus, string> = {
  idle: 'Idle',
  running: 'Running',
  waiting: 'Waiting',
  paused: 'Paused',
  interrupted: 'Interrupted',
  completed: 'Completed',
  failed: 'Failed',
  damaged: 'Damaged',
};

/** How long something took, or has taken by `now`. */
export function durationOf(span: Pick<SpanView, 'from' | 'to'>, now: number): string {
  const { from, to } = intervalOf(span, now);
  return durationInWords(to - from);
}

/** A date and time, as the user's locale writes them. */
export function dateAndTime(time: string | number): string {
  return new Date(time).toLocaleString(undefined, { dateStyle: 'medium', timeStyle: 'medium' });
}

/** Such as "2 of 3 tasks merged". A task that another corrects is counted once, as that one. */
export function progress(tasks: readonly Pick<TaskView, 'stage' | 'correctedBy'>[]): string {
  const latest = tasks.filter(({ correctedBy }) => correctedBy === undefined);
  return `${latest.filter(({ stage }) => stage === 'merged').length} of ${counted(latest.length, 'task')} merged`;
}

/** The figures under the title. What is zero is left out. */
export function totals({ tasks, lanes, usage }: MonitorView, now: number): string[] {
  const extent = extentOf(lanes, now);
  const restarts = lanes.flatMap((lane) => lane.restarts).length;
  return [
    tasks.length > 0 ? progress(tasks) : '',
    extent ? durationInWords(extent.to - extent.from) : '',
    ...usageFigures(usage),
    restarts > 0 ? counted(restarts, 'restart') : '',
  ].filter((total) => total !== '');
}

/** A lane in words, for those who can't see it: "Working 12 s, At a gate 3 min, 1 restart". */
export function laneSummary({ spans, restarts }: LaneView, now: number): string {
  const spent = new Map<SpanView['kind'], number>();
  for (const span of spans) {
    const { from, to } = intervalOf(span, now);
    spent.set(span.kind, (spent.get(span.kind) ?? 0) + to - from);
  }
  const parts = [...spent].map(([kind, milliseconds]) => `${spanNames[kind]} ${durationInWords(milliseconds)}`);
  if (restarts.length > 0) parts.push(counted(restarts.length, 'restart'));
  return parts.join(', ') || 'Not started';
}

/** Such as "task 1", or "tasks 1, 2 and 4". */
export function taskNames(ids: readonly string[]): string {
  return `${ids.length === 1 ? 'task' : 'tasks'} ${listInWords(ids)}`;
}
